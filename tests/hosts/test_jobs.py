"""Claude Code's background jobs."""

import pytest

from tests.support.agents import only_alert, outcome
from tests.support.driving import read

QUESTION = ("waiting question", ("session_waiting_question", "critical"))


def test_a_job_works_and_is_then_done(claude, project):
    job = claude.open_job()
    assert outcome(read(project)) == ("busy working",)
    job.finish().job("done", "idle")
    assert outcome(read(project)) == ("idle done",)
    job.exit()
    assert outcome(read(project)) == ("ended exited",)


def test_a_permission_prompt_is_answered_by_attaching(claude, project):
    job = claude.open_job().ask_permission().job("working", "blocked")
    workspace = read(project)
    assert outcome(workspace) == ("waiting permission", ("session_waiting_permission", "critical"))
    assert f"claude attach {job.id[:8]}" in only_alert(workspace).step


@pytest.mark.parametrize("worker", ["lives", "has stopped"])
def test_a_job_that_ended_its_turn_with_a_question_waits(claude, project, worker):
    job = claude.open_job().finish("Which one?").job("blocked", "blocked")
    if worker == "has stopped":
        job.exit()
    workspace = read(project)
    assert outcome(workspace) == QUESTION
    assert f"claude attach {job.id[:8]}" in only_alert(workspace).step


def test_a_job_that_is_blocked_by_an_error_gives_the_error(claude, project):
    claude.open_job().fail("authentication_failed", 401).job("blocked", "blocked")
    assert outcome(read(project)) == ("waiting error", ("session_waiting_error", "critical"))


def test_a_job_that_was_stopped_in_mid_turn_has_not_died(claude, project):
    claude.open_job().call().exit().job("stopped", "idle")
    assert outcome(read(project)) == ("ended exited",)


def test_a_stopped_job_that_was_resumed_in_a_terminal_can_still_die(claude, project):
    claude.open_job().exit().job("stopped", "idle").launch().prompt().call().kill()
    assert outcome(read(project)) == ("ended died", ("session_ended_died", "critical"))
    assert only_alert(read(project)).step == "resume it"


def test_a_killed_worker_is_left_to_its_supervisor(claude, project):
    job = claude.open_job().kill()
    assert only_alert(read(project)).step == (
        f"wait for its supervisor to restart it, or run `claude respawn {job.id[:8]}`"
    )


def test_a_restarted_worker_carries_on_in_the_same_row(claude, project):
    job = claude.open_job().kill()
    job.launch(kind="bg", jobId=job.id[:8]).prompt()
    assert outcome(read(project)) == ("busy working",)


def test_the_file_of_a_killed_worker_does_not_hide_a_later_question(claude, project):
    job = claude.open_job().kill()
    job.launch(kind="bg", jobId=job.id[:8]).prompt().finish().job("blocked", "blocked").exit()
    assert outcome(read(project)) == QUESTION
