"""The part of a conversation that is in memory."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from operator import attrgetter

from collab_tui.model.conversation import ConversationPage, Message

_MAX_WEIGHT = 400_000
_MIN_MESSAGE_WEIGHT = 500
"""A message weighs its length, or at least this, so the window has at most 800."""
_MAX_PAGE_STARTS = 20_000

_id_of = attrgetter("id")


class Window:
    """The messages from `start` to `end`, and the positions at which other pages can be asked for.

    At the conversation's end it also has the messages after `end`, which may still change.
    """

    def __init__(self) -> None:
        self.messages: list[Message] = []
        """It is replaced, and never changed, so that a widget can tell that it is the same."""
        self.start = self.end = 0
        self.is_at_end = False
        self._page_starts: list[int] = []

    def has(self, position: int) -> bool:
        return self.start <= position and (self.is_at_end or position < self.end)

    def message(self, message_id: int) -> Message | None:
        index = self._index(message_id)
        found = self.messages[index : index + 1]
        return found[0] if found and found[0].id == message_id else None

    @property
    def first_known_start(self) -> int | None:
        return self._page_starts[0] if self._page_starts else None

    def page_end_after(self, position: int) -> int | None:
        """Where to ask for the page that has a position. None stands for the end."""
        index = bisect_right(self._page_starts, position)
        return self._page_starts[index] if index < len(self._page_starts) else None

    def add_page_starts(self, positions: Iterable[int]) -> None:
        self._page_starts = sorted({*self._page_starts, *positions})
        if len(self._page_starts) > _MAX_PAGE_STARTS:  # any that is needed is found again
            del self._page_starts[1::2]

    def replace(self, page: ConversationPage, before: int | None) -> None:
        """Hold only this page, which was asked for at `before`."""
        self.messages, self.start = [], page.start
        self.append(page, before)

    def prepend(self, page: ConversationPage) -> None:
        older = [message for message in page.messages if message.id < self.start]
        self.messages, self.start = [*older, *self.messages], page.start
        self.add_page_starts([page.start])

    def append(self, page: ConversationPage, before: int | None) -> None:
        """Add a page that begins at `end` or, after a rewind, earlier."""
        self.messages = [*self.messages[: self._index(page.start)], *page.messages]
        self.start = min(self.start, page.start)
        self.end, self.is_at_end = page.settled if before is None else before, before is None
        self.add_page_starts([page.start, self.end])

    def forget_after(self, position: int) -> None:
        """The conversation now goes another way from this position on."""
        del self._page_starts[bisect_right(self._page_starts, position) :]

    def trim(self, kept_id: int) -> None:
        """While it is too large, drop a page from the side that is farther from a message."""
        while _weight(self.messages) > _MAX_WEIGHT:
            index = self._index(kept_id)
            if _weight(self.messages[:index]) > _weight(self.messages[index:]):
                cut = self.page_end_after(self.start)
                if cut is None or cut > kept_id:
                    return
                self.messages, self.start = self.messages[self._index(cut) :], cut
            else:
                cut = self._page_starts[max(bisect_left(self._page_starts, self.end) - 1, 0)]
                if not kept_id < cut < self.end:
                    return
                self.messages = self.messages[: self._index(cut)]
                self.end, self.is_at_end = cut, False

    def _index(self, position: int) -> int:
        return bisect_left(self.messages, position, key=_id_of)


def _weight(messages: list[Message]) -> int:
    return sum(max(len(message.text), _MIN_MESSAGE_WEIGHT) for message in messages)
