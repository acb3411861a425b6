"""Sessions' transcripts, read for their turns: tool calls, tokens and credits. Never for text."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import Field

from collab_tui.model.records import Problem
from collab_tui.model.times import parse_time
from collab_tui.model.usage import total_cost
from collab_tui.sources.base import problem
from collab_tui.sources.parsing import CamelModel, Count, Loose, Model, each_line, is_json
from collab_tui.system import files
from collab_tui.system.tail import Tail


class _Counts(CamelModel):
    input_tokens: Loose[Count] = 0
    output_tokens: Loose[Count] = 0


class _Raw(Model):
    credit: Loose[float | None] = None
    hits: Loose[Count] = Field(default=0, alias="prompt_cache_hit_tokens")


class _Provider(CamelModel):
    turn: str = Field("", alias="conversationRequestId")
    step_seq: Loose[Count] = -1
    usage: _Counts | None = None
    raw_usage: _Raw | None = None


class _Line(CamelModel):
    type: str = ""
    role: Loose[str] = ""
    call_id: Loose[str] = ""
    timestamp: Any = None
    provider_data: _Provider | None = None


@dataclass
class Turn:
    """A step's usage can stand on several lines, and counts once."""

    at: float | None
    calls: set[str] = field(default_factory=set)
    steps: dict[int, tuple[int, int, int, float | None]] = field(default_factory=dict)
    """Input tokens, output tokens, cache hits and credits."""

    @property
    def tokens(self) -> tuple[int, ...]:
        return tuple(
            map(sum, zip((0, 0, 0), *(step[:3] for step in self.steps.values()), strict=True))
        )

    @property
    def credits(self) -> float | None:
        return total_cost(step[3] for step in self.steps.values())


class Transcript:
    def __init__(self, path: Path) -> None:
        self.tail = Tail(path, complete=is_json)
        self.turns: dict[str, Turn] = {}
        self.current: Turn | None = None
        """The last turn, unless the user has spoken since."""
        self.version = 0
        self.problem: Problem | None = None
        self._restarts = 0

    def refresh(self) -> bool:
        """Whether anything may be different. What cannot be read is left in `problem`."""
        if not self.tail.changed():
            return False
        self.problem = None
        try:
            for chunk in self.tail.read():
                self._forget_if_restarted()
                wanted = (t for t in chunk.splitlines() if b"providerData" in t or b'"user"' in t)
                for line in each_line(_Line, wanted):
                    self._take(line)
        except files.Unreadable as error:
            self.problem = problem(error)
        self._forget_if_restarted()
        self.version += 1
        return True

    def _forget_if_restarted(self) -> None:
        if self._restarts != self.tail.restarts:
            self._restarts, self.turns, self.current = self.tail.restarts, {}, None

    def _take(self, line: _Line) -> None:
        data = line.provider_data
        if data is None or not data.turn:
            self.current = None if line.role == "user" else self.current
            return
        turn = self.current = self.turns.setdefault(
            data.turn, Turn(parse_time(line.timestamp, per_second=1000))
        )
        if line.type == "function_call":
            turn.calls.add(line.call_id or str(len(turn.calls)))
        if data.usage or data.raw_usage:
            counts, raw = data.usage or _Counts(), data.raw_usage or _Raw()
            turn.steps[data.step_seq] = (
                counts.input_tokens,
                counts.output_tokens,
                raw.hits,
                raw.credit,
            )


def find_all(host: Path) -> dict[str, str]:
    """For each session on the host, its transcript's path. Raises Unreadable."""
    folders = [f"{host}/projects/{name}" for name in files.names_in(host / "projects")]
    return {
        name[:-6].lower(): f"{folder}/{name}"
        for folder in filter(files.is_folder, folders)
        for name in files.names_in(folder)
        if name.endswith(".jsonl")
    }
