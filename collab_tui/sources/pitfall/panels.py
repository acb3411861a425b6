"""The Patterns and Failures views."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta

from collab_tui.model.blocks import Block, Cell, Tone, bars, fields, table, when
from collab_tui.model.records import Lesson, Panel
from collab_tui.model.text import join_limited, plural
from collab_tui.model.times import UNDATED, day_of, parse_time
from collab_tui.sources.pitfall import derive
from collab_tui.sources.pitfall.formats import Beat, Item, Observation, Summary

_TREND_DAYS = 14
_OBSERVATIONS_SHOWN = 500
_LOADING: dict[str, tuple[str, Tone]] = {
    "apply-enter": ("began to load", "warn"),
    "apply-ok": ("loaded", "good"),
    "apply-disabled": ("disabled", "warn"),
    "apply-error": ("failed to load", "bad"),
    "disposed": ("stopped cleanly", "muted"),
}


def patterns(lessons: Iterable[Lesson]) -> Panel:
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
        "patterns",
        "Patterns",
        "Root causes",
        f"{len(rows)} among the active lessons",
        blocks=(block,),
        order=100,
    )


def trend(observations: Iterable[Observation]) -> Panel:
    counted = Counter([day_of(each.at) for each in observations])
    days = Counter({date.fromisoformat(day): n for day, n in counted.items() if day != UNDATED})
    span = [max(days) - timedelta(back) for back in range(_TREND_DAYS)] if days else []
    block = bars("", [(day.isoformat(), days[day]) for day in span if day >= min(days)])
    summary = "as far back as the logs go" if days else "none recorded"
    if days and min(days) < span[-1]:
        summary = f"the last {_TREND_DAYS} days, up to the newest failure"
    return Panel("trend", "Patterns", "Failures by day", summary, "muted", (block,), order=101)


def observation_table(title: str, observations: Sequence[Observation]) -> Block:
    rows: list[tuple[Cell | str, ...]] = [
        (when(parse_time(it.at), "muted") or "?", it.tool, it.command, it.symptom or it.title)
        for it in reversed(observations[-_OBSERVATIONS_SHOWN:])
    ]
    return table(title, (), rows)


def observed(observations: Sequence[Observation]) -> Panel:
    cut = f"; the newest {_OBSERVATIONS_SHOWN} are listed" * (
        len(observations) > _OBSERVATIONS_SHOWN
    )
    block = observation_table("", observations)
    return Panel(
        "observations",
        "Failures",
        "Observations",
        plural(len(observations), "failure") + cut,
        blocks=(block,),
        order=111,
    )


def last_loading(beats: Sequence[Beat]) -> Beat | None:
    return next((beat for beat in reversed(beats) if beat.event in _LOADING), None)


def plugin(beats: Sequence[Beat], process: str = "") -> Panel:
    """Its log is not periodic, so silence says nothing."""
    load = last_loading(beats)
    summary, tone = _LOADING[load.event] if load else ("no loading is in its log", "muted")
    injection = next((beat for beat in reversed(beats) if beat.event.startswith("context-")), None)
    injected = Cell("not in its log", "muted")
    if injection:
        failed = injection.event == "context-error"
        text = (
            f"failed ({injection.message})," if failed else f"{injection.chars or '?'} characters,"
        )
        injected = Cell(text, "bad" if failed else "plain", parse_time(injection.at))
    if process and summary == "loaded":
        summary, tone = f"loaded, but {process}", "warn"
    block = fields(
        "",
        ("since", when(parse_time(load.at)) if load else None),
        ("error", Cell(load.message, "bad") if load and load.message else None),
        ("last injected", injected),
    )
    return Panel("plugin", "Failures", "Plugin", summary, tone, (block,), order=110)


def summaries(found: Iterable[Summary]) -> Iterator[Panel]:
    kinds = {"daily": 0, "weekly": 1, "session": 2}
    newest = sorted(found, key=lambda it: it.date or it.week or str(it.at), reverse=True)
    for rank, it in enumerate(sorted(newest, key=lambda it: kinds.get(it.kind, 3))):
        name = it.date or it.week or it.id
        block = fields(
            "",
            ("project", it.project),
            ("new", str(it.fresh or "") if isinstance(it.fresh, int) else _titles(it.fresh)),
            ("repeated", _titles(it.repeated)),
            ("resolved", _titles(it.resolved)),
            ("causes", ", ".join(f"{root.label} {root.count}" for root in it.roots)),
            *(("rule", rule.rule) for rule in it.rules),
            *(("highlight", text) for text in it.highlights),
        )
        count = "" if it.observations is None else plural(it.observations, "failure")
        yield Panel(
            f"summary/{it.kind}/{name}",
            "Digests",
            f"{it.kind.capitalize()} {name}",
            count,
            blocks=(block,),
            order=120 + rank,
        )


def _titles(items: Sequence[Item]) -> str:
    return join_limited([item.title for item in items], 6)
