"""Reading a pitfall store. It is never written: the plugin overwrites outside edits."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from collab_tui.model.permission import Outcome, Refused
from collab_tui.model.records import Alert, Detail, Key, Lesson, Problem, Record
from collab_tui.model.target import Target
from collab_tui.model.times import parse_time
from collab_tui.model.verdict import STALE, judge_pid, possible_pid
from collab_tui.sources.base import Changed, Part, Source, Watch, problem
from collab_tui.sources.caching import CachedFile
from collab_tui.sources.parsing import parser
from collab_tui.sources.pitfall import derive, panels
from collab_tui.sources.pitfall.formats import Beat, Lessons, Observation, StoredLesson, Summary
from collab_tui.sources.pitfall.history import History
from collab_tui.sources.pitfall.options import PITFALL_URL
from collab_tui.system import files, pids

SUMMARIES_OF_A_KIND = 20
_NO_API = (
    "the plugin overwrites outside edits, so this needs its API: set pitfall_url in your config"
)


class StoreSource(Source):
    def __init__(self, target: Target, store: Path, project: frozenset[str]) -> None:
        self._store, self._project, self._url = store, project, PITFALL_URL.value_for(target)
        self._basis = pids.basis(target, store)
        self._lessons = CachedFile(store / "lessons.json", parser(Lessons), sticky=True)
        self._observations = History(store / "observations.ndjson", Observation)
        self._beats = History(store / ".heartbeat.jsonl", Beat)
        self._summaries: dict[str, CachedFile[Summary]] = {}
        self._summaries_problem: Problem | None = None
        self._revivals = derive.Revivals()
        self._derived: tuple[Record, ...] = ()
        self._by_signature: dict[str, Lesson] = {}
        self._revived: list[Alert] = []
        self._plugin: frozenset[int] = frozenset()

    def watched(self) -> Watch:
        return Watch((self._store, self._store / "summaries"), self._plugin)

    def read(self, changed: Changed, now: float) -> Iterator[Part]:
        if not files.is_folder(self._store):
            raise files.Unreadable(self._store, "no pitfall store here")
        if revised := self._lessons.refresh(changed):
            self._derive()
        news = self._observations.refresh() | self._refresh_summaries(changed) | revised
        self._beats.refresh()
        observations = self._observed()
        shown = bool(self._by_signature or observations or not self._project)
        if news:
            alerts = *_recurrences(self._by_signature, observations), *self._revived
            yield Part("lessons", (*self._derived, *alerts), self._lessons.problem)
            made: tuple[Record, ...] = ()
            if shown and not self._observations.unknown:
                made = panels.trend(observations), panels.observed(observations)
            yield Part("observations", made, self._observations.problem)
            yield Part("summaries", tuple(self._of_summaries()), self._summaries_problem)
        beats = self._beats.entries
        plugin: tuple[Record, ...] = ()
        if shown and not self._beats.unknown:
            plugin = (panels.plugin(beats, self._process(beats)),)
        yield Part("plugin", plugin, self._beats.problem)

    def _entries(self) -> list[StoredLesson]:
        stored = self._lessons.value.lessons if self._lessons.value else ()
        return [
            it
            for it in stored
            if not self._project or not self._project.union("*").isdisjoint(it.projects)
        ]

    def _observed(self) -> list[Observation]:
        return [
            it
            for it in self._observations.entries
            if not self._project or it.project in self._project
        ]

    def _derive(self) -> None:
        entries, locked = self._entries(), "" if self._url else _NO_API
        filed = [derive.lesson_of(it, derive.family_of(it), locked) for it in entries]
        listed = derive.in_list_order(filed)
        # A project gets the cards that its agents are briefed with.
        cards = (
            derive.cards(listed, derive.BRIEFING_CARDS)
            if self._project
            else derive.cards(filed, derive.ALL_CARDS)
        )
        patterns = [panels.patterns(filed)] if filed else []
        self._derived = *listed, *cards, *patterns
        self._by_signature = {
            entry.signature: lesson for entry, lesson in zip(entries, filed, strict=True)
        }
        self._revived = self._revivals.alerts(listed)

    def _refresh_summaries(self, changed: Changed) -> bool:
        """Whether anything is different."""
        before, self._summaries_problem = self._summaries_problem, None
        try:
            found = files.signatures_in(self._store / "summaries", ".json")
        except files.Unreadable as error:
            self._summaries_problem = problem(error)
            return self._summaries_problem != before
        for name in found.keys() - self._summaries.keys():
            self._summaries[name] = CachedFile(
                self._store / f"summaries/{name}.json", parser(Summary), files.MIB
            )
        recency = {
            name: (found.get(name) or (0,))[0] if name.startswith("session") else 0
            for name in self._summaries
        }
        newest = sorted(recency, key=lambda name: (recency[name], name), reverse=True)
        kinds = (
            [name for name in newest if name.startswith(kind)]
            for kind in ("session", "daily", "weekly")
        )
        self._summaries = {
            name: self._summaries[name] for names in kinds for name in names[:SUMMARIES_OF_A_KIND]
        }
        revised = [kept.refresh(changed) for name, kept in self._summaries.items() if name in found]
        return any(revised) or before is not None

    def _of_summaries(self) -> Iterator[Record]:
        """Days and weeks cover every project, so a project's tab has only its sessions."""
        yield from filter(None, (kept.problem for kept in self._summaries.values()))
        found = filter(None, (kept.value for kept in self._summaries.values()))
        yield from panels.summaries(
            it for it in found if not self._project or it.project in self._project
        )

    def _process(self, beats: list[Beat]) -> str:
        """What is wrong with the process that last loaded the plugin, if anything."""
        load = panels.last_loading(beats)
        pid = possible_pid(load.pid) if load and not self._basis.unverifiable_reason else None
        verdict = (
            judge_pid(self._basis, pids.Prober()(pid), parse_time(load.at)).verdict
            if load and pid
            else "unknown"
        )
        self._plugin = frozenset([pid] if pid and verdict == "alive" else [])
        return f"pid {pid} is gone" if verdict in STALE else ""

    def detail(self, key: Key, section: str) -> Detail:
        signatures = {it.signature for it in self._entries() if key[1] in (it.id, it.signature)}
        own = [it for it in self._observed() if it.signature in signatures]
        return Detail((panels.observation_table("Observations", own),))

    def act(self, action: str, key: Key) -> Outcome:
        from collab_tui.sources.pitfall.api import Api  # httpx

        if not self._url:
            raise Refused(_NO_API)
        api = Api(self._url)
        try:
            return api.act(action, key[1])
        finally:
            api.web.close()


def _recurrences(lessons: dict[str, Lesson], observations: list[Observation]) -> Iterator[Alert]:
    """For each active lesson, the last session in which it happened more than once."""
    counts: Counter[tuple[str, str]] = Counter()
    latest = {}
    for it in observations:
        if session := it.session_id:
            counts[key := (it.signature, session)] += 1
            if counts[key] > 1:
                latest[it.signature] = it
    for signature, it in latest.items():
        if (lesson := lessons.get(signature)) and lesson.status == "active":
            cause = f"failed {counts[signature, it.session_id]} times in {it.session_id}"
            yield Alert(
                f"lesson/{lesson.id}",
                "info",
                lesson.title,
                cause,
                "fix its cause, or mute it",
                parse_time(it.at),
                0,
                "lessons",
                lesson.id,
            )
