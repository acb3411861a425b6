"""Going to an agent's terminal, with real tmux servers and clients."""

import shlex

import pytest

from tests.support.claude import Claude
from tests.support.driving import cli, operate
from tests.support.terminal import COMMAND


@pytest.fixture
def in_panes(home, project, tmux):
    """Claude Code's folder, where each process runs in a pane of its own session."""
    return Claude(
        home / "claude", project, lambda name, folder, **_: tmux.agent(name, folder=folder)
    )


def waiting(claude, **options):
    session = claude.open(**options).prompt().ask_permission()
    session.process.draw(f"the screen of {session.id}")
    return session


def attach(terminal, shell):
    client = terminal("-u", "-S", shell.server.socket, "attach", "-t", shell.pane, command=["tmux"])
    client.wait_for("shell>")
    return client


def test_on_the_same_server_the_client_is_switched(in_panes, tmux, project, terminal):
    session, shell = waiting(in_panes), tmux.shell(project, (120, 39))
    client = attach(terminal, shell)
    shell.type(shlex.join([*COMMAND, str(project)]))
    client.wait_for("J jump")
    client.send("J")
    client.wait_for(f"the screen of {session.id}", "C-b L comes back")
    client.send("\x02L")
    client.wait_for("Went to tmux pane")
    assert session.process.received == b""


def test_outside_tmux_it_attaches_and_comes_back(in_panes, project, terminal):
    session, screen = waiting(in_panes), terminal(project)
    screen.wait_for("J jump")
    screen.send("J")
    screen.wait_for(f"the screen of {session.id}", "C-b d comes back")
    screen.send("\x02d")
    screen.wait_for("You are back", "J jump")


def test_another_server_is_attached_in_a_window(in_panes, new_server, project, terminal):
    session, shell = waiting(in_panes), new_server("other").shell(project, (120, 39))
    client = attach(terminal, shell)
    shell.type(shlex.join([*COMMAND, str(project), "--read-only"]))
    client.wait_for("J jump")
    client.send("J")
    client.wait_for(f"the screen of {session.id}", "C-b C-b d comes back")
    client.send("\x02\x02d")
    client.wait_for("J jump")


def test_a_tmux_binding_goes_to_the_longest_wait_in_any_project(
    in_panes, tmux, tmp_path, home, terminal
):
    (tmp_path / "api").mkdir()
    in_panes.open().prompt()
    oldest, newer = waiting(in_panes, folder=tmp_path / "api"), waiting(in_panes)
    client = attach(terminal, tmux.shell(home))
    tmux.run("bind", "-n", "F5", "run-shell", "-b", f"{shlex.join(COMMAND)} jump || true")
    for session in (oldest, newer):
        client.send("\x1b[15~")
        client.wait_for(f"the screen of {session.id}")
        assert session.process.shell.show("pane_in_mode") == "0"
        session.result().finish()
    client.send("\x1b[15~")
    client.wait_for("no agent is waiting")


def test_a_session_is_named_by_its_id_its_end_or_its_name(in_panes, tmux, home, terminal):
    named = waiting(in_panes, name="fix #{login}", nameSource="user")
    twins = [waiting(in_panes) for _ in range(2)]
    client = attach(terminal, tmux.shell(home))
    for word, session in (
        (twins[0].id, twins[0]),
        ("fix #{login}", named),
        (twins[1].id[-6:], twins[1]),
    ):
        tmux.run("run-shell", shlex.join([*COMMAND, "jump", word]).replace("#", "##"))
        client.wait_for(f"the screen of {session.id}")
    several, none = cli("jump", "shop-bb"), cli("jump", "nobody")
    assert (several.returncode, none.returncode) == (1, 1)
    assert all(session.id in several.stderr for session in twins)
    assert "no session is called nobody" in none.stderr
    assert "no terminal to attach on" in cli("jump", named.id).stderr


def test_a_session_in_no_pane_gets_its_terminal_and_no_second_process(claude, program, project):
    tool, session = program("claude"), claude.open(on_a_terminal=True).prompt().ask_permission()
    done = cli("jump")
    assert done.returncode == 1
    assert "its terminal is /dev/pts/" in done.stderr
    assert f" in {project}" in done.stderr
    session.kill()
    assert "it has ended" in cli("jump", session.id).stderr
    assert tool.starts == []


async def test_a_job_is_attached_once_the_command_is_shown(claude, program, project, inside_tmux):
    tool, job = program("claude"), claude.open_job().ask_permission().job("working", "blocked")
    assert "--read-only is on; `claude attach" in cli("jump", "--read-only").stderr
    async with operate(project) as operator:
        await operator.press("J")
        await operator.sees(f"claude attach {job.id[:8]}")
        assert tool.starts == []
        await operator.press("y")
        await operator.sees("Attached in tmux window work:1")
    assert tool.only_start()["words"] == ["attach", job.id[:8]]


async def test_attaching_does_not_resume_a_thread_that_has_just_ended(
    codex, program, project, inside_tmux
):
    tool, thread = program("codex"), codex.open().prompt()
    async with operate(project) as operator:
        await operator.press("J")
        await operator.sees(f"codex resume {thread.id}")
        thread.unload()
        await operator.press("y")
        await operator.sees("Cannot jump")
    assert tool.starts == []


def test_if_several_panes_fit_the_operator_chooses(in_panes, project, terminal):
    session = in_panes.open()
    processes = [session.process, session.launch().process]
    for process in processes:
        process.draw(f"the screen of {process.pid}")
    assert all(f"--pid {each.pid}" in cli("jump", session.id).stderr for each in processes)
    screen = terminal(project)
    screen.wait_for("J jump")
    screen.send("J")
    screen.wait_for("Which pane?", *(f"pid {each.pid}" for each in processes))
    second = max(processes, key=lambda each: screen.text.rindex(f"  pid {each.pid}"))
    screen.send("2")
    screen.wait_for(f"the screen of {second.pid}")
    screen.send("\x02d")
    screen.wait_for("You are back")


def test_the_command_marks_a_finished_turn_as_seen(in_panes, tmux, home, terminal):
    session = in_panes.open().prompt().finish()
    session.process.draw("its last reply")
    client, marks = attach(terminal, tmux.shell(home)), home / "state/collab-tui/seen.json"
    tmux.run("run-shell", shlex.join([*COMMAND, "jump", session.id, "--read-only"]))
    client.wait_for("its last reply")
    assert not marks.exists()
    tmux.run("run-shell", shlex.join([*COMMAND, "jump", session.id]))
    assert session.id in marks.read_text()


def test_a_jump_that_fails_marks_nothing(in_panes, home):
    session = in_panes.open().prompt().finish()
    assert "no terminal to attach on" in cli("jump", session.id).stderr
    assert not (home / "state/collab-tui/seen.json").exists()


def test_the_command_attaches_only_after_a_yes(claude, program, inside_tmux, terminal):
    tool, job = program("claude"), claude.open_job().ask_permission().job("working", "blocked")
    command = f"claude attach {job.id[:8]}"
    unasked = cli("jump")
    assert (unasked.returncode, command in unasked.stderr) == (1, True)
    for answer, code in (("n", 1), ("y", 0)):
        screen = terminal("jump")
        screen.wait_for(command, "Type y")
        assert tool.starts == []
        screen.send(f"{answer}\r")
        assert screen.exit_code() == code
    assert tool.only_start()["words"] == ["attach", job.id[:8]]
