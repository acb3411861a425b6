"""Loads records' details on demand, off the UI thread."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

from collab_tui.model.records import Detail, Key
from collab_tui.workspace.background import in_thread
from collab_tui.workspace.workspace import Workspace

CACHE_SIZE = 16
_DELAY = 0.02
"""A load waits this long, so that its thread does not slow the paint of the row itself."""


class _Request(NamedTuple):
    workspace: Workspace
    key: Key
    section: str


class DetailLoader:
    """Each result is cached under its request, so a late one never shows for another row."""

    def __init__(self, on_loaded: Callable[[], None]) -> None:
        self.loading: set[Workspace] = set()
        """The workspaces that have a request running. Each has at most one."""
        self._on_loaded = on_loaded
        self._cache: dict[_Request, Detail] = {}
        self._up_to_date: set[_Request] = set()
        self._queued: dict[Workspace, _Request] = {}
        """Each workspace's latest request that waits behind the running one."""

    def get(self, workspace: Workspace, key: Key, section: str = "") -> Detail | None:
        """The last result, if any. If it is missing or outdated, a new one is loaded."""
        request = _Request(workspace, key, section)
        if request not in self._up_to_date:
            if workspace in self.loading:
                self._queued[workspace] = request
            else:
                self._start(request)
        if request in self._cache:
            self._cache[request] = self._cache.pop(request)  # the last to be evicted
        return self._cache.get(request)

    def _start(self, request: _Request) -> None:
        self.loading.add(request.workspace)
        self._up_to_date.add(request)
        asyncio.get_running_loop().call_later(_DELAY, self._load, request)

    def outdate(self, workspace: Workspace, keys: set[Key]) -> None:
        self._up_to_date -= {
            request
            for request in self._up_to_date
            if request.workspace is workspace and request.key in keys
        }

    def retry_failures(self) -> None:
        self._up_to_date -= {request for request, detail in self._cache.items() if detail.failed}

    def _load(self, request: _Request) -> None:
        result = in_thread(lambda: request.workspace.detail(request.key, request.section))
        result.add_done_callback(lambda done: self._store(request, done.result()))

    def _store(self, request: _Request, detail: Detail) -> None:
        self.loading.discard(request.workspace)
        before = self._cache.pop(request, None)
        # Keeping an equal result's old object lets the views' caches recognise it at once.
        self._cache[request] = before if before and before == detail else detail
        if len(self._cache) > CACHE_SIZE:
            oldest = next(iter(self._cache))
            del self._cache[oldest]
            self._up_to_date.discard(oldest)
        queued = self._queued.pop(request.workspace, None)
        if queued and queued not in self._up_to_date:
            self._start(queued)
        if before != detail or queued or request not in self._up_to_date:
            self._on_loaded()  # the redraw also asks again for whatever is still outdated
