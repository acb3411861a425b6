"""Answer mode in a real pty, here and through a real sshd."""

import os
import time
from contextlib import closing

import pytest

from tests.answering.screens import menu
from tests.support.claude import Claude
from tests.support.sshd import SSHD, Sshd
from tests.support.terminal import COMMAND


def open_answer_mode(dashboard):
    dashboard.wait_for("shop-bb")
    dashboard.send("a")
    dashboard.wait_for("every other key goes to the agent")


def receives(dashboard, agent, expected):
    deadline = time.monotonic() + 30
    while (received := agent.received) != expected:
        assert time.monotonic() < deadline, f"{received}\n{expected}"
        dashboard.pump(0.02)


def test_every_key_arrives_intact_and_in_order(claude, project, terminal):
    agent = claude.open().prompt().process
    dashboard = terminal(project)
    open_answer_mode(dashboard)
    same = "q?;\\; -t %0 Enter C-c #{pid} $HOME '\"+ 日本語🔒é"
    same += "\r\t\x7f\x03\x04\x1a\x10\n\x00\x1c\x1e\x1f"
    same += "\x1b[A\x1b[B\x1b[C\x1b[Z\x1b[1;5C\x1b[3~\x1b[5~\x1bOP"
    # As a terminal with the kitty keyboard protocol sends them.
    kitty = {
        "\x1b[27u": "\x1b",
        "\x1b[57441;2u": "",
        "\x1b[97;2;65u": "A",
        "\x1b[99;5u": "\x03",
        "\x1b[13;2u": "\x1b\r",
        "\x1b[46;3u": "\x1b.",
        "\x1b[32;;32u": " ",
    }
    dashboard.send(same + "".join(kitty) + "\x1bx")
    expected = (same + "".join(kitty.values()) + "\x1bx").encode()
    receives(dashboard, agent, expected)
    dashboard.send("\x1b")
    receives(dashboard, agent, expected + b"\x1b")
    dashboard.send("\x1dq")
    assert dashboard.exit_code() == 0


def test_a_pane_gives_its_colours_and_nothing_else(claude, project, terminal, tmux):
    agent = claude.open().prompt().process
    agent.draw(
        "\x1b[38;2;1;2;3mcoloured\x1b[0m [@click=app.quit]markup[/] [/]\n"
        "\x1b]8;;http://evil.invalid\x1b\\link\x1b]8;;\x1b\\ \x1b]52;c;ZXZpbA==\x07\u202eend\n"
        "\x1b(0qq\x1b(B \x1b[5mblink\x1b[0m \x1bPtmux;\x1b\x1b]0;evil\x07\x1b\\last"
    )
    agent.shell.set_title("[/]evil\ttitle")
    dashboard = terminal(project)
    open_answer_mode(dashboard)
    dashboard.wait_for("coloured [@click=app.quit]markup[/] [/]", "link end", "last")
    assert b"38;2;1;2;3" in dashboard.output
    for forbidden in (b"evil", b"\x1b]8", b"\x1b]52", b"\x1bP", b"\x0e", "\u202e".encode()):
        assert forbidden not in dashboard.output


@pytest.fixture
def sshd(tmp_path):
    if not os.path.exists(SSHD):
        pytest.skip("sshd is not installed")
    with closing(Sshd(tmp_path)) as server:
        yield server


@pytest.fixture
def remote_agent(sshd, project, tmux, monkeypatch):
    """One that asks for permission, and that only the remote side can see."""
    with monkeypatch.context() as patch:
        patch.setenv("COLLAB_TUI_PROC", str(sshd.home / "proc"))
        claude = Claude(
            sshd.home / "claude", project, lambda name, folder, **_: tmux.agent(name, folder=folder)
        )
        agent = claude.open().prompt().ask_permission(command="make deploy").process
    agent.draw(menu("\x1b[38;2;1;2;3mmake deploy\x1b[0m"))
    return agent


def test_an_agent_is_answered_over_ssh(sshd, remote_agent, project, config_file, terminal):
    config_file.write_text(sshd.table(project))
    dashboard = terminal()
    dashboard.wait_for("shop-bb")
    dashboard.send("a")
    dashboard.wait_for("❯ 1. Yes", "every other key goes to the agent")
    assert b"38;2;1;2;3" in dashboard.output
    remote_agent.order("react", ["draw", "Deployed"])
    dashboard.send("11")
    dashboard.wait_for("Deployed", "Dropped 1 key")
    assert remote_agent.received == b"1"
    remote_agent.order("leave")
    dashboard.wait_for("The agent has gone")


def test_a_read_only_server_sends_no_key(sshd, remote_agent, project, config_file, terminal):
    config_file.write_text(sshd.table(project, remote=[*COMMAND, "--read-only"]))
    dashboard = terminal()
    dashboard.wait_for("shop-bb")
    dashboard.send("a")
    dashboard.wait_for("❯ 1. Yes", "remote machine runs with --read-only")
    dashboard.send("1\x1dq")
    assert (dashboard.exit_code(), remote_agent.received) == (0, b"")
