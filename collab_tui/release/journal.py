"""`releases.jsonl`: each action's intent, written before it, and its outcome, written after."""

import json
import os
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from collab_tui.model.records import Release
from collab_tui.model.times import iso, moment
from collab_tui.sources.parsing import Model
from collab_tui.system import files
from collab_tui.system.folders import JOURNAL

VERSION = 1


class Entry(Model):
    """An intent, with the outcome's fields once there is one."""

    version: Literal[1]
    id: str
    at: str
    action: Literal["release", "undo"]
    target: str
    source: str
    claim: str
    subject: str = ""
    holder: str = ""
    verdict: str = ""
    receipt: dict[str, Any] = {}  # noqa: RUF012
    undoes: str = ""
    outcome: Literal["done", "refused", "uncertain"] = "uncertain"
    message: str = "interrupted before its outcome was recorded"

    def summary(self) -> Release:
        return Release(**self.model_dump(include=set(Release._fields)))._replace(at=moment(self.at))


class Journal:
    def __init__(self, state_folder: Path) -> None:
        self.path = state_folder / JOURNAL

    def intend(self, now: float, **what: Any) -> str:
        entry_id = os.urandom(8).hex()
        self._append({"event": "intent", "id": entry_id, "at": iso(now), **what})
        return entry_id

    def conclude(self, entry_id: str, outcome: str, message: str) -> None:
        self._append({"event": "outcome", "id": entry_id, "outcome": outcome, "message": message})

    def _append(self, line: dict[str, Any]) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        # It is private because a receipt holds a copy of the file that was changed.
        with open(self.path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.seek(max(file.tell() - 1, 0))
            torn = file.read(1) not in (b"", b"\n")
            file.write(b"\n" * torn + json.dumps({"version": VERSION, **line}).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())

    def entries(self, target: str) -> list[Entry]:
        """A target's actions, oldest first. Lines torn by a crash or a full disk are skipped."""
        try:
            descriptor, _ = files.open_regular(self.path)
        except FileNotFoundError:
            return []
        found: dict[str, Entry] = {}
        with open(descriptor, "rb") as file:
            for text in file:
                try:
                    line = json.loads(text)
                    earlier = found[line["id"]].model_dump() if line["id"] in found else {}
                    if (entry := earlier | line).get("target") == target:
                        found[line["id"]] = Entry.model_validate(entry)
                except (ValueError, ValidationError, TypeError, KeyError, RecursionError):
                    continue
        return list(found.values())


def undone(entries: list[Entry]) -> set[str]:
    return {entry.undoes for entry in entries if entry.outcome == "done"}


def last_release(entries: list[Entry]) -> Entry | None:
    """The newest release that may still be in effect."""
    taken_back = undone(entries)
    for entry in reversed(entries):
        if entry.action == "release" and entry.outcome != "refused" and entry.id not in taken_back:
            return entry
    return None
