"""A rollout's events. Forks replay their parent's, and newer builds record each request twice."""

from collections import deque

from collab_tui.model.times import day_of
from collab_tui.sources.parsing import Count, Model, each_line
from collab_tui.sources.transcripts.prices import band_of
from collab_tui.sources.transcripts.reading import Transcript
from collab_tui.sources.transcripts.tally import Tally

_SIGNS = (b'"token_', b'"turn_', b'"task_')
_Vector = tuple[int, int, int, int]


class _Usage(Model):
    input_tokens: Count | None = 0
    cached_input_tokens: Count | None = 0
    output_tokens: Count | None = 0
    reasoning_output_tokens: Count | None = 0

    @property
    def vector(self) -> _Vector:
        return (
            self.input_tokens or 0,
            self.cached_input_tokens or 0,
            self.output_tokens or 0,
            self.reasoning_output_tokens or 0,
        )


class _Info(Model):
    total_token_usage: _Usage | None = None
    last_token_usage: _Usage | None = None


class _Payload(Model):
    type: str | None = None
    model: str | None = None
    info: _Info | None = None
    response_id: str | None = None
    usage: _Usage | None = None


class _Line(_Payload):
    timestamp: str | None = None
    payload: _Payload | None = None


class Rollout(Transcript):
    def __init__(self, path: str, session: str, subagent: str, folder: str) -> None:
        super().__init__(path, session, subagent, folder)
        self.working = False
        self.total: _Vector = 0, 0, 0, 0
        self.unpaired: deque[tuple[bool, _Vector]] = deque(maxlen=8)
        """Recent requests that have been seen in only one of their two forms."""


class Events:
    def __init__(self) -> None:
        self._seen: set[int] = set()

    def take(self, rollout: Rollout, family: str, chunk: bytes, tally: Tally) -> None:
        # A line's type is at its start, so the conversation itself need not be searched or parsed.
        lines = (
            line
            for line in chunk.split(b"\n")
            if len(line) < 4096 or any(s in line[:200] or s in line[-200:] for s in _SIGNS)
        )
        for line in each_line(
            _Line, (line for line in lines if any(sign in line for sign in _SIGNS))
        ):
            payload = line.payload or line
            if line.type == "turn_context":
                rollout.model = payload.model or rollout.model
            elif line.type == "token_usage_record" and payload.usage:
                name = payload.response_id or (family, line.timestamp, payload.usage.vector)
                self._count(rollout, line, True, hash(name), payload.usage.vector, tally)
            elif payload.type == "token_count" and payload.info:
                self._take_count(rollout, family, line, payload.info, tally)
            elif line.type == "event_msg" and payload.type in (
                "task_started",
                "task_complete",
                "turn_aborted",
            ):
                rollout.working = payload.type == "task_started"

    def _take_count(
        self, rollout: Rollout, family: str, line: _Line, info: _Info, tally: Tally
    ) -> None:
        before, total = (
            rollout.total,
            info.total_token_usage.vector if info.total_token_usage else None,
        )
        if total == before or not (total or info.last_token_usage):
            return
        rollout.total = total or before
        a, b, c, d = (max(now - then, 0) for now, then in zip(rollout.total, before, strict=True))
        step = info.last_token_usage.vector if info.last_token_usage else (a, b, c, d)
        rollout.context = step[0]
        # A replay can have new timestamps, so it is known by its whole running total.
        self._count(
            rollout, line, False, hash((family, total or (line.timestamp, step))), step, tally
        )

    def _count(
        self, rollout: Rollout, line: _Line, is_record: bool, key: int, step: _Vector, tally: Tally
    ) -> None:
        new = key not in self._seen
        self._seen.add(key)
        if (not is_record, step) in rollout.unpaired:
            rollout.unpaired.remove((not is_record, step))
            return
        rollout.unpaired.append((is_record, step))
        given, cached, made, _ = step  # cached is inside input, and reasoning inside output
        if new and min(step) >= 0:
            bucket = tally.bucket(
                rollout.session,
                rollout.subagent,
                rollout.model,
                day_of(line.timestamp or ""),
                band_of(given),
            )
            tally.add(bucket, (max(given - cached, 0), made, cached, 0, 0))
