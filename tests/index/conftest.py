import time

import pytest

from collab_tui.demo.agents import ClaudeHome
from collab_tui.system import folders


@pytest.fixture
def claude(home, project):
    return ClaudeHome(home / "claude", project, time.time())


@pytest.fixture
def index_file(home):
    return folders.state_folder() / "index.sqlite"
