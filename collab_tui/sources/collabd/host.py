"""The host's sessions: its database says which exist, and its logs what they are doing."""

import re
import sys
from collections.abc import Iterator

from collab_tui.model.records import Alert, BySession, Problem, Session, SessionState
from collab_tui.model.text import plural
from collab_tui.model.times import parse_time
from collab_tui.sources.base import problem
from collab_tui.sources.caching import DeadlineTracker
from collab_tui.sources.collabd import database
from collab_tui.sources.collabd.database import ENDED, NearMiss, Scope, SessionRow
from collab_tui.sources.collabd.formats import State
from collab_tui.sources.collabd.layout import Layout
from collab_tui.sources.collabd.logs import HostLogs
from collab_tui.system import sqlite
from collab_tui.system.files import Unreadable

BUSY_FOR = 900.0
_SETTLE = 0.5
_ROLES = {"主": "main", "主控": "main", "协作": "worker", "跟进": "follow-up", "检查": "check"}
_PREFIX = re.compile(r"\s*[\[【]([^\]】]*)")


class Host:
    """A write is answered by a quick query of the rows that it is likely to have touched.

    A whole query follows shortly. It also catches a commit that showed only after its last
    write to the WAL, since that moment makes no event.
    """

    def __init__(self, layout: Layout) -> None:
        self.rows: dict[str, SessionRow] = {}
        self.open: dict[str, SessionRow] = {}
        """The rows whose sessions have not ended."""
        self.near_misses: list[NearMiss] = []
        self.problem: Problem | None = None
        self.logs = HostLogs(layout.host)
        self.whole_query_at: float | None = 0.0
        self.endings = 0
        """Counts the changes to rows of ended sessions, which are most rows and rarely change."""
        self._path = layout.database
        self.whole_queries = 0
        self.scope = Scope("", "", (), frozenset())
        self._version: object = None
        self._newest = 0
        self._active: set[float] = set()
        self._ended: dict[SessionRow, Session] = {}

    def refresh(self, scope: Scope, now: float) -> bool:
        version, due = sqlite.version_of(self._path), self.whole_query_at
        written = version != self._version or scope != self.scope
        rescoped = scope[:3] != self.scope[:3]
        waited = due is not None and not 0 < due - now <= _SETTLE * 2  # or the clock has jumped
        whole = rescoped or waited or self.problem is not None
        changed = False
        if whole or written:
            fault, self.problem = self.problem, None
            try:
                changed = self._query(scope, whole)
            except Unreadable as error:
                self.problem = problem(error)
            again = written or (self.problem is not None and "locked" in self.problem.message)
            self.whole_query_at = (None if whole else due) or (now + _SETTLE if again else None)
            self.scope, self._version = scope, version
            self.whole_queries += whole
            changed |= fault != self.problem
        ended = self.rows.keys() - self.open.keys() if rescoped else ()
        return self.logs.refresh(now, self.rows, ended, self._active) or changed

    def _query(self, scope: Scope, whole: bool) -> bool:
        recent = None if whole else (self._newest, [*self.open, *scope.holders])
        known, missed_before = self.rows, self.near_misses

        def fetch(opened: database.Database) -> tuple[list[SessionRow], list[NearMiss]]:
            rows = [  # an unchanged row is not held twice
                known[row.id] if known.get(row.id) == row else row
                for row in opened.sessions(scope, recent)
            ]
            return rows, opened.near_misses(scope.tag) if whole else missed_before

        rows, missed = database.read(self._path, fetch)
        new = [row for row in rows if known.get(row.id) is not row]
        gone = (self.rows if whole else self.open).keys() - {row.id for row in rows}
        touched = [self.rows.pop(name) for name in gone] + new
        touched += [self.rows[row.id] for row in new if row.id in self.rows]
        self.endings += any(row.status in ENDED for row in touched)
        self.rows |= {row.id: row for row in new}
        self.open = {row.id: row for row in rows if row.status not in ENDED}
        self._active = {
            at // 3600 * 3600
            for row in self.open.values()
            if row.ours and (at := parse_time(row.active_at, per_second=1000))
        }
        self._newest = max(
            [self._newest, *(row.updated_at for row in new if type(row.updated_at) is int)]
        )
        self.near_misses = [
            each for each in missed if each.id not in self.rows or not self.rows[each.id].ours
        ]
        return bool(touched) or self.near_misses != missed_before

    @property
    def working(self) -> list[SessionRow]:
        return [row for row in self.open.values() if row.status == "working"]

    def state(
        self, row: SessionRow, horizon: DeadlineTracker
    ) -> tuple[SessionState, str, float | None]:
        """The true state, its evidence, and since when. `working` covers idle sessions too."""
        if row.status in ENDED:
            return "ended", sys.intern(f"its status is {row.status}"), None
        last = self.logs.last_transition(row.id)
        if not self.logs.can_tell(row.id):
            return "unknown", "the host's log is missing or cannot be read", None
        if last is None and row.status == "working":
            return "idle", "the log has no state change for it", None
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

    def holder(self, session: str, horizon: DeadlineTracker) -> BySession:
        row = self.rows.get(session)
        if row is None or self.problem:
            return BySession(session, None, working=False, readable=self.problem is None)
        state = self.state(row, horizon)[0]
        return BySession(session, state, row.status == "working", readable=state != "unknown")

    def notable(self, state: State) -> set[str]:
        """The sessions that have more to them than their row, even once they have ended."""
        return {state.main_session.lower(), *state.roles, *self.logs.capped, *self.logs.prompted}

    def current_sessions(self, state: State, horizon: DeadlineTracker) -> dict[str, Session]:
        roles = state.roles | {state.main_session.lower(): "main"}
        rows = filter(None, map(self.rows.get, self.notable(state).union(self.open)))
        return {
            row.id: self._session(row, roles.get(row.id, ""), horizon) for row in rows if row.ours
        }

    def past_sessions(self, state: State, horizon: DeadlineTracker) -> tuple[Session, ...]:
        known, current = self._ended, self.notable(state).union(self.open)
        self._ended = {
            row: known.get(row) or self._session(row, "", horizon)
            for row in self.rows.values()
            if row.ours and row.id not in current
        }
        return tuple(self._ended.values())

    def _session(self, row: SessionRow, declared: str, horizon: DeadlineTracker) -> Session:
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
            context=row.context,
            since_at=since,
            active_at=parse_time(row.active_at, per_second=1000),
            warnings=tuple(f"{alert.cause}: {alert.step}" for alert in self._faults(row, horizon)),
        )

    def alerts(self, horizon: DeadlineTracker) -> Iterator[Alert]:
        for session in {*self.logs.prompted, *self.logs.capped} & self.rows.keys():
            if self.rows[session].ours:
                yield from self._faults(self.rows[session], horizon)

    def _faults(self, row: SessionRow, horizon: DeadlineTracker) -> Iterator[Alert]:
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
