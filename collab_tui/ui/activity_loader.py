"""Loads what the sessions on screen are doing and asking, off the UI thread."""

import asyncio
import time
from collections.abc import Callable
from typing import NamedTuple

from collab_tui.model.records import TEXT_SECTION, ConversationText, Detail, Key, Session
from collab_tui.views.view import Row
from collab_tui.wording.sessions import has_telling_text
from collab_tui.workspace.background import in_thread
from collab_tui.workspace.workspace import Workspace

CACHE_SIZE = 256
_DELAY = 0.02
"""A load waits this long, so that its thread does not slow the paint of the rows themselves."""
_BATCH_SIZE = 12
_RELOAD_INTERVAL = 1.5
"""A working agent writes all the time. Its text is read again at most this often."""

_SessionId = tuple[Workspace, Key]
_Queue = dict[_SessionId, object]
"""The sessions to load, each with the occasion on which it was asked for."""


class _Loaded(NamedTuple):
    occasion: object
    text: ConversationText | None
    at: float


def _occasion_of(session: Session) -> object:
    """What must be unchanged for loaded text to be shown.

    One prompt can follow another with no change of state, so for those any write counts.
    """
    written_at = session.active_at if session.state == "waiting" else None
    return session.state, session.reason, session.since_at, written_at


class ActivityLoader:
    """This machine's sessions share one thread at a time, and each other machine's have one."""

    def __init__(self, on_loaded: Callable[[], None]) -> None:
        self._on_loaded = on_loaded
        self._cache: dict[_SessionId, _Loaded] = {}
        self._outdated: set[_SessionId] = set()
        self._in_flight: _Queue = {}
        self._queues: dict[str, _Queue] = {}
        """By the workspaces' URL. A queue is here for as long as it is being worked through."""

    @property
    def loading(self) -> bool:
        return bool(self._queues)

    def get(self, row: Row) -> ConversationText | None:
        """A session's text as it is now, or None while that loads. Ask only for rows in view."""
        session: Session = row.record
        if session.text or row.key in row.report.stale:
            return session.text
        session_id, occasion = (row.workspace, row.key), _occasion_of(session)
        loaded = self._cache.get(session_id)
        if loaded is None or loaded.occasion != occasion:
            self._request(session_id, occasion)
            return None
        if session_id in self._outdated and time.monotonic() > loaded.at + _RELOAD_INTERVAL:
            self._request(session_id, occasion)
        return loaded.text

    def with_text(self, row: Row, is_hidden: bool) -> Row:
        """A row for a list to draw. If it is a session's, it has the text that may be shown."""
        session = row.record
        if not isinstance(session, Session) or not has_telling_text(session):
            return row
        text = None if is_hidden else self.get(row)
        return row if text is session.text else row._replace(record=session._replace(text=text))

    def outdate(self, workspace: Workspace, keys: set[Key]) -> None:
        """These records have changed."""
        for key in keys:
            if key[0] == "sessions":
                session_id = workspace, key
                if session_id in self._cache or session_id in self._in_flight:
                    self._outdated.add(session_id)

    def _request(self, session_id: _SessionId, occasion: object) -> None:
        if session_id in self._in_flight:
            return  # the redraw that follows it asks again
        url = session_id[0].target.url
        if url not in self._queues:
            self._queues[url] = {}
            asyncio.get_running_loop().call_later(_DELAY, self._load_next, url)
        self._queues[url][session_id] = occasion

    def _load_next(self, url: str) -> None:
        """Load the first few. The rest are asked for again, if they are still in view by then."""
        batch = dict(list(self._queues[url].items())[:_BATCH_SIZE])
        self._in_flight |= batch
        self._outdated -= batch.keys()
        result = in_thread(
            lambda: [workspace.detail(key, TEXT_SECTION) for workspace, key in batch]
        )
        result.add_done_callback(lambda done: self._store(url, batch, done.result()))

    def _store(self, url: str, batch: _Queue, details: list[Detail]) -> None:
        del self._queues[url]
        for (session_id, occasion), detail in zip(batch.items(), details, strict=True):
            del self._in_flight[session_id]
            self._cache.pop(session_id, None)
            self._cache[session_id] = _Loaded(occasion, detail.text, time.monotonic())
            if detail.failed:
                self._outdated.add(session_id)
        for oldest in list(self._cache)[:-CACHE_SIZE]:
            del self._cache[oldest]
            self._outdated.discard(oldest)
        self._on_loaded()
