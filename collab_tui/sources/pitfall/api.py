"""The plugin's HTTP API: the only safe way to change a lesson, and a source by itself."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from collab_tui.model.permission import Outcome, Refused
from collab_tui.model.records import Panel, Record, Rule
from collab_tui.model.target import bare_url
from collab_tui.sources.base import Changed, Part, Source, Watch, failed
from collab_tui.sources.caching import Backoff
from collab_tui.sources.parsing import CamelModel, Count, Loose, each_line, parse
from collab_tui.sources.pitfall import API, derive, panels
from collab_tui.sources.pitfall.formats import Beat, LessonEntry, Summary
from collab_tui.sources.web import Unanswered, Web
from collab_tui.system.files import Unreadable

_STATUSES = {"resolve": "resolved", "mute": "muted", "reactivate": "active"}


class _Card(CamelModel):
    root: str
    line: str
    lesson_id: str


class _Value(CamelModel):
    total: Count = 0
    lessons: tuple[LessonEntry, ...] = ()
    rule_cards: tuple[_Card, ...] = ()
    heartbeat: Loose[tuple[Beat, ...]] = ()
    daily: Loose[Summary | None] = None
    weekly: Loose[Summary | None] = None


class _Reply(CamelModel):
    ok: bool = False
    error: Loose[str] = ""
    value: _Value | None = None


class Api:
    """The URL may be the host's or the API's own. No Origin is sent, since the plugin checks it."""

    def __init__(self, url: str) -> None:
        self.web = Web(url)
        self._prefix = urlsplit(bare_url(url)).path.partition(API)[0].rstrip("/") + f"{API}/api"

    def _call(self, method: str, route: str, body: dict[str, str] | None = None) -> _Reply:
        status, data = self.web.request(method, self._prefix + route, body)
        if status != 200:
            said = "".join(f": {reply.error}" for reply in each_line(_Reply, [data]) if reply.error)
            raise Unreadable(self.web.address, f"HTTP {status}{said}")
        reply = parse(_Reply, data, self.web.address)
        if not reply.ok:
            raise Unreadable(self.web.address, reply.error or "not the pitfall plugin's answer")
        return reply

    def get(self, route: str) -> _Value:
        if value := self._call("GET", route).value:
            return value
        raise Unreadable(self.web.address, "not the pitfall plugin's answer")

    def act(self, action: str, lesson_id: str) -> Outcome:
        try:
            if action == "refresh":
                self._call("POST", "/refresh")
                return Outcome("done", "Refreshed the summaries")
            self._call("POST", "/set-status", {"id": lesson_id, "status": _STATUSES[action]})
        except Unanswered as error:
            return Outcome("uncertain", str(error))
        except Unreadable as error:
            raise Refused(str(error)) from error
        return Outcome("done", f"The lesson is now {_STATUSES[action]}")


class ApiSource(Source):
    def __init__(self, url: str) -> None:
        self._api = Api(url)
        self._pace = Backoff(1.5)
        self._revivals = derive.Revivals()

    def watched(self) -> Watch:
        return Watch(at=self._pace.at)

    def read(self, changed: Changed, now: float) -> Iterator[Part]:
        try:
            records = tuple(
                self._records(*map(self._api.get, ("/overview", "/list", "/summaries")))
            )
        except Unreadable as error:
            self._pace.failed(now)
            yield failed("api", error)
        else:
            self._pace.succeeded(now)
            yield Part("api", records)

    def _records(self, overview: _Value, listed: _Value, digests: _Value) -> Iterator[Record]:
        families = {card.lesson_id: card.root for card in overview.rule_cards}
        lessons = derive.in_list_order(
            derive.lesson_of(it, families.get(it.id, ""), "") for it in listed.lessons
        )
        yield from lessons
        yield from self._revivals.alerts(lessons)
        yield panels.plugin(overview.heartbeat)
        for rank, card in enumerate(overview.rule_cards):
            yield Rule(card.lesson_id, card.lesson_id, card.line, card.root, rank)
        yield from panels.summaries(filter(None, (digests.daily, digests.weekly)))
        more = overview.total - len(lessons)
        lacks = "observations, patterns and session summaries"
        if more > 0:
            lacks = f"{more} more lessons, {lacks}"
        yield Panel(
            "api", "Lessons", "Not in the API", f"{lacks}: open the store's folder", "muted"
        )

    def act(self, action: str, key: tuple[str, str]) -> Outcome:
        return self._api.act(action, key[1])

    def close(self) -> None:
        self._api.web.close()
