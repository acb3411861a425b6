import os
import shutil
import subprocess
import sys

import pytest

from collab_tui.system import launching
from tests.hosts.conftest import claude, codex, stand_in  # noqa: F401
from tests.support.panes import TmuxServer
from tests.support.recorder import Recorder


@pytest.fixture(autouse=True)
def programs_folder(home, monkeypatch):
    """It leads a PATH on which no real agent program can be found."""
    if sys.platform != "linux" or not shutil.which("tmux"):
        pytest.skip("these tests need Linux and tmux")
    folder = home / "programs"
    folder.mkdir()
    for name in ("tmux", "bash", "sh", "env", "ssh", "ssh-keygen", "cat", "sleep", "clear"):
        if path := shutil.which(name):
            (folder / name).symlink_to(path)
    monkeypatch.setenv("PATH", str(folder))
    return folder


@pytest.fixture
def program(programs_folder):
    return lambda name, **options: Recorder(programs_folder, name, **options)


@pytest.fixture
def new_server(home):
    servers = []

    def start(name):
        servers.append(TmuxServer(home / name))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def tmux(new_server):
    return new_server("tmux")


@pytest.fixture
def inside_tmux(tmux, home, monkeypatch):
    """The test, and all that it starts, seems to run in a pane of this server."""
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"}
    environment |= {"CLAUDE_CONFIG_DIR": "/the/servers/own", "CODEX_HOME": "/the/servers/own"}
    command = ["tmux", "-f", os.devnull, "-S", tmux.socket, "new-session", "-d", "-s", "work"]
    subprocess.run([*command, "cat", "-"], env=environment, check=True)
    monkeypatch.setenv("TMUX", f"{tmux.socket},1,0")
    monkeypatch.setenv("TMUX_PANE", "%0")
    monkeypatch.setattr(launching, "AT_ONCE", 0.05)
    return tmux
