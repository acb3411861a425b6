"""Reading an OmO store: one part per checkpoint."""

from collections.abc import Callable, Iterator
from pathlib import Path

from collab_tui.model.permission import Outcome
from collab_tui.model.records import FINISHED, Claim, Detail, Key, Problem, Record, Verdict
from collab_tui.model.target import Target
from collab_tui.sources.base import SHOW, Changed, Part, Receipt, Source, Watch, failed, problem
from collab_tui.sources.kept import Latest
from collab_tui.sources.omo import release
from collab_tui.sources.omo.facts import claim_of, held_by, run_of, state_of
from collab_tui.sources.omo.formats import Checkpoint, Summary, parse_checkpoint
from collab_tui.sources.omo.store import Store, load_task
from collab_tui.sources.omo.usage import TaskIndex, retried, usage_of
from collab_tui.system import files, pids
from collab_tui.system.files import Signature, Unreadable


class OmoSource(Source):
    def __init__(self, target: Target, root: Path, problems: tuple[Problem, ...]) -> None:
        self._store = Store(root)
        self._all_nodes = target.all_nodes
        self._doubt = pids.doubt(target, root)
        self._problems = problems
        self._seen: dict[str, int] = {}
        """A hash of each checkpoint's signature, which takes a sixth of the memory."""
        self._tasks = TaskIndex(self._store)
        self._retried: set[str] = set()
        self._unread: set[str] = set()
        self._beside: dict[str, dict[Path, Signature | None]] = {}
        """For each active run, the task files that its records also depend on."""
        self._last_opened, self._last_events = Latest[Checkpoint](), Latest[Detail]()
        self._last_run = Latest[Detail]()

    def watched(self) -> Watch:
        return Watch((self._store.runs, self._store.tasks, self._store.logs))

    def read(self, changed: Changed, now: float) -> Iterator[Part]:
        if changed is None:
            yield Part("/config", self._problems)
        due = self._sweep() if changed is None else self._named(changed)
        yield from self._read_runs(due)
        if self._retried and (changed is None or not self._retried.isdisjoint(due)):
            yield from self._count_retries()

    def _count_retries(self) -> Iterator[Part]:
        """Task records are many, so they are read last, and only if some run has had a retry."""
        unread, owners = self._tasks.unread(), set()
        for number, task_id in enumerate(unread, 1):
            owners.add(self._tasks.learn(task_id))
            if number % 500 == 0:
                self.backlog = len(unread) - number
                yield SHOW
        yield from self._read_runs(sorted(self._retried & owners))

    def _sweep(self) -> list[str]:
        """The runs whose files differ from what was read, newest first."""
        due, gone = dict.fromkeys(self._unread, 0), set(self._seen)
        for run_id, found in files.each_signature(self._store.runs, ".json"):
            gone.discard(run_id)
            if self._seen.get(run_id) != hash(found):
                self._seen[run_id], due[run_id] = hash(found), found[0] if found else 0
        for run_id, beside in self._beside.items():
            if any(files.signature(path) != seen for path, seen in beside.items()):
                due.setdefault(run_id, 0)
        return [*gone, *sorted(due, key=due.__getitem__, reverse=True)]

    def _named(self, changed: set[Path]) -> list[str]:
        checkpoints = {path for path in changed if path.parent == self._store.runs}
        due = {path.stem for path in checkpoints if path.suffix == ".json"}
        for run_id in due:
            self._seen[run_id] = hash(files.signature(self._store.checkpoint(run_id)))
        if changed != checkpoints:
            due |= {run for run, beside in self._beside.items() if not changed.isdisjoint(beside)}
        return list(due)

    def _read_runs(self, due: list[str]) -> Iterator[Part]:
        self.backlog = len(due)
        readings = files.read_each(map(self._store.checkpoint, due))
        for run_id, reading in zip(due, readings, strict=True):
            self.backlog -= 1
            yield self._part(run_id, reading)

    def _part(self, run_id: str, reading: files.Reading) -> Part:
        self._beside.pop(run_id, None)
        self._unread.discard(run_id)
        self._retried.discard(run_id)
        path = self._store.checkpoint(run_id)
        try:
            if isinstance(reading, Exception):
                raise reading
            data, status = reading
            checkpoint = parse_checkpoint(Checkpoint if self._all_nodes else Summary, data, path)
            if checkpoint.status not in FINISHED and not self._all_nodes:
                checkpoint = parse_checkpoint(Checkpoint, data, path)
        except FileNotFoundError:
            self._seen.pop(run_id, None)
            return Part(run_id)
        except Unreadable as error:
            if isinstance(error.__cause__, OSError):
                self._unread.add(run_id)  # this may pass with no change to the file
            return failed(run_id, error)
        claim = claim_of(run_id, checkpoint, status.st_mtime, self._doubt)
        records: list[Record] = [claim] if claim else []
        activity = {}
        if checkpoint.status not in FINISHED and isinstance(checkpoint, Checkpoint):
            if checkpoint.status == "running" or (claim and claim.role == "lease"):
                activity = self._activity(run_id, checkpoint)
            if claim is None:
                records += self._host(run_id, checkpoint)
        run = run_of(run_id, checkpoint, activity)
        if any(map(retried, checkpoint.nodes)):
            self._retried.add(run_id)
            attempts = [
                stats for _, stats in self._tasks.attempts(checkpoint.run_id, checkpoint.nodes)
            ]
        else:
            attempts = [n.run_stats for n in checkpoint.nodes if n.attempt or n.run_stats]
        if usage := usage_of(run, attempts):
            records.append(usage)
        return Part(run_id, (run, *records))

    def _depend_on(self, run_id: str, path: Path) -> Signature | None:
        found = self._beside.setdefault(run_id, {})[path] = files.signature(path)
        return found

    def _activity(self, run_id: str, checkpoint: Checkpoint) -> dict[str, float]:
        """When each running node last wrote to its task's log, whose lines carry no times."""
        activity = {}
        for node in checkpoint.nodes:
            log = self._store.log(node.task_id) if state_of(node) == "running" else None
            if log and (found := self._depend_on(run_id, log)):
                activity[node.id] = found[0] / 1e9
        return activity

    def _host(self, run_id: str, checkpoint: Checkpoint) -> list[Record]:
        """The process of the newest active task, which holds a run that has no lease."""
        active = [node for node in checkpoint.nodes if state_of(node) == "running"]
        for node in sorted(active, key=lambda node: node.started_at, reverse=True):
            path = self._store.task(node.task_id)
            if path is None or not self._depend_on(run_id, path):
                continue
            try:
                found = load_task(path)
            except Unreadable as error:
                return [problem(error)]
            if found and found[0].host_pid is not None:
                return [
                    held_by("host", found[0].host_pid, run_id, checkpoint, found[1], self._doubt)
                ]
        return []

    def detail(self, key: Key, section: str) -> Detail:
        from collab_tui.sources.omo import detail

        kind, run_id = key
        if section == "events":
            log = self._store.events(run_id)
            return self._last_events.of(log, lambda: detail.of_events(log))
        path = self._store.checkpoint(run_id)

        def opened() -> Checkpoint:
            return self._last_opened.of(path, lambda: self._store.load(run_id).checkpoint)

        if section.startswith("node:"):
            return detail.of_node(self._store, run_id, opened(), section[5:], self._tasks)
        if kind == "usage":
            return detail.of_cost(opened(), self._tasks)
        return self._last_run.of(path, lambda: detail.of_run(opened()))

    def release(
        self,
        claim_id: str,
        now: float,
        approve: Callable[[Claim | None], Verdict],
        journal: Callable[[Receipt], None],
    ) -> Outcome:
        return release.release(self._store, claim_id, self._doubt, approve, journal)

    def check_undo(self, receipt: Receipt, now: float) -> None:
        release.check_undo(self._store, receipt)

    def undo(self, receipt: Receipt, now: float) -> Outcome:
        return release.undo(self._store, receipt)
