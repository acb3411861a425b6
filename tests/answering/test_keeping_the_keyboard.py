"""Nothing that was asked for earlier takes the keyboard from answer mode."""

import threading
from contextlib import nullcontext

import pytest

from collab_tui.model.permission import Outcome, Refused
from collab_tui.ui.suspending import while_suspended
from collab_tui.ui.write_queue import ConfirmedWrites
from tests.answering.screens import (
    LEAVE,
    answering,
    is_answering,
    open_sessions,
    receives,
    takes_keys,
    type_ahead,
)
from tests.support.driving import operate, until


@pytest.fixture
def agent(claude):
    return claude.open().prompt().process


@pytest.fixture
def go_on():
    event = threading.Event()
    yield event
    event.set()


@pytest.mark.parametrize("by", ["key", "mouse"])
async def test_a_removed_workspace_closes_its_page_only_afterwards(agent, project, config_file, by):
    config_file.write_text(f'[[workspace]]\nname = "shop"\ntarget = "{project}"\n')
    async with operate() as operator:
        await open_sessions(operator)
        await operator.press("enter", "a")
        await takes_keys(operator)
        config_file.write_text(f'[[workspace]]\nname = "store"\ntarget = "{project}"\n')
        await operator.sees("keys are not sent")
        operator.app.action_overview()
        await operator.press("q")
        assert is_answering(operator) and operator.app.is_running
        if by == "key":
            await operator.press(LEAVE)
        else:
            lines = operator.text.splitlines()
            await operator.pilot.click(offset=(lines[-1].index("leave"), len(lines) - 1))
        await until(lambda: len(operator.app.screen_stack) == 1, lambda: operator.text)
    assert agent.received == b""


async def test_a_waiting_quit_is_called_off(agent, project, go_on):
    def write():
        go_on.wait()
        return Outcome("done", "Written")

    async with operate(project) as operator:
        await open_sessions(operator)
        batch = ConfirmedWrites([(operator.workspaces[0], write)], "Done", "Not done")
        operator.app.context.runner.writes.add(batch)
        await operator.press("q", "a")
        await takes_keys(operator)
        go_on.set()
        await operator.sees("Written. It has not quit")
        await operator.press("x")
        await receives(agent, b"x")


async def test_the_terminal_is_not_lent(agent, project, monkeypatch):
    async with answering(project) as operator:
        monkeypatch.setattr(operator.app, "suspend", nullcontext)
        with pytest.raises(Refused, match="begun to answer"):
            while_suspended(operator.app, lambda: "ran")
        await operator.press(LEAVE)
        assert while_suspended(operator.app, lambda: "ran") == "ran"


@pytest.mark.parametrize(
    ("key", "slow"),
    [("J", "collab_tui.actions.jumping.go"), ("f6", "collab_tui.system.launching.start")],
    ids=["jump", "command"],
)
async def test_it_does_not_open_while_tmux_may_yet_switch_away(
    agent, project, config_file, monkeypatch, go_on, key, slow
):
    has_begun = threading.Event()

    def take_long(*_, **__):
        has_begun.set()
        go_on.wait()
        raise Refused("it took too long")

    monkeypatch.setattr(slow, take_long)
    config_file.write_text('[[command]]\nkey = "f6"\nlabel = "mine"\nrun = ["true"]\n')
    async with operate(project) as operator:
        await open_sessions(operator)
        await operator.press(key)
        await until(has_begun.is_set)
        type_ahead(operator, "a", "q")
        await operator.sees("still under way")
        go_on.set()
        await operator.sees("it took too long")
        await until(lambda: not is_answering(operator))
        await operator.press("a")
        await takes_keys(operator)
