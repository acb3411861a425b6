"""Which source and part each record came from, and which are only last good data."""

from collections import defaultdict
from collections.abc import Iterable

from collab_tui.model.records import Key, Problem, Record, key_of
from collab_tui.model.report import Report
from collab_tui.sources.base import Part

Origin = tuple[str, str]
"""The names of a source and of one of its parts."""

_WHOLE = "\0whole"


class RecordStore:
    """Applies parts to a report, and gathers the keys that changed."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._parts: dict[str, dict[str, tuple[Key, ...]]] = defaultdict(dict)
        self._origins: dict[Key, Origin] = {}
        self._failing_parts: dict[Origin, float] = {}
        self._failing_sources: dict[str, float] = {}
        self._changed: set[Key] = set()

    @property
    def any_source_fails(self) -> bool:
        return bool(self._failing_sources)

    def source_of(self, key: Key) -> str | None:
        return self._origins[key][0] if key in self._origins else None

    def take_changes(self) -> set[Key]:
        changed, self._changed = self._changed, set()
        return changed

    def put(self, source: str, part: Part, now: float) -> None:
        origin = source, part.name
        if part.records is not None:
            self._replace(origin, part.records)
        if part.failure or part.as_of or origin in self._failing_parts:
            self._replace((source, f"\0{part.name}"), [part.failure] if part.failure else [])
            if part.failure or part.as_of:
                self._failing_parts[origin] = part.as_of or self._failing_parts.get(origin, now)
            else:
                del self._failing_parts[origin]
            self._mark(origin)
        elif source in self._failing_sources:
            self._mark(origin)

    def fail(self, source: str, failure: Problem | None, now: float) -> None:
        """Mark all that a source has said as last good data, or, with no failure, as current."""
        self._replace((source, _WHOLE), [failure] if failure else [])
        if (failure is not None) == (source in self._failing_sources):
            return
        if failure:
            self._failing_sources[source] = now
        else:
            del self._failing_sources[source]
        for name in self._parts[source]:
            self._mark((source, name))

    def keep_only(self, source: str, names: set[str]) -> None:
        known = {name.removeprefix("\0") for name in self._parts[source] if name != _WHOLE}
        for name in known - names:
            self.put(source, Part(name), 0)

    def _replace(self, origin: Origin, records: Iterable[Record]) -> None:
        tables, parts = self._report.tables, self._parts[origin[0]]
        keys = []
        for record in records:
            key = key_of(record)
            keys.append(key)
            self._origins[key] = origin
            known = tables[key[0]].get(key[1])
            if known is not record and known != record:
                tables[key[0]][key[1]] = record
                self._changed.add(key)
        if before := parts.pop(origin[1], None):
            for key in set(before).difference(keys):
                if self._origins.get(key) == origin:
                    del self._origins[key], tables[key[0]][key[1]]
                    self._report.stale.pop(key, None)
                    self._changed.add(key)
        if keys:
            parts[origin[1]] = tuple(keys)

    def _mark(self, origin: Origin) -> None:
        since = self._failing_parts.get(origin, self._failing_sources.get(origin[0]))
        stale = self._report.stale
        for key in self._parts[origin[0]].get(origin[1], ()):
            if (
                key[0] != "problems"
                and stale.get(key) != since
                and self._origins.get(key) == origin
            ):
                if since is None:
                    del stale[key]
                else:
                    stale[key] = since
                self._changed.add(key)
