"""Running a trusted extension afresh for each reading, in a child process with a time limit."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from collab_tui.model.target import Target
from collab_tui.sources.base import FLUSH, Changed, Part, Source, Watch, failed, problem
from collab_tui.sources.caching import Backoff, CachedFile
from collab_tui.sources.collabd import Location
from collab_tui.sources.collabd.formats import Config
from collab_tui.sources.collabd.front import Front, notice, panel_of
from collab_tui.sources.collabd.layout import Layout
from collab_tui.sources.collabd.options import TRUST_EXTENSIONS
from collab_tui.sources.parsing import Model, parse, parser
from collab_tui.system import files
from collab_tui.system.files import Unreadable

TIME_LIMIT = 5.0
EVERY = 5.0
_UNTRUSTED = "not run: it is code from the workspace. Your config can set trust_extensions = true"


class _Answer(Model):
    front: Front | None = None
    error: str = "build() returned nothing"


class ExtensionSource(Source):
    def __init__(self, target: Target, location: Location) -> None:
        self._target, self._root = target, location.root
        self._config = CachedFile(location.config, parser(Config), files.MIB)
        self._paths = [location.config]
        self._pace = Backoff(EVERY)
        self._child: subprocess.Popen[bytes] | None = None
        self._built = self._closed = False

    def watched(self) -> Watch:
        return Watch(tuple(self._paths), at=self._pace.at)

    def read(self, changed: Changed, now: float) -> Iterator[Part]:
        self._config.refresh(changed)
        self._pace.at = None
        if self._config.value is None and self._config.problem:
            yield Part("panel", None, self._config.problem)  # only the config says which file runs
            return
        try:
            path = Layout(
                self._target, self._root, self._config.path, self._config.value or Config()
            ).extension()
            self._paths[1:] = [path]
            if not files.exists(path):
                self._built = False
                yield Part("panel")
            elif not TRUST_EXTENSIONS.value_for(self._target):
                yield Part("panel", (notice(_UNTRUSTED),))
            else:
                yield from [] if self._built else [Part("panel", (notice("running"),)), FLUSH]
                panel, self._built = panel_of(self._build(path)), True
                self._pace.succeeded(now)
                yield Part("panel", (panel,))
        except Unreadable as error:
            self._pace.failed(now + EVERY)
            never_built = Part("panel", (notice(f"failed: {error.reason}"), problem(error)))
            yield failed("panel", error) if self._built else never_built

    def _build(self, path: Path) -> Front:
        # -B: watching writes nothing in a workspace. -P: our own folder stays off its path.
        command = [
            sys.executable,
            "-B",
            "-P",
            "-X",
            "utf8",
            str(Path(__file__).with_name("child.py")),
        ]
        pipe, answer = subprocess.PIPE, []
        with subprocess.Popen(
            [*command, str(path), str(self._root)],
            cwd=self._root,
            stdin=pipe,
            stdout=pipe,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as child:
            self._child, output = child, child.stdout
            assert output is not None
            reader = threading.Thread(
                target=lambda: answer.append(output.readline(files.MIB)), daemon=True
            )
            reader.start()
            reader.join(0 if self._closed else TIME_LIMIT)
            late = not answer
            self._end_child()
            child.stdout = (
                None if reader.is_alive() else output
            )  # closing would wait for the reader
        if late:
            raise Unreadable(path, f"it did not finish within {TIME_LIMIT:g} s")
        if not answer[0].endswith(b"\n"):
            raise Unreadable(path, "its result is over 1 MiB" if answer[0] else "it crashed")
        result = parse(_Answer, answer[0], path)
        if result.front is None:
            raise Unreadable(path, result.error)
        return result.front

    def _end_child(self) -> None:
        child, self._child = self._child, None
        if child is None:
            return
        family = []
        with suppress(psutil.Error):
            family = psutil.Process(child.pid).children(recursive=True)
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(child.pid, signal.SIGKILL)
        child.kill()
        for process in family:  # those that left its group
            with suppress(psutil.Error):
                process.kill()

    def close(self) -> None:
        self._closed = True
        self._end_child()
