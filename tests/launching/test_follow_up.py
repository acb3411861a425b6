"""Running collabd's report and round after a release."""

import sys
import threading

import pytest

from collab_tui.actions import follow_up
from collab_tui.actions.service import ActionService
from collab_tui.model.permission import Refused
from tests.support.collabd import make_site
from tests.support.driving import operate, read
from tests.support.recorder import Recorder

SCRIPTS = "skills/multi-session-collab/scripts"


@pytest.fixture(autouse=True)
def python(programs_folder):
    (programs_folder / "python3").symlink_to(sys.executable)


@pytest.fixture
def site(tmp_path):
    site = make_site(tmp_path / "项目")
    site.claim("A1", f"gone@api@{site.session('gone', 'error')}", 100)
    return site


def daemon(host, body="print('did', sys.argv[1], '[/] \\x1b[2J')"):
    return Recorder(host / SCRIPTS, "collabd.py", body)


def release(site, home, claim="A1", **options):
    workspace = read(site.root, **options)
    seen = workspace.report.claims_shown[claim]
    assert ActionService(home / "state", False).release(workspace, seen, False).state == "done"
    return workspace


async def test_the_release_dialog_leads_to_the_commands_and_their_output(site, home):
    script, copy = daemon(home / "workbuddy"), daemon(site.root / ".workbuddy")
    async with operate(site.root) as operator:
        await operator.press("c", "x")
        await operator.sees("r Release and follow up")
        await operator.press("r")
        await operator.sees("1. tell the ledger of A1", "2. run a round now", "cannot be undone")
        assert script.starts == []
        await operator.press("y")
        await operator.sees("Ran 2 commands", "did --report [/]", "did --once")
    report, round_ = script.starts
    assert (report["words"], round_["words"]) == (
        ["--report", "A1", "--state", "pending"],
        ["--once"],
    )
    assert report["environment"]["COLLABD_WORKSPACE"] == str(site.root)
    assert copy.starts == []


async def test_a_failure_is_shown_and_stops_the_rest(site, home):
    script = daemon(home / "workbuddy", "sys.exit('the ledger is locked')")
    async with operate(site.root) as operator:
        await operator.press("X")
        await operator.sees("Cannot run: no release here waits for a command")
        await operator.press("c", "x", "y")
        await operator.sees("X follow up")
        assert operator.text.splitlines()[-1].startswith(" X follow up")
        await operator.press("X")
        await operator.sees("cannot be undone")
        await operator.press("y")
        await operator.sees("exited with code 1", "the ledger is locked")
    assert script.only_start()["words"][0] == "--report"


@pytest.mark.parametrize("keys", [("y",), ("tab", "enter")])
async def test_a_yes_before_the_commands_show_runs_nothing(site, home, monkeypatch, keys):
    script, may_go_on, real_plan = daemon(home / "workbuddy"), threading.Event(), follow_up.plan
    release(site, home)
    monkeypatch.setattr(follow_up, "plan", lambda it: may_go_on.wait(30) and real_plan(it))
    async with operate(site.root) as operator:
        await operator.press("c", "X")
        await operator.sees("Checking...")
        await operator.press(*keys)
        may_go_on.set()
        await operator.sees("cannot be undone")
        assert script.starts == []
        await operator.press("y")
        await operator.sees("Ran 2 commands")


def test_commands_that_changed_since_they_were_shown_are_not_run(site, home):
    script, workspace = daemon(home / "workbuddy"), release(site, home)
    shown = follow_up.plan(workspace)
    (site.inbox / "tasks.json").write_text("{")
    assert "no longer the one that was shown" in follow_up.run(workspace, shown.digest).message
    assert script.starts == []


def test_a_script_that_leads_into_the_workspace_is_not_run(site, home):
    copy = daemon(site.root / ".workbuddy")
    (home / "workbuddy" / SCRIPTS / "collabd.py").unlink()
    (home / "workbuddy" / SCRIPTS / "collabd.py").symlink_to(copy.path)
    with pytest.raises(Refused, match="is inside the workspace"):
        follow_up.plan(release(site, home))


def test_a_claims_name_cannot_become_an_option(site, home):
    daemon(home / "workbuddy")
    site.claim("--serve", f"gone@api@{site.session('too', 'error')}", 100)
    shown = follow_up.plan(release(site, home, "--serve"))
    assert [launch.words[2:] for launch in shown.launches] == [("--once",)]
    assert "looks like an option" in shown.note
