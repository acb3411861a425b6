"""The engine's run lock: a file that appears whole, by hard link, and names its owner.

The engine ignores `flock`, steals an empty lock at once, and gives up after one
second behind a live owner. So hold this for milliseconds.
"""

import errno
import json
import os
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from collab_tui.model.permission import Refused
from collab_tui.model.records import ByPid
from collab_tui.model.times import iso
from collab_tui.model.verdict import judge_pid, possible_pid
from collab_tui.system import files, pids, writing

PATIENCE = 2.0
_PAUSE = 0.01
_LONGEST_HOLD = 60.0
"""Seconds after which a lock counts as abandoned, if its owner cannot be judged from here."""
_JUDGED_HERE = ByPid()


@contextmanager
def run_lock(path: Path, run_id: str, basis: ByPid = _JUDGED_HERE) -> Iterator[None]:
    """Hold a run's lock. `basis` says how far its owner's pid can be judged. Raises Refused."""
    owner = {"hostPid": os.getpid(), "runId": run_id, "token": str(uuid.uuid4())}
    ours = json.dumps(owner | {"createdAt": iso(time.time())}).encode()
    writing.make_store_folder(path.parent)
    deadline = time.monotonic() + PATIENCE
    while not (_create(path, ours) or _reclaim(path, ours, basis)):
        if time.monotonic() > deadline:
            pid = _owner(_content(path) or b"")
            raise Refused(f"the run is locked{f' by pid {pid}' if pid else ''}; try again")
        time.sleep(_PAUSE)
    try:
        yield
    finally:
        _remove(path, ours)


@contextmanager
def _staged(path: Path, content: bytes, suffix: str = "tmp") -> Iterator[Path]:
    with writing.staged(path, content, suffix) as temporary:
        descriptor, _ = files.open_regular(temporary, follow_links=False)
        try:
            _share(descriptor, path.parent)
        finally:
            os.close(descriptor)
        yield temporary


def _share(descriptor: int, folder: Path) -> None:
    """Let the store's owner read a lock of ours, and so take it over if we are killed."""
    if sys.platform != "win32":
        with suppress(PermissionError):  # a file system without modes hides nothing either
            os.fchmod(descriptor, 0o644)
        if os.geteuid() == 0:
            owner = folder.stat()
            with suppress(PermissionError):  # a share may deny root this; the lock is readable
                os.fchown(descriptor, owner.st_uid, owner.st_gid)


def _create(path: Path, content: bytes) -> bool:
    with _staged(path, content) as temporary:
        try:
            try:
                os.link(temporary, path)
            except OSError as error:
                if error.errno not in (errno.EPERM, errno.EACCES):
                    raise
                with path.open("xb") as file:  # a file system without hard links
                    file.write(content)
                    _share(file.fileno(), path.parent)
        except FileExistsError:
            return False
    return True


def _reclaim(path: Path, ours: bytes, basis: ByPid) -> bool:
    """Take over a lock whose owner is dead. A second lock keeps two takers apart."""
    theirs = _abandoned(path, basis)
    if theirs is None:
        return False
    guard = path.with_name(f"{path.name}.reclaim")
    if not _create(guard, ours):
        if (left := _abandoned(guard, basis)) is not None:
            _remove(guard, left)
        return False
    try:
        with _staged(path, ours, "successor") as successor:
            if _abandoned(path, basis) != theirs:
                return False
            successor.replace(path)
            return True
    finally:
        _remove(guard, ours)


def _remove(path: Path, expected: bytes) -> None:
    """Remove a lock only if it has these bytes, and put it back if it changed meanwhile."""
    if _content(path) != expected:
        return
    stale = writing.sibling(path, "stale")
    try:
        path.rename(stale)
    except FileNotFoundError:
        return
    if _content(stale) != expected:
        with suppress(FileExistsError):
            os.link(stale, path)
    stale.unlink()


def _abandoned(path: Path, basis: ByPid) -> bytes | None:
    """A lock's bytes, if it exists and has no live owner."""
    try:
        content, status = files.read(path, files.MIB)
    except FileNotFoundError:
        return None
    pid = _owner(content)
    if pid is None:
        return content
    if pids.exists(pid):
        return None
    # An engine on another machine, or outside our container, has a pid that we cannot see.
    unknown = judge_pid(basis, pids.Prober()(pid), status.st_mtime).verdict == "unknown"
    return None if unknown and time.time() - status.st_mtime < _LONGEST_HOLD else content


def _content(path: Path) -> bytes | None:
    try:
        return files.read(path, files.MIB)[0]
    except FileNotFoundError:
        return None


def _owner(content: bytes) -> int | None:
    for text in (content, content.partition(b"\n")[0]):
        with suppress(ValueError, RecursionError):
            found = json.loads(text)
            return possible_pid(found.get("hostPid") if isinstance(found, dict) else found)
    return None
