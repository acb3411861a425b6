"""Resuming an OmO run, by opening its session."""

import os

import pytest

from collab_tui.actions import resuming
from collab_tui.demo.files import write
from collab_tui.demo.omo import Step
from collab_tui.model.permission import Refused
from collab_tui.views.reach import reach_actions
from collab_tui.views.view import Row
from tests.support.driving import cli, operate, read
from tests.support.omo import DEAD, edit, load, put_run

LIVE = os.getpid()


def plan(workspace, path, home):
    return resuming.plan(workspace, ("runs", path.stem), home / "state", has_terminal=True)


def hints(workspace, path):
    return reach_actions(Row(workspace, ("runs", path.stem), workspace.report.runs[path.stem]))


@pytest.fixture
def omo(program):
    return program("omo")


@pytest.mark.parametrize(
    "facts",
    [
        {},
        {"lease": DEAD},
        {"previous": DEAD},
        {"status": "running", "lease": DEAD},
        {"status": "pending", "lease": DEAD},
    ],
    ids=str,
)
def test_it_is_offered_where_opening_the_session_helps(project, omo, home, facts):
    path, workspace = put_run(project, **facts), read(project)
    (launch,) = plan(workspace, path, home).launches
    assert launch.words == ("omo", "--session", load(path)["parentSessionId"])
    assert launch.folder == str(project)
    assert hints(workspace, path) == ["resume"]


@pytest.mark.parametrize(
    ("facts", "why"),
    [
        ({"lease": LIVE}, "is alive"),
        ({"previous": LIVE}, "is alive; close it, then reopen session"),
        ({"lease": LIVE, "age": 86400}, "would wait for .*; release it, then reopen"),
        ({"lease": 0}, "may still be running .*; release it"),
        ({"previous": 0}, "may still be running"),
        ({"status": "running"}, "names no process"),
        ({"pause": {"reason": "user_stop"}}, "does not restart it; use Resume in session"),
        ({"status": "failed", "steps": [Step("a", "failed")]}, "reopen session .* to retry"),
        ({"status": "completed", "steps": [Step("a", "completed")]}, "it has finished"),
        ({"parentSessionId": ""}, "names no session"),
    ],
)
def test_otherwise_it_says_why_and_what_would_help(project, omo, home, facts, why):
    path, workspace = put_run(project, **facts), read(project)
    with pytest.raises(Refused, match=why):
        plan(workspace, path, home)
    assert hints(workspace, path) == []


@pytest.mark.parametrize("session", ["--help", "../other.jsonl", "a b"])
def test_a_session_id_cannot_become_an_option_or_a_path(project, omo, home, session):
    path = put_run(project, parentSessionId=session)
    with pytest.raises(Refused, match="would not be taken for an id"):
        plan(read(project), path, home)


def test_a_session_that_drives_another_run_is_not_opened_twice(project, omo, home):
    path = put_run(project, parentSessionId="s1")
    put_run(project, "other", "running", lease=LIVE, parentSessionId="s1")
    with pytest.raises(Refused, match=f"its session is open in pid {LIVE}, which runs other"):
        plan(read(project), path, home)


def test_the_holder_is_probed_again_after_the_confirmation(project, omo, home, inside_tmux):
    path, workspace = put_run(project, lease=DEAD), read(project)
    shown = plan(workspace, path, home)
    edit(path, leaseHolderPid=LIVE)
    outcome = resuming.resume(workspace, ("runs", path.stem), shown, home / "state", None)
    assert outcome[:2] == ("refused", f"pid {LIVE} is alive")
    assert omo.starts == []


def test_a_store_by_itself_has_a_project_only_if_it_is_inside_one(project, omo, home, tmp_path):
    path, store = put_run(project), project / ".omo/senpi-task"
    assert plan(read(store), path, home).launches[0].folder == str(project)
    with pytest.raises(Refused, match="give the project as the target"):
        plan(read(store.rename(tmp_path / "senpi-task")), path, home)


async def test_the_config_sets_the_command(project, program, config_file, inside_tmux):
    tool, path = program("senpi"), put_run(project, lease=DEAD)
    table = f"[[workspace]]\ntarget = '{project}'\nomo_resume_command = "
    write(config_file, table + "['senpi', '--session={session}']")
    async with operate() as operator:
        await operator.press("c")  # its lease stands for the run
        await operator.sees("O resume")
        await operator.press("O", "y")
        await operator.sees("Resumed in tmux window work:1")
    assert tool.only_start()["words"] == [f"--session={load(path)['parentSessionId']}"]
    write(config_file, table + "['senpi']")
    assert "omo_resume_command: it needs {session}" in cli("status").stderr
