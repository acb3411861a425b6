"""Usage lines. A message stands on several lines and in several files, and counts once."""

from pydantic import Field
from typing_extensions import TypedDict

from collab_tui.model.times import day_of
from collab_tui.sources.parsing import Count, Model, each_line, leaf
from collab_tui.sources.transcripts.prices import band_of
from collab_tui.sources.transcripts.projects import lines_with
from collab_tui.sources.transcripts.reading import Transcript
from collab_tui.sources.transcripts.tally import Bucket, Counts, Tally


@leaf
class _CacheWrites(TypedDict, total=False):
    ephemeral_1h_input_tokens: Count | None


@leaf
class _Usage(TypedDict, total=False):
    input_tokens: Count | None
    output_tokens: Count | None
    cache_read_input_tokens: Count | None
    cache_creation_input_tokens: Count | None
    cache_creation: _CacheWrites | None
    speed: str | None
    type: str | None
    model: str | None
    iterations: "list[_Usage] | None"


@leaf
class _Message(TypedDict, total=False):
    id: str | None
    model: str | None
    usage: _Usage | None


class _Line(Model):
    timestamp: str | None = None
    session: str | None = Field(default=None, alias="sessionId")
    request: str | None = Field(default=None, alias="requestId")
    sidechain: bool | None = Field(default=None, alias="isSidechain")
    cost: float | None = Field(default=None, alias="costUSD")
    message: _Message | None = None
    data: "_Progress | None" = None


class _Progress(Model):
    message: _Line | None = None


_Counted = tuple[int, bool, Bucket, Counts, float]
"""A hash of its request's id, whether it is a sidechain's, and what it added where."""


def _counts(usage: _Usage) -> Counts:
    written, kinds = usage.get("cache_creation_input_tokens") or 0, usage.get("cache_creation")
    long = min(kinds.get("ephemeral_1h_input_tokens") or 0, written) if kinds else 0
    return (
        usage.get("input_tokens") or 0,
        usage.get("output_tokens") or 0,
        usage.get("cache_read_input_tokens") or 0,
        written - long,
        long,
    )


class Messages:
    def __init__(self) -> None:
        self._counted: dict[int, _Counted] = {}  # by hash: there can be a million

    def take(self, transcript: Transcript, chunk: bytes, tally: Tally) -> None:
        latest = True
        # Backwards, a streamed message's last line comes first, and its earlier ones cost less.
        for outer in reversed(list(each_line(_Line, list(lines_with(chunk, b'"usage"'))))):
            line = (outer.data and outer.data.message) or outer
            message = line.message
            if message is None or (usage := message.get("usage")) is None:
                continue
            name, model = message.get("id"), message.get("model") or ""
            prompt = self._count(transcript, line, name, model, usage, line.cost, tally)
            if (
                latest
                and line is outer
                and (transcript.subagent or not line.sidechain)
                and model != "<synthetic>"
            ):
                latest = False
                transcript.model, transcript.context = model or transcript.model, prompt
            for number, each in enumerate(usage.get("iterations") or ()):
                if each.get("type") == "advisor_message":  # outside the message's own counters
                    own, model = name and f"{name} {number}", each.get("model") or ""
                    self._count(transcript, line, own, model, each, None, tally)

    def _count(
        self,
        transcript: Transcript,
        line: _Line,
        name: str | None,
        model: str,
        usage: _Usage,
        cost: float | None,
        tally: Tally,
    ) -> int:
        """Returns the size of its prompt."""
        if min(counts := _counts(usage)) < 0:
            return 0
        total = sum(counts)
        prompt, request, sidechain = total - counts[1], hash(line.request), bool(line.sidechain)
        # Gateways that give no request id use one message id in several sessions.
        key = hash(name if line.request else (name, line.session or transcript.session))
        known = self._counted.get(key) if name else None
        if known and known[0] != request and not (known[1] or sidechain):
            known = self._counted.get(key := hash((name, request)))  # another request, no replay
        if known:
            # Early lines of a streamed message have partial counts.
            if (not sidechain, total) <= (not known[1], sum(known[3])):
                return prompt
            tally.add(known[2], known[3], known[4], sign=-1)
        day, fast = day_of(line.timestamp or ""), usage.get("speed") == "fast"
        who = transcript.session, transcript.subagent
        bucket = tally.bucket(*who, model, day, band_of(prompt), fast, cost is not None)
        tally.add(bucket, counts, cost or 0)
        if name:
            self._counted[key] = request, sidechain, bucket, counts, cost or 0
        return prompt
