"""A read-only tab on `/board.json`, which is only as fresh as the board's last good build."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from collab_tui.model.blocks import Cell, fields, prose, table, when
from collab_tui.model.records import Panel, Problem, Record, Session
from collab_tui.model.times import local, parse_time
from collab_tui.sources.base import Changed, Part, Source, Watch, failed
from collab_tui.sources.caching import Backoff
from collab_tui.sources.collabd import work
from collab_tui.sources.collabd.database import ENDED
from collab_tui.sources.collabd.formats import Delivery, Entry
from collab_tui.sources.collabd.front import Front, notice, panel_of
from collab_tui.sources.parsing import Count, Loose, Model, parse
from collab_tui.sources.web import Web
from collab_tui.system.files import Unreadable

FROZEN_AFTER = 15.0
_EVERY = 0.5
_LIMITS = (
    "The board has no claims, graph, schedules or cost, and lists at most 8 sessions. "
    "It shows an unreadable database or ledger as empty. Open the folder itself for all of it."
)


class _Goal(Model):
    title: Loose[str] = ""
    acceptance: Loose[dict[str, Any]] = {}  # noqa: RUF012


class _Line(Model):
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


class _Front(Front):
    missing: Any = Field(None, alias="_missing")
    error: Any = Field(None, alias="_err")


class _Board(Model):
    warming: bool = False
    epoch: Any = None
    warn: tuple[str, ...] = ()
    goal: Loose[_Goal | None] = None
    labor: tuple[_Line, ...] = ()
    tasks: Loose[dict[str, Entry] | None] = None
    sessions: tuple[_Session, ...] = ()
    wakeups: tuple[Delivery, ...] = ()
    runtime: Loose[dict[str, Any]] = {}  # noqa: RUF012
    front: Loose[_Front | None] = None


class BoardSource(Source):
    def __init__(self, url: str, path: str) -> None:
        self._web, self._path = Web(url), path
        self._pace = Backoff(_EVERY)
        self._built_at: float | None = None
        self._advanced_at = 0.0

    def watched(self) -> Watch:
        return Watch(at=self._pace.at)

    def read(self, changed: Changed, now: float) -> Iterator[Part]:
        address = self._web.address
        try:
            board = parse(_Board, self._web.get(self._path), address)
            built_at = parse_time(board.epoch)
            if built_at is None and not board.warming:
                raise Unreadable(address, "not a collabd board: its answer has no epoch")
        except Unreadable as error:
            self._pace.failed(now)
            yield failed("board", error)._replace(as_of=self._built_at)
            return
        self._pace.succeeded(now)
        if built_at is None:
            warming = Problem(address, "the board is warming up and has no snapshot yet", address)
            yield Part("board", None, warming, self._built_at)
            return
        if built_at != self._built_at:  # its clock may be behind or ahead of ours
            self._advanced_at = min(built_at, now) if self._built_at is None else now
        self._built_at = built_at
        frozen = None
        if now - self._advanced_at > FROZEN_AFTER:
            frozen = Problem(
                address, f"the board's snapshot is frozen at {local(built_at)}", address
            )
        yield Part(
            "board",
            tuple(_records(board, built_at, now, frozen is not None)),
            frozen,
            min(built_at, self._advanced_at) if frozen else None,
        )

    def close(self) -> None:
        self._web.close()


def _records(board: _Board, built_at: float, now: float, frozen: bool) -> Iterator[Record]:
    programs = [
        (name, _Program.model_validate(it))
        for name, it in board.runtime.items()
        if isinstance(it, dict)
    ]
    states = [
        (name, Cell(it.label or str(it.up), "good" if it.up else "warn")) for name, it in programs
    ]
    blocks = (
        fields("", ("snapshot", when(built_at, "bad" if frozen else "plain")), *states),
        prose("", *(Cell(f"! {each}", "warn") for each in board.warn), Cell(_LIMITS, "muted")),
    )
    yield Panel(
        "board",
        "Board",
        "Board",
        "frozen" if frozen else "read-only",
        "bad" if frozen else "muted",
        blocks,
    )
    if board.goal and board.goal.title:
        criteria = [
            (k, work.criterion(str(v)))
            for k, v in board.goal.acceptance.items()
            if not k.startswith("_")
        ]
        yield Panel("goal", "Board", board.goal.title, blocks=(fields("", *criteria),), order=1)
    lines: list[tuple[Cell | str, ...]] = [
        (it.name or it.line, work.toned(it.state), f"{it.done}/{it.total}") for it in board.labor
    ]
    yield Panel("lines", "Board", "Work lines", blocks=(table("", (), lines),), order=2)
    yield work.ledger_of(board.tasks, "unknown")._replace(view="Board")
    yield work.deliveries_of(board.wakeups, lambda _: False)._replace(view="Board")
    for it in board.sessions:
        yield Session(
            id=it.id8,
            title=it.title,
            state="ended" if it.status.lower() in ENDED else "unknown",
            evidence=f"its status is {it.status}; the board does not tell busy from idle",
            role="main" if it.role == "主会话" else "worker",
            folder=it.cwd_tail,
            active_at=None
            if it.age_min is None
            else parse_time(min(built_at, now) - it.age_min * 60),
        )
    if board.front and not board.front.missing:
        yield notice(f"failed: {board.front.error}") if board.front.error else panel_of(board.front)
