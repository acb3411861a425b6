import os
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.live import programs
from tests.live.drivers import claude, codex
from tests.live.mocks.claude import MockClaude
from tests.live.mocks.codex import MockCodex
from tests.live.rig import Rig


@pytest.fixture(scope="session", autouse=True)
def isolated_pinned_programs(tmp_path_factory):
    """The programs contact their makers if they can, so they run only inside the isolation."""
    interfaces = [name for name, stats in psutil.net_if_stats().items() if stats.isup]
    if interfaces != ["lo"] or os.getsid(0) > 1:
        pytest.exit("These tests run real agent programs. Start them with `make test-live`.", 2)
    home = tmp_path_factory.mktemp("versions")
    assert programs.reported_version(programs.CLAUDE, home) == "2.1.358 (Claude Code)"
    assert programs.reported_version(programs.CODEX, home) == "codex-cli 0.177.4"


def _rig(host, model, configure):
    # pytest's own folders have paths that are too long for a socket.
    rig = Rig(Path(tempfile.mkdtemp()), host, model)
    configure(rig.home, rig.project, model.url)
    yield rig
    # pytest shows this only for a test that failed.
    for pane in rig.tmux.panes:
        with suppress(subprocess.CalledProcessError):
            print(f"--- {pane.title}\n{pane.text}")
    rig.close()


@pytest.fixture
def claude_rig():
    yield from _rig("claude", MockClaude(), claude.configure)


@pytest.fixture
def codex_rig():
    yield from _rig("codex", MockCodex(), codex.configure)
