"""Reading an OmO store: one part per checkpoint."""

from collections.abc import Callable, Iterator
from pathlib import Path

from collab_tui.model.permission import Outcome
from collab_tui.model.records import FINISHED, Claim, Detail, Key, Problem, Record, Run, Verdict
from collab_tui.model.target import Target
from collab_tui.sources.base import FLUSH, Changed, Part, Receipt, Source, Watch, failed
from collab_tui.sources.caching import CachedResult
from collab_tui.sources.omo import release
from collab_tui.sources.omo.facts import claim_of, held_by, run_of, state_of
from collab_tui.sources.omo.formats import Checkpoint, Summary, parse_checkpoint
from collab_tui.sources.omo.store import Store
from collab_tui.sources.omo.task_files import TaskFiles
from collab_tui.sources.omo.usage import TaskIndex, latest_stats, retried, usage_of
from collab_tui.system import files, pids
from collab_tui.system.files import Unreadable


class OmoSource(Source):
    def __init__(self, target: Target, root: Path, problems: tuple[Problem, ...]) -> None:
        self._store = Store(root)
        self._all_nodes = target.all_nodes
        self._basis = pids.basis(target, root)
        self._problems = problems
        self._seen: dict[str, int] = {}
        """A hash of each checkpoint's signature, which takes a sixth of the memory."""
        self._tasks = TaskIndex(self._store)
        self._retried: set[str] = set()
        self._unread: set[str] = set()
        self._beside: dict[str, TaskFiles] = {}
        """The task files of each run whose records could still change with them."""
        self._task_problems: tuple[Problem, ...] = ()
        self._last_opened, self._last_events = CachedResult[Checkpoint](), CachedResult[Detail]()
        self._last_run = CachedResult[Detail]()

    def watched(self) -> Watch:
        return Watch((self._store.runs, self._store.tasks, self._store.logs))

    def read(self, changed: Changed, now: float) -> Iterator[Part]:
        if changed is None:
            yield Part("/config", self._problems)
        due = self._sweep() if changed is None else self._named(changed)
        yield from self._read_runs(due, now)
        if self._retried and (changed is None or not self._retried.isdisjoint(due)):
            yield from self._count_retries(now)
        found = [problem for each in self._beside.values() for problem in each.problems]
        problems = tuple(sorted({*found, *(self._tasks.problems if self._retried else ())}))
        if problems != self._task_problems:
            self._task_problems = problems
            yield Part("/tasks", problems)

    def _count_retries(self, now: float) -> Iterator[Part]:
        """Task records are many, so they are read last, and only if some run has had a retry."""
        unread, owners = self._tasks.unread(), set()
        for number, task_id in enumerate(unread, 1):
            owners.add(self._tasks.learn(task_id))
            if number % 500 == 0:
                self.backlog = len(unread) - number
                yield FLUSH
        yield from self._read_runs(sorted(self._retried & owners), now)

    def _sweep(self) -> list[str]:
        """The runs whose files differ from what was read, newest first."""
        due, gone = dict.fromkeys(self._unread, 0), set(self._seen)
        for run_id, found in files.each_signature(self._store.runs, ".json"):
            gone.discard(run_id)
            if self._seen.get(run_id) != hash(found):
                self._seen[run_id], due[run_id] = hash(found), found[0] if found else 0
        for run_id, beside in self._beside.items():
            if beside.have_changed():
                due.setdefault(run_id, 0)
        return [*gone, *sorted(due, key=due.__getitem__, reverse=True)]

    def _named(self, changed: set[Path]) -> list[str]:
        checkpoints = {path for path in changed if path.parent == self._store.runs}
        due = {path.stem for path in checkpoints if path.suffix == ".json"}
        for run_id in due:
            self._seen[run_id] = hash(files.signature(self._store.checkpoint(run_id)))
        if changed != checkpoints:
            due |= {
                run for run, it in self._beside.items() if not changed.isdisjoint(it.signatures)
            }
        return list(due)

    def _read_runs(self, due: list[str], now: float) -> Iterator[Part]:
        self.backlog = len(due)
        readings = files.read_each(map(self._store.checkpoint, due))
        for run_id, reading in zip(due, readings, strict=True):
            self.backlog -= 1
            yield self._part(run_id, reading, now)

    def _part(self, run_id: str, reading: files.Reading, now: float) -> Part:
        earlier = self._beside.pop(run_id, None)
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
        beside = TaskFiles(self._store, earlier)
        records = self._records(run_id, checkpoint, status.st_mtime, beside)
        if beside.signatures and not (checkpoint.status in FINISHED and beside.are_final()):
            self._beside[run_id] = beside
        return Part(run_id, records, as_of=now if beside.is_old else None)

    def _records(
        self, run_id: str, checkpoint: Summary, written_at: float, beside: TaskFiles
    ) -> tuple[Record, ...]:
        activity = {} if checkpoint.status in FINISHED else _activity(checkpoint, beside)
        run = run_of(run_id, checkpoint, activity)
        claim = claim_of(run, checkpoint, written_at, self._basis)
        if claim is None and run.status != "completed":
            claim = self._host(run, checkpoint, beside)
        if any(map(retried, checkpoint.nodes)):
            self._retried.add(run_id)
            found = self._tasks.attempts(checkpoint.run_id, checkpoint.nodes, beside.record)
            attempts = [stats for _, stats in found]
        else:
            attempts = [
                node.run_stats or latest_stats(checkpoint.run_id, node, beside.record)
                for node in checkpoint.nodes
                if node.attempt or node.run_stats
            ]
        return tuple(filter(None, (run, claim, usage_of(run, attempts))))

    def _host(self, run: Run, checkpoint: Summary, beside: TaskFiles) -> Claim | None:
        """The process of the active task that was written last. It holds a run with no lease."""
        # A stopped run's tasks stay with its own session, which is where it is resumed.
        if run.status == "paused" and run.stopped_by_user:
            return None
        if run.status in FINISHED and not (run.status == "failed" and run.progress.running):
            return None
        active = [node for node in checkpoint.nodes if state_of(node) in ("scheduled", "running")]
        records = [beside.record(node.task_id) for node in active]
        hosted = [record for record in records if record and record.task.host_pid is not None]
        if not hosted:
            return None
        task, written_at = max(hosted, key=lambda record: record.written_at)
        return held_by("host", task.host_pid, run, checkpoint, written_at, self._basis)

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
            return detail.of_cost(self._store, opened(), self._tasks)
        return self._last_run.of(path, lambda: detail.of_run(opened()))

    def release(
        self,
        claim_id: str,
        now: float,
        approve: Callable[[Claim | None], Verdict],
        journal: Callable[[Receipt], None],
    ) -> Outcome:
        return release.release(self._store, claim_id, self._basis, now, approve, journal)

    def check_undo(self, receipt: Receipt, now: float) -> None:
        release.check_undo(self._store, receipt)

    def undo(self, receipt: Receipt, now: float) -> Outcome:
        return release.undo(self._store, receipt, self._basis)


def _activity(checkpoint: Summary, beside: TaskFiles) -> dict[str, float]:
    """When each running node was last active, in a run that something may be driving."""
    if checkpoint.status != "running" and checkpoint.lease_holder_pid is None:
        return {}
    running = (node for node in checkpoint.nodes if state_of(node) == "running")
    return {n.id: at for n in running if (at := beside.last_activity(n.task_id)) is not None}
