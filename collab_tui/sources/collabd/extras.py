"""The slower half of a workspace: schedules, credits and handoffs. It is read after the rest."""

from collections.abc import Iterator
from pathlib import Path

from collab_tui.model.records import Detail, Key, Problem
from collab_tui.model.target import Target
from collab_tui.sources.base import FLUSH, Changed, Part, problem
from collab_tui.sources.caching import ChangeDetector
from collab_tui.sources.collabd import database, schedules
from collab_tui.sources.collabd.credits import Credits
from collab_tui.sources.collabd.handoffs import Handoffs
from collab_tui.sources.collabd.layout import Layout
from collab_tui.sources.collabd.options import CALL_CAP, HANDOFF_GLOB
from collab_tui.sources.collabd.scene import Scene
from collab_tui.system.files import Unreadable


class Extras:
    def __init__(self, layout: Layout, target: Target) -> None:
        self.layout = layout
        self._call_cap = CALL_CAP.value_for(target)
        self._schedules = schedules.Schedules(layout.host / "logs")
        self._credits = Credits(layout.host)
        self._handoffs = Handoffs(layout, HANDOFF_GLOB.value_for(target))
        self._faults: dict[str, Problem] = {}
        self._memo = ChangeDetector()

    @property
    def folders(self) -> list[Path]:
        return [*self._credits.folders, *self._handoffs.folders]

    def parts(self, scene: Scene, changed: Changed, anew: bool) -> Iterator[Part]:
        """`anew` says that the scene has been judged again."""
        host = scene.host
        if queried := self._memo.changed("database", host.whole_queries, host.problem):
            self._query(scene)
        if queried or anew or changed is None:
            records = self._schedules.records(
                scene.layout.config.misfire_grace_min * 60, scene.horizon
            )
            yield Part("schedules", tuple(records), host.problem or self._faults.get("schedules"))
        if self._handoffs.refresh(changed) or changed is None:
            yield Part("handoffs", tuple(self._handoffs.records()), self._handoffs.problem)
        projects, grown = self._credits.folders, 0
        near = [path for path in changed or () if path.parent in projects]
        if (
            everything := changed is None
            or queried
            or any(not self._credits.follows(path) for path in near)
        ):
            near = projects
        for had_news in self._credits.follow(host, everything) if near else ():
            grown += had_news
            if had_news and grown % 20 == 0:
                yield FLUSH
        if queried or grown or changed is None:
            fault = host.problem or self._faults.get("credits") or self._credits.problem
            yield Part("usage", self._credits.usage(host, self._schedules.automations), fault)
        if anew or grown:
            yield Part(
                "spending",
                tuple(self._credits.alerts(host, scene.sessions, self._call_cap)),
                host.problem,
            )

    def _query(self, scene: Scene) -> None:
        """A host without one of these tables still has its sessions."""
        self._faults = {}
        for name in () if scene.host.problem else ("schedules", "credits"):
            try:
                if name == "credits":
                    self._credits.query(scene.layout.database, scene.host)
                else:
                    self._schedules.automations = database.read(
                        scene.layout.database,
                        lambda opened: schedules.automations(opened, scene.host.scope),
                    )
            except Unreadable as error:
                self._faults[name] = problem(error)._replace(id=name)

    def detail(self, key: Key, scene: Scene) -> Detail:
        kind, name = key
        if kind == "schedules" or name.startswith("schedule/"):
            return self._schedules.detail(name.removeprefix("schedule/"))
        return self._credits.detail(name, scene.host) if kind in ("sessions", "usage") else Detail()
