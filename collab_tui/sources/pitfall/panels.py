"""The panels of the Patterns, Failures and Digests views."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta

from collab_tui.model.blocks import Block, Cell, Tone, bars, fields, table, when
from collab_tui.model.records import Lesson, Panel
from collab_tui.model.times import UNDATED, day_of, parse_time
from collab_tui.sources.pitfall import derive
from collab_tui.sources.pitfall.formats import Heartbeat, Observation, Summary, SummaryItem
from collab_tui.wording.phrases import join_limited, plural_phrase

_TREND_DAYS = 14
_OBSERVATIONS_SHOWN = 500
_LOAD_EVENTS: dict[str, tuple[str, Tone]] = {
    "apply-enter": ("began to load", "warn"),
    "apply-ok": ("loaded", "good"),
    "apply-disabled": ("disabled", "warn"),
    "apply-error": ("failed to load", "bad"),
    "disposed": ("stopped cleanly", "muted"),
}


def patterns(lessons: Iterable[Lesson]) -> Panel:
    """The active lessons, grouped by root cause."""
    rows: list[tuple[Cell | str, ...]] = [
        (
            family,
            derive.LABELS[family],
            str(sum(it.occurrences for it in group)),
            when(max(it.last_at or 0 for it in group) or None, "muted") or "",
            join_limited([it.title for it in group], 3),
        )
        for family, group in derive.patterns(lessons)
    ]
    block = table("", ("family", "", "times", "last seen", "lessons"), rows)
    return Panel(
        id="patterns",
        view="Patterns",
        title="Root causes",
        summary=f"{len(rows)} among the active lessons",
        blocks=(block,),
        order=100,
    )


def trend(observations: Iterable[Observation]) -> Panel:
    """A bar chart of failures by day, newest first."""
    counted = Counter([day_of(each.at) for each in observations])
    counts = Counter({date.fromisoformat(day): n for day, n in counted.items() if day != UNDATED})
    days: list[date] = []
    summary = "none recorded"
    if counts:
        days_logged = (max(counts) - min(counts)).days + 1
        days = [max(counts) - timedelta(back) for back in range(min(days_logged, _TREND_DAYS))]
        summary = "as far back as the logs go"
        if days_logged > _TREND_DAYS:
            summary = f"the last {_TREND_DAYS} days, up to the newest failure"
    return Panel(
        id="trend",
        view="Patterns",
        title="Failures by day",
        summary=summary,
        tone="muted",
        blocks=(bars("", [(day.isoformat(), counts[day]) for day in days]),),
        order=101,
    )


def observation_table(title: str, observations: Sequence[Observation]) -> Block:
    rows: list[tuple[Cell | str, ...]] = [
        (when(parse_time(it.at), "muted") or "?", it.tool, it.command, it.symptom or it.title)
        for it in reversed(observations[-_OBSERVATIONS_SHOWN:])
    ]
    return table(title, (), rows)


def latest_failures(observations: Sequence[Observation]) -> Panel:
    summary = _failure_count(len(observations))
    if len(observations) > _OBSERVATIONS_SHOWN:
        summary += f"; the newest {_OBSERVATIONS_SHOWN} are listed"
    return Panel(
        id="observations",
        view="Failures",
        title="Observations",
        summary=summary,
        blocks=(observation_table("", observations),),
        order=111,
    )


def last_load_event(heartbeats: Sequence[Heartbeat]) -> Heartbeat | None:
    return next((it for it in reversed(heartbeats) if it.event in _LOAD_EVENTS), None)


def plugin_state(heartbeats: Sequence[Heartbeat], gone_pid: int | None = None) -> Panel:
    """Whether the plugin loaded, and when it last briefed an agent.

    `gone_pid` is the process that loaded it, if that is known to have ended.
    """
    load = last_load_event(heartbeats)
    summary, tone = _LOAD_EVENTS[load.event] if load else ("no loading is in its log", "muted")
    if gone_pid and load and load.event == "apply-ok":
        summary, tone = f"loaded, but pid {gone_pid} is gone", "warn"
    block = fields(
        "",
        ("since", when(parse_time(load.at)) if load else None),
        ("error", Cell(load.message, "bad") if load and load.message else None),
        ("last injected", _last_injection(heartbeats)),
    )
    return Panel(
        id="plugin",
        view="Failures",
        title="Plugin",
        summary=summary,
        tone=tone,
        blocks=(block,),
        order=110,
    )


def _last_injection(heartbeats: Sequence[Heartbeat]) -> Cell:
    """How the plugin's last attempt to add its briefing to an agent's context went."""
    last = next((it for it in reversed(heartbeats) if it.event.startswith("context-")), None)
    if last is None:
        return Cell("not in its log", "muted")
    if last.event == "context-error":
        return Cell(f"failed ({last.message}),", "bad", parse_time(last.at))
    return Cell(f"{last.chars or '?'} characters,", "plain", parse_time(last.at))


def summaries(found: Iterable[Summary]) -> Iterator[Panel]:
    """A panel for each summary: days, then weeks, then sessions, each newest first."""
    kind_order = {"daily": 0, "weekly": 1, "session": 2}
    newest_first = sorted(found, key=lambda it: it.date or it.week or str(it.at), reverse=True)
    for rank, summary in enumerate(sorted(newest_first, key=lambda it: kind_order.get(it.kind, 3))):
        yield _summary_panel(summary, order=120 + rank)


def _summary_panel(summary: Summary, order: int) -> Panel:
    name, fresh = summary.date or summary.week or summary.id, summary.fresh
    block = fields(
        "",
        ("project", summary.project),
        ("new", str(fresh or "") if isinstance(fresh, int) else _titles(fresh)),
        ("repeated", _titles(summary.repeated)),
        ("resolved", _titles(summary.resolved)),
        ("causes", ", ".join(f"{root.label} {root.count}" for root in summary.roots)),
        *(("rule", rule.rule) for rule in summary.rules),
        *(("highlight", text) for text in summary.highlights),
    )
    return Panel(
        id=f"summary/{summary.kind}/{name}",
        view="Digests",
        title=f"{summary.kind.capitalize()} {name}",
        summary="" if summary.observations is None else _failure_count(summary.observations),
        blocks=(block,),
        order=order,
    )


def _titles(items: Sequence[SummaryItem]) -> str:
    return join_limited([item.title for item in items], 6)


def _failure_count(count: int) -> str:
    return plural_phrase("{count:,} failure", "{count:,} failures", count)
