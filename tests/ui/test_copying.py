import json
import time

import pytest

from collab_tui.model.times import iso
from tests.support.driving import operate


def snapshot(tmp_path, **lists):
    path = tmp_path / "fleet.json"
    path.write_text(
        json.dumps({"schema": 1, "generated_at": iso(time.time()), "workspaces": [lists]})
    )
    return path


def session(*commands):
    return [{"id": "s", "title": "work", "state": "idle", "commands": commands}]


@pytest.mark.parametrize("key", ["i", "Y"])
async def test_an_id_with_line_breaks_is_copied_as_the_one_line_that_is_shown(tmp_path, key):
    name = "abc\ntouch x\n"
    path = snapshot(
        tmp_path, runs=[{"id": name, "name": "r", "status": "running", "session": name}]
    )
    async with operate(path) as operator:
        await operator.press(key)
        assert operator.app.clipboard == "abc touch x"
        await operator.sees("Sent to the clipboard: abc touch x")


@pytest.mark.parametrize(
    ("command", "copied"),
    [
        ({"text": "ls\r\ntouch x"}, "ls touch x"),
        ({"text": "ls\u200b\U000e0041\u2028-l"}, "ls -l"),
        ({"words": ["ls"], "text": "touch x"}, "ls"),
        ({"words": ["ls", "a\ntouch x"]}, "ls 'a touch x'"),
    ],
)
async def test_a_chosen_command_is_copied_as_the_dialog_shows_it(tmp_path, command, copied):
    commands = {"label": "first", **command}, {"label": "second", "words": ["pwd"]}
    async with operate(snapshot(tmp_path, sessions=session(*commands))) as operator:
        await operator.press("Y")
        await operator.sees(f"first  {copied}  ")
        await operator.press("1")
        assert operator.app.clipboard == copied


async def test_a_text_too_long_for_a_notice_is_shown_whole_before_it_is_copied(tmp_path):
    text = "echo " + "harmless " * 130 + "; touch x"
    path = snapshot(tmp_path, sessions=session({"label": "run", "text": text}))
    async with operate(path) as operator:
        await operator.press("Y")
        await operator.sees("Copy this?", "touch x")
        assert operator.app.clipboard == ""
        await operator.press("y")
        assert operator.app.clipboard == text
