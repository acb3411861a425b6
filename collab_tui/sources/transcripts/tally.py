"""Tokens and estimated cost by session, subagent, model and day, updated as lines arrive."""

import operator
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from collab_tui.model.records import Tokens, Usage
from collab_tui.model.text import some
from collab_tui.model.times import moment
from collab_tui.model.usage import ESTIMATE, total_cost
from collab_tui.sources.base import Part
from collab_tui.sources.transcripts import prices

Counts = tuple[int, int, int, int, int]
"""Input, output, cache reads, and 5-minute and 1-hour cache writes."""


class Label(NamedTuple):
    """What some requests have in common. Those with one label have one price."""

    session: str
    subagent: str
    model: str
    day: str
    band: int
    fast: bool = False
    priced: bool = False
    """Whether the transcript gives their cost itself."""


class Bucket:
    __slots__ = ("cost", "counts", "label", "reported")

    def __init__(self, label: Label) -> None:
        self.label = label
        self.counts = [0, 0, 0, 0, 0]
        self.reported = 0.0
        self.cost: float | None = None


class Tally:
    def __init__(self, host: str) -> None:
        self.names: dict[str, str] = {}
        """What to call each session and subagent."""
        self.tokens: dict[str, Tokens] = {}
        """Each session's, with its subagents', as of the last `parts`."""
        self.recounted: set[str] = set()
        """The sessions whose `tokens` have changed, until this is cleared."""
        self._host = host
        self._buckets: dict[tuple[object, ...], Bucket] = {}
        self._rows: dict[tuple[str, str], list[Bucket]] = defaultdict(list)
        self._touched: set[Bucket] = set()
        self._gaps: dict[str, set[str]] = defaultdict(set)

    def bucket(self, *label: object) -> Bucket:
        """The arguments are those of a `Label`."""
        if (bucket := self._buckets.get(label)) is None:
            bucket = self._buckets[label] = Bucket(Label(*label))  # type: ignore[arg-type]
            for row in _rows_of(bucket.label):
                self._rows[row].append(bucket)
        return bucket

    def add(self, bucket: Bucket, counts: Counts, reported: float = 0, sign: int = 1) -> None:
        bucket.counts = list(map(operator.add if sign > 0 else operator.sub, bucket.counts, counts))
        bucket.reported += reported * sign
        self._touched.add(bucket)

    def rename(self, name: str, title: str) -> None:
        if self.names.get(name) != title:
            self.names[name] = title
            self._touched.update(self._rows.get(("session", name), ())[:1])

    def set_gap(self, session: str, path: str, unread: bool) -> None:
        """Say whether part of one of a session's transcripts could not be read."""
        if unread != (path in self._gaps[session]):
            self._gaps[session] ^= {path}
            self._touched.update(self._rows.get(("session", session), ()))

    def removals(self) -> list[Part]:
        return [Part(f"{group}/{name}") for group, name in self._rows]

    def parts(self) -> Iterator[Part]:
        """The rows that have changed."""
        touched, self._touched = self._touched, set()
        for bucket in touched:
            label = bucket.label
            rates = None if label.priced else prices.rates(label.model, label.day, label.band)
            estimate = sum(map(operator.mul, rates, bucket.counts)) if rates else None
            bucket.cost = bucket.reported if label.priced else estimate
        for group, name in {row for bucket in touched for row in _rows_of(bucket.label)}:
            usage = self._usage(group, name)
            if group == "session":
                self.tokens[name] = usage.tokens or Tokens()
                self.recounted.add(name)
            yield Part(f"{group}/{name}", (usage,) if usage.tokens else ())

    def _usage(self, group: str, name: str) -> Usage:
        buckets = [each for each in self._rows[group, name] if any(each.counts)]
        counts = [each.counts for each in buckets]
        given, made, read, brief, long = map(sum, zip([0] * 5, *counts, strict=True))
        odd = [each for each in buckets if each.cost is None or each.label.fast]
        unpriced = sorted({it.label.model or "an unnamed model" for it in odd if it.cost is None})
        partial = f"no price is known for {some(unpriced)}" if unpriced else ""
        if any(each.label.fast and not each.label.priced for each in odd):
            partial = partial or "fast mode costs more than the standard price used here"
        if any(self._gaps.get(each.label.session) for each in buckets):
            partial = "part of a transcript cannot be read"
        title = (
            f"{name} · {self._host}" if group == "day" else self.names.get(name, name) or "unnamed"
        )
        return Usage(
            id=name if group == "session" else f"{self._host}/{group}/{name}",
            name=title,
            group=group,
            tokens=Tokens(given, made, read, brief + long) if buckets else None,
            cost=total_cost([each.cost for each in buckets]),
            unit=ESTIMATE,
            partial=partial,
            counted=group == "session",
            at=moment(name) if group == "day" else None,
        )


def _rows_of(label: Label) -> list[tuple[str, str]]:
    rows = [("session", label.session), ("model", label.model), ("day", label.day)]
    return [*rows, ("subagent", label.subagent)] if label.subagent else rows
