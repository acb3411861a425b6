"""Reading the config and the first screenful on another core, while Textual is being imported.

Both need pydantic, and one interpreter would have to import the two in turn. The rows are only a
preview: the dashboard's own first reading replaces them.
"""

import os
import pickle
import select
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import IO

from collab_tui.model.target import Target
from collab_tui.settings import Invocation, Settings
from collab_tui.sources import BUILT_IN
from collab_tui.sources.hosts import HOSTS
from collab_tui.sources.shared import Shared
from collab_tui.system import files
from collab_tui.workspace.reader import Reader
from collab_tui.workspace.workspace import Preview

_PATIENCE = 0.15


def head_start(invocation: Invocation) -> Callable[[], tuple[Settings, Preview]]:
    """Begin, and return how to collect. Collecting raises what `Invocation.start` does."""
    # Elsewhere there is no safe fork, and none is safe beside the demo's threads.
    # With no target, finding the projects reads what the dashboard itself then uses.
    has_targets = invocation.words or files.signature(invocation.config_file)
    if sys.platform != "linux" or invocation.instead or invocation.all_projects or not has_targets:
        return lambda: (invocation.start(), {})
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.close(reading)
            with open(writing, "wb") as pipe:
                own = replace(invocation, counts_usage=False)
                settings = own.start()
                if not own.recent.is_on:
                    pickle.dump((settings, _preview(settings.targets[0])), pipe)
        finally:
            os._exit(0)
    os.close(writing)

    def collect() -> tuple[Settings, Preview]:
        with open(reading, "rb") as pipe:
            found = _received(pipe)
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, os.WNOHANG if found is None else 0)  # a hung read may not end at once
        return found or (invocation.start(), {})

    return collect


def _received(pipe: IO[bytes]) -> tuple[Settings, Preview] | None:
    """None if the child was slow or failed. Doing its work again then gives the proper error."""
    with suppress(EOFError, pickle.UnpicklingError):
        if select.select([pipe], [], [], _PATIENCE)[0]:
            found: tuple[Settings, Preview] = pickle.load(pipe)
            return found
    return None


def _preview(target: Target) -> Preview:
    """From the first local store that there is. No plug-in or extension is run for it."""
    for name, kind in BUILT_IN.items() if target.path else ():
        if name not in HOSTS and (location := kind.recognise(target)) is not None:
            reader = Reader(name, kind, target._replace(trust_extensions=False), location, Shared())
            batches = (batch.parts for batch in islice(reader.batches(None, time.time()), 2))
            return {name: next((parts for parts in batches if any(p.records for p in parts)), [])}
    return {}
