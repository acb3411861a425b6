"""Reads a stretch of a conversation backward, and joins each call with its result."""

import sys
from collections.abc import Callable
from typing import NamedTuple

from collab_tui.model.conversation import CallState
from collab_tui.sources.conversations.events import (
    CallStarted,
    Note,
    Prompt,
    Reply,
    ToolCall,
    ToolResult,
    TurnBoundary,
)
from collab_tui.sources.conversations.history import History, Step
from collab_tui.system.files import MIB

_MAX_BYTES = 48 * MIB
_MAX_ITEMS = 500
"""At these limits a stretch ends, even if that parts a result from its call."""
_REPEATS_COMPARED = 50
_STILL_CHANGING = sys.maxsize


class Item(NamedTuple):
    """One message, with all of its text."""

    id: int
    event: Prompt | Reply | ToolCall | Note
    at: float | None
    start: int
    """The position from which it can be read again."""
    reach: int
    """The position of the last line that has a part of it."""
    state: CallState | None = None
    result: str = ""
    has_started: bool = False


class Stretch:
    """The messages before a position, or with None before the end, the newest first.

    Reading stops at `until`, or once `is_full` says so. It goes on past either until each result
    has met its call, so that a stretch never depends on the lines around it.
    """

    def __init__(
        self,
        history: History,
        before: int | None,
        until: int,
        is_full: Callable[["Stretch"], bool],
    ) -> None:
        self.items: list[Item] = []
        self.start = history.end if before is None else before
        self.bytes_read = 0
        self.text_length = 0
        """The length of its prompts and replies."""
        self.has_prompt = False
        self.is_in_last_turn = before is None
        """Whether no turn has begun or ended between `start` and the end."""
        self._history = history
        self._results: dict[str, tuple[ToolResult, int]] = {}
        """The results whose calls have not been reached, each with its position."""
        self._started: set[str] = set()
        self._group = ""
        self._group_reach = 0
        self._group_events: list[Prompt | Reply | ToolCall] = []
        self._read(until, is_full)

    @property
    def settled(self) -> int:
        """For a stretch at the end: the position from which later lines may change something."""
        settled = self._history.end_of_whole_lines()
        for item in self.items:
            if item.reach >= settled:
                settled = min(settled, item.start)
        return max(settled, self.start)

    def _read(self, until: int, is_full: Callable[["Stretch"], bool]) -> None:
        read_before = self._history.bytes_read
        steps = self._history.steps_before(self.start)
        while self.start > until or self._results:
            step = next(steps, None)
            if step is None:
                return
            if not self._results and is_full(self) and not self._continues_group(step):
                return
            self._add(step)
            self.start = step.previous
            self.bytes_read = self._history.bytes_read - read_before
            if self.bytes_read > _MAX_BYTES or len(self.items) > _MAX_ITEMS:
                return

    def _continues_group(self, step: Step) -> bool:
        return bool(self._group) and step.entry.group == self._group

    def _add(self, step: Step) -> None:
        entry = step.entry
        if entry.group and entry.group != self._group:
            # More lines of the very last message may still come.
            is_last = self.is_in_last_turn and not self.items
            self._group, self._group_events = entry.group, []
            self._group_reach = _STILL_CHANGING if is_last else step.position
        reach = self._group_reach if entry.group else step.position
        # A line has more bytes than events, so these ids are all different.
        for number, event in reversed(list(enumerate(entry.events))):
            if isinstance(event, TurnBoundary):
                self.is_in_last_turn, self._results = False, {}
            elif isinstance(event, ToolResult):
                self._results.setdefault(event.call_id, (event, step.position))
            elif isinstance(event, CallStarted):
                self._started.add(event.call_id)
            elif not self._is_repeated_later(event, step):
                item = Item(
                    id=step.position + number,
                    event=event,
                    at=entry.at,
                    start=step.previous,
                    reach=reach,
                )
                if isinstance(event, ToolCall):
                    item = self._with_result(item, event)
                else:
                    self.text_length += len(event.text)
                    self.has_prompt |= isinstance(event, Prompt)
                self.items.append(item)

    def _is_repeated_later(self, event: Prompt | Reply | ToolCall | Note, step: Step) -> bool:
        """A streamed message can be written several times, each time with more of its text."""
        if isinstance(event, Note) or not step.entry.group:
            return False
        later_events = self._group_events
        del later_events[:-_REPEATS_COMPARED]
        if isinstance(event, ToolCall):
            is_repeated = any(
                isinstance(later, ToolCall) and later.id == event.id for later in later_events
            )
        else:
            is_repeated = any(
                not isinstance(later, ToolCall) and later.text.startswith(event.text)
                for later in later_events
            )
        if not is_repeated:
            later_events.append(event)
        return is_repeated

    def _with_result(self, item: Item, call: ToolCall) -> Item:
        if found := self._results.pop(call.id, None):
            result, position = found
            state: CallState = "failed" if result.failed else "done"
            return item._replace(state=state, result=result.text, reach=max(position, item.reach))
        if self.is_in_last_turn:
            has_started = call.id in self._started
            return item._replace(state="open", reach=_STILL_CHANGING, has_started=has_started)
        return item._replace(state="unanswered")
