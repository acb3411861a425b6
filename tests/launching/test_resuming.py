"""Resuming agents' sessions. Above all, a live one is never resumed."""

import json
import subprocess

import pytest

from collab_tui.actions import resuming
from collab_tui.model.permission import Refused
from collab_tui.views.reach import reach_actions
from collab_tui.views.view import Row
from tests.support.driving import cli, operate, read, status_json
from tests.support.terminal import COMMAND

pytestmark = pytest.mark.usefixtures("inside_tmux")


@pytest.fixture
def claude_program(program):
    return program("claude")


@pytest.fixture
def dead(claude):
    return claude.open().prompt().call().kill()


def plan(workspace, session, home):
    return resuming.plan(workspace, ("sessions", session.id), home / "state", has_terminal=False)


def resume(workspace, session, shown, home):
    return resuming.resume(workspace, ("sessions", session.id), shown, home / "state", None)


def hints(workspace, kind, record_id):
    return reach_actions(
        Row(workspace, (kind, record_id), workspace.report.tables[kind][record_id])
    )


async def test_two_keys_typed_together_resume_it_in_its_own_folder(
    claude, claude_program, project, inside_tmux
):
    (project / "api").mkdir()
    (project / ".git").mkdir()
    session = claude.open(project / "api").prompt().call().kill()
    async with operate(project) as operator:
        await operator.press("0")
        await operator.sees("O resume")
        operator.type_ahead("O")
        operator.type_ahead("y")
        await operator.sees(f"Resumed in tmux window work:1 (`claude --resume {session.id}`)")
    start = claude_program.only_start()
    assert (start["words"], start["folder"]) == (["--resume", session.id], str(project / "api"))
    assert start["environment"]["CLAUDE_CONFIG_DIR"] == str(claude.home)
    assert inside_tmux.run("display", "-p", "-t", "work:", "#{window_index}") == "0"


async def test_the_command_is_shown_and_it_is_probed_again_after_the_yes(
    dead, claude_program, project
):
    async with operate(project) as operator:
        await operator.press("O")
        await operator.sees(f"claude --resume {dead.id}", "in a new tmux window")
        await operator.press("escape", "O")
        await operator.sees(f"claude --resume {dead.id}")
        dead.launch()
        await operator.press("y")
        await operator.sees("Not resumed: it is still running")
        await operator.press("O")
        await operator.sees("Cannot resume: it is still running")
    assert claude_program.starts == []


@pytest.mark.parametrize("state", ["idle", "busy", "waiting", "stopped", "elsewhere", "torn"])
def test_a_session_that_came_alive_unseen_is_never_resumed(
    dead, claude_program, project, home, state
):
    workspace = read(project)
    shown = plan(workspace, dead, home)
    dead.launch()
    if state == "busy":
        dead.prompt()
    elif state == "waiting":
        dead.prompt().ask_permission()
    elif state == "stopped":
        dead.process.suspend()
    elif state == "elsewhere":
        dead.status("idle", pidDomain="linux::pid:[1]")
    elif state == "torn":
        dead.registration.write_text("{")
    assert workspace.report.tables["sessions"][dead.id].state == "ended"
    outcome = resume(workspace, dead, shown, home)
    assert outcome.state == "refused"
    assert "running" in outcome.message
    assert "resume" not in hints(read(project), "sessions", dead.id)
    assert claude_program.starts == []


def test_a_thread_that_was_loaded_or_archived_is_not_resumed(codex, program, project, home):
    tool, threads = program("codex"), [codex.thread().prompt().call() for _ in range(3)]
    workspace = read(project)
    plans = [plan(workspace, thread, home) for thread in threads]
    threads[0].load()
    threads[1].archive()
    loaded, archived, left = (
        resume(workspace, *pair, home) for pair in zip(threads, plans, strict=True)
    )
    assert "still running" in loaded.message
    assert "archived" in archived.message
    assert left.state == "done"
    assert tool.only_start()["words"] == ["resume", threads[2].id]


def test_the_servers_host_folder_is_not_used(codex, program, project, home, monkeypatch):
    tool, thread = program("codex"), codex.thread().prompt().finish()
    monkeypatch.delenv("CODEX_HOME")
    codex.home.rename(home / ".codex")
    workspace = read(project)
    assert resume(workspace, thread, plan(workspace, thread, home), home).state == "done"
    assert "CODEX_HOME" not in tool.only_start()["environment"]


@pytest.mark.parametrize("is_between_turns", [False, True])
def test_a_job_is_left_to_its_supervisor(claude, claude_program, project, home, is_between_turns):
    job = claude.open_job()
    (job.finish() if is_between_turns else job).kill()
    workspace = read(project)
    with pytest.raises(Refused, match=r"supervisor|would not take it up"):
        plan(workspace, job, home)
    assert hints(workspace, "sessions", job.id) == []


def test_files_that_cannot_be_read_now_are_not_trusted(dead, claude, claude_program, project, home):
    workspace = read(project)
    shown = plan(workspace, dead, home)
    (claude.home / "sessions").rename(claude.home / "moved")
    (claude.home / "sessions").symlink_to("sessions")
    assert resume(workspace, dead, shown, home).state == "refused"
    assert claude_program.starts == []


def test_a_command_that_changed_since_it_was_shown_is_refused(dead, claude_program, project, home):
    workspace = read(project)
    shown = plan(workspace, dead, home)
    (project / "tree").mkdir()
    dead.move_to(project / "tree").prompt()
    assert "no longer the one that was shown" in resume(workspace, dead, shown, home).message
    assert claude_program.starts == []


def test_it_is_resumed_once_until_that_program_has_gone(dead, claude_program, project):
    command = [*COMMAND, "resume", project, dead.id[-8:], "--yes"]
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
    racing = [subprocess.Popen(command, **options) for _ in range(3)]
    assert sorted(each.wait() for each in racing) == [0, 1, 1]
    assert (
        "resumed already, in tmux window work:1" in cli("resume", project, dead.id, "--yes").stderr
    )
    claude_program.only_start()
    claude_program.end()
    assert cli("resume", project, dead.id, "--yes").returncode == 0


def test_a_task_list_resumes_its_session(dead, claude, claude_program, project):
    claude.task(dead.id, "1", "in_progress")
    assert hints(read(project), "runs", f"tasks/{dead.id}") == ["resume"]
    assert cli("resume", project, f"tasks/{dead.id}", "--yes").returncode == 0
    assert claude_program.only_start()["words"] == ["--resume", dead.id]


async def test_read_only_turns_it_off(dead, claude_program, project):
    assert "--read-only" in cli("resume", project, dead.id, "--yes", "--read-only").stderr
    async with operate(project, read_only=True) as operator:
        assert "O resume" not in operator.text
        await operator.press("O", "y")
        await operator.sees("Cannot resume: --read-only is on")
    assert claude_program.starts == []


async def test_a_snapshots_command_is_never_run(dead, claude_program, project, tmp_path):
    snapshot = tmp_path / "snapshot.json"
    snapshot.write_text(json.dumps(status_json(project)))
    async with operate(snapshot) as operator:
        await operator.sees("Y copy")
        assert "O resume" not in operator.text
        await operator.press("O", "y")
        await operator.sees("a snapshot's commands are never run")
    assert claude_program.starts == []


def test_outside_tmux_it_runs_on_this_terminal_and_comes_back(
    dead, claude_program, project, terminal, monkeypatch
):
    monkeypatch.delenv("TMUX")
    screen = terminal(project)
    screen.wait_for("O resume")
    screen.send("Oy")
    screen.wait_for("the program runs")
    assert "is resuming it already" in cli("resume", project, dead.id, "--yes").stderr
    screen.send("\r")
    screen.wait_for("resumed on this terminal", "O resume")
    screen.send("Oy")
    screen.wait_until(lambda _: len(claude_program.starts) == 2)
    claude_program.end()
    screen.wait_for("claude was ended by signal 9. Press enter")
    screen.send("\r")
    screen.wait_for("Failed: claude was ended by signal 9", "O resume")
    screen.send("q")
    assert screen.exit_code() == 0
