"""Functions on a run's dependency graph. Cycles and unknown ids are allowed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from collab_tui.model.records import FINISHED, Node, Progress

_interned_progress = lru_cache(maxsize=1024)(Progress)
"""Builds a `Progress` or reuses an equal one, since thousands of runs have the same counts."""


def dependents(nodes: Iterable[Node]) -> dict[str, list[str]]:
    """For each id, the nodes that depend on it directly."""
    found = defaultdict(list)
    for node in nodes:
        for needed in dict.fromkeys(node.depends_on):
            found[needed].append(node.id)
    return found


def descendants(children: Mapping[str, Sequence[str]], roots: Iterable[str]) -> set[str]:
    """Every node that depends on one of `roots`, however indirectly.

    `children` is the result of `dependents`.
    """
    seen: set[str] = set()
    todo = list(roots)
    while todo:
        for child in children.get(todo.pop(), ()):
            if child not in seen:
                seen.add(child)
                todo.append(child)
    return seen


def waves(nodes: Sequence[Node]) -> list[list[str]]:
    """Node ids by dependency depth. Nodes in or behind a cycle have none and are left out."""
    order = {node.id: index for index, node in enumerate(nodes)}
    unmet = {node.id: sum(needed in order for needed in set(node.depends_on)) for node in nodes}
    children = dependents(nodes)
    found = []
    wave = [name for name, count in unmet.items() if count == 0]
    while wave:
        found.append(wave)
        unblocked = []
        for name in wave:
            for child in children.get(name, ()):
                unmet[child] -= 1
                if unmet[child] == 0:
                    unblocked.append(child)
        wave = sorted(unblocked, key=order.__getitem__)
    return found


def progress(states: Mapping[str, str], by_wave: Sequence[Sequence[str]]) -> Progress:
    """The header's numbers. The current wave is the first with an unfinished or unknown node."""
    node_states = list(states.values())
    current = len(by_wave)
    for position, wave in enumerate(by_wave, 1):
        if not FINISHED.issuperset(map(states.get, wave)):
            current = position
            break
    return _interned_progress(
        wave=current,
        waves=len(by_wave),
        done=node_states.count("completed"),
        total=len(node_states),
        running=node_states.count("running"),
        failed=node_states.count("failed"),
    )


def progress_of(nodes: Sequence[Node]) -> Progress:
    """The header's numbers for a run that stores no waves."""
    return progress({node.id: node.state for node in nodes}, waves(nodes))


def status_of(progress: Progress) -> str:
    """The status of a task graph, which stores none."""
    if progress.running:
        return "running"
    return "completed" if progress.total and progress.done == progress.total else "pending"
