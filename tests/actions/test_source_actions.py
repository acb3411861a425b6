import json
import os
import subprocess
import sys
import time

import pytest

from collab_tui.actions.catalogue import offered, source_actions
from collab_tui.actions.service import ActionService
from collab_tui.demo.files import write
from collab_tui.demo.memory import write_pitfalls
from collab_tui.model.target import Target
from collab_tui.sources import BUILT_IN
from collab_tui.sources.pitfall.actions import MUTE, REFRESH
from collab_tui.sources.plugins import check_declarations
from collab_tui.views.confirmations import about_action
from collab_tui.views.view import Row
from collab_tui.workspace.workspace import Workspace
from tests.support.driving import read, status_json
from tests.support.loopback import loopback_target

LESSON_ACTIONS = ["resolve", "mute", "reactivate", "refresh"]


@pytest.fixture
def plugin(serve):
    return serve(lambda request: (200, {"ok": True}))


@pytest.fixture
def store(project):
    write_pitfalls(project / ".dsh-pitfall-memory", "p", os.getpid(), time.time())
    return project


@pytest.fixture(params=["local", "ssh"])
def open_workspace(request, config_file):
    """Opens a folder or a file, directly or through `--serve`, with a `pitfall_url` if given."""
    opened = []

    def start(path, pitfall_url=""):
        if request.param == "local":
            target = Target("shop", path).with_options(pitfall_url=pitfall_url)
        else:
            if pitfall_url:
                write(config_file, f"[[workspace]]\ntarget='{path}'\npitfall_url='{pitfall_url}'")
            target = loopback_target(path)
        opened.append(Workspace(target).read_once())
        return opened[-1]

    yield start
    for workspace in opened:
        workspace.close()


def first_key(workspace, kind="lessons"):
    return kind, min(workspace.report.tables[kind])


def offered_ids(workspace, key):
    return [action.id for action in offered(workspace, key)]


def test_built_in_sources_declare_no_name_twice():
    assert [action.id for action in source_actions()] == LESSON_ACTIONS
    for name, source_type in BUILT_IN.items():
        others = {other: it for other, it in BUILT_IN.items() if other != name}
        check_declarations(name, source_type._replace(actions=()), others)


def test_the_catalogue_needs_no_pydantic():
    code = (
        "import sys; from collab_tui.actions.catalogue import source_actions\n"
        "assert source_actions() and 'pydantic' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_actions_are_offered_for_their_record_type_only(store, open_workspace):
    workspace = open_workspace(store)
    assert offered_ids(workspace, first_key(workspace)) == LESSON_ACTIONS
    assert offered_ids(workspace, first_key(workspace, "panels")) == []
    assert offered_ids(workspace, ("lessons", "no such lesson")) == []


def test_a_lesson_from_another_source_has_none(store, open_workspace, tmp_path):
    write(tmp_path / "copy.json", json.dumps(status_json(store)))
    workspace = open_workspace(tmp_path / "copy.json")
    assert offered_ids(workspace, first_key(workspace)) == []
    outcome = ActionService(tmp_path, False).act(workspace, "mute", first_key(workspace))
    assert outcome[:2] == ("refused", "its source has no action 'mute' for it")


def test_an_action_reaches_its_source(store, open_workspace, plugin, tmp_path):
    workspace = open_workspace(store, plugin.url)
    key = first_key(workspace)
    outcome = ActionService(tmp_path, False).act(workspace, "mute", key)
    assert outcome[:2] == ("done", "The lesson is now muted")
    assert [json.loads(it.body) for it in plugin.requests] == [{"id": key[1], "status": "muted"}]


def test_read_only_refuses_an_action_that_writes(store, open_workspace, plugin, tmp_path):
    workspace = open_workspace(store, plugin.url)
    outcome = ActionService(tmp_path, True).act(workspace, "mute", first_key(workspace))
    assert (outcome[:2], plugin.requests) == (("refused", "--read-only is on"), [])


def test_a_disabled_action_is_refused_with_its_reason(store, open_workspace, tmp_path):
    workspace = open_workspace(store)
    outcome = ActionService(tmp_path, False).act(workspace, "mute", first_key(workspace))
    assert outcome.state == "refused"
    assert "set pitfall_url" in outcome.message


@pytest.mark.parametrize(
    ("flags", "reason"), [(["--read-only"], "--read-only is on"), ([], "set pitfall_url")]
)
def test_the_remote_side_makes_its_own_checks(store, tmp_path, flags, reason):
    workspace = Workspace(loopback_target(store, *flags)).read_once()
    try:
        key, lessons = first_key(workspace), workspace.report.tables["lessons"]
        lessons[key[1]] = lessons[key[1]]._replace(locked="")  # so that our own check passes
        outcome = ActionService(tmp_path, False).act(workspace, "mute", key)
    finally:
        workspace.close()
    assert outcome.state == "refused"
    assert reason in outcome.message


def test_the_dialog_names_the_records_unless_the_whole_store_is_meant(store):
    workspace = read(store)
    lesson = workspace.report.tables["lessons"][first_key(workspace)[1]]

    def texts(action):
        blocks = about_action(action, [("Slow CI", Row(workspace, ("lessons", lesson.id), lesson))])
        return [cell.text for block in blocks for row in block.rows for cell in row]

    named = ["lesson", f"Slow CI ({lesson.id}, {lesson.status})"]
    assert texts(MUTE) == ["workspace", "shop", *named, MUTE.confirmation]
    assert texts(REFRESH) == ["workspace", "shop", REFRESH.confirmation]
