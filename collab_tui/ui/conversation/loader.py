"""Decides what to read next of a conversation, and keeps what has been read."""

from collections.abc import Callable
from functools import partial
from typing import Any

from collab_tui.model.conversation import ConversationPage, Message
from collab_tui.snapshot.conversation_requests import ConversationRequest
from collab_tui.ui.conversation.requester import Handler, Requester
from collab_tui.ui.conversation.search import Search
from collab_tui.ui.conversation.window import Window
from collab_tui.views.view import Row

END = 2**62
"""A position after every message."""
_MAX_UNFOLDED = 12


class ConversationLoader:
    """Its widget says what it needs, and `on_change` is called as that arrives."""

    def __init__(self, session: Row, thread: str, on_change: Callable[[], None]) -> None:
        self.window = Window()
        self.search: Search | None = None
        self.unfolded: dict[int, Message | None] = {}
        """The messages that are shown in full, by id. None stands for one that is on its way."""
        self.destination: int | None = END
        """A position that the window is being moved to."""
        self.restarts = 0
        """How often the transcript has been replaced, and so has given its ids new meanings."""
        self.position_in_view = END
        self.requester = Requester(session.workspace, self._on_answer)
        self._session_id, self._thread = session.key[1], thread
        self._on_change = on_change
        self._version = self._stamp = ""
        self._needs_older = self._needs_newer = self._may_have_grown = False
        self._changed_ids: set[int] = set()
        """The unfolded calls that have a result since they were read in full."""
        self._is_paused = True

    # What its widget and its screen ask for

    def set_paused(self, is_paused: bool) -> None:
        """Nothing is read while the conversation is not shown."""
        self._is_paused = is_paused
        self._send_next()

    def check_for_growth(self) -> None:
        self._may_have_grown = True
        self.requester.allow_retry()
        self._send_next()

    def extend(self, older: bool, newer: bool) -> None:
        """Say at which of the window's ends more messages are needed."""
        self._needs_older, self._needs_newer = older, newer
        self._send_next()

    def go_to(self, position: int) -> None:
        is_loaded = self.window.has(position) and self._version
        self.destination = None if is_loaded else position
        self._send_next()

    def unfold(self, message_id: int) -> None:
        unfolded = {**self.unfolded, message_id: None}
        self.unfolded = dict(list(unfolded.items())[-_MAX_UNFOLDED:])
        self._send_next()

    def fold(self, *message_ids: int) -> None:
        self.unfolded = {key: each for key, each in self.unfolded.items() if key not in message_ids}

    def start_search(self, text: str) -> None:
        self.search = Search(text) if text else None
        self._send_next()

    # Requests, the most urgent first

    def _send_next(self) -> None:
        if self._is_paused or not self.requester.is_ready:
            return
        window, search = self.window, self.search
        awaited = next(filter(self._needs_reading_in_full, self.unfolded), None)
        if self.destination is not None:
            self._ask_for_destination(self.destination)
        elif awaited is not None:
            before = window.page_end_after(awaited)
            handler = partial(self._take_message, awaited)
            self._ask(handler, wants="message", before=before, until=awaited)
        elif self._may_have_grown and window.is_at_end:
            self._may_have_grown = False
            self._ask(partial(self._take_newer, None), until=window.end, stamp=self._stamp)
        elif self._needs_older and window.start > 0:
            self._ask(self._take_older, before=window.start)
        elif self._needs_newer and not window.is_at_end:
            before = window.page_end_after(window.end)
            self._ask(partial(self._take_newer, before), before=before, until=window.end)
        elif search and search.is_running:
            before, until = search.unread[0]
            handler = partial(self._take_matches, search)
            self._ask(handler, wants="matches", search=search.text, before=before, until=until)

    def _needs_reading_in_full(self, message_id: int) -> bool:
        return self.unfolded[message_id] is None or message_id in self._changed_ids

    def _ask_for_destination(self, position: int) -> None:
        """Pages are known only by going back from the end, which a search for nothing does."""
        first_start = self.window.first_known_start
        if first_start is not None and position < first_start:
            self._ask(self._take_page_starts, wants="matches", before=first_start)
        else:
            before = self.window.page_end_after(position)
            self._ask(partial(self._take_destination, position, before), before=before)

    def _ask(self, handler: Handler, **fields: Any) -> None:
        def take(page: ConversationPage) -> bool:
            self._version = page.version or self._version
            return self._start_again(page) if page.is_restarted else handler(page)

        request = ConversationRequest(
            session_id=self._session_id, thread=self._thread, version=self._version, **fields
        )
        self.requester.send(request, take)

    # Answers

    def _on_answer(self, has_changed: bool) -> None:
        if has_changed:
            self._needs_older = self._needs_newer = False  # the next drawing says so again
            self._on_change()
        self._send_next()

    def _start_again(self, page: ConversationPage) -> bool:
        self.window, self.unfolded, self.destination = Window(), {}, None
        self.window.replace(page, None)
        self._version, self._stamp = page.version, page.stamp
        self.restarts += 1
        self.search = self.search and Search(self.search.text)
        return True

    def _take_destination(self, position: int, before: int | None, page: ConversationPage) -> bool:
        self.window.add_page_starts([page.start])
        if page.start > position or self.destination != position:
            return False
        self.window.replace(page, before)
        self.destination = None
        self._note_new_messages(page, before)
        return True

    def _take_older(self, page: ConversationPage) -> bool:
        self.window.prepend(page)
        self.window.trim(self.position_in_view)
        return True

    def _take_newer(self, before: int | None, page: ConversationPage) -> bool:
        window = self.window
        if window.is_at_end and page.stamp == self._stamp:
            return False
        if page.start < window.end:
            window.forget_after(page.start)
        if page.start <= window.end:
            window.append(page, before)
            window.trim(self.position_in_view)
        elif self.position_in_view == END:
            window.replace(page, before)
        else:  # more than a page is new, and the rest is read when the operator gets there
            window.add_page_starts([page.start])
            window.is_at_end = False
        self._note_new_messages(page, before)
        return True

    def _note_new_messages(self, page: ConversationPage, before: int | None) -> None:
        for message in page.messages:
            in_full = self.unfolded.get(message.id)
            if in_full and in_full.state != message.state:
                self._changed_ids.add(message.id)
        if before is None:
            self._stamp = page.stamp
            if self.search:
                self.search.note_growth()

    def _take_message(self, message_id: int, page: ConversationPage) -> bool:
        self._changed_ids.discard(message_id)
        if not page.messages:
            self.fold(message_id)
        elif message_id in self.unfolded:
            self.unfolded = {**self.unfolded, message_id: page.messages[0]}
        return True

    def _take_page_starts(self, page: ConversationPage) -> bool:
        self.window.add_page_starts([*page.page_starts, page.start])
        return False

    def _take_matches(self, search: Search, page: ConversationPage) -> bool:
        self._take_page_starts(page)
        search.take(page)
        return True
