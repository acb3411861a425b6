"""Answering the real Claude Code and Codex from the real dashboard."""

import json

import psutil
import pytest

from tests.live.drivers.claude import Claude
from tests.live.drivers.codex import Codex
from tests.live.mocks.claude import LABEL
from tests.live.mocks.script import LAST_REPLY, PRIVATE, Call, Hold, Say
from tests.live.programs import CLAUDE, CODEX
from tests.live.test_claude import QUESTION, delegate
from tests.live.waiting import wait_until

both_ways = pytest.mark.parametrize("daemon", [True, False], ids=["daemon", "no-daemon"])
MOVED_ON = "moved on to another session"


def make(name):
    """A call for which Claude Code asks permission."""
    return Call("Bash", {"command": f"touch {name} && python3 -c 'print(1)'"})


def escalate(name):
    options = "sandbox_permissions: 'require_escalated', justification: 'Why'"
    return Call("exec", f"text(await tools.exec_command({{cmd: 'touch {name}', {options}}}))")


def overview(rig, *words, size=(160, 50)):
    """The agents ignore keys just after a dialog opens, so the dashboard is started after that."""
    dashboard = rig.open_dashboard(size)
    dashboard.pane.press("0")
    dashboard.expect(*words)
    return dashboard


def wait_until_made(rig, name):
    wait_until((rig.project / name).exists, lambda: f"{name} was never made")


def start_claude(rig):
    return Claude(rig.open_shell(), rig.home, rig.model)


def test_two_keys_approve_one_command_of_claude_code_and_no_more(claude_rig):
    rig, claude = claude_rig, start_claude(claude_rig)
    claude.prompt(make("first"), make("second"))
    claude.pane.wait_for("Do you want to proceed?")
    dashboard = overview(rig, "touch first", size=(80, 24))
    dashboard.answer()
    dashboard.pane.wait_for("touch first", "❯ 1. Yes", "cropped")
    dashboard.type("11")
    wait_until_made(rig, "first")
    dashboard.pane.wait_for("touch second", "Dropped 1 key")
    assert not (rig.project / "second").exists()
    dashboard.pane.press_until("Enter", lambda _: (rig.project / "second").exists())


def test_claude_code_takes_a_message_and_an_answer_in_words_until_it_is_cleared(claude_rig):
    rig, claude = claude_rig, start_claude(claude_rig)
    dashboard = rig.open_dashboard()
    dashboard.expect("idle")
    dashboard.answer()
    message = rig.model.script(Call("AskUserQuestion", {"questions": [QUESTION]}), LAST_REPLY)
    dashboard.type(f"{message} 日本語;!")
    dashboard.pane.wait_for(f"{message} 日本語;!")
    dashboard.pane.press("Enter")
    dashboard.pane.wait_for("Type something")
    dashboard.pane.press_until("Down", lambda screen: "❯ 3." in screen)
    dashboard.pane.press_until("x", lambda screen: "3. x" in screen)
    dashboard.type(" all green, 11 of them")
    dashboard.pane.wait_for("3. x all green, 11 of them")
    dashboard.pane.press("Enter")
    dashboard.pane.wait_for(LAST_REPLY.text)

    claude.wait_for_status("idle")
    claude.submit("/clear")
    dashboard.pane.wait_for(MOVED_ON)
    dashboard.type("oops")
    dashboard.pane.press("C-]")
    dashboard.expect("quit")
    assert "oops" not in claude.pane.text


def test_claude_codes_editor_gets_no_keys(claude_rig):
    rig = claude_rig
    editor = rig.home / "editor"
    editor.write_text(f"#!/bin/sh\necho editing; cat > {rig.home}/typed\n")
    editor.chmod(0o755)
    Claude(rig.open_shell(), rig.home, rig.model, environment=[f"EDITOR={editor}"])
    dashboard = rig.open_dashboard()
    dashboard.expect("idle")
    dashboard.answer()
    dashboard.pane.press("C-g")
    dashboard.pane.wait_for("another program")
    dashboard.pane.press("x", "Enter", "C-]")
    dashboard.expect("quit")
    assert rig.wait_for_files("typed")[0].read_text() == ""


def test_a_start_up_dialog_is_answered(claude_rig):
    rig = claude_rig
    settings = rig.home / ".claude.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"projects": {}}))
    pane = rig.open_shell()
    pane.start(CLAUDE)
    pane.wait_for("trust")
    dashboard = overview(rig, "dialog")
    dashboard.answer()
    before = pane.text
    dashboard.pane.press("Down")
    pane.wait_until(lambda screen: screen != before)


def test_a_teammates_pane_is_offered_beside_its_leads(claude_rig):
    rig, teams = claude_rig, ["CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS=1"]
    arguments = ("--teammate-mode", "tmux")
    lead = Claude(rig.open_shell(), rig.home, rig.model, *arguments, environment=teams)
    hold = Hold()
    lead.prompt(delegate(rig, Say(hold=hold), name="ada"), Say())
    hold.wait_until_reached()
    dashboard = overview(rig, "working")
    dashboard.pane.press("a")
    dashboard.pane.wait_for("Which terminal", "teammate ada", "press its number")
    dashboard.pane.press("2")
    dashboard.pane.wait_for("every other key goes to the agent")
    dashboard.type("for ada")
    dashboard.pane.wait_for("for ada")
    assert "for ada" not in lead.pane.text


def test_a_background_job_is_answered_through_the_terminal_that_is_attached(claude_rig):
    rig = claude_rig
    rig.run(CLAUDE, "--bg", rig.model.script(make("first")), cwd=rig.project)
    dashboard = overview(rig, "touch first")
    dashboard.pane.press("a")
    dashboard.pane.wait_for("J opens one")
    (state,) = rig.wait_for_files(".claude/jobs/*/state.json")
    client = rig.open_shell()
    client.start(CLAUDE, "attach", state.parent.name)
    client.wait_for("Do you want to proceed?")
    dashboard.expect("quit")
    dashboard.answer()
    dashboard.pane.press_until("1", lambda _: (rig.project / "first").exists())
    client.press_until("Left", lambda _: "claude agents" in client.title)
    dashboard.pane.wait_for(MOVED_ON)


def test_a_parked_terminal_is_answered_while_it_shows_its_job(claude_rig):
    rig, claude = claude_rig, start_claude(claude_rig)
    claude.finish_turn()
    claude.pane.press_until("Left", lambda screen: "moved to the background" in screen)
    claude.pane.press_until("Enter", lambda _: LABEL in claude.pane.title)
    claude.prompt(make("first"))
    claude.pane.wait_for("Do you want to proceed?")
    dashboard = overview(rig, "touch first")
    dashboard.answer()
    dashboard.type("1")
    wait_until_made(rig, "first")


@both_ways
def test_two_keys_approve_one_command_of_codex_until_it_has_a_new_thread(codex_rig, daemon):
    rig = codex_rig
    codex = Codex(rig.open_shell(), rig.home, rig.model, daemon=daemon)
    codex.prompt(escalate("first"), escalate("second"), LAST_REPLY)
    codex.pane.wait_for("Yes, proceed")
    dashboard = overview(rig, "touch first")
    dashboard.answer()
    dashboard.type("yy")
    wait_until_made(rig, "first")
    dashboard.pane.wait_for("$ touch second", "Dropped 1 key")
    assert not (rig.project / "second").exists()
    dashboard.pane.press_until("Enter", lambda _: (rig.project / "second").exists())
    dashboard.pane.wait_for(LAST_REPLY.text)
    codex.wait_until_idle()

    codex.submit("/new")
    codex.pane.wait_for("Use current Git worktree")
    codex.pane.press("Enter")
    dashboard.pane.wait_for(MOVED_ON)


@both_ways
def test_a_fresh_codex_takes_its_first_prompt(codex_rig, daemon):
    rig = codex_rig
    Codex(rig.open_shell(), rig.home, rig.model, daemon=daemon)
    dashboard = rig.open_dashboard()
    dashboard.expect("idle")
    dashboard.answer()
    dashboard.pane.paste(rig.model.script(LAST_REPLY))
    dashboard.pane.wait_for(f"› {PRIVATE}")
    dashboard.pane.press("Enter")
    dashboard.pane.wait_for(
        LAST_REPLY.text, "finished its turn", "every other key goes to the agent"
    )


def test_resuming_a_thread_that_the_daemon_holds_starts_no_second_writer(codex_rig):
    rig = codex_rig
    codex = Codex(rig.open_shell(), rig.home, rig.model, daemon=True)
    thread = codex.newest_thread
    codex.prompt(escalate("first"))
    codex.pane.wait_for("Yes, proceed")
    codex.pane.close()
    dashboard = overview(rig, "touch first")
    dashboard.pane.press("a")
    dashboard.pane.wait_for("J opens one")

    client = rig.open_shell()
    client.start(CODEX, "resume", thread)
    client.wait_for("Yes, proceed")
    writers = [
        process.pid
        for process in psutil.process_iter(["open_files"])
        if any(thread in file.path for file in process.info["open_files"] or ())
    ]
    assert writers == [codex.pid]
    dashboard.expect("quit")
    dashboard.answer()
    dashboard.pane.press_until("y", lambda _: (rig.project / "first").exists())
