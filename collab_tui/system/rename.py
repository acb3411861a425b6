"""Renames a folder without replacing anything. `os.rename` silently replaces an empty folder."""

import errno
import os
import sys
from pathlib import Path

_AT_FDCWD = -100  # Linux
_RENAME_NOREPLACE = 1  # Linux
_RENAME_EXCL = 4  # macOS


def rename_folder(old: Path, new: Path) -> None:
    """Rename a folder. Raises FileExistsError if anything has the new name."""
    if sys.platform == "win32":
        os.rename(old, new)
    elif not _rename_exclusively(os.fsencode(old), os.fsencode(new)):
        new.mkdir()  # takes the name atomically, so the rename replaces only our own folder
        try:
            os.rename(old, new)
        except OSError:
            new.rmdir()
            raise


def _rename_exclusively(old: bytes, new: bytes) -> bool:
    """Rename in one system call. Returns False if the C library or the file system cannot."""
    import ctypes

    libc = ctypes.CDLL(None, use_errno=True)
    if hasattr(libc, "renameat2"):
        failed = libc.renameat2(_AT_FDCWD, old, _AT_FDCWD, new, _RENAME_NOREPLACE)
    elif hasattr(libc, "renamex_np"):
        failed = libc.renamex_np(old, new, _RENAME_EXCL)
    else:
        return False
    code = ctypes.get_errno()
    if failed and code not in (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP):
        raise OSError(code, os.strerror(code), os.fsdecode(new))
    return not failed
