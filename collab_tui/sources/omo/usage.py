"""What runs have used. A retry clears its node's figures, which survive only in task records."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from collab_tui.model.records import Run, Tokens, Usage
from collab_tui.model.usage import DOLLARS
from collab_tui.sources.omo.formats import NodeSummary, Stats, Summary, Task
from collab_tui.sources.omo.store import Store, load_task
from collab_tui.system import files


def tokens_of(stats: Stats | None) -> Tokens | None:
    if stats is None or (stats.input_tokens is None and stats.output_tokens is None):
        return None
    return Tokens(
        stats.input_tokens or 0,
        stats.output_tokens or 0,
        stats.cache_read_tokens or 0,
        stats.cache_write_tokens or 0,
    )


def cost_of(stats: Stats | None) -> float | None:
    return stats.cost_usd if stats and stats.cost_status == "reported" else None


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

    def attempts(self, checkpoint: Summary) -> Iterator[tuple[NodeSummary, Stats | None]]:
        """Each attempt at each node, the earlier ones first, with its figures if they are known."""
        earlier = defaultdict(list)
        current = {node.task_id for node in checkpoint.nodes}
        for task_id in (
            self._of_run.get(checkpoint.run_id, ()) if any(map(retried, checkpoint.nodes)) else ()
        ):
            if task_id not in current and (task := self._load(task_id)) and task.owner:
                earlier[task.owner.node_id].append(task.run_stats)
        for node in checkpoint.nodes:
            found = earlier.get(node.id, []) if retried(node) else []
            lost = min(node.attempt - 1, 99) - len(found)
            yield from ((node, stats) for stats in (*found, *[None] * lost))
            if node.run_stats or node.attempt > len(found):
                yield node, node.run_stats


def usage_of(run: Run, attempts: list[Stats | None]) -> Usage | None:
    """One pass, because a store's every run goes through here at launch."""
    priced = counted = calls = given = made = read = written = 0
    cost, whole = 0.0, True
    for stats in filter(None, attempts):
        calls += stats.tool_calls or 0
        if (known := cost_of(stats)) is not None:
            priced, cost = priced + 1, cost + known
        if stats.input_tokens is not None or stats.output_tokens is not None:
            counted += 1
            given += stats.input_tokens or 0
            made += stats.output_tokens or 0
            read += stats.cache_read_tokens or 0
            written += stats.cache_write_tokens or 0
        whole = whole and stats.token_status == "complete"
    partial = "" if whole and counted == len(attempts) else "some token counts are incomplete"
    if priced < len(attempts):
        partial = f"{len(attempts) - priced} of {len(attempts)} attempts have no cost on record"
    tokens = Tokens(given, made, read, written) if counted else None
    known_calls = calls if any(attempts) else None
    usage = Usage(
        run.id,
        run.name,
        "run",
        tokens,
        cost if priced else None,
        DOLLARS,
        partial,
        known_calls,
        cost / calls if calls and not partial else None,
        at=run.updated_at,
    )
    return usage if attempts else None
