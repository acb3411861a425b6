"""Every place where the graph, the ledger and the claims do not say the same."""

from collections import Counter

from collab_tui.model.blocks import prose
from collab_tui.model.records import Panel
from collab_tui.model.text import join_limited, plural
from collab_tui.sources.collabd.scene import Scene


def disagreements(scene: Scene) -> Panel:
    inbox = scene.inbox
    if any(
        kept.problem and kept.value is None for kept in (inbox.graph, inbox.ledger, inbox.blocked)
    ):
        return Panel("disagreements", "Work", "Disagreements", "unknown", "warn", order=21)
    reasons, placed = inbox.reasons, {name for wave in scene.plan.waves for name in wave}
    names = dict.fromkeys([*scene.plan.nodes, *inbox.entries, *scene.folders.held, *reasons])
    found = [
        f"{name}: {fault}" for name in names for fault in _faults(scene, name, reasons, placed)
    ]
    ids = Counter(node.id for node in inbox.graph.value.nodes) if inbox.graph.value else Counter()
    found += [
        f"{name}: in the graph {count} times; the last is shown"
        for name, count in ids.items()
        if count > 1
    ]
    agreed = (
        "graph, ledger and claims agree" if inbox.graph.value else "there is no graph to compare"
    )
    summary = plural(len(found), "place") if found else agreed
    return Panel(
        "disagreements",
        "Work",
        "Disagreements",
        summary,
        "warn" if found else "good",
        (prose("", *found),),
        order=21,
    )


def _faults(scene: Scene, name: str, reasons: dict[str, str], placed: set[str]) -> list[str]:
    node, entry, held = (
        scene.plan.nodes.get(name),
        scene.inbox.entries.get(name),
        scene.folders.held.get(name),
    )
    if name.startswith("sess:"):  # an adopted session, which only the ledger knows
        return []
    says = {}
    if node:
        says["the graph"] = "pending" if node.status == "todo" else node.status or "nothing"
    if entry:
        says["the ledger"] = entry.state or "nothing"
    account = " and ".join(
        f"{who} says {'todo' if (who, word) == ('the graph', 'pending') else word}"
        for who, word in says.items()
    )
    words = set(says.values())
    faults = ["not in the graph"] if node is None and scene.inbox.graph.value else []
    if held and words - {"running"}:
        faults.append(f"claimed, but {account}")
    elif not held and "running" in words:
        faults.append(f"not claimed, but {account}")
    elif len(words) > 1:
        faults.append(account)
    if entry is None and (held or "done" in words):
        faults.append(f"{'claimed' if held else 'done'}, but not in the ledger")
    if held and name in scene.plan.waiting:
        faults.append(f"claimed while it waits for {join_limited(scene.plan.waiting[name])}")
    if "blocked" in words and name not in reasons:
        faults.append("marked blocked, but not in blocked.json, so it can be handed out")
    if name in reasons and words - {"blocked"}:
        faults.append(f"in blocked.json, but {account}")
    if len(on := {each.line for each in (node, entry, held) if each and each.line}) > 1:
        faults.append(f"on different lines: {join_limited(sorted(on))}")
    if node and (
        missing := [needed for needed in node.deps or () if needed not in scene.plan.nodes]
    ):
        faults.append(f"waits for ever: {join_limited(missing)} is not in the graph")
    if name in scene.plan.waiting and name not in placed:
        faults.append("in or behind a dependency cycle")
    return faults
