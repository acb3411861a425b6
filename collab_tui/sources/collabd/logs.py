"""The host's logs, which tell what each session is really doing."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from collab_tui.model.records import Problem
from collab_tui.sources.base import problem
from collab_tui.sources.caching import DeadlineTracker
from collab_tui.system import files
from collab_tui.system.tail import Tail, last_lines

FIRST_READING = 16 * files.MIB
"""A session can wait for hours while others fill its log, so collabd's 400 KB is too little."""

_RECENT = 6
_MOST_DAYS = 14
_TRANSITION = re.compile(rb"\[SessionRunStateMachine\] transition[ |]+sessionId=([\w-]+)[^\n]*")
_PROMPT = re.compile(rb"\[AcpView\]\[PromptIterator\] received prompt[^\n]*?session=([\w-]+)[^\n]*")
_CAPPED = re.compile(rb"\S+ diagnostic-log:dropped \{")
_STAMP = re.compile(
    r"\ufeff?\[(\d{1,4})\D{1,2}(\d\d?)\D{1,2}(\d{1,4})(\D*)(\d\d?):(\d\d):(\d\d)([^\]\d]*)(\d{0,3})"
)


class Signal(NamedTuple):
    """A log line's time and its `key=value` fields."""

    at: float
    values: dict[str, str]


def stamp(line: str, day: date) -> float | None:
    """A line's local time, in any locale's order. The folder's day settles 3/4 against 4/3."""
    found = _STAMP.match(line)
    if found is None:
        return None
    a, b, c, hour, minute, second = map(int, found.group(1, 2, 3, 5, 6, 7))
    half = (found[4] + found[8]).upper()
    if re.search("PM|下午|晚上", half):
        hour = hour % 12 + 12
    elif re.search("AM|上午|凌晨", half):
        hour %= 12
    readings = []
    for parts in [(a, b, c)] if a > 31 else [(c, a, b), (c, b, a)]:
        with suppress(ValueError):
            readings.append(datetime(*parts, hour, minute, second))
    near = [reading for reading in readings if abs(reading.date() - day).days < 400]
    best = min(near, key=lambda reading: abs(reading.date() - day), default=None)
    return None if best is None else best.timestamp() + int(found[9].ljust(3, "0")) / 1000


class HostLogs:
    def __init__(self, host: Path) -> None:
        self.root = host / "logs"
        self.problem: Problem | None = None
        self.is_absent = False
        """Whether the problem is only that this host has no logs."""
        self.capped: dict[str, tuple[Path, float]] = {}
        self._tails: dict[Path, Tail] = {}
        self._conversations: dict[Path, tuple[files.Signature | None, bool]] = {}
        # Lines are kept as they are, and parsed only for the sessions that are asked about.
        self._transitions: dict[str, list[tuple[bytes, date]]] = defaultdict(list)
        self._prompts: dict[str, list[tuple[bytes, date]]] = defaultdict(list)
        self._parsed: dict[tuple[bool, str], list[Signal]] = {}
        self._has_spoken = False
        self._passed_over: Container[str] = ()
        self._days: dict[Path, date] = {}

    @property
    def folders(self) -> list[Path]:
        return [self.root, *self._days, *(day / "sdk/conversations" for day in self._days)]

    @property
    def prompted(self) -> Iterable[str]:
        return self._prompts.keys()

    def refresh(
        self, now: float, sessions: Container[str], ended: Container[str], active: Iterable[float]
    ) -> bool:
        """Read what has been appended. Whether any of it concerns these sessions.

        The first reading passes over the transitions of `ended` sessions, which are most.
        A session can wait for days, so the days on which open ones were last `active` are read too.
        """
        self._passed_over = () if self._days else ended
        today = date.fromtimestamp(now)
        latest = {today, *(min(date.fromtimestamp(at), today) for at in active)}
        days = {day - timedelta(n) for day in latest for n in (0, 1)}
        self._days = {self.root / day.isoformat(): day for day in sorted(days)[-_MOST_DAYS:]}
        before, self.problem = (self.problem, self.capped, self._has_spoken), None
        touched: set[str] = set()
        try:
            self.is_absent = files.signature(self.root) is None
            if not files.is_folder(self.root):
                raise files.Unreadable(
                    self.root, "no host logs here, so session states are unknown"
                )
            self._read_logs(touched)
            self._find_capped(sessions)
        except files.Unreadable as error:
            self.problem = problem(error)
        return any(session in sessions for session in touched) or before != (
            self.problem,
            self.capped,
            self._has_spoken,
        )

    def _read_logs(self, touched: set[str]) -> None:
        paths = [
            day / name
            for day in self._days
            for name in sorted(files.names_in(day))
            if name.endswith(".log")
        ]
        self._tails = {path: self._tails.get(path) or Tail(path, FIRST_READING) for path in paths}
        for path, tail in self._tails.items():
            try:
                for lines in tail.read() if tail.changed() else ():
                    self._scan(lines, self._days[path.parent], touched)
            except files.Unreadable as error:
                self.problem = problem(error)

    def _scan(self, lines: bytes, day: date, touched: set[str]) -> None:
        for pattern, kept in ((_TRANSITION, self._transitions), (_PROMPT, self._prompts)):
            for found in pattern.finditer(lines):
                session, self._has_spoken = found[1].decode().lower(), True
                if kept is self._transitions and session in self._passed_over:
                    continue
                line = lines[lines.rfind(b"\n", 0, found.start()) + 1 : found.end()]
                # Commands and their output are echoed into these logs.
                if b"ProcessOutput" not in line and b"content=" not in line:
                    kept[session].append((line[:1000], day))
                    del kept[session][: -_RECENT if kept is self._transitions else -99]
                    self._parsed.pop((kept is self._prompts, session), None)
                    touched.add(session)

    def _find_capped(self, sessions: Container[str]) -> None:
        known, self._conversations, self.capped = self._conversations, {}, {}
        for folder in (day / "sdk/conversations" for day in self._days):
            for session, found in files.signatures_in(folder, ".log").items():
                if session not in sessions or found is None:
                    continue
                path = folder / f"{session}.log"
                if path in known and known[path][0] == found:
                    capped = known[path][1]
                else:
                    last = next(filter(bytes.strip, reversed(last_lines(path, 4096))), b"")
                    capped = _CAPPED.match(last) is not None
                self._conversations[path] = found, capped
                if capped:
                    self.capped[session] = path, found[0] / 1e9
                else:
                    self.capped.pop(session, None)  # it has moved on to a new day's file

    def _signals(self, prompts: bool, session: str) -> list[Signal]:
        """In order of time, then of the lines."""
        if (prompts, session) not in self._parsed:
            signals = []
            for line, day in (self._prompts if prompts else self._transitions).get(session, ()):
                text = line.decode(errors="replace")
                if (at := stamp(text, day)) is not None:
                    signals.append(Signal(at, dict(re.findall(r"(\w+)=([^\s|]*)", text))))
            self._parsed[prompts, session] = sorted(signals, key=lambda signal: signal.at)
        return self._parsed[prompts, session]

    def last_transition(self, session: str) -> Signal | None:
        return next(reversed(self._signals(False, session)), None)

    def can_tell(self, session: str) -> bool:
        """False if the logs are unreadable, name no session at all, or have unreadable times."""
        undated = session in self._transitions and not self._signals(False, session)
        return self._has_spoken and not (self.problem or undated)

    def stuck(self, session: str, horizon: DeadlineTracker) -> list[float]:
        """When each message was parked with nothing waiting for it, in the last 30 minutes."""
        parked: list[float] = []
        for at, values in self._signals(True, session):
            if values.get("route") == "resolveWaiter":
                parked = []
            elif "parkInQueue" in values.values() and values.get("hasWaiter") == "false":
                parked.append(at)
        return [at for at in parked if not horizon.reached(at + 1800)]
