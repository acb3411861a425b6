"""Each state of a Claude Code session, and what it asks of the operator."""

import time

import pytest

from tests.support.agents import DAY, MINUTE, only_alert, only_session, outcome, read_after, states
from tests.support.driving import read, status_json

DIED = ("ended died", ("session_ended_died", "critical"))


@pytest.mark.parametrize(
    ("tool", "waiting_for", "reason"),
    [
        ("Bash", "permission prompt", "permission"),
        ("ExitPlanMode", "permission prompt", "plan"),
        ("AskUserQuestion", "input needed", "question"),
        ("Bash", "dialog open", "dialog"),
    ],
)
def test_a_wait_is_critical_until_it_is_answered(claude, project, tool, waiting_for, reason):
    session = claude.open(tmux="work:@3.%7").prompt().call(tool).status("waiting", waiting_for)
    workspace = read(project)
    assert outcome(workspace) == (f"waiting {reason}", (f"session_waiting_{reason}", "critical"))
    assert "work:@3.%7" in only_alert(workspace).step
    session.result().status("busy")
    assert outcome(read(project)) == ("busy working",)


def test_a_dialog_at_start_up_blocks(claude, project):
    claude.open(status="waiting", waitingFor="dialog open")
    assert outcome(read(project)) == ("waiting dialog", ("session_waiting_dialog", "critical"))


def test_a_menu_that_the_user_opened_needs_nobody(claude, project):
    used = claude.open().prompt().finish().status("waiting", "dialog open")
    unused = claude.open().status("waiting", "dialog open")
    workspace = read(project)
    assert states(workspace) == {used.id: "idle done", unused.id: "idle fresh"}
    assert workspace.report.attention == {}


@pytest.mark.parametrize(
    ("error", "status", "reason"),
    [
        ("authentication_failed", 401, "error"),
        ("server_error", 500, "error"),
        ("rate_limit", 429, "limit"),
    ],
)
def test_a_failed_turn_waits_until_it_is_prompted_again(claude, project, error, status, reason):
    session = claude.open().prompt().fail(error, status)
    workspace = read(project)
    assert outcome(workspace) == (f"waiting {reason}", (f"session_waiting_{reason}", "critical"))
    assert error in only_session(workspace).evidence
    session.prompt()
    assert outcome(read(project)) == ("busy working",)


def test_a_limit_gives_its_reset_time(claude, project):
    claude.open().prompt().fail("rate_limit", 429, "Claude AI usage limit reached|1800000000")
    workspace = read(project)
    assert only_session(workspace).resets_at == 1_800_000_000
    assert "08:00" in only_alert(workspace).cause


def test_a_billing_error_is_not_waited_out(claude, project):
    session = claude.open().prompt().fail("billing_error", 400)
    assert only_alert(read(project)).step.startswith("fix billing, then prompt it again in ")
    session.prompt().fail("rate_limit", 429)
    assert only_alert(read(project)).step.endswith("once it lifts")


def test_a_signal_in_mid_turn_suspends_it(claude, project):
    session = claude.open().prompt()
    session.process.suspend()
    assert outcome(read(project)) == ("waiting suspended", ("session_waiting_suspended", "warning"))
    session.process.carry_on()
    assert outcome(read(project)) == ("busy working",)


@pytest.mark.parametrize("status", [("idle",), ("waiting", "dialog open")], ids=["prompt", "menu"])
def test_a_signal_between_turns_needs_nobody(claude, project, status):
    claude.open().prompt().finish().status(*status).process.suspend()
    assert outcome(read(project)) == ("idle done",)


def test_a_repeated_request_is_a_retry_until_a_reply_comes(claude, project):
    session = claude.open().prompt().request("same")
    assert outcome(read(project)) == ("busy working",)
    session.request("same")
    assert outcome(read(project)) == ("busy retrying",)
    session.call()
    assert outcome(read(project)) == ("busy working",)


def test_print_mode_records_its_retries(claude, project):
    claude.open(entrypoint="sdk-cli").prompt().line("system", subtype="api_error", retryAttempt=2)
    assert outcome(read(project)) == ("busy retrying",)


def test_a_compaction_leaves_it_done_with_a_small_context(claude, project):
    session = claude.open().prompt().finish()
    session.line("system", subtype="compact_boundary", compactMetadata={"postTokens": 70})
    session.user("The story so far", isCompactSummary=True)
    session.user("<command-name>/compact</command-name>")
    workspace = read(project)
    assert (outcome(workspace), only_session(workspace).context) == (("idle done",), 70)


def test_15_silent_minutes_are_stuck_unless_a_command_runs(claude, project):
    session = claude.open().prompt().call()
    assert outcome(read_after(14 * MINUTE, project)) == ("busy working",)
    stuck = ("busy stuck", ("session_busy_stuck", "warning"))
    assert outcome(read_after(16 * MINUTE, project)) == stuck
    session.process.start_command()
    assert outcome(read_after(16 * MINUTE, project)) == ("busy working",)


def test_a_session_that_runs_codex_is_not_stuck(claude, project):
    session = claude.open().prompt().call(command="codex exec review")
    session.process.start_program("codex")
    assert outcome(read_after(16 * MINUTE, project)) == ("busy working",)


@pytest.mark.parametrize("status", ["idle", "shell"])
def test_a_background_shell_changes_no_idle_reason(claude, project, status):
    fresh = claude.open().status(status)
    done = claude.open().prompt().finish(status=status)
    interrupted = claude.open().prompt().call().interrupt().status(status)
    workspace = read_after(DAY, project)
    assert states(workspace) == {
        fresh.id: "idle fresh",
        done.id: "idle done",
        interrupted.id: "idle interrupted",
    }
    assert workspace.report.attention == {}


@pytest.mark.parametrize("end", ["exit", "kill"])
@pytest.mark.parametrize("last", ["finish", "interrupt"])
def test_an_end_between_turns_is_an_exit(claude, project, last, end):
    session = claude.open().prompt()
    getattr(getattr(session, last)(), end)()
    assert outcome(read(project)) == ("ended exited",)


def test_print_mode_exits_with_no_line_for_the_end_of_its_turn(claude, project):
    claude.open(entrypoint="sdk-cli").prompt().reply().exit()
    assert outcome(read(project)) == ("ended exited",)


@pytest.mark.parametrize("end", ["exit", "kill"])
def test_a_session_that_ends_unprompted_is_no_row(claude, project, end):
    getattr(claude.open(), end)()
    assert states(read(project)) == {}


@pytest.mark.parametrize("end", ["exit", "kill"])
def test_a_death_needs_you_until_it_is_resumed(claude, project, end):
    session = getattr(claude.open().prompt().call(), end)()
    workspace = read(project)
    assert outcome(workspace) == DIED
    assert only_session(workspace).commands[0].words == ("claude", "--resume", session.id)
    session.launch()
    assert outcome(read(project)) == ("idle interrupted",)


@pytest.mark.parametrize("end", ["exit", "kill"])
def test_a_death_does_not_come_back_after_a_resume_and_an_exit(claude, project, end):
    getattr(claude.open().prompt().call(), end)().launch().exit()
    assert outcome(read(project)) == ("ended exited",)


def test_an_earlier_kill_does_not_hide_a_later_hang_up(claude, project):
    claude.open().prompt().finish().kill().launch().prompt().call().exit()
    assert outcome(read(project)) == DIED


def test_an_exit_after_a_failed_turn_needs_you_until_it_is_resumed(claude, project):
    session = claude.open().prompt().fail("server_error", 500).exit()
    assert outcome(read(project)) == ("ended error", ("session_ended_error", "critical"))
    session.launch()
    assert read(project).report.attention == {}
    session.exit()
    assert read(project).report.attention == {}


def test_a_bad_end_lapses_after_3_days(claude, project):
    died = claude.open().prompt().kill()
    failed = claude.open().prompt().fail("server_error", 500).exit()
    workspace = read_after(2.9 * DAY, project)
    assert len(workspace.report.attention) == 2
    workspace.clock = lambda: time.time() + 3 * DAY
    workspace.tick()
    for each in (workspace, read_after(3 * DAY, project)):
        assert states(each) == {died.id: "ended died", failed.id: "ended error"}
        assert each.report.attention == {}


def test_a_status_of_a_later_version_is_unknown(claude, project):
    claude.open().prompt().status("dreaming")
    assert outcome(read(project)) == ("unknown",)


def test_without_a_status_the_transcript_decides(claude, project):
    busy, done = claude.open().prompt().status(None), claude.open().prompt().finish(status=None)
    assert states(read(project)) == {busy.id: "busy working", done.id: "idle done"}


def test_json_has_the_reason_and_the_code(claude, project):
    session = claude.open().prompt().ask_permission()
    printed = status_json(project)
    (row,), (item,) = printed["workspaces"][0]["sessions"], printed["attention"]
    expected = {"state": "waiting", "reason": "permission", "host": "claude", "branch": "main"}
    assert row.items() >= (expected | {"pid": session.process.pid}).items()
    assert row.keys() >= {"context_limit", "cost", "evidence"}
    expected = {"code": "session_waiting_permission", "kind": "sessions", "about": session.id}
    assert item.items() >= expected.items()
    assert item["since_at"]


def test_a_turn_that_finished_before_a_resume_is_not_news(claude, project):
    session = claude.open().prompt().finish().status("busy").kill()  # its next prompt is lost
    assert outcome(read(project)) == DIED
    session.launch()
    assert outcome(read(project)) == ("idle fresh",)
    session.prompt().finish()
    assert outcome(read(project)) == ("idle done",)
