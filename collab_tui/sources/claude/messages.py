"""Usage lines. A message stands on several lines and in several files, and counts once."""

from pydantic import Field

from collab_tui.sources.parsing import Count, Model, each_line
from collab_tui.sources.transcripts.prices import band_of
from collab_tui.sources.transcripts.projects import lines_with
from collab_tui.sources.transcripts.reading import Transcript
from collab_tui.sources.transcripts.tally import Bucket, Counts, Tally, day_of


class _CacheWrites(Model):
    ephemeral_1h_input_tokens: Count | None = 0


class _Usage(Model):
    input_tokens: Count | None = 0
    output_tokens: Count | None = 0
    cache_read_input_tokens: Count | None = 0
    cache_creation_input_tokens: Count | None = 0
    cache_creation: _CacheWrites | None = None
    speed: str | None = None
    type: str | None = None
    model: str | None = None
    iterations: "list[_Usage] | None" = None


class _Message(Model):
    id: str | None = None
    model: str | None = None
    usage: _Usage | None = None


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


class Messages:
    def __init__(self) -> None:
        self._counted: dict[int, _Counted] = {}  # by hash: there can be a million

    def take(self, transcript: Transcript, chunk: bytes, tally: Tally) -> None:
        latest = True
        # Backwards, a streamed message's last line comes first, and its earlier ones cost less.
        for outer in reversed(list(each_line(_Line, lines_with(chunk, b'"usage"')))):
            line = (outer.data and outer.data.message) or outer
            message = line.message
            if message is None or (usage := message.usage) is None:
                continue
            prompt = self._count(
                transcript, line, message.id, message.model or "", usage, line.cost, tally
            )
            own = line is outer and (transcript.subagent or not line.sidechain)
            if latest and own and message.model != "<synthetic>":
                latest = False
                transcript.model, transcript.context = message.model or transcript.model, prompt
            for number, each in enumerate(usage.iterations or ()):
                if each.type == "advisor_message":  # these are outside the message's own counters
                    self._count(
                        transcript,
                        line,
                        message.id and f"{message.id} {number}",
                        each.model or "",
                        each,
                        None,
                        tally,
                    )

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
        given, read, written = (
            usage.input_tokens or 0,
            usage.cache_read_input_tokens or 0,
            usage.cache_creation_input_tokens or 0,
        )
        long = (
            min(usage.cache_creation.ephemeral_1h_input_tokens or 0, written)
            if usage.cache_creation
            else 0
        )
        counts, prompt = (
            (given, usage.output_tokens or 0, read, written - long, long),
            given + read + written,
        )
        if min(counts) < 0:
            return 0
        request, sidechain = hash(line.request), bool(line.sidechain)
        # Gateways that give no request id use one message id in several sessions.
        key = hash(name if line.request else (name, line.session or transcript.session))
        known = self._counted.get(key) if name else None
        if (
            known and known[0] != request and not (known[1] or sidechain)
        ):  # another request, and no replay
            known = self._counted.get(key := hash((name, request)))
        if known:
            # Early lines of a streamed message have partial counts.
            if (not sidechain, sum(counts)) <= (not known[1], sum(known[3])):
                return prompt
            tally.add(known[2], known[3], known[4], sign=-1)
        day, fast = day_of(line.timestamp or ""), usage.speed == "fast"
        bucket = tally.bucket(
            transcript.session,
            transcript.subagent,
            model,
            day,
            band_of(prompt),
            fast,
            cost is not None,
        )
        tally.add(bucket, counts, cost or 0)
        if name:
            self._counted[key] = request, sidechain, bucket, counts, cost or 0
        return prompt
