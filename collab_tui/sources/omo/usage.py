"""What runs have used. A retry clears its node's figures, which survive only in task records."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from collab_tui.model.records import Run, Tokens, Usage
from collab_tui.model.usage import DOLLARS
from collab_tui.sources.omo.formats import NodeSummary, Stats, Task
from collab_tui.sources.omo.store import Store, load_task
from collab_tui.system import files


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
        self._store = store
        self._known: set[str] = set()
        self._of_run: dict[str, list[str]] = defaultdict(list)

    def unread(self) -> list[str]:
        present = {
            name[:-5] for name in files.names_in(self._store.tasks) if name.endswith(".json")
        }
        self._known &= present
        return sorted(present - self._known)

    def learn(self, task_id: str) -> str | None:
        """Returns the id of the task's run."""
        task = self._load(task_id)
        if task is not None:
            self._known.add(task_id)
        if task is None or task.owner is None:
            return None
        self._of_run[task.owner.run_id].append(task_id)
        return task.owner.run_id

    def _load(self, task_id: str) -> Task | None:
        with suppress(files.Unreadable):  # the attempt is then reported as missing
            path = self._store.task(task_id)
            found = load_task(path) if path else None
            return found[0] if found else None
        return None

    def attempts(
        self, run_id: str, nodes: Sequence[NodeSummary]
    ) -> Iterator[tuple[NodeSummary, Stats | None]]:
        """Each attempt at each node, the earlier ones first, with its figures if they are known."""
        earlier = defaultdict(list)
        current = {node.task_id for node in nodes}
        for task_id in self._of_run.get(run_id, ()) if any(map(retried, nodes)) else ():
            if task_id not in current and (task := self._load(task_id)) and task.owner:
                earlier[task.owner.node_id].append(task.run_stats)
        for node in nodes:
            found = earlier.get(node.id, []) if retried(node) else []
            lost = min(node.attempt - 1, 99) - len(found)
            yield from ((node, stats) for stats in (*found, *[None] * lost))
            if node.run_stats or node.attempt > len(found):
                yield node, node.run_stats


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
        run.id,
        run.name,
        "run",
        tokens,
        cost if priced else None,
        DOLLARS,
        partial,
        calls if known else None,
        cost / calls if calls and not partial else None,
        at=run.updated_at,
    )
