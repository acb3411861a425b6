"""The host's sessions: its database says which exist, and its logs what they are doing."""

import re
from collections.abc import Iterator

from collab_tui.model.records import Alert, BySession, Problem, Session, SessionState
from collab_tui.model.text import plural
from collab_tui.model.times import moment
from collab_tui.sources.base import problem
from collab_tui.sources.collabd import database
from collab_tui.sources.collabd.database import ENDED, Scope, SessionRow
from collab_tui.sources.collabd.layout import Layout
from collab_tui.sources.collabd.logs import HostLogs
from collab_tui.sources.kept import Horizon
from collab_tui.system.files import Unreadable

BUSY_FOR = 900.0
_ROLES = {"主": "main", "主控": "main", "协作": "worker", "跟进": "follow-up", "检查": "check"}
_PREFIX = re.compile(r"\s*[\[【]([^\]】]*)")


class Host:
    def __init__(self, layout: Layout) -> None:
        self.rows: dict[str, SessionRow] = {}
        self.problem: Problem | None = None
        self.logs = HostLogs(layout.host)
        self.look_again = False
        """A commit shows a moment after its last write to the WAL, and makes no event then."""
        self._path = layout.database
        self._asked: object = None
        self._ended: dict[SessionRow, Session] = {}

    def refresh(self, scope: Scope, now: float) -> bool:
        asked = scope, database.version_of(self._path)
        changed = False
        if asked != self._asked or self.look_again or self.problem:
            before = self.rows, self.problem
            try:
                with database.opened(self._path) as opened:
                    self._query(opened, scope)
                self.problem = None
            except Unreadable as error:
                self.problem = problem(error)
            self.look_again = asked != self._asked or (
                self.problem is not None and "locked" in self.problem.message
            )
            self._asked = asked
            changed = before != (self.rows, self.problem)
        return self.logs.refresh(now, self.rows) or changed

    def _query(self, opened: database.Database, scope: Scope) -> None:
        self.rows = {row.id: row for row in opened.sessions(scope)}

    @property
    def working(self) -> list[SessionRow]:
        return [row for row in self.rows.values() if row.status == "working"]

    def state(self, row: SessionRow, horizon: Horizon) -> tuple[SessionState, str, float | None]:
        """The true state, its evidence, and since when. `working` covers idle sessions too."""
        if row.status in ENDED:
            return "ended", f"its status is {row.status}", None
        last = self.logs.last_transition(row.id)
        if self.logs.problem or self.logs.undated(row.id):
            return "unknown", "the host's log cannot be read", None
        if last is None and row.status == "working":
            return "idle", "no state change in today's or yesterday's log", None
        if last is None:
            return "unknown", f"its status is '{row.status}', and the log says nothing", None
        to = last.values.get("to", "?")
        if to == "waiting_for_permission":
            return "waiting", "it asked for permission", last.at
        if last.values.get("busy") != "true":
            return "idle", f"its last state change was to {to}", last.at
        if horizon.reached(last.at + BUSY_FOR):
            return "idle", f"silent for over 15m since {to}", last.at
        return "busy", f"its last state change was to {to}", last.at

    def holder(self, session: str, horizon: Horizon) -> BySession:
        row = self.rows.get(session)
        if row is None or self.problem:
            return BySession(session, None, working=False, readable=self.problem is None)
        state = self.state(row, horizon)[0]
        return BySession(session, state, row.status == "working", readable=state != "unknown")

    def sessions(self, roles: dict[str, str], main: str, horizon: Horizon) -> dict[str, Session]:
        known, self._ended, found = self._ended, {}, {}
        special = {main, *roles, *self.logs.capped, *self.logs.prompted}
        for row in self.rows.values():
            if not row.ours:
                continue
            if row.status in ENDED and row.id not in special:  # most rows, and they never change
                found[row.id] = self._ended[row] = known.get(row) or self._session(row, "", horizon)
            else:
                declared = "main" if row.id == main else roles.get(row.id, "")
                found[row.id] = self._session(row, declared, horizon)
        return found

    def _session(self, row: SessionRow, declared: str, horizon: Horizon) -> Session:
        state, evidence, since = self.state(row, horizon)
        prefix = _PREFIX.match(row.title)
        return Session(
            id=row.id,
            title=row.title,
            state=state,
            evidence=evidence,
            role=_ROLES.get(prefix[1] if prefix else "") or declared or "undeclared",
            model=row.model,
            folder=row.cwd,
            since_at=since,
            active_at=moment(row.active_at, per_second=1000),
            warnings=tuple(f"{alert.cause}: {alert.step}" for alert in self._faults(row, horizon)),
        )

    def alerts(self, horizon: Horizon) -> Iterator[Alert]:
        for session in {*self.logs.prompted, *self.logs.capped} & self.rows.keys():
            if self.rows[session].ours:
                yield from self._faults(self.rows[session], horizon)

    def _faults(self, row: SessionRow, horizon: Horizon) -> Iterator[Alert]:
        def alert(name: str, cause: str, step: str, since: float) -> Alert:
            return Alert(
                f"{name}/{row.id}", "warning", row.title, cause, step, since, 0, "sessions", row.id
            )

        if row.id in self.logs.prompted and (stuck := self.logs.stuck(row.id, horizon)):
            remedy = "switch away from the session and back; do not resend"
            yield alert("stuck", f"{plural(len(stuck), 'message')} stuck", remedy, stuck[0])
        if capped := self.logs.capped.get(row.id):
            yield alert(
                "capped",
                "log capped, so its output does not show",
                f"rename {capped[0]}",
                capped[1],
            )
