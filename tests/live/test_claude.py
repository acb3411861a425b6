"""collab-tui beside the real Claude Code."""

import os
import signal

import pytest

from tests.live.cost_state import check_cost_state, last_cost_state
from tests.live.drivers.claude import Claude
from tests.live.mocks.claude import LABEL
from tests.live.mocks.script import LAST_REPLY, PRIVATE, Call, Hold, Refuse, Say
from tests.live.programs import CLAUDE
from tests.live.rig import BRANCH

QUESTION = {
    "question": f"Which {PRIVATE} colour?",
    "header": "Colour",
    "multiSelect": False,
    "options": [{"label": name, "description": PRIVATE} for name in ("Red", "Blue")],
}


@pytest.fixture
def rig(claude_rig):
    return claude_rig


def start(rig, *arguments, **options):
    claude = Claude(rig.open_shell(), rig.home, rig.model, *arguments, **options)
    return claude, claude.session


def delegate(rig, *steps, **more):
    task = {"description": "Look around", "subagent_type": "general-purpose"}
    return Call("Agent", task | {"prompt": rig.model.script(*steps)} | more)


def quit_and_check(rig, claude, session, missed_by_ccusage=(), estimated_output=0):
    claude.quit()
    rig.expect(session, "ended", "exited")
    rig.check_totals(session, missed_by_ccusage=missed_by_ccusage)
    check_cost_state(rig, session, estimated_output)


def test_a_turn_with_a_permission_shows_in_the_stream_and_the_dashboard(rig):
    dashboard = rig.open_dashboard()
    claude, session = start(rig)
    rig.expect(session, "idle", "fresh", pid=claude.pid)

    hold = claude.begin_turn()
    rig.expect(session, "busy", "working")
    dashboard.expect("busy")
    hold.release()
    rig.expect(session, "idle", "done", title=LABEL, branch=BRANCH)
    rig.expect(session, "idle", "done", context=rig.model.recordable()[-1].context)
    dashboard.expect("done", without=["busy"])

    claude.prompt(Call("Bash", {"command": rig.command_until("go")}))
    claude.pane.wait_for("Do you want to proceed?")
    rig.expect(session, "waiting", "permission")
    dashboard.expect("waiting", "permission")
    claude.accept("Do you want to proceed?")
    rig.expect(session, "busy", "working")
    dashboard.expect("busy", without=["waiting"])
    (rig.home / "go").touch()
    rig.expect(session, "idle", "done")
    quit_and_check(rig, claude, session)


def test_a_question_and_a_plan_wait_for_an_answer(rig):
    claude, session = start(rig, "--permission-mode", "plan")
    claude.prompt(Call("AskUserQuestion", {"questions": [QUESTION]}), Call("ExitPlanMode", {}))
    claude.pane.wait_for("enter to select")
    rig.expect(session, "waiting", "question")
    claude.accept("enter to select")
    claude.pane.wait_for("Exit plan mode?")
    rig.expect(session, "waiting", "plan")
    claude.accept("Exit plan mode?")
    rig.expect(session, "idle", "done")
    quit_and_check(rig, claude, session)


def test_an_error_a_limit_and_an_interrupt_each_stop_a_turn(rig):
    claude, session = start(rig)
    final = {"x-should-retry": "false"}
    claude.prompt(Refuse(500, {"type": "api_error", "message": "It broke"}, final))
    rig.expect(session, "waiting", "error")
    claude.prompt(Refuse(429, {"type": "rate_limit_error", "message": "Too much"}, final))
    rig.expect(session, "waiting", "limit")

    claude.prompt(Say(f"{PRIVATE} half\n", midway=Hold()))
    claude.pane.wait_for(f"{PRIVATE} half")
    rig.expect(session, "busy", "working")
    claude.pane.press("Escape")
    rig.expect(session, "idle", "interrupted")
    claude.finish_turn()
    rig.expect(session, "idle", "done")

    # With no reply yet, Claude Code takes the prompt back and writes no interruption.
    claude.begin_turn()
    rig.expect(session, "busy", "working")
    claude.pane.press("Escape")
    rig.expect(session, "idle", "interrupted")
    claude.clear_prompt()
    quit_and_check(rig, claude, session, estimated_output=4)


def test_a_suspended_then_killed_turn_needs_you_until_it_is_resumed(rig):
    claude, session = start(rig)
    claude.finish_turn()
    rig.expect(session, "idle", "done")
    claude.begin_turn()
    rig.expect(session, "busy", "working")
    claude.pane.press("C-z")
    rig.expect(session, "waiting", "suspended")
    claude.pane.start("fg")
    rig.expect(session, "busy", "working")

    os.kill(claude.pid, signal.SIGKILL)
    rig.expect(session, "ended", "died")
    rig.check_totals(session)
    claude, _ = start(rig, "--resume", session)
    rig.expect(session, "idle", "interrupted", pid=claude.pid)
    claude.quit()
    rig.expect(session, "ended", "exited")
    rig.check_totals(session)
    # Claude Code's own totals lose all that a killed process had used.
    assert last_cost_state(rig, session)["modelUsage"] == {}


def test_a_subagent_folds_into_its_parent(rig):
    claude, session = start(rig)
    hold = Hold()
    task = delegate(rig, Call("Bash", {"command": f"touch {PRIVATE}"}), Say(hold=hold))
    claude.prompt(task, Say(), LAST_REPLY)
    claude.pane.wait_for("Do you want to proceed?")
    rig.expect(session, "waiting", "permission")
    claude.accept("Do you want to proceed?")
    hold.wait_until_reached()
    rig.expect(session, "busy", "subagents")
    hold.release()
    claude.pane.wait_for(LAST_REPLY.text)
    rig.expect(session, "idle", "done", subagents=1)
    assert any(entry.subagent for entry in rig.model.ledger)
    quit_and_check(rig, claude, session)


def test_a_compaction_and_a_rewind_keep_one_row_and_every_token(rig):
    claude, session = start(rig)
    claude.finish_turn()
    rig.model.compaction = Say(hold=(hold := Hold()))
    claude.submit("/compact")
    hold.wait_until_reached()
    rig.expect(session, "busy", "compacting")
    hold.release()
    rig.expect(session, "idle", "done")

    claude.finish_turn()
    claude.rewind()
    rig.expect(session, "idle", "done")
    claude.finish_turn()
    compactions = [entry for entry in rig.model.ledger if entry.purpose == "compaction"]
    assert len(compactions) == 1
    quit_and_check(rig, claude, session, missed_by_ccusage=compactions)


def test_each_fork_is_a_row_with_only_its_own_requests(rig):
    claude, original = start(rig)
    claude.finish_turn()
    claude.submit("/branch")
    claude.pane.wait_until(lambda _: claude.session != original)
    branch = claude.session
    rig.expect(original, "ended", "exited")
    claude.finish_turn()
    rig.expect(branch, "idle", "done")

    second, fork = start(rig, "--resume", original, "--fork-session")
    second.finish_turn()
    rig.expect(fork, "idle", "done")
    for each, session in ((claude, branch), (second, fork)):
        each.quit()
        rig.expect(session, "ended", "exited")
    rig.check_totals(original, branch, fork)
    check_cost_state(rig, original)
    check_cost_state(rig, branch)
    check_cost_state(rig, fork, inherited_from=original)


def test_a_background_job_is_one_row_and_its_prompt_is_not_its_title(rig):
    hold = Hold()
    rig.run(CLAUDE, "--bg", rig.model.script(Say(hold=hold)), cwd=rig.project)
    hold.wait_until_reached()
    (transcript,) = rig.wait_for_files(".claude/projects/*/*.jsonl")
    session = transcript.stem
    rig.expect(session, "busy", "working")
    hold.release()
    rig.expect(session, "idle", "done", title=LABEL)
    rig.check_totals(session)
    rig.run(CLAUDE, "daemon", "stop", "--any")
    rig.expect(session, "ended", "exited")
    check_cost_state(rig, session)


def test_a_workflow_is_a_run_and_its_agents_count_for_the_session(rig):
    def expect_run(status, *states):
        def shown(lists):
            runs = [
                (run["name"], run["status"], tuple(node["state"] for node in run["nodes"]))
                for run in lists["runs"]
            ]
            return runs == [("audit", status, states)]

        rig.watcher.wait_until(shown, (status, states))

    claude, session = start(rig)
    hold = Hold()
    script = f"""export const meta = {{
      name: 'audit', description: 'Two steps', phases: [{{title: 'Read'}}, {{title: 'Write'}}]
    }}
    phase('Read')
    await agent('{rig.model.script()}', {{label: 'reader'}})
    phase('Write')
    return await agent('{rig.model.script(Say(hold=hold))}', {{label: 'writer'}})"""
    claude.prompt(Call("Workflow", {"script": script}), Say(), LAST_REPLY)
    claude.pane.wait_for("Yes, run it")
    rig.expect(session, "waiting", "permission")
    claude.accept("Yes, run it")
    hold.wait_until_reached()
    rig.expect(session, "busy", "subagents")
    expect_run("running", "completed", "running")
    hold.release()
    expect_run("completed", "completed", "completed")
    claude.pane.wait_for(LAST_REPLY.text)
    rig.expect(session, "idle", "done")
    quit_and_check(rig, claude, session)


def test_a_tmux_teammate_folds_into_its_lead(rig):
    teams = ["CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS=1"]
    claude, lead = start(rig, "--teammate-mode", "tmux", environment=teams)
    hold = Hold()
    claude.prompt(delegate(rig, Say(hold=hold), name="ada"), Say(), LAST_REPLY)
    hold.wait_until_reached()
    rig.expect(lead, "busy", "subagents")
    hold.release()
    claude.pane.wait_for(LAST_REPLY.text)
    rig.expect(lead, "idle", "done", subagents=1)
    # A teammate asks under a session id of its own.
    (teammates,) = [entry for entry in rig.model.recordable() if entry.session != lead]
    teammates.session = lead
    rig.check_totals(lead)
