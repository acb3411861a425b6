"""Whether we run in a container, where the processes outside cannot be seen."""

import os
import sys
from functools import cache

import psutil

from collab_tui.model.verdict import Container

_FIRST_NAMESPACE = "pid:[4026531836]"
"""Linux gives the machine's own pid namespace this fixed number."""


def namespace() -> str:
    """Linux's name for our pid namespace, such as `pid:[4026531836]`. Empty elsewhere."""
    try:
        return os.readlink("/proc/self/ns/pid")
    except OSError:
        return ""


@cache
def ours() -> Container | None:
    """None if we see all of the machine's processes."""
    if sys.platform != "linux" or namespace() in ("", _FIRST_NAMESPACE):
        return None
    try:
        started_at = psutil.Process(1).create_time()
    except psutil.Error:  # /proc hides other users' processes, but it is no younger than we are
        started_at = psutil.Process().create_time()
    return Container(started_at=started_at, booted_at=psutil.boot_time())


def has_not_issued(pid: int) -> bool:
    """Whether a pid is one that the machine could have, but our namespace has not come to yet."""
    try:
        return _setting("ns_last_pid") < pid <= _setting("pid_max")
    except (OSError, ValueError):
        return False  # the kernel does not tell, and the other signs decide


def _setting(name: str) -> int:
    with open(f"/proc/sys/kernel/{name}") as file:
        return int(file.read())
