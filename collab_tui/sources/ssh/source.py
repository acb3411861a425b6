"""The source for a remote workspace: it mirrors the records that the remote collab-tui streams.

When the connection fails, `read` raises. The workspace then keeps its last good data, and later
opens a new source, which connects again.
"""

import queue
import time
from collections.abc import Iterator
from typing import TypeVar

from collab_tui.model.launch import Launch
from collab_tui.model.records import ByPid, Detail, Key, ReportedVerdict, key_of
from collab_tui.model.target import Target
from collab_tui.snapshot import decode, messages
from collab_tui.snapshot.messages import Change, DetailRequest, Hello
from collab_tui.snapshot.read import read_result
from collab_tui.snapshot.request import Request
from collab_tui.sources.base import FLUSH, Changed, NoReply, Part, Source, Watch
from collab_tui.sources.ssh.command import command_for
from collab_tui.sources.ssh.connection import Connection
from collab_tui.sources.ssh.terminal import terminal_command
from collab_tui.system.files import Unreadable

Result = TypeVar("Result")

CONNECT_TIMEOUT = 20.0
SILENCE_TIMEOUT = 6.0
"""Seconds without any line. The server sends a sign of life each second."""
NO_DATA_TIMEOUT = 30.0
"""Seconds for which the server may send only signs of life during its first reading."""
_POLL_INTERVAL = 0.25


class SshSource(Source):
    def __init__(self, target: Target) -> None:
        self._target = target
        self._address = target.address
        self._is_loading = True
        self._action_ids: dict[Key, list[str]] | None = None
        self._silence_deadline: float | None = None
        self._asks_for_text = True
        self._connection = self._connect()

    def _connect(self) -> Connection:
        command, path = command_for(self._target, self._asks_for_text)
        # The lambda looks `wake` up at each call, since the workspace sets it after this.
        connection = Connection(command, self._address, lambda: self.wake())
        hello = Hello(path=path, all_nodes=self._target.all_nodes, with_text=self._target.with_text)
        connection.send(messages.encode_hello(hello))
        return connection

    def watched(self) -> Watch:
        return Watch(at=self._silence_deadline)

    def read(self, changed: Changed, now: float) -> Iterator[Part]:
        """The changes received so far. The first call waits for the whole first reading."""
        last_change_at = time.monotonic()
        while self._is_loading or not self._connection.changes.empty():
            try:
                change = self._connection.changes.get(timeout=_POLL_INTERVAL)
            except queue.Empty:
                self._check_for_silence(now)
                if time.monotonic() - last_change_at > NO_DATA_TIMEOUT:
                    cause = f"it is connected, but has sent no data for {NO_DATA_TIMEOUT:g} s"
                    raise Unreadable(self._address, cause, code="no_data") from None
                yield FLUSH
                continue
            if isinstance(change, Unreadable):
                if change.code != "too_old" or not self._asks_for_text:
                    raise change
                # 0.1.0 has no --with-text, and serves everything else without it.
                self._connection.close()
                self._asks_for_text = False
                self._connection = self._connect()
                continue
            last_change_at = time.monotonic()
            self._is_loading = self._is_loading and change.loading
            self.backlog = change.backlog
            self._update_action_ids(change)
            yield from _parts_of(change, self._target.with_text)
        self._check_for_silence(now)

    def detail(self, key: Key, section: str) -> Detail:
        return self.forward(DetailRequest(key, section))

    def forward(self, request: Request[Result]) -> Result:
        answer = self._connection.ask(request)
        try:
            return read_result(request, answer)
        except ValueError as error:
            raise NoReply(f"the remote machine's answer is malformed ({error})") from error

    def terminal_command(self, words: tuple[str, ...]) -> Launch:
        return terminal_command(self._target, words)

    def remote_action_ids(self, key: Key) -> list[str] | None:
        return None if self._action_ids is None else self._action_ids.get(key, [])

    def close(self) -> None:
        self._connection.close()

    def _update_action_ids(self, change: Change) -> None:
        if change.actions is None:
            return
        known = {} if self._action_ids is None else self._action_ids
        for key in _dropped_keys(change):
            known.pop(key, None)
        for kind, ids_by_record in change.actions.items():
            known.update(((kind, record_id), ids) for record_id, ids in ids_by_record.items())
        self._action_ids = known

    def _check_for_silence(self, now: float) -> None:
        """Raises Unreadable if the server has been silent for too long."""
        silent_for = time.monotonic() - self._connection.last_message_at
        limit = SILENCE_TIMEOUT if self._connection.is_established else CONNECT_TIMEOUT
        if silent_for > limit:
            cause = f"no sign of life for {limit:g} s"
            raise Unreadable(self._address, cause, as_of=now - silent_for, code="silent")
        self._silence_deadline = now + limit - silent_for


def _dropped_keys(change: Change) -> list[Key]:
    return [(kind, record_id) for kind, ids in change.drop.items() for record_id in ids]


def _parts_of(change: Change, with_text: bool) -> list[Part]:
    """One part for each record, so that each can be replaced or removed by itself."""
    parts = {key: Part("/".join(key)) for key in _dropped_keys(change)}
    for record, stale_at in decode.records(change.put, _basis, with_text):
        key = key_of(record)
        parts[key] = Part("/".join(key), (record,), as_of=stale_at)
    return list(parts.values())


def _basis(reported: ReportedVerdict | None, has_pid: bool) -> ByPid | ReportedVerdict:
    """A remote pid is never probed here."""
    return reported or ByPid("the remote machine gave no verdict")
