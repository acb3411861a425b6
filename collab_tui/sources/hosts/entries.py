"""One conversation's records: its session, its usage, and what else its observer found."""

from collections import defaultdict
from typing import NamedTuple

from collab_tui.model.records import Command, Record, Session
from collab_tui.model.text import short_id
from collab_tui.sources.hosts import usage
from collab_tui.sources.hosts.host import Description, Host
from collab_tui.sources.hosts.index.totals import ThreadTotals
from collab_tui.sources.hosts.projects import Placement
from collab_tui.sources.hosts.summary import Summary
from collab_tui.sources.hosts.threads import Conversation
from collab_tui.sources.hosts.usage import Spend


class Entry(NamedTuple):
    """`session` is None if only its use remains. `shares` is that use by model and by day."""

    placement: Placement
    session: Session | None
    records: tuple[Record, ...]
    shares: dict[tuple[str, str], Spend]


class Spending(NamedTuple):
    total: Spend | None
    by_subagent: dict[str, Spend]
    shares: dict[tuple[str, str], Spend]


NO_SPENDING = Spending(None, {}, {})


def spending(root: str, totals: dict[str, ThreadTotals], is_whole: bool) -> Spending:
    """`totals` are those of the conversation's threads."""
    main_model = totals[root].facts.model if root in totals else ""
    gaps = frozenset() if is_whole else frozenset([usage.UNREAD])
    by_thread: dict[str, list[Spend]] = defaultdict(list)
    shares: dict[tuple[str, str], list[Spend]] = defaultdict(list)
    for thread, (facts, sums) in totals.items():
        for total in sums:
            if any(total.counts) or total.reported_cost:
                model = total.model or facts.model or main_model  # a compaction call names none
                spend = usage.priced(total, model)
                spend = spend._replace(gaps=spend.gaps | gaps) if gaps else spend
                by_thread[thread].append(spend)
                shares["model", model].append(spend)
                shares["day", total.day].append(spend)
    spends = {thread: usage.added(each) for thread, each in by_thread.items()}
    if not spends:
        return NO_SPENDING if is_whole else Spending(usage.added([])._replace(gaps=gaps), {}, {})
    return Spending(
        total=usage.added(spends.values()),
        by_subagent={thread: spend for thread, spend in spends.items() if thread != root},
        shares={key: usage.added(each) for key, each in shares.items()},
    )


def session_of(
    name: str, host: Host, conversation: Conversation, description: Description, total: Spend | None
) -> Session:
    status = description.status
    summary = conversation.main.summary if conversation.main else Summary()
    can_resume = (
        status.state == "ended" and description.can_resume and not conversation.id.startswith("-")
    )
    return Session(
        id=conversation.id,
        title=description.title or summary.title or unnamed(name, conversation.id),
        state=status.state,
        evidence=status.evidence,
        role=name,
        model=summary.model,
        folder=description.folder or summary.folder,
        since_at=status.since_at,
        active_at=conversation.written_at or status.since_at,
        context=summary.context,
        tokens=total.tokens if total else None,
        subagents=sum(part.name.is_agent for part in conversation.parts),
        commands=(Command("resume it", (*host.resume, conversation.id)),) if can_resume else (),
        reason=status.reason,
        host=name,
        pid=status.pid,
        branch=summary.branch,
        context_limit=summary.context_limit,
        cost=total.cost if total else None,
        place=status.place,
        resets_at=status.resets_at,
    )


def unnamed(host: str, session_id: str) -> str:
    return f"{host} {short_id(session_id)}"


def usage_rows(
    host: str, root: str, title: str, spent: Spending, totals: dict[str, ThreadTotals]
) -> list[Record]:
    if spent.total is None:
        return []
    rows: list[Record] = [usage.row(root, title, "session", spent.total)]
    for thread, spend in spent.by_subagent.items():
        agent = totals[thread].facts.agent or short_id(thread)
        rows.append(
            usage.row(f"{host}/subagent/{thread}", f"{agent} of {title}", "subagent", spend)
        )
    return rows
