"""Reading files that other programs write, and replacing one safely."""

import errno
import os
import stat
import sys
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import IncrementalNewlineDecoder
from operator import attrgetter
from pathlib import Path

MIB = 1 << 20
SIZE_LIMIT = 64 * MIB

AnyPath = str | Path
Signature = tuple[int, int, int, int]

# Opening a named pipe would otherwise wait for a writer.
_READ = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)

_NO_LINKS = getattr(os, "O_NOFOLLOW", 0)


class Unreadable(Exception):
    """A file, folder or address that gave no usable data, and why."""

    def __init__(self, path: AnyPath, reason: str, as_of: float | None = None) -> None:
        super().__init__(f"{path}: {reason}")
        self.path = str(path)
        self.reason = reason
        self.as_of = as_of
        """When it last gave any, if that was well before this was noticed."""


Reading = tuple[bytes, os.stat_result] | FileNotFoundError | Unreadable


def reason_of(error: OSError) -> str:
    return (error.strerror or str(error)).lower()


signature_of: Callable[[os.stat_result], Signature] = attrgetter(
    "st_mtime_ns", "st_size", "st_ino", "st_ctime_ns"
)
"""Compare by inequality, since mtimes go backwards. The ctime catches a restored mtime."""


def signature(path: AnyPath) -> Signature | None:
    try:
        return signature_of(os.stat(path))
    except (OSError, ValueError):
        return None


def mtime(path: AnyPath) -> float | None:
    found = signature(path)
    return found[0] / 1e9 if found else None


def open_regular(path: AnyPath, follow_links: bool = True) -> tuple[int, os.stat_result]:
    """A descriptor for a regular file. Raises FileNotFoundError or Unreadable."""
    if sys.platform == "win32" and not follow_links and os.path.islink(path):
        raise Unreadable(path, "a link, which is not followed")
    try:
        descriptor = os.open(path, _READ if follow_links else _READ | _NO_LINKS)
    except FileNotFoundError:
        raise
    except OSError as error:
        if error.errno == errno.ELOOP and not follow_links:
            raise Unreadable(path, "a link, which is not followed") from error
        raise Unreadable(path, reason_of(error)) from error
    except ValueError as error:
        raise Unreadable(path, "not a possible file name") from error
    status = os.fstat(descriptor)
    if not stat.S_ISREG(status.st_mode):
        os.close(descriptor)
        raise Unreadable(path, "not a regular file")
    return descriptor, status


def read(
    path: AnyPath, limit: int = SIZE_LIMIT, follow_links: bool = True
) -> tuple[bytes, os.stat_result]:
    """A whole file and its status. Raises FileNotFoundError or Unreadable."""
    descriptor, status = open_regular(path, follow_links)
    try:
        if status.st_size > limit:
            raise Unreadable(path, f"larger than the limit of {limit / MIB:g} MiB")
        return os.read(descriptor, status.st_size), status
    except OSError as error:
        raise Unreadable(path, reason_of(error)) from error
    finally:
        os.close(descriptor)


def read_each(paths: Iterable[AnyPath]) -> Iterator[Reading]:
    """`read` for each path, or what it raised.

    It reads a little ahead, since system calls between parses evict the parser from the caches.
    """
    ahead: list[Reading] = []
    size = 0
    for path in paths:
        try:
            ahead.append(found := read(path))
            size += len(found[0])
        except (FileNotFoundError, Unreadable) as error:
            ahead.append(error)
        if size > MIB // 4 or len(ahead) >= 32:
            yield from ahead
            ahead, size = [], 0
    yield from ahead


def decode(data: bytes, path: AnyPath) -> str:
    """UTF-8, with or without a BOM, and with any kind of line break."""
    try:
        return IncrementalNewlineDecoder(None, True).decode(
            data.removeprefix(BOM_UTF8).decode(), True
        )
    except UnicodeDecodeError as error:
        raise Unreadable(path, "not UTF-8 text: save it as UTF-8") from error


def signatures_in(folder: AnyPath, suffix: str = "") -> dict[str, Signature | None]:
    return dict(each_signature(folder, suffix))


def each_signature(
    folder: AnyPath, suffix: str = "", follow_links: bool = True
) -> Iterator[tuple[str, Signature | None]]:
    """A folder's entries that end in `suffix`, by name without it. Raises Unreadable."""
    try:
        with ExitStack() as stack:
            where: AnyPath | int = folder
            if sys.platform != "win32":  # by descriptor, no stat has to walk the whole path
                where = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
                stack.callback(os.close, where)
            for entry in stack.enter_context(os.scandir(where)):
                if (name := entry.name).endswith(suffix):
                    try:
                        found = signature_of(entry.stat(follow_symlinks=follow_links))
                    except OSError:
                        found = None
                    yield name.removesuffix(suffix), found
    except FileNotFoundError:
        return
    except OSError as error:
        raise Unreadable(folder, reason_of(error)) from error


def names_in(folder: AnyPath) -> list[str]:
    """A folder's entries; none if it is missing. Raises Unreadable."""
    try:
        return os.listdir(folder)
    except FileNotFoundError:
        return []
    except OSError as error:
        raise Unreadable(folder, reason_of(error)) from error


def is_folder(path: AnyPath) -> bool:
    return stat.S_ISDIR(_mode(path))


def exists(path: AnyPath) -> bool:
    return _mode(path) != 0


def _mode(path: AnyPath) -> int:
    """Where `os.path` would answer no because it cannot tell, this raises Unreadable."""
    try:
        return os.stat(path).st_mode
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return 0
    except OSError as error:
        raise Unreadable(path, reason_of(error)) from error


@contextmanager
def staged(beside: Path, data: bytes, suffix: str = "tmp", mode: int = 0o666) -> Iterator[Path]:
    """A synced temporary file beside another, removed afterwards unless it was renamed."""
    path = sibling(beside, suffix)
    try:
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        yield path
    finally:
        path.unlink(missing_ok=True)


def sibling(path: Path, suffix: str) -> Path:
    return path.with_name(f"{path.name}.{os.getpid()}.{os.urandom(16).hex()}.{suffix}")


def replace(path: Path, data: bytes, like: os.stat_result | None = None) -> None:
    """Replace a file atomically, with the mode, owner and times of `like`."""
    with staged(path, data, mode=0o600) as temporary:
        if like is not None:
            made = temporary.stat()
            if sys.platform != "win32" and (made.st_uid, made.st_gid) != (like.st_uid, like.st_gid):
                os.chown(temporary, like.st_uid, like.st_gid)
            temporary.chmod(stat.S_IMODE(like.st_mode))
            os.utime(temporary, ns=(like.st_atime_ns, like.st_mtime_ns))
        temporary.replace(path)
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    # The change is already made, and Windows and some file systems cannot sync a folder.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
