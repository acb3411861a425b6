"""Follows one agent's pane, and passes keys to it in order."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from collab_tui.actions.terminals import FAILURES, use_pane
from collab_tui.model.answering import LONGEST_PASTE, MOST_STROKES, Look, Stroke
from collab_tui.model.terminals import AgentTerminal
from collab_tui.snapshot.terminal_requests import KeysRequest, LookRequest
from collab_tui.views.view import Row
from collab_tui.workspace.background import in_thread

_PAUSE_AFTER_KEY = 0.004
_PAUSE_AFTER_CHANGE = 0.1
_LONGEST_PAUSE = 0.5


class PaneLink:
    """One request is out at a time, so keys keep their order and pictures never go back in time.

    tmux tells nobody that a pane has changed unless a client attaches, which the user would see.
    So the pane is read again after a pause that doubles while nothing happens.
    """

    def __init__(self, session: Row, terminal: AgentTerminal, read_only: bool = True) -> None:
        self.look = Look()
        """The last one that came. It has a picture only if that is new."""
        self.failure = ""
        """Why the last request failed, if it did."""
        self._session = session
        self._process = terminal.identity
        self._read_only = read_only
        self._known_picture = ""
        self._queue: deque[tuple[Stroke, str]] = deque()
        """The strokes that are not known to have been sent, each with the prompt that it is for."""
        self._has_keys = asyncio.Event()

    def forget_picture(self) -> None:
        """Have the next look bring its picture, even if that has not changed."""
        self._known_picture = ""

    def type(self, stroke: Stroke, seen_prompt: str) -> None:
        self._queue.append((stroke, seen_prompt))
        self._has_keys.set()

    async def follow(self, on_look: Callable[[int], None], is_wanted: Callable[[], bool]) -> None:
        """Run until the agent has gone, or until it is not wanted and no key is left to send.

        `on_look` is called after each request, with the number of keys that had to be dropped.
        """
        pause = _PAUSE_AFTER_CHANGE
        while (self._queue or is_wanted()) and self.look.hindrance != "gone":
            self._has_keys.clear()
            had_keys = bool(self._queue)
            on_look(await self._exchange())
            if had_keys:
                pause = _PAUSE_AFTER_KEY
            else:
                pause = min(pause * 2, _PAUSE_AFTER_CHANGE if self.look.picture else _LONGEST_PAUSE)
            if not self._queue:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._has_keys.wait(), pause)

    async def _exchange(self) -> int:
        """Make one request, and return how many keys had to be dropped."""
        request, before = self._next_request(), self.look
        in_doubt = len(request.strokes) if isinstance(request, KeysRequest) else 0
        try:
            work = partial(use_pane, self._session.workspace, request, self._read_only)
            self.look, self.failure = await in_thread(work), ""
        except FAILURES as error:
            self.failure = str(error)
            self.look = Look(prompt=before.prompt, halt="uncertain" if in_doubt else "")
        look = self.look
        if look.picture:
            self._known_picture = look.picture.digest
        elif look.hindrance == "other_program":
            self.forget_picture()  # that is checked only for a new picture
        for _ in range(in_doubt if look.halt == "uncertain" else min(look.sent, in_doubt)):
            self._queue.popleft()
        is_for_another_prompt = any(prompt != look.prompt for _, prompt in self._queue)
        if not (self.failure or look.hindrance or look.halt or is_for_another_prompt):
            return 0
        dropped = len(self._queue)
        self._queue.clear()
        return dropped

    def _next_request(self) -> LookRequest | KeysRequest:
        session_id = self._session.key[1]
        if not self._queue:
            return LookRequest(session_id, self._process, self._known_picture)
        strokes: list[Stroke] = []
        size, seen_prompt = 0, self._queue[0][1]
        for stroke, prompt in self._queue:
            size += stroke.size
            if prompt != seen_prompt or size > LONGEST_PASTE or len(strokes) == MOST_STROKES:
                break
            strokes.append(stroke)
        return KeysRequest(
            session_id=session_id,
            process=self._process,
            strokes=tuple(strokes),
            seen_prompt=seen_prompt,
            known_picture=self._known_picture,
        )
