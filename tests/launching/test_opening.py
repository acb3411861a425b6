"""A session that looks ended is not resumed while another process may be opening it."""

import os

import pytest

from collab_tui.actions import resuming
from collab_tui.model.permission import Refused
from tests.support.driving import read

pytestmark = pytest.mark.usefixtures("inside_tmux")


@pytest.fixture
def refusal(project, home, program):
    """Gives why a session cannot be resumed now, or an empty string."""
    program("claude"), program("codex")

    def of(session):
        try:
            resuming.plan(read(project), ("sessions", session.id), home / "state", False)
        except Refused as refused:
            return str(refused)
        return ""

    return of


@pytest.mark.parametrize(
    ("host", "command", "is_in_its_folder", "blocks"),
    [
        ("claude", "--resume {id}", False, True),
        ("claude", "--resume={id} -p", False, True),
        ("claude", "-r /a/{id}.jsonl", False, True),
        ("claude", "--continue", True, True),
        ("claude", "--resume a-name", True, True),
        ("claude", "--continue", False, False),
        ("claude", "--resume {other}", True, False),
        ("claude", "--resume {id} --fork-session", True, False),
        ("claude", "--agent-id a@b --parent-session-id {id}", True, False),
        ("codex", "resume {id}", False, True),
        ("codex", "exec resume --last", True, True),
        ("codex", "resume --last --cd {project}", False, True),
        ("codex", "resume its-name", False, True),
        ("codex", "resume --last", False, False),
        ("codex", "resume {other}", True, False),
        ("codex", "fork {id}", True, False),
        ("codex", "-c model=x", True, False),
    ],
)
def test_an_unregistered_process(
    claude, codex, stand_in, refusal, project, home, host, command, is_in_its_folder, blocks
):
    if host == "claude":
        dead, other = (claude.open().prompt().call().kill() for _ in range(2))
    else:
        dead, other = codex.thread().prompt().name("its-name"), codex.thread().prompt()
    words = [word.format(id=dead.id, other=other.id, project=project) for word in command.split()]
    folder = project if is_in_its_folder else home
    process = stand_in(host, *words, folder=folder, on_a_terminal=True)
    reason = refusal(dead)
    assert f"(pid {process.pid}) may be opening it" in reason if blocks else not reason
    process.kill()
    assert not refusal(dead)


def test_a_process_of_another_home_does_not_count(claude, stand_in, refusal, project, home):
    dead = claude.open().prompt().kill()
    environment = os.environ | {"CLAUDE_CONFIG_DIR": str(home / "other")}
    stand_in("claude", "--resume", dead.id, folder=project, environment=environment)
    assert not refusal(dead)


def test_claude_code_that_has_moved_on_does_not_count(claude, stand_in, refusal, project):
    dead = claude.open().prompt().kill()
    process = stand_in("claude", "--resume", dead.id, folder=project)
    assert refusal(dead)
    claude.start = lambda *_, **__: process
    claude.open()
    assert not refusal(dead)


@pytest.mark.parametrize("has_daemon", [True, False])
def test_codex_that_has_moved_on_does_not_count(codex, stand_in, refusal, project, has_daemon):
    dead = codex.thread().prompt()
    earlier = codex.open().prompt()
    os.utime(earlier.lock, (1, 1))
    process = stand_in("codex", "resume", dead.id, folder=project, on_a_terminal=True)
    assert refusal(dead)
    codex.thread().load(None if has_daemon else process).prompt()
    assert not refusal(dead)
