"""What the plugin stores and serves. Like the plugin, we fill in what an entry lacks."""

from typing import Any

from pydantic import OnErrorOmit, StrictStr

from collab_tui.sources.parsing import CamelModel, Count, Loose


class Example(CamelModel):
    command: Loose[str] = ""


class LessonEntry(CamelModel):
    title: StrictStr
    id: Loose[str] = ""
    signature: str = ""
    rule_id: Loose[str] = ""
    category: Loose[str] = ""
    advice: Loose[str] = ""
    symptom: Loose[str] = ""
    severity: Loose[Count] = 1
    occurrences: Loose[Count] = 1
    first_seen: Any = None
    last_seen: Any = None
    projects: Loose[tuple[str, ...]] = ()
    examples: Loose[tuple[Example, ...]] = ()
    example: Loose[str] = ""
    status: Loose[str] = "active"


class StoredLesson(LessonEntry):
    signature: StrictStr


class Lessons(CamelModel):
    lessons: tuple[OnErrorOmit[StoredLesson], ...]


class Observation(CamelModel):
    at: str
    signature: str
    title: Loose[str] = ""
    tool: Loose[str] = ""
    command: Loose[str] = ""
    symptom: Loose[str] = ""
    project: Loose[str] = ""
    session_id: Loose[str] = ""


class Beat(CamelModel):
    event: str
    at: Any = None
    pid: Any = None
    version: Loose[str] = ""
    message: Loose[str] = ""
    chars: Loose[Count | None] = None


class Item(CamelModel):
    title: Loose[str] = ""
    rule: Loose[str] = ""
    label: Loose[str] = ""
    count: Loose[Count] = 0


class Summary(CamelModel):
    kind: str
    id: Loose[str] = ""
    date: Loose[str] = ""
    week: Loose[str] = ""
    at: Any = None
    project: Loose[str] = ""
    observations: Loose[Count | None] = None
    fresh: Loose[Count | tuple[Item, ...]] = ()
    repeated: Loose[tuple[Item, ...]] = ()
    resolved: Loose[tuple[Item, ...]] = ()
    roots: Loose[tuple[Item, ...]] = ()
    rules: Loose[tuple[Item, ...]] = ()
    highlights: Loose[tuple[str, ...]] = ()
