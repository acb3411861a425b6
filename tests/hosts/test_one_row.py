"""One conversation is one row, whatever its files and processes."""

import pytest

from tests.support.agents import alerts, only_session, outcome, read_after, states
from tests.support.driving import read, refresh

PERMISSION = ("waiting permission", ("session_waiting_permission", "critical"))
DIED = ("ended died", ("session_ended_died", "critical"))


def test_claude_subagents_at_any_depth_keep_their_session_busy(claude, project):
    session = claude.open().prompt()
    outer = session.subagent("outer").call("Agent")
    inner = session.subagent("inner", parentAgentId="outer", spawnDepth=2).call()
    session.finish(status="busy", pendingBackgroundAgentCount=1)
    workspace = read(project)
    assert (outcome(workspace), only_session(workspace).subagents) == (("busy subagents",), 2)
    for each in (inner, outer):
        each.result().reply().describe(finished=True)
    session.prompt().finish()
    assert outcome(read(project)) == ("idle done",)


def test_a_claude_subagent_asks_in_its_sessions_row(claude, project):
    session = claude.open().prompt().finish(pendingBackgroundAgentCount=1)
    session.subagent("a").call("WebFetch")
    session.status("waiting", "permission prompt")
    workspace = read(project)
    assert outcome(workspace) == PERMISSION
    assert "WebFetch" in only_session(workspace).evidence


def test_a_kill_while_claude_subagents_work_is_one_death(claude, project):
    session = claude.open().prompt().finish(status="busy", pendingBackgroundAgentCount=2)
    session.subagent("a").call()
    session.subagent("b").call()
    session.kill()
    assert outcome(read(project)) == DIED


def test_a_finished_claude_subagent_has_not_died(claude, project):
    session = claude.open().prompt()
    session.subagent("a").call().describe(finished=True)
    session.finish().exit()
    assert outcome(read(project)) == ("ended exited",)


def test_a_spare_process_is_no_row(claude, project):
    claude.open(on_a_terminal=True, kind="bg", spare=True)
    assert states(read_after(60, project)) == {}


@pytest.mark.parametrize("asker", [0, 1])
def test_of_two_processes_on_one_session_the_more_urgent_shows(claude, project, asker):
    first = claude.open().prompt().finish()
    second = claude.session(session_id=first.id).launch()
    asking = (first, second)[asker].prompt().ask_permission()
    workspace = read(project)
    assert (outcome(workspace), only_session(workspace).pid) == (PERMISSION, asking.process.pid)


def test_a_parked_terminal_folds_into_its_job(claude, project):
    job = claude.open(on_a_terminal=True).prompt().move_to_the_background()
    assert states(read_after(60, project)) == {job.id: "busy working"}
    job.finish().job("done", "idle").exit()
    assert outcome(read_after(60, project)) == ("ended exited",)


def test_a_session_that_is_taken_up_again_after_parking_is_its_own_row(claude, project):
    session = claude.open().prompt()
    job = session.move_to_the_background().finish().job("done", "idle").exit()
    session.exit()
    followed = read(project)
    session.launch().prompt().ask_permission()
    refresh(followed)
    expected = {job.id: "ended exited", session.id: "waiting permission"}
    assert (states(read(project)), states(followed)) == (expected, expected)


def test_clear_ends_one_conversation_and_begins_another(claude, project):
    before, after = claude.open().prompt().finish().note("cost-state"), claude.session()
    before.status("idle", sessionId=after.id, promptedAt=None, sessionSince=claude.tick() * 1000)
    assert states(read(project)) == {before.id: "ended exited", after.id: "idle fresh"}


def test_codex_subagents_at_any_depth_keep_their_thread_busy(codex, project):
    root = codex.open().prompt().finish()
    leaf = root.subagent().prompt().finish().subagent().prompt()
    workspace = read(project)
    assert states(workspace) == {root.id: "busy subagents"}
    assert only_session(workspace).subagents == 2
    leaf.finish()
    assert outcome(read(project)) == ("idle done",)


def test_a_codex_subagent_asks_in_its_threads_row(codex, project):
    root = codex.open().prompt().call("wait_agent")
    root.subagent().prompt().escalate()
    workspace = read_after(10, project)
    (alert,) = workspace.report.attention.values()
    assert (outcome(workspace), alert.about) == (PERMISSION, root.id)


@pytest.mark.parametrize("last", ["call", "finish"])
def test_a_kill_while_codex_subagents_work_is_one_death(codex, project, last):
    root = getattr(codex.open().prompt(), last)()
    root.subagent().prompt()
    root.subagent().prompt()
    codex.kill_the_daemon()
    assert outcome(read(project)) == DIED


def test_a_subagent_that_died_in_an_earlier_turn_is_forgotten(codex, project):
    root = codex.thread(ago=60).prompt()
    root.subagent().prompt()
    root.load().prompt().finish().unload()
    assert outcome(read(project)) == ("ended exited",)


def test_after_a_rewind_only_the_new_file_tells_the_state(codex, project):
    thread = codex.open().prompt().fail("other")
    thread.rewind().prompt().finish()
    assert states(read(project)) == {thread.id: "idle done"}


def test_a_side_chat_folds_in_and_a_fork_does_not(codex, project):
    thread = codex.open().prompt().finish()
    thread.side_chat().prompt().finish()
    fork = thread.fork().prompt()
    workspace = read(project)
    assert states(workspace) == {thread.id: "idle done", fork.id: "busy working"}
    assert alerts(workspace) == []
