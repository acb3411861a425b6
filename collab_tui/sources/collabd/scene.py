"""Everything known about a workspace at one moment, from which its records are made."""

import re
from dataclasses import dataclass
from functools import cached_property

from collab_tui.model import graph
from collab_tui.model.records import BySession, Claim, Node, ReleasePolicy, Run, Session
from collab_tui.model.times import parse_time
from collab_tui.sources.caching import DeadlineTracker
from collab_tui.sources.collabd.claims import LIFETIME, ClaimFolders, Held
from collab_tui.sources.collabd.host import Host
from collab_tui.sources.collabd.inbox import Inbox
from collab_tui.sources.collabd.layout import Layout, last_segment
from collab_tui.sources.collabd.plan import Plan, Round

RUN_ID = "taskgraph"


@dataclass
class Scene:
    layout: Layout
    inbox: Inbox
    folders: ClaimFolders
    host: Host
    plan: Plan
    horizon: DeadlineTracker

    @cached_property
    def sessions(self) -> dict[str, Session]:
        """Those that can still change."""
        return self.host.current_sessions(self.inbox.roles, self.horizon)

    @cached_property
    def holders(self) -> dict[str, BySession]:
        sessions = {held.session for held in self.folders.held.values()}
        return {session: self.host.holder(session, self.horizon) for session in sessions}

    def gate_held_by(self, claims: dict[str, Held]) -> bool:
        """One claim withholds the next item from every line."""
        opened = self.inbox.gate_stamp.modified_at or 0
        return any(claim.taken_at >= opened for claim in claims.values())

    @cached_property
    def reaped(self) -> list[str]:
        """The claims that the next round will take away."""

        def goes(held: Held) -> bool:
            overdue = self.horizon.reached(held.taken_at + LIFETIME + 0.001)
            ended = self.holders[held.session].state == "ended"
            return ended or (overdue and held.id not in self.folders.unexpirable)

        return sorted(held.id for held in self.folders.held.values() if goes(held))

    @cached_property
    def surviving(self) -> dict[str, Held]:
        reaped = set(self.reaped)
        return {name: held for name, held in self.folders.held.items() if name not in reaped}

    @cached_property
    def next_round(self) -> Round:
        plan, inbox = self.plan, self.inbox
        if inbox.graph.path in inbox.with_bom:
            plan = Plan(None, {})
        elif inbox.blocked.path in inbox.with_bom:
            plan = Plan(inbox.graph.value, {})
        return plan.round(self.surviving, (last_segment(row.cwd) for row in self.host.working))

    @property
    def goal_open(self) -> bool | None:
        """None if no file says either way."""
        goal, inbox = self.inbox.goal.value, self.inbox
        passed = [passes(value) for value in goal.criteria.values()] if goal else []
        passed += [entry.state == "done" for entry in inbox.entries.values()]
        passed += [name in self.plan.done for name in self.plan.nodes]
        if not all(passed):
            return True
        return (
            None
            if not passed or inbox.goal.problem or inbox.ledger.problem or inbox.graph.problem
            else False
        )

    def claims(self) -> tuple[Claim, ...]:
        gate = self.gate_held_by(self.folders.held)
        return tuple(self.claim(held, gate) for held in self.folders.held.values())

    def claim(self, held: Held, gate: bool) -> Claim:
        node, entry, line = (
            self.plan.nodes.get(held.id),
            self.inbox.entries.get(held.id),
            self.plan.line_of(held),
        )
        freed = f"{held.id} and line {line}" if line else held.id
        effects = (
            f"The next round frees {freed}; nothing changes before it.",
            "The holder is not stopped or told.",
            "The ledger is not told"
            + (
                ": it says running until you report it."
                if entry and entry.state == "running"
                else "."
            ),
        )
        basis = self.holders.get(held.session) or self.host.holder(held.session, self.horizon)
        blocked = (
            f"never expires: claims-stale/{held.id} is in the way"
            if held.id in self.folders.unexpirable
            else ""
        )
        return Claim(
            id=held.id,
            holder=held.holder,
            written_at=held.taken_at,
            role="node",
            subject=f"{held.id} {node.title}".strip() if node else held.id,
            token=held.token,
            expires_at=held.taken_at + LIFETIME,
            gate=gate,
            holds_up=self.plan.behind(held.id),
            warning=blocked,
            terms=ReleasePolicy(("alive", "dead", "expired", "unknown"), "", effects),
            basis=basis._replace(session="?", readable=False) if held.unreadable else basis,
        )

    def run(self, head: str | None) -> tuple[Run, ...]:
        source, goal = self.inbox.graph.value, self.inbox.goal.value
        if source is None:
            return ()
        nodes = tuple(self._node(name, head) for name in self.plan.nodes)
        progress = graph.progress({node.id: node.state for node in nodes}, self.plan.waves)
        name = source.goal or (goal and goal.title) or "task graph"
        updated = self.inbox.graph.modified_at
        status = graph.status_of(progress)
        return (
            Run(RUN_ID, name, status, progress, nodes, self.plan.critical_path, updated_at=updated),
        )

    def _node(self, name: str, head: str | None) -> Node:
        plan, source = self.plan, self.plan.nodes[name]
        held, entry = self.folders.held.get(name), self.inbox.entries.get(name)
        node = Node(
            name,
            "",
            source.deps or (),
            f"{name} {source.title}",
            source.line and f"line:{source.line}",
        )
        if name in plan.done:
            start, end = (
                (parse_time(entry.t_start), parse_time(entry.t_end)) if entry else (None, None)
            )
            return node._replace(
                state="completed", note=source.evidence, started_at=start, completed_at=end
            )
        if held:
            return node._replace(state="running", claim=name, started_at=held.taken_at)
        if name in plan.waiting:
            return node._replace(state="waiting", note=f"waits for {', '.join(plan.waiting[name])}")
        if name in plan.blocked:
            return node._replace(state="blocked", note=plan.blocked[name])
        return node._replace(
            state="ready", note="next head, untaken" if name == head else "ready, untaken"
        )


def split_criterion(value: str) -> tuple[str, str]:
    """A criterion's result in lower case, and the evidence that may follow a bar."""
    result, *evidence = re.split("[|｜]", value, maxsplit=1)
    return result.strip().lower(), "".join(evidence).strip()


def passes(value: str) -> bool:
    return split_criterion(value)[0] in ("pass", "过")
