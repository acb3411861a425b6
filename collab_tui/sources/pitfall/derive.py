"""Families, patterns and rule cards are not stored. They are derived exactly as the plugin does."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from collab_tui.model.records import Alert, Lesson, Rule
from collab_tui.model.times import parse_time
from collab_tui.sources.pitfall.formats import LessonEntry

_FAMILIES = {  # label, rule ids, and the category that stands in for an unlisted rule
    "sandbox-boundary": ("沙箱边界", "sandbox-denied dsh-home-write npm-cache-denied", "sandbox"),
    "restricted-token": ("受限令牌", "python-pipe pip-locked mkdtemp-locked", None),
    "runtime-resolution": ("运行时解析", "python-placeholder command-not-found", "runtime"),
    "cjk-encoding": ("中文编码链路", "python-encoding", "encoding"),
    "network-credentials": ("网络与凭据", "schannel-https network-reset", "network"),
    "git-identity": ("Git 身份与配置", "git-identity", "git"),
    "tool-contract": ("工具契约", "unknown-tool tool-error", "tooling"),
    "command-execution": ("命令执行", "nonzero-exit", "command"),
    "path-length": ("路径长度", "long-path", None),
    "unknown": ("未归类", "", None),
}
LABELS = {family: label for family, (label, _, _) in _FAMILIES.items()}
_BY_RULE = {rule: family for family, (_, rules, _) in _FAMILIES.items() for rule in rules.split()}
_BY_CATEGORY = {category: family for family, (_, _, category) in _FAMILIES.items()}
_CARD_UNITS = 140
ALL_CARDS, BRIEFING_CARDS = 12, 8


def family_of(entry: LessonEntry) -> str:
    return _BY_RULE.get(entry.rule_id) or _BY_CATEGORY.get(entry.category, "unknown")


def lesson_of(entry: LessonEntry, family: str, locked: str) -> Lesson:
    return Lesson(
        id=entry.id or entry.signature,
        title=entry.title,
        status=entry.status,
        family=family,
        category=entry.category,
        severity=entry.severity,
        occurrences=entry.occurrences,
        projects=entry.projects,
        advice=entry.advice,
        symptom=entry.symptom.replace(" ⏎ ", "\n"),
        example=entry.examples[0].command if entry.examples else entry.example,
        first_at=parse_time(entry.first_seen),
        last_at=parse_time(entry.last_seen),
        locked=locked,
    )


def in_list_order(lessons: Iterable[Lesson]) -> list[Lesson]:
    ordered = sorted(lessons, key=lambda it: (-it.severity, -it.occurrences, -(it.last_at or 0)))
    return [lesson._replace(rank=rank) for rank, lesson in enumerate(ordered)]


def patterns(lessons: Iterable[Lesson]) -> list[tuple[str, list[Lesson]]]:
    """Active lessons by family, the most frequent first. Ties keep the order given."""
    groups: dict[str, list[Lesson]] = {}
    for lesson in lessons:
        if lesson.status == "active":
            groups.setdefault(lesson.family, []).append(lesson)
    return sorted(groups.items(), key=lambda group: -sum(it.occurrences for it in group[1]))


def cards(lessons: Iterable[Lesson], limit: int) -> list[Rule]:
    found: list[Rule] = []
    per_family: Counter[str] = Counter()
    for lesson in sorted(lessons, key=lambda it: (-it.severity, -it.occurrences)):
        wanted = lesson.status == "active" and per_family[lesson.family] < 2
        if line := card_line(lesson.advice) if wanted else "":
            per_family[lesson.family] += 1
            found.append(Rule(lesson.id, lesson.id, line, lesson.family, len(found)))
    return found[:limit]


def card_line(advice: str) -> str:
    """A full stop does not end it, and its limit is in UTF-16 units."""
    line = re.split(r"(?<=[。；;！!])", advice.strip(), maxsplit=1)[0]
    units = line.encode("utf-16-le", "surrogatepass")
    if len(units) <= 2 * _CARD_UNITS:
        return line
    return units[: 2 * (_CARD_UNITS - 1)].decode("utf-16-le", "ignore") + "…"


class Revivals:
    """No field records that a resolved lesson came back, so it can be seen only while watching."""

    def __init__(self) -> None:
        self._resolved: dict[str, int] = {}
        self._revived: dict[str, float | None] = {}

    def alerts(self, lessons: Sequence[Lesson]) -> list[Alert]:
        # One that was only reactivated has no new occurrence.
        self._revived = {
            it.id: self._revived.get(it.id, it.last_at)
            for it in lessons
            if it.status == "active"
            and (
                it.id in self._revived or it.occurrences > self._resolved.get(it.id, it.occurrences)
            )
        }
        self._resolved = {it.id: it.occurrences for it in lessons if it.status == "resolved"}
        cause, step = "came back after being resolved", "fix its cause, or mute it"
        return [
            Alert(
                f"lesson/{it.id}",
                "warning",
                it.title,
                cause,
                step,
                self._revived[it.id],
                0,
                "lessons",
                it.id,
            )
            for it in lessons
            if it.id in self._revived
        ]
