"""Jumping to the real agent programs and resuming them, from the real dashboard in tmux."""

import os
import signal

import psutil
import pytest

from tests.live.drivers.claude import Claude
from tests.live.drivers.codex import Codex
from tests.live.programs import CLAUDE
from tests.live.waiting import wait_until
from tests.support.terminal import COMMAND, Terminal

both_ways = pytest.mark.parametrize("daemon", [True, False], ids=["daemon", "no-daemon"])


@pytest.fixture
def open_dashboard():
    """Gives an operator's terminal, with a tmux client that shows the overview.

    The dashboard runs outside the project, and only it has the agent programs on its PATH.
    """
    clients = []

    def start(rig):
        pane, path = rig.tmux.open_shell(rig.home), f"PATH={CLAUDE.parent}:{os.environ['PATH']}"
        pane.start("env", path, *COMMAND, rig.project)
        environment = rig.environment | {"TERM": "xterm-256color"}
        clients.append(Terminal("-u", "attach", command=["tmux"], size=(160, 51), env=environment))
        clients[-1].wait_for("quit")
        clients[-1].send("0")
        return clients[-1]

    yield start
    for client in clients:
        client.close()


def shown_pane_pid(rig):
    return int(rig.tmux.run("list-clients", "-F", "#{pane_pid}"))


def jump_and_come_back(rig, client, agent):
    dashboard = shown_pane_pid(rig)
    client.wait_for("J jump")
    client.send("J")
    client.wait_until(lambda _: shown_pane_pid(rig) == agent.pane.shell_pid)
    client.wait_for("C-b L comes back")
    client.send("\x02L")
    client.wait_until(lambda _: shown_pane_pid(rig) == dashboard)
    client.send("O")
    client.wait_for("Cannot resume: it is still running")


def resume(rig, client, session):
    """Presses the two keys on the overview, and returns the program that runs in the new window."""
    rig.expect(session, "ended", "died")
    dashboard = shown_pane_pid(rig)
    client.wait_for("Needs you", "O resume")
    client.send("Oy")
    client.wait_for("Resumed in tmux window")
    rig.expect(session, "idle", "interrupted")
    client.wait_until(lambda screen: "O resume" not in screen)
    assert shown_pane_pid(rig) == dashboard
    window = rig.tmux.run("list-clients", "-F", "#{session_id}:1").strip()
    runner = int(rig.tmux.run("display", "-p", "-t", window, "#{pane_pid}"))
    (program,) = psutil.Process(runner).children()
    assert program.cmdline()[-1] == session
    assert program.cwd() == str(rig.project)
    return program


def test_claude_code_is_jumped_to_killed_and_resumed(claude_rig, open_dashboard):
    rig = claude_rig
    claude = Claude(rig.open_shell(), rig.home, rig.model)
    session = claude.session
    claude.finish_turn()
    claude.begin_turn()
    client = open_dashboard(rig)
    jump_and_come_back(rig, client, claude)

    os.kill(claude.pid, signal.SIGKILL)
    program = resume(rig, client, session)
    assert rig.watcher.row(session)["pid"] == program.pid
    client.send("1s")
    client.wait_for("J jump")
    client.send("J")
    client.wait_until(lambda _: shown_pane_pid(rig) == program.ppid())


@both_ways
def test_codex_is_jumped_to_killed_and_resumed(codex_rig, open_dashboard, daemon):
    rig = codex_rig
    codex = Codex(rig.open_shell(), rig.home, rig.model, daemon=daemon)
    session = codex.newest_thread
    codex.begin_turn()
    client = open_dashboard(rig)
    jump_and_come_back(rig, client, codex)

    holder = codex.pid
    if daemon:  # its terminal would reconnect
        codex.pane.close()
    os.kill(holder, signal.SIGKILL)
    resume(rig, client, session)


def test_a_thread_with_no_terminal_is_attached_and_not_started_again(codex_rig, open_dashboard):
    rig = codex_rig
    codex = Codex(rig.open_shell(), rig.home, rig.model, daemon=True)
    session, daemon = codex.newest_thread, codex.pid
    hold = codex.begin_turn()
    terminals = psutil.Process(codex.pane.shell_pid).children()
    codex.pane.close()
    wait_until(lambda: not any(each.is_running() for each in terminals), lambda: "it still runs")
    client = open_dashboard(rig)
    client.wait_for("J jump")
    client.send("J")
    client.wait_for(f"codex resume {session}")
    client.send("y")
    client.wait_for("esc to interrupt")
    hold.release()
    rig.expect(session, "idle", "done", pid=daemon)
