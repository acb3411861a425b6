"""Handoff packets (v2): what one session leaves for the next. Their commands are never run."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from collab_tui.model.blocks import Cell, Tone, fields, prose
from collab_tui.model.records import Alert, Command, Panel, Problem, Record
from collab_tui.model.times import parse_time
from collab_tui.sources.base import Changed, problem
from collab_tui.sources.caching import CachedFile
from collab_tui.sources.collabd.layout import Layout
from collab_tui.sources.collabd.patterns import matching
from collab_tui.system import files, git

SHOWN = 30
_LARGEST = 3 * 1024
_HEADING = re.compile(r"^#{1,6}\s?接续点.*$", re.MULTILINE)
_FIELD = re.compile(
    r"^[-*]\s{1,4}\**(?:⛔\ufe0f?\s?)?([^:：*\n]{1,40})\** ?[:：]\**(.*(?:\n[ \t]+\S.*)*)",
    re.MULTILINE,
)
_VAGUE = re.compile(r"(继续(处理|推进|做)?|无)?[。.]?")


class Packet(NamedTuple):
    text: str
    size: int
    heading: str
    values: dict[str, str]

    @property
    def written_at(self) -> float | None:
        found = re.search(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d", self.heading)
        return parse_time(found[0]) if found else None


def parse_packet(data: bytes, path: Path) -> Packet:
    """The last packet in a file."""
    text = files.decode(data, path).strip()
    if not text:
        raise files.Unreadable(path, "the file is empty")
    *_, heading = None, *_HEADING.finditer(text)
    text = text[heading.start() :] if heading else text
    values = {label.strip(): value.strip() for label, value in _FIELD.findall(text)}
    return Packet(
        text, len(text.encode()), heading[0].lstrip("# ").strip() if heading else "", values
    )


def broken_rules(packet: Packet) -> list[str]:
    values, broken = packet.values, []
    if packet.written_at is None:
        broken.append("no heading of the form '## 接续点 · line · time'")
    command, _, expected = values.get("校验命令", "").partition("期望输出")
    if not command.strip(" →->`") or command.strip() == "无":
        broken.append("no check command (校验命令)")
    elif not expected.strip(":： "):
        broken.append("the check command has no expected output (期望输出)")
    broken += [
        f"{label} is blank" for label in ("产物", "未完成", "不要重做") if not values.get(label)
    ]
    action = re.match(r"第\s*[1一]\s*个动作\s*[=＝](.*)", values.get("下一步", ""), re.DOTALL)
    if action is None or _VAGUE.fullmatch(action[1].strip()):
        broken.append("the next step (下一步) is vague: it must be 第 1 个动作 = <command>")
    if packet.size > _LARGEST:
        broken.append("it is larger than 3 KB")
    return broken


class Handoffs:
    def __init__(self, layout: Layout, pattern: str) -> None:
        self.folders: list[Path] = []
        self.problem: Problem | None = None
        self._layout, self._pattern = layout, pattern
        self._packets: dict[Path, CachedFile[Packet]] = {}
        self._head = ""

    def refresh(self, changed: Changed) -> bool:
        if changed is not None and not any(path.parent in self.folders for path in changed):
            return False
        root, before = self._layout.root, (list(self._packets), self._head, self.problem)
        try:
            newest, self.problem = self._newest(), None
        except files.Unreadable as error:
            newest, self.problem = list(self._packets), problem(error)
        self._packets = {
            path: self._packets.get(path) or CachedFile(path, parse_packet, files.MIB)
            for path in newest
        }
        self._head, repository = git.head(root) if newest else ("", [])
        fixed = root / re.split(r"[^/]*[*?\[]|[^/]*$", self._pattern)[0]
        self.folders = sorted({fixed, *(path.parent for path in newest), *repository})
        return sum(kept.refresh(changed) for kept in self._packets.values()) > 0 or before != (
            list(self._packets),
            self._head,
            self.problem,
        )

    def _newest(self) -> list[Path]:
        """Raises Unreadable."""
        root = self._layout.root
        real = os.path.realpath(root)
        found = {
            path
            for path in matching(root, Path(self._pattern).parts)
            if Path(os.path.realpath(path)).is_relative_to(real)
        }

        def newest_first(path: Path) -> tuple[int, Path]:
            signature = files.signature(path) or files.UNREADABLE
            return -signature[0], path

        return sorted(found, key=newest_first)[:SHOWN]

    def records(self) -> Iterator[Record]:
        yield from filter(None, (kept.problem for kept in self._packets.values()))
        dated = [
            (k.value.written_at or k.modified_at or 0, k.path, k.value)
            for k in self._packets.values()
            if k.value
        ]
        for rank, (at, path, packet) in enumerate(sorted(dated, key=lambda each: -each[0])):
            name = path.relative_to(self._layout.root).as_posix()
            broken, notes = broken_rules(packet), self._notes(packet)
            moved = any("moved on" in note for note in notes)
            tone: Tone = "bad" if broken else "warn" if moved else "good"
            summary = (
                "invalid" if broken else "outdated" if moved else "well-formed"
            ) + f" · {packet.heading}"
            blocks = (
                prose(
                    "",
                    *(Cell(f"✗ {rule}", "bad") for rule in broken),
                    *(Cell(f"! {note}", "warn") for note in notes),
                ),
                fields(
                    "",
                    *(
                        (label, value or Cell("(blank)", "muted"))
                        for label, value in packet.values.items()
                    ),
                ),
            )
            prompt = Command("continuation prompt", text=_prompt(name, packet, broken + notes))
            yield Panel(
                f"handoff/{name}",
                "Handoffs",
                path.name,
                summary,
                tone,
                blocks,
                (prompt,),
                order=50 + rank,
            )
            if broken and rank == 0:
                step = "mend it before the next session starts"
                yield Alert(
                    "handoff",
                    "warning",
                    path.name,
                    f"invalid handoff: {broken[0]}",
                    step,
                    at,
                    0,
                    "panels",
                    f"handoff/{name}",
                )

    def _notes(self, packet: Packet) -> list[str]:
        notes = []
        base = re.search(
            r"HEAD *= *`?([0-9a-f]{4,64})", packet.values.get("基线", ""), re.IGNORECASE
        )
        if base is None:
            notes.append("it names no git baseline")
        elif not re.fullmatch(r"[0-9a-f]{40,64}", self._head):
            notes.append("its baseline cannot be checked: no git HEAD was found")
        elif not self._head.startswith(base[1].lower()):
            notes.append(f"the baseline has moved on: HEAD was {base[1]} and is {self._head[:7]}")
        artifacts = (each.strip(" `") for each in packet.values.get("产物", "").split("|"))
        for artifact in artifacts:
            try:
                if artifact not in ("", "无") and self._layout.lacks(artifact):
                    notes.append(f"artifact not found: {artifact}")
            except files.Unreadable as error:
                notes.append(f"artifact cannot be checked: {artifact} ({error.reason})")
        return notes


def _prompt(name: str, packet: Packet, faults: list[str]) -> str:
    caution = f"Take care: {'; '.join(faults)}.\n" if faults else ""
    return (
        f"Continue the work in this handoff packet, from {name}.\n"
        "First run its check command (校验命令), and stop if the output is not as expected. "
        "Then take its next step (下一步). Redo nothing listed under 不要重做.\n"
        f"{caution}\n{packet.text}\n"
    )
