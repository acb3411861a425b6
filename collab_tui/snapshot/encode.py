"""Reports as JSON values: every fact, and what was derived from it."""

import math
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any

from collab_tui.model import attention, header
from collab_tui.model.records import Alert, Key
from collab_tui.model.report import Report
from collab_tui.model.target import Target
from collab_tui.model.text import one_line, scrub
from collab_tui.model.times import iso

SCHEMA = 1

LISTS = (
    *("problems", "runs", "claims", "sessions", "schedules", "lessons", "rules"),
    *("memories", "proposals", "usage", "panels", "alerts", "holders"),
)
"""`holders` has the previous holders and task hosts that are not claims."""

LOCAL = frozenset({"basis", "editable", "edit_warning"})
"""Fields that do not travel: how to judge a holder, and a path for this machine's editor."""


_AS_THEY_ARE = (None, "")
_moment = lru_cache(maxsize=256)(iso)  # the nodes of a run share many


def is_moment(field: str) -> bool:
    return field == "at" or field.endswith("_at")


def to_json(value: Any) -> Any:
    """A record, or any value in one, as JSON that is safe to print."""
    if isinstance(value, str):
        return scrub(value)
    if isinstance(value, tuple):
        if (fields := _travelling(type(value))) is None:
            return [to_json(item) for item in value]
        return {
            name: item if (item := value[at]) in _AS_THEY_ARE else convert(item)
            for at, name, convert in fields
        }
    return None if isinstance(value, float) and not math.isfinite(value) else value


@cache
def _travelling(kind: type) -> list[tuple[int, str, Callable[[Any], Any]]] | None:
    """Each field's place, name and conversion, if it is a record."""
    if (names := getattr(kind, "_fields", None)) is None:
        return None
    return [
        (at, name, _moment if is_moment(name) else to_json)
        for at, name in enumerate(names)
        if name not in LOCAL
    ]


def record(report: Report, key: Key, now: float) -> tuple[str, dict[str, Any]]:
    """One record, and the name of the list that it belongs in."""
    kind, name = key
    found = report.tables[kind][name]
    encoded: dict[str, Any] = to_json(found)
    if kind == "runs":
        holder = report.holder_of(found)
        encoded["name"] = one_line(found.name)
        encoded["header"] = header.header(found, holder)
        encoded["notes"] = report.notes(found, now)
    elif kind == "claims":
        holder = report.holders[name]
        verdict, evidence, zombie, _ = holder.judgement
        encoded |= {"verdict": verdict, "evidence": scrub(evidence), "zombie": zombie}
        kind = "claims" if holder.listed else "holders"
    if key in report.stale:
        encoded["stale_at"] = iso(report.stale[key])
    return kind, encoded


def workspace(target: Target, report: Report, now: float) -> dict[str, Any]:
    lists: dict[str, list[Any]] = {name: [] for name in LISTS}
    for kind in filter(lists.__contains__, report.tables):
        table = report.tables[kind]
        for name in sorted(table, key=lambda name: (getattr(table[name], "rank", 0), name)):
            where, encoded = record(report, (kind, name), now)
            lists[where].append(encoded)
    return {"name": one_line(target.name), "target": scrub(target.address), **lists}


def alert(target: Target, report: Report, item: Alert) -> dict[str, Any]:
    encoded = {
        "workspace": one_line(target.name),
        "message": attention.message(item),
        **to_json(item),
    }
    encoded["code"] = encoded["code"] or _code_of_a_sources_alert(item)
    if since := report.stale_since(item):
        encoded["stale_at"] = iso(since)
    return encoded


def _code_of_a_sources_alert(item: Alert) -> str:
    """A source that gives no code names its alerts by their kind, and then perhaps an id."""
    return scrub(item.id.removeprefix("alerts/").partition("/")[0])


def document(
    workspaces: Sequence[tuple[Target, Report]], now: float, pid_domain: str
) -> dict[str, Any]:
    needs = [
        (target, report, it) for target, report in workspaces for it in report.open_alerts.values()
    ]
    needs.sort(key=lambda need: (attention.rank(need[2]), need[0].name, need[2].id))
    return {
        "schema": SCHEMA,
        "generated_at": iso(now),
        "pid_domain": pid_domain,
        "attention": [alert(*need) for need in needs],
        "workspaces": [workspace(target, report, now) for target, report in workspaces],
    }
