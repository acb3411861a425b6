"""The demo's agents take single keys for their whole life, or they could not be answered."""

import os
import subprocess
import sys

import pytest

from collab_tui.demo import stand_ins
from collab_tui.demo.files import made_up_id
from collab_tui.demo.fleet import demo_fleet
from collab_tui.system.job_control import input_state
from tests.sources.test_agents_demo import sessions_of
from tests.support.agents import wait_for

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it needs a pty")

PROGRAM = """
import sys
from collab_tui.demo import console, keyboard
with keyboard.taking_single_keys():
    try:
        while True:
            print(ascii(console.read_prompt()), file=sys.stderr, flush=True)
            if sys.argv[1] == "works":
                keyboard.ignore_keys_for(600)
    except EOFError:
        pass
"""


@pytest.fixture
def start():
    ours, theirs = os.openpty()
    processes = []

    def start(mode="", command=()):
        command = command or [sys.executable, "-c", PROGRAM, mode]
        processes.append(
            subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=subprocess.PIPE)
        )
        assert os.read(ours, 100)  # it has begun
        return processes[-1], ours, os.ttyname(theirs)

    yield start
    for process in processes:
        process.kill()
        process.communicate()
    os.close(ours)
    os.close(theirs)


def test_a_prompt_can_be_edited_and_the_terminal_is_restored(start):
    process, keys, device = start("rests")
    assert input_state(device).is_raw
    os.write(keys, "\r日本\x7f\x1b[A\x04é\r\x04".encode())
    assert process.communicate(timeout=30)[1].decode() == ascii("日é") + "\n"
    assert input_state(device) == (0, False)


def test_keys_are_read_while_it_works(start):
    process, keys, device = start("works")
    os.write(keys, b"go\r")
    assert process.stderr.readline() == b"'go'\n"
    os.write(keys, b"ls\r" * 3000)  # more than a terminal holds unread
    wait_for(lambda: input_state(device) == (0, True))


def test_an_agent_that_had_died_has_exited_once_it_is_resumed_and_left(start):
    with demo_fleet() as demo:
        demo.play()
        resume = [*stand_ins.command(demo.root, "claude"), "--resume", made_up_id("translations")]
        process, keys, device = start(command=resume)
        wait_for(lambda: input_state(device).is_raw)
        os.write(keys, b"/exit\r")
        assert process.wait(30) == 0
        session = sessions_of(demo)["translations"]
    assert (session.state, session.reason) == ("ended", "exited")
