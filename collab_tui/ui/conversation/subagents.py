"""Keeps the list of a session's subagents current."""

from collections.abc import Callable

from collab_tui.model.conversation import ConversationPage, Subagent
from collab_tui.snapshot.conversation_requests import ConversationRequest
from collab_tui.ui.conversation.requester import Requester
from collab_tui.views.view import Row


class SubagentLoader:
    def __init__(self, session: Row, on_change: Callable[[], None]) -> None:
        self.by_thread: dict[str, Subagent] | None = None
        """None until they have been read. Each keeps its place, and new ones go first."""
        self.requester = Requester(session.workspace, self._on_answer)
        self._request = ConversationRequest(session_id=session.key[1], wants="subagents")
        self._on_change = on_change

    def refresh(self) -> None:
        self.requester.allow_retry()
        if self.requester.is_ready:
            self.requester.send(self._request, self._take)

    def _take(self, page: ConversationPage) -> bool:
        before = self.by_thread
        places = {thread: place for place, thread in enumerate(before or ())}
        ordered = sorted(page.subagents, key=lambda each: places.get(each.thread, -1))
        self.by_thread = {each.thread: each for each in ordered}
        return self.by_thread != before

    def _on_answer(self, has_changed: bool) -> None:
        if has_changed:
            self._on_change()
