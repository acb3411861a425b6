"""Reading an OmO store: one part per checkpoint."""

from collections.abc import Callable, Iterator
from pathlib import Path

from collab_tui.model.permission import Outcome
from collab_tui.model.records import FINISHED, Claim, Detail, Key, Problem, Record, Verdict
from collab_tui.model.target import Target
from collab_tui.sources.base import Changed, Part, Receipt, Source, Watch, failed, problem
from collab_tui.sources.omo import detail, release
from collab_tui.sources.omo.facts import claim_of, held_by, run_of, state_of
from collab_tui.sources.omo.formats import Checkpoint
from collab_tui.sources.omo.store import Store, load_task
from collab_tui.system import files, pids
from collab_tui.system.files import Signature, Unreadable


class OmoSource(Source):
    def __init__(self, target: Target, root: Path, problems: tuple[Problem, ...]) -> None:
        self._store = Store(root)
        self._all_nodes = target.all_nodes
        self._doubt = pids.doubt(target, root)
        self._problems = problems
        self._seen: dict[str, Signature | None] = {}
        self._beside: dict[str, dict[Path, Signature | None]] = {}
        """For each active run, the task files that its records also depend on."""

    def watched(self) -> Watch:
        return Watch((self._store.runs, self._store.tasks, self._store.logs))

    def read(self, changed: Changed, now: float) -> Iterator[Part]:
        if changed is None:
            yield Part("/config", self._problems)
        run_ids = self._sweep() if changed is None else self._named(changed)
        self.backlog = len(run_ids)
        for run_id in run_ids:
            self.backlog -= 1
            yield self._read_run(run_id)

    def _sweep(self) -> list[str]:
        """The runs whose files differ from what was read, newest first."""
        names = files.names_in(self._store.runs)
        present = {name[:-5] for name in names if name.endswith(".json")}
        due = []
        for run_id in present:
            found = files.signature(self._store.checkpoint(run_id))
            if found is None or found != self._seen.get(run_id):
                due.append((found[0] if found else 0, run_id))
        due.sort(reverse=True)
        busy = [
            run_id
            for run_id, beside in self._beside.items()
            if any(files.signature(path) != seen for path, seen in beside.items())
        ]
        return list(
            dict.fromkeys([*(self._seen.keys() - present), *busy, *(run for _, run in due)])
        )

    def _named(self, changed: set[Path]) -> list[str]:
        runs = {
            p.name[:-5]
            for p in changed
            if p.name.endswith(".json") and p.parent == self._store.runs
        }
        if any(path.parent != self._store.runs for path in changed):
            runs |= {run for run, beside in self._beside.items() if not changed.isdisjoint(beside)}
        return list(runs)

    def _read_run(self, run_id: str) -> Part:
        self._beside.pop(run_id, None)
        try:
            checkpoint, _, _, status = self._store.load(run_id)
        except FileNotFoundError:
            self._seen.pop(run_id, None)
            return Part(run_id)
        except Unreadable as error:
            self._seen[run_id] = None  # the cause may pass with no change to the file
            return failed(run_id, error)
        self._seen[run_id] = files.signature_of(status)
        claim = claim_of(run_id, checkpoint, status.st_mtime, self._doubt)
        records: list[Record] = [claim] if claim else []
        activity = {}
        leased = claim is not None and claim.role == "lease"
        if checkpoint.status == "running" or (leased and checkpoint.status not in FINISHED):
            activity = self._activity(run_id, checkpoint)
        if claim is None and checkpoint.status not in FINISHED:
            records += self._host(run_id, checkpoint)
        return Part(run_id, (run_of(run_id, checkpoint, activity, self._all_nodes), *records))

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
        return detail.of_run(self._store, key[1]) if key[0] == "runs" else Detail()

    def release(
        self,
        claim_id: str,
        approve: Callable[[Claim | None], Verdict],
        journal: Callable[[Receipt], None],
    ) -> Outcome:
        return release.release(self._store, claim_id, self._doubt, approve, journal)

    def undo(self, receipt: Receipt) -> Outcome:
        return release.undo(self._store, receipt)
