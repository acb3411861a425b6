"""Reading a collabd workspace: refresh each file by signature, then join them."""

from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from collab_tui.model.permission import Outcome, Refused
from collab_tui.model.records import ByPid, Claim, Detail, Key, Problem, Verdict
from collab_tui.model.target import Target
from collab_tui.sources.base import FLUSH, Changed, Part, Receipt, Source, Watch, problem
from collab_tui.sources.caching import CachedFile, ChangeDetector, DeadlineTracker, first_problem
from collab_tui.sources.collabd import health, is_for, mistakes, need_user, release, scripts, work
from collab_tui.sources.collabd.claims import ClaimFolders
from collab_tui.sources.collabd.database import Scope
from collab_tui.sources.collabd.disagreements import disagreements
from collab_tui.sources.collabd.formats import Config
from collab_tui.sources.collabd.host import Host
from collab_tui.sources.collabd.inbox import Inbox
from collab_tui.sources.collabd.layout import Layout
from collab_tui.sources.collabd.plan import Plan
from collab_tui.sources.collabd.scene import Scene
from collab_tui.sources.parsing import parser
from collab_tui.system import files, folders, pids

if TYPE_CHECKING:
    from collab_tui.sources.collabd.extras import Extras


class CollabdSource(Source):
    def __init__(self, target: Target, root: Path, config: Path) -> None:
        self._target, self._root = target, root
        self._config = CachedFile(config, parser(Config), files.MIB)
        self._scene: Scene | None = None
        self._memo = ChangeDetector()
        self._extras: Extras | None = None
        self._daemon: int | None = None
        self._named_config_problem: Problem | None = None
        self._due = True

    @cached_property
    def _basis(self) -> ByPid:
        return pids.basis(self._target, self._root)

    def watched(self) -> Watch:
        if self._scene is None:
            return Watch((self._config.path.parent,))
        layout, host = self._scene.layout, self._scene.host
        paths = [
            self._config.path.parent,
            layout.inbox,
            layout.graph.parent,
            layout.heartbeat.parent,
        ]
        paths += [layout.claims, layout.stale, layout.database.parent, *host.logs.folders]
        paths += self._scene.folders.paths.values()
        paths += self._extras.folders if self._extras else []
        at = min(filter(None, (host.whole_query_at, self._scene.horizon.next)), default=None)
        return Watch(tuple(paths), frozenset([self._daemon] if self._daemon else []), at)

    def read(self, changed: Changed, now: float) -> Iterator[Part]:
        first = self._scene is None
        scene = self._refresh_workspace(changed, now)
        if first:
            yield from (Part("graph", scene.run(None)), FLUSH)  # the host can take a while
        self._refresh_host(scene, now)
        daemon_left = self._daemon is not None and not pids.running(self._daemon)
        if anew := self._due or daemon_left or scene.horizon.outdated(now):
            self._due, scene = False, self._at(scene, now)
            yield from self._parts(scene)
            yield FLUSH
        if self._extras is None or self._extras.layout is not scene.layout:
            from collab_tui.sources.collabd.extras import Extras  # the first rows need none of it

            self._extras, changed = Extras(scene.layout, self._target), None
        yield from self._extras.parts(scene, changed, anew)

    def detail(self, key: Key, section: str) -> Detail:
        return self._extras.detail(key, self._scene) if self._extras and self._scene else Detail()

    def _refresh_workspace(self, changed: Changed, now: float) -> Scene:
        self._due |= self._config.refresh(changed)
        config, scene = self._config.value, self._scene
        if config is None:
            fault = self._config.problem
            raise files.Unreadable(
                self._config.path, fault.message if fault else "the file is gone"
            )
        if scene is None or changed is None or config != scene.layout.config:
            layout = Layout(self._target, self._root, self._config.path, config)
            if scene is None or vars(layout) != vars(scene.layout):
                parts = Inbox(layout), ClaimFolders(layout), Host(layout), Plan(None, {})
                scene = self._scene = Scene(layout, *parts, DeadlineTracker(now))
                changed, self._memo, self._due = None, ChangeDetector(), True
        self._due |= scene.inbox.refresh(changed) | scene.folders.refresh(changed)
        if changed is None:
            self._named_config_problem = self._check_named_config()
        has_inbox = files.signature(scene.layout.inbox) is not None
        self._due |= self._memo.changed("inbox", has_inbox, self._named_config_problem)
        if self._memo.changed("plan", scene.inbox.graph.value, scene.inbox.blocked.value):
            scene.plan = Plan(scene.inbox.graph.value, scene.inbox.reasons)
        return scene

    def _check_named_config(self) -> Problem | None:
        """An unreadable $COLLABD_CONFIG may be the config that collabd uses for this folder."""
        try:
            if named := folders.from_environment("COLLABD_CONFIG"):
                is_for(named, self._root)
        except files.Unreadable as error:
            return problem(error)
        return None

    def _refresh_host(self, scene: Scene, now: float) -> None:
        goal, state = scene.inbox.goal.value, scene.inbox.roles
        tag = f"[{goal.short}]" if goal and goal.short else ""
        holders = frozenset(held.session for held in scene.folders.held.values() if held.session)
        scope = Scope(state.main_session, tag, scene.layout.folders_of_sessions, holders)
        self._due |= scene.host.refresh(scope, now)

    def _at(self, old: Scene, now: float) -> Scene:
        self._scene = Scene(
            old.layout, old.inbox, old.folders, old.host, old.plan, DeadlineTracker(now)
        )
        return self._scene

    def _parts(self, scene: Scene) -> Iterator[Part]:
        inbox, host, config = scene.inbox, scene.host, self._config.problem
        plan = first_problem(inbox.graph.problem, inbox.blocked.problem)
        unreadable = [
            Problem(
                f"holder/{held.id}", held.unreadable, str(scene.layout.claims / held.id / "holder")
            )
            for held in scene.folders.held.values()
            if held.unreadable
        ]
        named = [scene.layout.inbox]
        if scene.layout.config.taskgraph:
            named.append(scene.layout.graph)
        unreadable += [
            Problem(str(path), "the config leads here, but there is nothing", str(path))
            for path in named
            if files.signature(path) is None
        ]
        logs_matter = not host.logs.is_absent or any(row.ours for row in host.working)
        faults = config, self._named_config_problem, host.logs.problem if logs_matter else None
        problems = [*filter(None, faults), *inbox.problems, *scene.folders.problems, *unreadable]
        yield Part("problems", tuple(dict.fromkeys(problems)))
        locks = scripts.locks_panel(scene.layout)
        yield Part("claims", (*scene.claims(), locks, *release.awaiting_a_round(scene)))
        yield Part("byte-order-marks", tuple(mistakes.byte_order_marks(scene)))
        yield Part("near-misses", tuple(mistakes.near_misses(scene)), host.problem)
        yield Part(
            "sessions", (*scene.sessions.values(), *host.alerts(scene.horizon)), host.problem
        )
        changed = self._memo.changed
        if changed("past", host, host.endings, host.notable(inbox.roles), host.problem):
            yield Part("past", host.past_sessions(inbox.roles, scene.horizon), host.problem)
        yield FLUSH
        head = None if host.problem else scene.next_round.head
        work_files = scene.plan, scene.folders.held, inbox.ledger.value, plan, inbox.ledger.problem
        if changed("graph", work_files, head, inbox.goal.value, inbox.graph.modified_at):
            yield Part("graph", scene.run(head), plan)
        if changed("ledger", work_files):
            yield Part("ledger", (work.ledger(scene),), inbox.ledger.problem)
            yield Part("disagreements", (disagreements(scene),), plan or inbox.ledger.problem)
        yield Part("goal", (work.goal(scene),), inbox.goal.problem)
        yield Part("lines", (work.lines(scene),), inbox.ledger.problem)
        yield Part("queue", (work.queue(scene),), plan)
        yield Part("deliveries", (work.deliveries(scene),), inbox.deliveries.problem)
        foreign = scene.layout.elsewhere and self._target.local_pids is None
        basis = ByPid(f"the config is for {scene.layout.elsewhere}") if foreign else self._basis
        daemon, self._daemon = health.daemon(scene, basis)
        yield Part("daemon", tuple(daemon), inbox.heartbeat.problem)
        yield Part(
            "alerts",
            (health.alert_files(scene),),
            first_problem(*(k.problem for k in inbox.alerts)),
        )
        yield Part("need-user", tuple(need_user.records(scene)), inbox.need_user.problem)

    def _afresh(self, now: float) -> Scene:
        """For an action, which must not rest on last good data."""
        scene = self._refresh_workspace(None, now)
        if self._config.problem:
            raise Refused(f"{self._config.path} cannot be read: {self._config.problem.message}")
        scene.host.whole_query_at, self._due = 0.0, True
        self._refresh_host(scene, now)
        return self._at(scene, now)

    def release(
        self,
        claim_id: str,
        now: float,
        approve: Callable[[Claim | None], Verdict],
        journal: Callable[[Receipt], None],
    ) -> Outcome:
        return release.release(self._afresh(now), claim_id, approve, journal)

    def check_undo(self, receipt: Receipt, now: float) -> None:
        release.check_undo(self._afresh(now), receipt)

    def undo(self, receipt: Receipt, now: float) -> Outcome:
        return release.undo(self._afresh(now), receipt)
