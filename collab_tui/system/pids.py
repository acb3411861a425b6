"""What this machine knows about pids. Nothing here signals a process."""

import os
import sys
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import psutil

from collab_tui.model.records import ByPid
from collab_tui.model.target import Target
from collab_tui.model.verdict import Probe
from collab_tui.system import container
from collab_tui.system.processes import proc_folder

_SHARED_FILESYSTEMS = (
    *("nfs", "cifs", "smb", "afp", "afs", "ceph", "lustre", "davfs", "webdav"),
    *("9p", "drvfs", "virtiofs", "vboxsf", "fuse.sshfs", "fuse.glusterfs", "fuse.rclone"),
)

_inner_pids: dict[tuple[str, int], tuple[int, ...]] = {}
_seen_running: dict[int, float] = {}
"""For each pid, the start of the first process that we saw with it."""


def exists(pid: int) -> bool:
    """As other programs test it: a zombie and another user's process both count."""
    return pid < 2**31 and psutil.pid_exists(pid)


def running(pid: int) -> bool:
    found = _probe(pid)
    return found.exists and not found.zombie


class Prober:
    """Probes for one moment: each pid is looked at once."""

    def __init__(self) -> None:
        self._seen: dict[int, Probe] = {}
        self._contained: set[int] | None = None

    def __call__(self, pid: int) -> Probe:
        if pid not in self._seen:
            if self._contained is None:
                self._contained = _container_pids()
            found = _probe(pid)._replace(in_container=pid in self._contained)
            self._seen[pid] = _from_inside_a_container(pid, found) if container.ours() else found
        return self._seen[pid]


def _from_inside_a_container(pid: int, found: Probe) -> Probe:
    if found.started_at is not None:
        _seen_running.setdefault(pid, found.started_at)
    return found._replace(
        our_container=container.ours(),
        not_issued=not found.exists and container.has_not_issued(pid),
        seen_started_at=_seen_running.get(pid),
    )


def _probe(pid: int) -> Probe:
    if not exists(pid):
        return Probe(exists=False)
    try:
        process = psutil.Process(pid)
        ticks = start_ticks(pid)
        started_at = process.create_time() if ticks is None else _started_at(pid, ticks)
        return Probe(True, process.status() == psutil.STATUS_ZOMBIE, started_at)
    except psutil.ZombieProcess:
        return Probe(exists=True, zombie=True)
    except psutil.NoSuchProcess:
        return Probe(exists(pid))  # /proc may hide other users' processes
    except psutil.AccessDenied:
        return Probe(exists=True)


@lru_cache(maxsize=4096)
def _started_at(pid: int, _ticks: int) -> float:
    """Linux counts from boot, so setting the clock forward would make a live holder look reused."""
    return psutil.Process(pid).create_time()


def _container_pids() -> set[int]:
    """The pids that visible processes have inside their own containers."""
    global _inner_pids
    try:
        with os.scandir(proc_folder()) as entries:
            present = [(entry.path, entry.inode()) for entry in entries if entry.name.isdigit()]
    except OSError:
        return set()
    known = _inner_pids  # a process keeps its pids for life, so each is read once
    _inner_pids = found = {p: known[p] if p in known else _read_inner(p[0]) for p in present}
    return {pid for pids in found.values() for pid in pids}


def _read_inner(folder: str) -> tuple[int, ...]:
    try:
        with open(f"{folder}/status", "rb") as file:
            line = file.read().partition(b"\nNSpid:")[2].partition(b"\n")[0]
    except OSError:
        return ()
    return tuple(map(int, line.split()[1:]))


def basis(target: Target, store: Path) -> ByPid:
    """How far the pids written in `store` can be judged on this machine."""
    if target.local_pids is False:
        return ByPid("local_pids is off for this workspace")
    if target.local_pids:
        return ByPid(store="ours")
    if kind := network_filesystem(store):
        return ByPid(
            f"the store is on a shared file system ({kind}): the pid may be another machine's"
        )
    mount = _mount_of(store) if container.ours() else None
    if mount and mount.mountpoint != "/":
        return ByPid(store="mounted_in")
    if mount and "overlay" in mount.fstype:  # made for this container
        return ByPid(store="ours")
    return ByPid()


def network_filesystem(path: Path) -> str:
    if sys.platform == "win32" and Path(os.path.realpath(path)).drive.startswith("\\\\"):
        return "network share"
    mount = _mount_of(path)
    if mount and (
        mount.fstype.startswith(_SHARED_FILESYSTEMS) or "remote" in mount.opts.split(",")
    ):
        return str(mount.fstype)
    return ""


def _mount_of(path: Path) -> Any:
    """psutil's record of the mount that holds a path, or None."""
    real = Path(os.path.realpath(path))
    above = {str(folder) for folder in (real, *real.parents)}
    mounts = [mount for mount in psutil.disk_partitions(all=True) if mount.mountpoint in above]
    return max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)


def domain() -> str:
    """Names the space in which pids mean what they mean here: machine, boot and namespace."""
    if sys.platform == "linux":
        with suppress(OSError):
            boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
            return f"{os.uname().nodename}/{boot}/{container.namespace()}"
    import platform

    return f"{platform.node()}/{round(psutil.boot_time() / 60)}/{sys.platform}"


def start_ticks(pid: int) -> int | None:
    """When a Linux process started, in ticks since boot."""
    try:
        return int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[19])
    except (OSError, ValueError, IndexError):
        return None
