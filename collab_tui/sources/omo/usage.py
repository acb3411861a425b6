"""What runs have used.

An attempt's figures are only in its task record if a retry has cleared them from the node, or if
the engine never copied them there, as after a cancel or a failure that it found in recovery.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from collab_tui.model.records import Problem, Run, Tokens, Usage
from collab_tui.model.usage import DOLLARS
from collab_tui.sources.base import problem
from collab_tui.sources.omo.formats import NodeSummary, Stats
from collab_tui.sources.omo.store import Store, TaskRecord
from collab_tui.sources.omo.task_files import problem_with
from collab_tui.system import files

Load = Callable[[str], TaskRecord | None]
"""From a task's id to its record."""


def tokens_of(stats: Stats | None) -> Tokens | None:
    return _sum_tokens([stats] if stats else [])[0]


def _sum_tokens(attempts: list[Stats]) -> tuple[Tokens | None, int]:
    """And how many of them have counts."""
    counted = given = made = read = written = 0
    for stats in attempts:
        if stats.get("input_tokens") is not None or stats.get("output_tokens") is not None:
            counted += 1
            given += stats.get("input_tokens") or 0
            made += stats.get("output_tokens") or 0
            read += stats.get("cache_read_tokens") or 0
            written += stats.get("cache_write_tokens") or 0
    return Tokens(given, made, read, written) if counted else None, counted


def cost_of(stats: Stats | None) -> float | None:
    reported = stats and stats.get("cost_status", "reported") == "reported"
    return stats.get("cost_usd") if stats and reported else None


def retried(node: NodeSummary) -> bool:
    return node.attempt > 1 or node.exec_attempt > 0


class TaskIndex:
    """Which tasks each run owns. A task never changes its owner, so each is read for that once."""

    def __init__(self, store: Store) -> None:
        self.problems: list[Problem] = []
        """What could not be read since `unread` was last called."""
        self._store = store
        self._known: set[str] = set()
        self._of_run: dict[str, dict[str, None]] = defaultdict(dict)

    def unread(self) -> list[str]:
        self.problems = []
        try:
            names = files.names_in(self._store.tasks)
        except files.Unreadable as error:
            self.problems.append(problem(error))
            return []
        present = {name.removesuffix(".json") for name in names if name.endswith(".json")}
        self._known &= present
        return sorted(present - self._known)

    def learn(self, task_id: str) -> str | None:
        """Returns the id of the task's run."""
        try:
            record = self._store.record(task_id)
        except files.Unreadable as error:
            self.problems.append(problem_with(self._store.tasks / f"{task_id}.json", error))
            return None
        if record is None:
            return None
        self._known.add(task_id)
        if (owner := record.task.owner) is None:
            return None
        self._of_run[owner.run_id][task_id] = None
        return owner.run_id

    def attempts(
        self, run_id: str, nodes: Sequence[NodeSummary], load: Load
    ) -> Iterator[tuple[NodeSummary, Stats | None]]:
        """Each attempt at each node, the earlier ones first, with its figures if they are known."""
        earlier = defaultdict(list)
        current = {node.task_id for node in nodes}
        for task_id in self._of_run.get(run_id, ()) if any(map(retried, nodes)) else ():
            if task_id not in current and (record := load(task_id)) and record.task.owner:
                earlier[record.task.owner.node_id].append(record.task.run_stats)
        for node in nodes:
            found = earlier.get(node.id, []) if retried(node) else []
            lost = min(node.attempt - 1, 99) - len(found)
            yield from ((node, stats) for stats in (*found, *[None] * lost))
            latest = latest_stats(run_id, node, load)
            if latest or node.attempt > len(found):
                yield node, latest


def latest_stats(run_id: str, node: NodeSummary, load: Load) -> Stats | None:
    """The figures of a node's newest attempt. A task reused from another run was paid for there."""
    if node.run_stats or not node.task_id or (record := load(node.task_id)) is None:
        return node.run_stats
    owner = record.task.owner
    return record.task.run_stats if owner is None or owner.run_id == run_id else None


def usage_of(run: Run, attempts: list[Stats | None]) -> Usage | None:
    if not attempts:
        return None
    known = [stats for stats in attempts if stats]
    tokens, counted = _sum_tokens(known)
    priced, calls, cost, whole = 0, 0, 0.0, counted == len(attempts)
    for stats in known:
        calls += stats.get("tool_calls") or 0
        if (price := cost_of(stats)) is not None:
            priced, cost = priced + 1, cost + price
        whole = whole and stats.get("token_status", "complete") == "complete"
    partial = "" if whole else "some token counts are incomplete"
    if priced < len(attempts):
        partial = f"{len(attempts) - priced} of {len(attempts)} attempts have no cost on record"
    return Usage(
        id=run.id,
        name=run.name,
        group="run",
        tokens=tokens,
        cost=cost if priced else None,
        unit=DOLLARS,
        partial=partial,
        calls=calls if known else None,
        per_call=cost / calls if calls and not partial else None,
        at=run.updated_at,
    )
