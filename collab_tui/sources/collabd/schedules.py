"""A workspace's automations as schedule records, with the real cause of each refused run."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

from pydantic import ConfigDict, RootModel

from collab_tui.model.blocks import Cell, fields, prose
from collab_tui.model.records import Detail, Panel, Problem, Record, Schedule
from collab_tui.model.times import local
from collab_tui.sources.base import Changed, Part, problem
from collab_tui.sources.caching import ChangeDetector
from collab_tui.sources.collabd import database
from collab_tui.sources.collabd.automations import (
    Automation,
    AutomationRun,
    delay_of,
    query_automations,
    state_of,
)
from collab_tui.sources.collabd.state import WorkspaceState
from collab_tui.sources.parsing import each_line
from collab_tui.system.files import Unreadable
from collab_tui.system.tail import last_lines
from collab_tui.wording.phrases import clauses, join_limited, plural_phrase

_RUNS_SHOWN = 20
_DETAILS = re.compile(rb'"details"\s*:\s*(?P<quoted>"(?:[^"\\]|\\.)*")|details=(?P<bare>[^|]*)')


class _JsonString(RootModel[str]):
    model_config = ConfigDict(defer_build=True)


class Schedules:
    """Queries the automations, and looks up their refusals in the host's logs."""

    def __init__(self, logs: Path) -> None:
        self.automations: list[Automation] = []
        self._logs = logs
        self._inputs = ChangeDetector()
        self._query_problem: Problem | None = None
        self._causes_by_session: dict[str, str] = {}

    def parts(
        self, workspace: WorkspaceState, changed: Changed, is_new_state: bool
    ) -> Iterator[Part]:
        """Yield the schedules, if they may have changed."""
        must_query = self._inputs.changed("database", workspace.host.query_version)
        if must_query:
            self._query(workspace)
        if must_query or is_new_state or changed is None:
            failure = workspace.host.problem or self._query_problem
            yield Part("schedules", self._records(workspace), failure)

    def _query(self, workspace: WorkspaceState) -> None:
        self._query_problem = None
        if workspace.host.problem:
            return
        try:
            self.automations = database.read(
                workspace.paths.database, lambda db: query_automations(db, workspace.host.scope)
            )
        except Unreadable as error:
            self._query_problem = problem(error)._replace(id="schedules")

    def _records(self, workspace: WorkspaceState) -> tuple[Record, ...]:
        schedules = [self._schedule(automation, workspace) for automation in self.automations]
        if refused := [schedule for schedule in schedules if schedule.state == "refused"]:
            return (*schedules, _refusals_panel(refused))
        return tuple(schedules)

    def _schedule(self, automation: Automation, workspace: WorkspaceState) -> Schedule:
        grace = workspace.paths.config.misfire_grace_min * 60
        schedule = Schedule(
            id=automation.id,
            name=automation.name,
            state=state_of(automation, grace, workspace.deadlines),
            planned_at=automation.planned_at,
            next_at=automation.next_at,
            delay=delay_of(automation),
            rule=automation.rule,
            model=automation.model,
        )
        if not automation.runs:
            return schedule
        last_run = automation.runs[-1]
        if last_run.was_refused:
            return schedule._replace(refused_at=last_run.at, cause=self._refusal_cause(last_run))
        return schedule._replace(conclusion=_conclusion(last_run))

    def detail(self, schedule_id: str) -> Detail:
        runs = [
            run
            for automation in self.automations
            if automation.id == schedule_id
            for run in automation.runs
        ]
        rows: list[tuple[str, Cell | str | None]] = []
        for run in reversed(runs[-_RUNS_SHOWN:]):
            if run.was_refused:
                outcome = Cell(f"refused: {self._refusal_cause(run)}", "bad")
            else:
                outcome = Cell(_conclusion(run))
            rows.append((local(run.at, "%m-%d %H:%M") if run.at else "?", outcome))
        return Detail((fields("Runs", *rows),))

    def _refusal_cause(self, run: AutomationRun) -> str:
        """Return why a run was refused, which only the log of its conversation says."""
        causes = self._causes_by_session
        fallback = "cause unknown: it is not in the conversation's log"
        if run.session not in causes and re.fullmatch(r"[\w-]+", run.session) and run.at:
            run_day = date.fromtimestamp(run.at)
            for day in (run_day, run_day - timedelta(1)):
                log = self._logs / f"{day}/sdk/conversations/{run.session}.log"
                try:
                    if cause := _dispatch_error(log):
                        causes[run.session] = cause
                except Unreadable as error:
                    fallback = (
                        f"cause unknown: the conversation's log cannot be read: {error.reason}"
                    )
        return causes.get(run.session, fallback)


def _conclusion(run: AutomationRun) -> str:
    text = run.conclusion
    if not text:
        text = f"failed: {run.failure_code}" if run.failure_code else "no conclusion"
    return f"{text} (a catch-up run)" if run.is_catch_up else text


def _refusals_panel(refused: list[Schedule]) -> Panel:
    """Group the refused schedules by model and by the host's error, less any ids in it."""
    groups = defaultdict(list)
    for schedule in refused:
        cause = re.sub(r"[0-9a-f-]{16,}", "…", schedule.cause)
        groups[cause, schedule.model].append(schedule.name)
    lines = [
        f"{len(names)}× {cause} ({model}): {join_limited(names, 3)}"
        for (cause, model), names in groups.items()
    ]
    return Panel(
        id="refusals",
        view="Schedules",
        title="Refusals",
        summary=clauses(
            [
                plural_phrase("{count:,} schedule", "{count:,} schedules", len(refused)),
                plural_phrase("{count:,} cause", "{count:,} causes", len(groups)),
            ]
        ),
        tone="bad",
        blocks=(prose("", *lines),),
        order=42,
    )


def _dispatch_error(log: Path) -> str:
    """Return the details of the last failure to send a prompt, if any. Raises Unreadable."""
    for line in reversed(last_lines(log, 1 << 18)):
        if b"prompt:dispatch-failed:terminalError" not in line or b"ProcessOutput" in line:
            continue
        if match := _DETAILS.search(line):
            quoted = next(each_line(_JsonString, [match["quoted"] or b""]), None)
            bare = (match["bare"] or b"").decode(errors="replace").strip()
            return (quoted.root if quoted else bare)[:500]
    return ""
