"""What sessions cost. Credits follow the number of tool calls in a turn."""

import heapq
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ConfigDict, RootModel

from collab_tui.model.blocks import Block, Cell, fields, gauge, scatter, table, when
from collab_tui.model.records import Alert, Detail, Problem, Session, Severity, Tokens, Usage
from collab_tui.model.text import compact_number
from collab_tui.model.times import parse_time
from collab_tui.model.usage import CREDITS, total_cost
from collab_tui.sources.base import problem
from collab_tui.sources.caching import first_problem
from collab_tui.sources.collabd import database, transcripts
from collab_tui.sources.collabd.database import SessionRow
from collab_tui.sources.collabd.host import Host
from collab_tui.sources.collabd.schedules import Automation, firings_a_day
from collab_tui.sources.collabd.transcripts import Transcript
from collab_tui.sources.parsing import each_line
from collab_tui.system.files import Unreadable

CONTEXT_MARKS = (120_000, 200_000, 300_000)
RECENT_SESSIONS = 200
"""Older sessions' transcripts are read only when their details are opened."""
ALL_TURNS = "all turns"


class _ByTurn(RootModel[dict[str, Any]]):
    model_config = ConfigDict(defer_build=True)


class TurnCost(NamedTuple):
    at: float | None
    credits: float | None
    calls: int | None
    tokens: tuple[int, ...] | None


def per_call(turns: list[TurnCost]) -> float | None:
    """Over the turns whose credits and calls are both known."""
    both = [turn for turn in turns if turn.credits is not None and turn.calls is not None]
    calls = sum(turn.calls or 0 for turn in both)
    return sum(turn.credits or 0 for turn in both) / calls if calls else None


def _hit_rate(turns: list[TurnCost]) -> str:
    given, hits = (sum(turn.tokens[n] for turn in turns if turn.tokens) for n in (0, 2))
    return f"{hits / given:.1%}" if given else ""


class Credits:
    def __init__(self, host: Path) -> None:
        self._listing_problem: Problem | None = None
        self._host = host
        self._recorded: dict[str, str] = {}
        self._paths: dict[str, str] = {}
        self._known: set[str] = set()
        self._transcripts: dict[str, Transcript] = {}
        self._rows: dict[str, tuple[object, Usage]] = {}
        self._open_folders: set[Path] = set()

    @property
    def problem(self) -> Problem | None:
        unread = (each.problem for each in self._transcripts.values())
        return first_problem(self._listing_problem, *unread)

    @property
    def folders(self) -> list[Path]:
        return [self._host / "projects", *sorted(self._open_folders)]

    def follows(self, path: Path) -> bool:
        """Whether this is a file that has been seen, ours or not."""
        return path.stem.lower() in self._known

    def query(self, path: Path, host: Host) -> None:
        """Raises Unreadable."""

        def fetch(opened: database.Database) -> dict[str, str]:
            source = opened.view("session_usage", "session_id", "credit_json")
            rows = opened.query(
                f"select lower(session_id), credit_json from {source} where credit_json is not null"
            )
            return {session: str(text) for session, text in rows if session in host.rows}

        self._recorded = database.read(path, fetch)

    def follow(self, host: Host, everything: bool) -> Iterator[bool]:
        """Read what is new in the transcripts, one at a time. Yields whether each had any."""
        followed = [row.id for row in host.open.values() if row.ours]
        try:
            if everything:
                self._listing_problem, self._paths = None, transcripts.find_all(self._host)
                ours = (row for row in host.rows.values() if row.ours and row.id in self._paths)
                recent = heapq.nlargest(
                    RECENT_SESSIONS,
                    ours,
                    key=lambda row: parse_time(row.active_at, per_second=1000) or 0,
                )
                self._known = set(self._paths)
                self._paths = {
                    name: path for name, path in self._paths.items() if name in host.rows
                }
                self._open_folders = {
                    Path(self._paths[name]).parent for name in followed if name in self._paths
                }
                followed = list(dict.fromkeys([*followed, *(row.id for row in recent)]))
                self._transcripts = {
                    name: each for name, each in self._transcripts.items() if name in followed
                }
            for session in filter(self._paths.__contains__, followed):
                if session not in self._transcripts:
                    self._transcripts[session] = Transcript(Path(self._paths[session]))
                yield self._transcripts[session].refresh()
        except Unreadable as error:
            self._listing_problem = problem(error)

    def _turns(self, session: str, transcript: Transcript | None) -> list[TurnCost]:
        """The database has the last word on credits; only the transcript has a turn in progress."""
        recorded = next(each_line(_ByTurn, [self._recorded.get(session, "").encode()]), None)
        given, seen = recorded.root if recorded else {}, transcript.turns if transcript else {}
        credits = {
            name: value if type(value) in (int, float) and abs(value) < 1e12 else None
            for name, value in given.items()
        }
        unseen = [
            TurnCost(None, value, None, None) for name, value in credits.items() if name not in seen
        ]
        return unseen + [
            TurnCost(t.at, credits.get(name, t.credits), len(t.calls), t.tokens)
            for name, t in seen.items()
        ]

    def usage(self, host: Host, automations: list[Automation]) -> tuple[Usage, ...]:
        known, self._rows = self._rows, {}
        for row in host.rows.values():
            if row.ours:
                transcript = self._transcripts.get(row.id)
                inputs = row, self._recorded.get(row.id), transcript and transcript.version
                same = row.id in known and known[row.id][0] == inputs
                self._rows[row.id] = (
                    known[row.id] if same else (inputs, self._of_session(row, transcript))
                )
        extra = [self._a_day(each) for each in automations if each.recurring]
        if turns := self._all_turns():
            cost, calls = (
                total_cost(turn.credits for turn in turns),
                sum(turn.calls or 0 for turn in turns),
            )
            extra.append(
                Usage(
                    ALL_TURNS,
                    "calls against credits",
                    "turns",
                    None,
                    cost,
                    CREDITS,
                    "",
                    calls,
                    per_call(turns),
                    False,
                )
            )
        return (*(usage for _, usage in self._rows.values()), *extra)

    def _all_turns(self) -> list[TurnCost]:
        every = (
            turn for name, each in self._transcripts.items() for turn in self._turns(name, each)
        )
        return [turn for turn in every if turn.calls is not None and turn.credits is not None]

    def _of_session(self, row: SessionRow, transcript: Transcript | None) -> Usage:
        turns = self._turns(row.id, transcript)
        cost, tokens, calls = total_cost(turn.credits for turn in turns), None, None
        if counted := [turn.tokens for turn in turns if turn.tokens]:
            given, made, hits = map(sum, zip(*counted, strict=True))
            tokens, calls = (
                Tokens(max(given - hits, 0), made, hits),
                sum(turn.calls or 0 for turn in turns),
            )
        partial = "no credits are recorded" if cost is None else ""
        if cost is not None and any(turn.credits is None for turn in turns):
            partial = "some turns have no credits recorded"
        if transcript and transcript.problem:
            partial = "part of its transcript cannot be read"
        at = parse_time(row.active_at, per_second=1000)
        return Usage(
            row.id,
            row.title,
            "session",
            tokens,
            cost,
            CREDITS,
            partial,
            calls,
            per_call(turns),
            at=at,
        )

    def _a_day(self, it: Automation) -> Usage:
        """Its last runs' mean cost, times how often its rule fires."""
        costs = [
            self._rows[each.session][1].cost
            for each in it.firings[-20:]
            if each.session in self._rows
        ]
        known, rate = [cost for cost in costs if cost is not None], firings_a_day(it.rule)
        cost = sum(known) / len(known) * rate if known and rate else None
        why = (
            ""
            if cost is not None
            else "no run has a cost yet"
            if rate
            else "its rule is not understood"
        )
        return Usage(
            f"schedule/{it.id}",
            f"a day of {it.name}",
            "schedule",
            None,
            cost,
            CREDITS,
            why,
            counted=False,
        )

    def alerts(self, host: Host, sessions: dict[str, Session], call_cap: int) -> Iterator[Alert]:
        for session in sessions.values():
            about = 0, "sessions", session.id
            context = 0 if session.state == "ended" else session.context or 0
            if mark := next((mark for mark in CONTEXT_MARKS[:0:-1] if context >= mark), None):
                severity: Severity = "critical" if mark == CONTEXT_MARKS[-1] else "info"
                step = "hand off to a new session" if severity == "critical" else "plan a handoff"
                yield Alert(
                    f"context/{session.id}",
                    severity,
                    session.title,
                    f"context past {mark // 1000}k",
                    step,
                    None,
                    *about,
                )
            transcript = self._transcripts.get(session.id)
            turn = transcript.current if transcript and session.state == "busy" else None
            if turn and host.rows[session.id].unattended and len(turn.calls) > call_cap:
                cause = f"unattended turn past the cap of {call_cap} tool calls"
                yield Alert(
                    f"calls/{session.id}",
                    "warning",
                    session.title,
                    cause,
                    "look in on it, or stop it",
                    turn.at,
                    *about,
                )

    def detail(self, name: str, host: Host) -> Detail:
        if name == ALL_TURNS:
            return Detail((_chart(self._all_turns()),))
        transcript = self._transcripts.get(name)
        if transcript is None and name in self._paths:
            transcript = Transcript(Path(self._paths[name]))
            transcript.refresh()
        turns, row = self._turns(name, transcript), host.rows.get(name)
        context = row.context if row else None
        rows: list[tuple[Cell | str, ...]] = [
            (
                when(turn.at, "muted") or "",
                "unknown" if turn.credits is None else f"{turn.credits:.2f}",
                compact_number(turn.calls),
                "" if (each := per_call([turn])) is None else f"{each:.3f}",
                _hit_rate([turn]),
            )
            for turn in reversed(turns[-50:])
        ]
        return Detail(
            (
                gauge(f"Context {compact_number(context)}", context, CONTEXT_MARKS)
                if context
                else fields(""),
                fields("", ("cache hits", _hit_rate(turns))),
                table("Turns", ("began", "credits", "calls", "each", "cache"), rows),
                _chart(turns),
            )
        )


def _chart(turns: list[TurnCost]) -> Block:
    points = [
        (turn.calls, turn.credits)
        for turn in turns
        if turn.calls is not None and turn.credits is not None
    ]
    return scatter("Each turn", ("calls", "credits"), points if len(points) > 1 else [])
