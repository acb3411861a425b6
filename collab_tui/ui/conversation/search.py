"""A search through a whole conversation, which goes from its end back to its beginning."""

from bisect import bisect_left, bisect_right

from collab_tui.model.conversation import ConversationPage

MAX_MATCHES = 10_000


class Search:
    """`matches` has the ids of the messages that have the text, in order."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.matches: list[int] = []
        self.unread: list[tuple[int | None, int]] = [(None, 0)]
        """The stretches that are still to be searched, each as its `before` and its `until`."""
        self._read_to: int | None = None
        """Lines from this position on may have been added or changed since they were searched."""

    @property
    def is_running(self) -> bool:
        return bool(self.unread) and not self.is_cut_short

    @property
    def is_cut_short(self) -> bool:
        return len(self.matches) >= MAX_MATCHES

    def take(self, page: ConversationPage) -> None:
        """Take the answer for the first of `unread`."""
        before, until = self.unread.pop(0)
        if before is None:
            self._read_to = page.settled
            del self.matches[bisect_left(self.matches, page.start) :]
        self.matches = sorted({*self.matches, *page.matches})
        if page.start > until:
            self.unread.insert(0, (page.start, until))

    def note_growth(self) -> None:
        if self._read_to is not None and all(before is not None for before, _ in self.unread):
            self.unread.append((None, self._read_to))

    def nearest(self, message_id: int, direction: int) -> int | None:
        """The first match before a message, for a `direction` of -1, or else after it."""
        if direction < 0:
            index = bisect_left(self.matches, message_id) - 1
        else:
            index = bisect_right(self.matches, message_id)
        return self.matches[index] if 0 <= index < len(self.matches) else None

    def number_of(self, message_id: int) -> int | None:
        """Which match a message is, counting from the newest."""
        index = bisect_left(self.matches, message_id)
        is_a_match = self.matches[index : index + 1] == [message_id]
        return len(self.matches) - index if is_a_match else None
