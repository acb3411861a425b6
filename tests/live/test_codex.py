"""collab-tui beside the real Codex, with its daemon and without."""

import os
import signal
import time

import pytest

from tests.live.drivers.codex import Codex
from tests.live.mocks.codex import TITLE
from tests.live.mocks.script import LAST_REPLY, PRIVATE, Call, Hold, Refuse, Say
from tests.live.programs import CODEX
from tests.live.rig import BRANCH

QUESTION = {
    "id": "colour",
    "question": f"Which {PRIVATE} colour?",
    "header": "Colour",
    "options": [{"label": name, "description": PRIVATE} for name in ("Red", "Blue")],
}
both_ways = pytest.mark.parametrize("daemon", [True, False], ids=["daemon", "no-daemon"])


@pytest.fixture
def rig(codex_rig):
    return codex_rig


def start(rig, daemon, *arguments):
    codex = Codex(rig.open_shell(), rig.home, rig.model, *arguments, daemon=daemon)
    return codex, codex.newest_thread


def ask_for_approval(rig, codex):
    options = "sandbox_permissions: 'require_escalated', justification: 'Why', yield_time_ms: 30000"
    call = f"tools.exec_command({{cmd: '{rig.command_until('go')}', {options}}})"
    codex.prompt(Call("exec", f"text(await {call})"))
    codex.pane.wait_for("Yes, proceed")


@both_ways
def test_a_turn_with_an_approval_shows_in_the_stream_and_the_dashboard(rig, daemon):
    dashboard = rig.open_dashboard()
    codex, session = start(rig, daemon)
    rig.expect(session, "idle", "fresh", pid=codex.pid)

    hold = codex.begin_turn()
    rig.expect(session, "busy", "working")
    dashboard.expect("busy")
    hold.release()
    rig.expect(session, "idle", "done", title=TITLE, branch=BRANCH)
    rig.expect(session, "idle", "done", context=rig.model.recordable()[-1].context)
    assert rig.watcher.row(session)["context_limit"] > rig.watcher.row(session)["context"]
    dashboard.expect("done", without=["busy"])

    ask_for_approval(rig, codex)
    rig.expect(session, "waiting", "permission")
    dashboard.expect("waiting", "permission")
    codex.pane.wait_for("Yes, proceed")
    codex.pane.press_until("y", lambda screen: "Yes, proceed" not in screen)
    rig.expect(session, "busy", "working")
    dashboard.expect("busy", without=["waiting"])
    (rig.home / "go").touch()
    rig.expect(session, "idle", "done")
    # The daemon keeps a thread for a minute after its terminal has gone.
    if not daemon:
        codex.quit()
        rig.expect(session, "ended", "exited")
    rig.check_totals(session)


@both_ways
def test_errors_an_interrupt_a_question_and_a_plan_each_stop_a_turn(rig, daemon):
    codex, session = start(rig, daemon)
    codex.prompt(Refuse(500, {"type": "server_error", "message": "It broke"}))
    rig.expect(session, "waiting", "error")
    codex.wait_until_idle()
    codex.prompt(Refuse(429, {"type": "usage_limit_reached", "resets_at": int(time.time()) + 900}))
    rig.expect(session, "waiting", "limit")
    codex.wait_until_idle()

    codex.begin_turn()
    rig.expect(session, "busy", "working")
    codex.pane.press("Escape")
    rig.expect(session, "idle", "interrupted")
    codex.wait_until_idle()

    codex.submit("/plan")
    codex.pane.wait_for("for Plan mode")
    plan = Say(f"<proposed_plan>\n- Paint it {PRIVATE}\n</proposed_plan>")
    codex.prompt(Call("request_user_input", {"questions": [QUESTION]}), plan, LAST_REPLY)
    codex.pane.wait_for("enter to submit answer")
    rig.expect(session, "waiting", "question")
    codex.pane.press("Enter")
    codex.pane.wait_for("Implement this plan?")
    rig.expect(session, "waiting", "plan")
    codex.pane.press("Enter")
    codex.pane.wait_for(LAST_REPLY.text)
    rig.expect(session, "idle", "done")
    rig.check_totals(session)


@both_ways
def test_a_killed_turn_needs_you_until_it_is_resumed(rig, daemon):
    codex, session = start(rig, daemon)
    codex.finish_turn()
    rig.expect(session, "idle", "done")
    codex.begin_turn()
    rig.expect(session, "busy", "working")
    os.kill(codex.pid, signal.SIGKILL)
    rig.expect(session, "ended", "died")
    codex.pane.close()

    codex, _ = start(rig, daemon, "resume", session)
    rig.expect(session, "idle", "interrupted", pid=codex.pid)
    rig.check_totals(session)
    # A resume writes nothing, so after the exit only a collab-tui that saw it can know.
    if not daemon:
        codex.quit()
        rig.expect(session, "ended", "exited")


@both_ways
def test_a_subagent_a_compaction_and_a_rewind_keep_one_row_and_a_fork_adds_one(rig, daemon):
    codex, session = start(rig, daemon)
    hold = Hold()
    task = {"task_name": "look", "fork_turns": "none", "message": rig.model.script(Say(hold=hold))}
    codex.prompt(Call("collaboration.spawn_agent", task))
    hold.wait_until_reached()
    rig.expect(session, "busy", "subagents")
    hold.release()
    rig.expect(session, "idle", "done", subagents=1)
    codex.wait_until_idle()

    rig.model.compaction = Say(hold=(hold := Hold()))
    codex.submit("/compact")
    hold.wait_until_reached()
    rig.expect(session, "busy", "compacting")
    hold.release()
    rig.expect(session, "idle", "done")
    codex.wait_until_idle()

    codex.finish_turn()
    codex.rewind()
    rig.expect(session, "idle", "done")
    hold = codex.begin_turn()
    rig.expect(session, "busy", "working")
    hold.release()
    rig.expect(session, "idle", "done")
    codex.wait_until_idle()

    fork = codex.fork()
    codex.finish_turn()
    rig.expect(fork, "idle", "done")
    assert fork != session
    assert any(entry.subagent for entry in rig.model.ledger)
    rig.check_totals(session, fork)


def test_an_approval_waits_in_the_daemon_after_its_terminal_is_closed(rig):
    codex, session = start(rig, True)
    ask_for_approval(rig, codex)
    rig.expect(session, "waiting", "permission")
    evidence = rig.watcher.row(session)["evidence"]
    codex.pane.close()
    rig.watcher.wait_until(lambda _: rig.watcher.row(session)["evidence"] != evidence, "a change")
    rig.expect(session, "waiting", "permission")
    assert "inferred" in rig.watcher.row(session)["evidence"]

    pane = rig.open_shell()
    pane.start(CODEX, "resume", session)
    pane.wait_for("Yes, proceed")
    pane.press_until("y", lambda screen: "Yes, proceed" not in screen)
    rig.expect(session, "busy", "working")
    (rig.home / "go").touch()
    rig.expect(session, "idle", "done")
    rig.check_totals(session)
