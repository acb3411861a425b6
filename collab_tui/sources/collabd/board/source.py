"""A read-only source for a board's `/board.json`, which is a snapshot that the board rebuilds."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from collab_tui.model.blocks import Cell, fields, prose, table, when
from collab_tui.model.records import Panel, Problem, Record, Session
from collab_tui.model.times import local, parse_time
from collab_tui.sources.base import Changed, Part, Source, Watch, failed
from collab_tui.sources.caching import Backoff
from collab_tui.sources.collabd import goal, work
from collab_tui.sources.collabd.criteria import criterion_cell
from collab_tui.sources.collabd.database import ENDED_STATUSES
from collab_tui.sources.collabd.extension.panel import ExtensionContent, content_panel, notice_panel
from collab_tui.sources.collabd.formats import Delivery, LedgerEntry
from collab_tui.sources.parsing import Count, Loose, Model, parse
from collab_tui.sources.web import Web
from collab_tui.system.files import Unreadable

FROZEN_AFTER = 15.0
_POLL_INTERVAL = 0.5
_LIMITS = (
    "The board has no claims, graph, schedules or cost, and lists at most 8 sessions. "
    "It shows an unreadable database or ledger as empty. Open the folder itself for all of it."
)


class _Goal(Model):
    title: Loose[str] = ""
    acceptance: Loose[dict[str, Any]] = {}  # noqa: RUF012


class _WorkLine(Model):
    line: Loose[str] = ""
    name: Loose[str] = ""
    state: Loose[str] = "unknown"
    done: Loose[Count | str] = "?"
    total: Loose[Count | str] = "?"


class _Session(Model):
    id8: str
    title: Loose[str] = ""
    status: Loose[str] = ""
    role: Loose[str] = ""
    cwd_tail: Loose[str] = ""
    age_min: Loose[float | None] = None


class _Program(Model):
    up: Loose[bool | None] = None
    label: Loose[str] = ""


class _Extension(ExtensionContent):
    missing: Any = Field(None, alias="_missing")
    error: Any = Field(None, alias="_err")


class _Board(Model):
    warming: bool = False
    epoch: Any = None
    warn: tuple[str, ...] = ()
    goal: Loose[_Goal | None] = None
    labor: tuple[_WorkLine, ...] = ()
    tasks: Loose[dict[str, LedgerEntry] | None] = None
    sessions: tuple[_Session, ...] = ()
    wakeups: tuple[Delivery, ...] = ()
    runtime: Loose[dict[str, Any]] = {}  # noqa: RUF012
    front: Loose[_Extension | None] = None


class BoardSource(Source):
    def __init__(self, url: str, path: str) -> None:
        self._web, self._path = Web(url), path
        self._backoff = Backoff(_POLL_INTERVAL)
        self._built_at: float | None = None
        self._advanced_at = 0.0
        """When the snapshot last changed, by our clock, since the board's clock may differ."""

    def watched(self) -> Watch:
        return Watch(at=self._backoff.at)

    def read(self, changed: Changed, now: float) -> Iterator[Part]:
        address = self._web.address
        try:
            board = parse(_Board, self._web.get(self._path), address)
            built_at = parse_time(board.epoch)
            if built_at is None and not board.warming:
                raise Unreadable(
                    address, "not a collabd board: its answer has no epoch", code="wrong_server"
                )
        except Unreadable as error:
            self._backoff.failed(now)
            yield failed("board", error)._replace(as_of=self._built_at)
            return
        self._backoff.succeeded(now)
        if built_at is None:
            warming = Problem(
                address,
                "the board is warming up and has no snapshot yet",
                address,
                code="warming_up",
            )
            yield Part(name="board", records=None, failure=warming, as_of=self._built_at)
            return
        if built_at != self._built_at:
            self._advanced_at = min(built_at, now) if self._built_at is None else now
        self._built_at = built_at
        frozen = None
        if now - self._advanced_at > FROZEN_AFTER:
            frozen = Problem(
                address,
                f"the board's snapshot is frozen at {local(built_at)}",
                address,
                code="frozen",
            )
        yield Part(
            name="board",
            records=tuple(_records(board, built_at, now, frozen is not None)),
            failure=frozen,
            as_of=min(built_at, self._advanced_at) if frozen else None,
        )

    def close(self) -> None:
        self._web.close()


def _records(board: _Board, built_at: float, now: float, is_frozen: bool) -> Iterator[Record]:
    programs = [
        (name, _Program.model_validate(value))
        for name, value in board.runtime.items()
        if isinstance(value, dict)
    ]
    states = [
        (name, Cell(program.label or str(program.up), "good" if program.up else "warn"))
        for name, program in programs
    ]
    blocks = (
        fields("", ("snapshot", when(built_at, "bad" if is_frozen else "plain")), *states),
        prose(
            "", *(Cell(f"! {warning}", "warn") for warning in board.warn), Cell(_LIMITS, "muted")
        ),
    )
    yield Panel(
        id="board",
        view="Board",
        title="Board",
        summary="frozen" if is_frozen else "read-only",
        tone="bad" if is_frozen else "muted",
        blocks=blocks,
    )
    if board.goal and board.goal.title:
        criteria = [
            (name, criterion_cell(str(result)))
            for name, result in board.goal.acceptance.items()
            if not name.startswith("_")
        ]
        yield Panel(
            id="goal",
            view="Board",
            title=board.goal.title,
            blocks=(fields("", *criteria),),
            order=1,
        )
    lines: list[tuple[Cell | str, ...]] = [
        (line.name or line.line, goal.state_cell(line.state), f"{line.done}/{line.total}")
        for line in board.labor
    ]
    yield Panel(
        id="lines", view="Board", title="Work lines", blocks=(table("", (), lines),), order=2
    )
    yield goal.ledger_panel_from(board.tasks, "unknown")._replace(view="Board")
    yield work.deliveries_panel_from(board.wakeups, lambda _: False)._replace(view="Board")
    for session in board.sessions:
        active_at = None
        if session.age_min is not None:
            active_at = parse_time(min(built_at, now) - session.age_min * 60)
        yield Session(
            id=session.id8,
            title=session.title,
            state="ended" if session.status.lower() in ENDED_STATUSES else "unknown",
            evidence=f"its status is {session.status}; the board does not tell busy from idle",
            role="main" if session.role == "主会话" else "worker",
            folder=session.cwd_tail,
            active_at=active_at,
        )
    if board.front and not board.front.missing:
        yield (
            notice_panel(f"failed: {board.front.error}")
            if board.front.error
            else content_panel(board.front)
        )
