"""The host's automations that belong to a workspace, and what became of their runs."""

import re
from collections import defaultdict
from datetime import date, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ConfigDict, RootModel

from collab_tui.model.blocks import Cell, fields, prose
from collab_tui.model.records import Detail, Panel, Record, Schedule, ScheduleState
from collab_tui.model.text import join_limited, plural
from collab_tui.model.times import local, parse_time
from collab_tui.sources.caching import DeadlineTracker
from collab_tui.sources.collabd.database import Database, Scope
from collab_tui.sources.collabd.layout import comparable
from collab_tui.sources.parsing import CamelModel, Loose, each_line
from collab_tui.system.files import Unreadable
from collab_tui.system.tail import last_lines

REFUSED = "automation-request-refused"
_CLUTTER_AFTER = 1800
_ON_TIME = 60
_DETAILS = re.compile(rb'"details"\s*:\s*("(?:[^"\\]|\\.)*")|details=([^|]*)')
_PERIODS = {"MINUTELY": 1 / 1440, "HOURLY": 1 / 24, "DAILY": 1, "WEEKLY": 7, "MONTHLY": 30.44}


class _Metadata(CamelModel):
    run_kind: Loose[str] = ""
    session_id: Loose[str] = ""


class _Texts(RootModel[list[str] | str]):
    model_config = ConfigDict(defer_build=True)


class Firing(NamedTuple):
    at: float | None
    conclusion: str
    failure: str
    catch_up: bool
    session: str


class Automation(NamedTuple):
    id: str
    name: str
    recurring: bool
    planned_at: float | None
    next_at: float | None
    rule: str
    model: str
    firings: list[Firing]
    """Oldest first."""


def automations(database: Database, scope: Scope) -> list[Automation]:
    wanted = "next_run_at scheduled_at rrule cwds model_id model_is_thinking"
    source = database.view("automations", "id name status schedule_type", wanted)
    found = {}
    for key, name, _, kind, next_at, planned, rule, cwds, model, thinking in database.query(
        f"select * from {source} where upper(status) = 'ACTIVE'"
    ):
        if (scope.tag and scope.tag in str(name)) or _runs_in(str(cwds), scope.folders):
            setting = {0: "off", 1: "on"}.get(thinking, "unknown")
            found[key] = Automation(
                *(
                    str(key),
                    str(name or key),
                    kind == "recurring",
                    parse_time(planned),
                    parse_time(next_at, per_second=1000),
                ),
                *(str(rule or ""), f"{model or 'unknown model'}, thinking {setting}", []),
            )
    source = database.view(
        "automation_runs", "automation_id updated_at", "thread_title failure_code metadata_json"
    )
    for key, at, title, failure, metadata in (
        database.query(f"select * from {source} order by updated_at") if found else ()
    ):
        if key in found:
            about = next(each_line(_Metadata, [str(metadata).encode()]), None) or _Metadata()
            firing = Firing(
                parse_time(at, per_second=1000),
                str(title or ""),
                str(failure or ""),
                about.run_kind == "missed",
                about.session_id.lower(),
            )
            found[key].firings.append(firing)
    return list(found.values())


def _runs_in(cwds: str, folders: tuple[str, ...]) -> bool:
    listed = (cwd for each in each_line(_Texts, [cwds.encode()]) for cwd in each.root)
    return any(
        f"{comparable(cwd)}/".startswith(f"{folder}/") for cwd in listed for folder in folders
    )


def state_of(it: Automation, grace: float, horizon: DeadlineTracker) -> ScheduleState:
    """`ACTIVE` says nothing: a finished one-off keeps it."""
    if it.firings and it.firings[-1].failure == REFUSED:
        return "refused"
    if it.next_at and not horizon.reached(it.next_at):
        return "upcoming"
    due = it.next_at if it.recurring else it.planned_at or it.next_at
    ran = (
        any((each.at or 0) >= (due or 0) for each in it.firings)
        if it.recurring
        else bool(it.firings)
    )
    if not ran:
        return (
            "zombie" if due is None else "misfired" if horizon.reached(due + grace) else "upcoming"
        )
    if (
        not it.recurring
        and not it.next_at
        and due
        and horizon.reached(due + _CLUTTER_AFTER + 0.001)
    ):
        return "zombie"
    return "late" if (delay_of(it) or 0) >= _ON_TIME else "done"


def delay_of(it: Automation) -> float | None:
    """By its first run, never by the present."""
    first = next((each.at for each in it.firings if each.at), None)
    return max(first - it.planned_at, 0) if first and it.planned_at and not it.recurring else None


def firings_a_day(rule: str) -> float | None:
    """From an iCalendar rule. None for one that is beyond counting by periods."""
    parts = dict(re.findall(r"(\w+)=([^;\s]+)", rule.upper()))
    period, interval = _PERIODS.get(parts.get("FREQ", "")), parts.get("INTERVAL", "1")
    if (
        period is None
        or not re.fullmatch(r"[1-9]\d{0,5}", interval)
        or {"BYSETPOS", "BYMONTH"} & parts.keys()
    ):
        return None
    rate = 1 / period / int(interval)
    # A list picks among shorter periods of a longer one, or else thins the shorter ones out.
    for name, length, among in (
        ("BYMINUTE", 1 / 1440, 60),
        ("BYHOUR", 1 / 24, 24),
        ("BYDAY", 1, 7),
        ("BYMONTHDAY", 1, 30.44),
    ):
        if name in parts:
            rate *= len(parts[name].split(",")) / (1 if period > length else among)
    return None if "BYDAY" in parts and period > 7 else rate


class Schedules:
    def __init__(self, logs: Path) -> None:
        self.automations: list[Automation] = []
        self._logs = logs
        self._causes: dict[str, str] = {}

    def records(self, grace: float, horizon: DeadlineTracker) -> list[Record]:
        found, groups = [], defaultdict(list)
        for it in self.automations:
            state, last = state_of(it, grace, horizon), it.firings[-1] if it.firings else None
            cause = self._cause(last) if last and state == "refused" else ""
            conclusion = self._conclusion(last) if last and not cause else ""
            since = last.at if last and cause else None
            found.append(
                Schedule(
                    it.id,
                    it.name,
                    state,
                    it.planned_at,
                    it.next_at,
                    since,
                    delay_of(it),
                    it.rule,
                    it.model,
                    cause,
                    conclusion,
                )
            )
            if cause:
                groups[re.sub(r"[0-9a-f-]{16,}", "…", cause), it.model].append(it.name)
        if not groups:
            return list(found)
        lines = [
            f"{len(names)}× {cause} ({model}): {join_limited(names, 3)}"
            for (cause, model), names in groups.items()
        ]
        summary = (
            f"{plural(sum(map(len, groups.values())), 'schedule')}, {plural(len(groups), 'cause')}"
        )
        return [
            *found,
            Panel(
                "refusals", "Schedules", "Refusals", summary, "bad", (prose("", *lines),), order=42
            ),
        ]

    def detail(self, schedule_id: str) -> Detail:
        firings = [each for it in self.automations if it.id == schedule_id for each in it.firings]
        rows: list[tuple[str, Cell | str | None]] = []
        for each in reversed(firings[-20:]):
            refused = each.failure == REFUSED
            told = (
                Cell(f"refused: {self._cause(each)}", "bad")
                if refused
                else Cell(self._conclusion(each))
            )
            rows.append((local(each.at, "%m-%d %H:%M") if each.at else "?", told))
        return Detail((fields("Runs", *rows),))

    def _conclusion(self, firing: Firing) -> str:
        text = firing.conclusion or (
            f"failed: {firing.failure}" if firing.failure else "no conclusion"
        )
        return f"{text} (a catch-up run)" if firing.catch_up else text

    def _cause(self, firing: Firing) -> str:
        """The word `refused` is not moderation: the conversation's log has what really happened."""
        fallback = "cause unknown: it is not in the conversation's log"
        if (
            firing.session not in self._causes
            and re.fullmatch(r"[\w-]+", firing.session)
            and firing.at
        ):
            day = date.fromtimestamp(firing.at)
            for each in (day, day - timedelta(1)):
                log = self._logs / f"{each}/sdk/conversations/{firing.session}.log"
                try:
                    if cause := _dispatch_error(log):
                        self._causes[firing.session] = cause
                except Unreadable as error:
                    fallback = (
                        f"cause unknown: the conversation's log cannot be read: {error.reason}"
                    )
        return self._causes.get(firing.session, fallback)


def _dispatch_error(log: Path) -> str:
    """Raises Unreadable."""
    for line in reversed(last_lines(log, 1 << 18)):
        found = _DETAILS.search(line) if b"prompt:dispatch-failed:terminalError" in line else None
        if found and b"ProcessOutput" not in line:
            quoted: list[Any] = [each.root for each in each_line(_Texts, [found[1] or b""])]
            return str(quoted[0] if quoted else (found[2] or b"").decode(errors="replace").strip())[
                :500
            ]
    return ""
