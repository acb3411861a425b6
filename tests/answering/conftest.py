import shutil
import sys

import pytest

from tests.hosts.conftest import codex, stand_in  # noqa: F401
from tests.support.claude import Claude
from tests.support.panes import TmuxServer


@pytest.fixture
def tmux(home, monkeypatch):
    if sys.platform != "linux" or not shutil.which("tmux"):
        pytest.skip("these tests need Linux and tmux")
    monkeypatch.setenv("TMUX_TMPDIR", str(home))
    server = TmuxServer(home / "tmux")
    yield server
    server.close()


@pytest.fixture
def claude(home, project, tmux):
    """Claude Code's folder. Each of its processes runs in a pane, started with `claude.options`."""

    def start(name, *arguments, folder, on_a_terminal=True):
        return tmux.agent(name, *arguments, folder=folder, **folder_of_claude.options)

    folder_of_claude = Claude(home / "claude", project, start)
    folder_of_claude.options = {}
    return folder_of_claude
