"""The demo's workspaces, and what happens in them."""

import os
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from collab_tui.demo import memory, shop
from collab_tui.demo.agents import write_website
from collab_tui.demo.board import BoardServer
from collab_tui.demo.holders import Holders
from collab_tui.demo.library import Library
from collab_tui.demo.snapshot import write_snapshot
from collab_tui.model.target import Target

TICK_SECONDS = 1.0


class Demo:
    """The demo's workspaces under `root`. After `play`, they change as time passes."""

    def __init__(self, root: Path, holders: Holders, now: float) -> None:
        self.root = root
        self._stopped = threading.Event()
        self._player = threading.Thread(target=self._play, daemon=True)
        self._shop = shop.Shop(root / "shop", holders, now)
        shop.write_ledger_project(root / "ledger", holders, now)
        self._library = Library(root / "library", root / "workbuddy", holders.start(), now)
        lessons = root / "memory/.dsh-pitfall-memory"
        memory.write_pitfalls(lessons, (root / "shop").as_posix().lower(), holders.start(), now)
        memory.write_memories(root / "memory", now)
        agent_pids = holders.start(), holders.start(), holders.end(holders.start())
        write_website(root / "website", root / "claude", root / "codex", agent_pids, now)
        write_snapshot(root / "builds.json", holders.start(), now)
        self._board = BoardServer()
        self.targets = (
            Target("shop", root / "shop"),
            Target("ledger", root / "ledger"),
            Target("library", root / "library").with_options(
                host_home=root / "workbuddy", trust_extensions=True
            ),
            Target("website", root / "website"),
            Target("memory", root / "memory"),
            Target("builds", root / "builds.json", local_pids=True),
            Target("map-room", url=self._board.url),
        )

    def play(self) -> None:
        self._player.start()

    def stop(self) -> None:
        self._stopped.set()
        self._board.close()
        if self._player.is_alive():
            self._player.join()

    def _play(self) -> None:
        tick = 0
        while not self._stopped.wait(TICK_SECONDS):
            tick += 1
            self._shop.advance(tick, time.time())
            self._library.advance(tick, time.time())


@contextmanager
def _private_agent_folders(root: Path) -> Iterator[None]:
    """Point the agents' folders into `root`, so that the demo reads none of the user's."""
    before = dict(os.environ)
    folders = {
        "CLAUDE_CONFIG_DIR": "claude",
        "CODEX_HOME": "codex",
        "DSH_PROFILE_DIR": "dsh",
        "OMO_CODING_AGENT_DIR": "omo",
    }
    os.environ.update({name: str(root / folder) for name, folder in folders.items()})
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


@contextmanager
def demo_fleet(now: float | None = None) -> Iterator[Demo]:
    """Build the demo in a temporary folder, and remove it and its processes afterwards."""
    holders = Holders()
    with (
        tempfile.TemporaryDirectory(prefix="collab-tui-demo-") as folder,
        _private_agent_folders(Path(folder)),
    ):
        try:
            # If the demo is killed outright, this process clears up after it.
            holders.start("import shutil; shutil.rmtree(sys.argv[1])", folder)
            demo = Demo(Path(folder), holders, now or time.time())
            try:
                yield demo
            finally:
                demo.stop()
        finally:
            holders.close()
