"""Long, torn and unfamiliar transcripts."""

import json

import pytest

from tests.support.agents import append, only_session, outcome, read_without_the_index, states
from tests.support.claude import Claude
from tests.support.driving import cli, problems, read, refresh

ODD_LINES = [
    "",
    "{torn",
    "null",
    "[1, 2]",
    "\0\0\0",
    '{"type": "of-a-later-version", "payload": {"type": "new"}}',
    '{"type": 7, "timestamp": {}, "cwd": [], "message": 3, "payload": "x"}',
    '{"type": "event_msg", "payload": {"type": "token_count", "info": null}}',
    '{"type": "system", "subtype": "new", "timestamp": "never"}',
    "[" * 5000,
]


@pytest.fixture(params=["claude", "codex"])
def host(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("reading", [read, read_without_the_index])
def test_a_state_far_before_the_end_is_found(claude, codex, project, reading):
    far = 3_000_000
    expected = {
        claude.open().prompt().ask_permission("ExitPlanMode").pad(far).id: "waiting plan",
        claude.open().prompt().fail("rate_limit", 429).pad(far).id: "waiting limit",
        claude.session().prompt().call().pad(far).id: "ended died",
        codex.open().prompt().call("request_user_input").pad(far).id: "waiting question",
        codex.open().prompt().item("Plan", "This").pad(far).finish().id: "waiting plan",
        codex.thread().prompt().pad(far).id: "ended died",
    }
    assert states(reading(project)) == expected


def test_a_name_far_before_the_end_is_found(claude, project):
    claude.session().note("custom-title", customTitle="billing").prompt().pad(500_000).finish()
    assert only_session(read(project)).title == "billing"


def test_odd_lines_change_nothing(host, project):
    session = host.open().prompt().finish()
    workspace = read(project)
    for line in ODD_LINES:
        append(session.path, f"{line}\n")
        refresh(workspace, {session.path})
        assert outcome(workspace) == outcome(read(project)) == ("idle done",), line[:80]


def test_a_line_counts_once_it_is_whole(host, project):
    session = host.open().prompt().finish()
    before = session.path.read_text()
    (session.prompt().exit if isinstance(host, Claude) else session.prompt().unload)()
    first_new_line = session.path.read_text()[len(before) :].splitlines()[0]
    session.path.write_text(before + first_new_line[:-9])
    workspace = read(project)
    assert outcome(workspace) == ("ended exited",)
    append(session.path, first_new_line[-9:])
    refresh(workspace, {session.path})
    assert outcome(workspace)[0] == "ended died"


def test_a_field_of_an_unexpected_type_does_not_lose_its_line(claude, project):
    claude.session().prompt().finish().user("Again", gitBranch=7, isMeta="no")
    assert outcome(read(project))[0] == "ended died"


def test_a_shrunken_file_is_read_anew_and_a_deleted_one_is_no_row(claude, project):
    session = claude.session().prompt().finish()
    finished = session.path.read_text()
    session.prompt().pad(100_000)
    workspace = read(project)
    session.path.write_text(finished)
    refresh(workspace, {session.path})
    assert outcome(workspace) == ("ended exited",)
    session.path.unlink()
    refresh(workspace, {session.path})
    assert (states(workspace), problems(workspace)) == ({}, [])


def test_a_registration_that_is_being_rewritten_keeps_its_last_state(claude, project):
    session = claude.open().prompt()
    workspace = read(project)
    session.registration.write_text("")
    refresh(workspace, {session.registration})
    assert states(workspace) == {session.id: "busy working"}


def test_threads_that_name_each_other_as_parent_are_one_row(codex, project):
    first = codex.thread()
    second = codex.thread(parent_thread_id=first.id).prompt().finish()
    first.header["parent_thread_id"] = second.id
    first.prompt().finish()
    assert outcome(read(project)) == ("ended exited",)


def test_doctor_names_a_host_version_newer_than_the_tested_one(claude, codex, project):
    tested = claude.session().prompt().finish(), codex.thread().prompt().finish()
    assert "newer" not in cli("doctor", project).stdout
    for session, old in zip(tested, ("2.1.358", "0.177.4"), strict=True):
        session.path.write_text(session.path.read_text().replace(json.dumps(old), '"10.0.1"'))
    said = " ".join(cli("doctor", project).stdout.split())
    assert "Claude Code 10.0.1 is newer than 2.1.358" in said
    assert "Codex 10.0.1 is newer than 0.177.4" in said
