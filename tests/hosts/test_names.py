"""What a session is called."""

from collab_tui.actions.names import find_session_or_run
from tests.support.agents import only_session, sessions
from tests.support.driving import read


def title(project):
    return only_session(read(project)).title


def test_the_users_name_beats_the_models_and_outlives_the_process(claude, project):
    session = claude.open().prompt().finish()
    assert title(project) == "shop-bb"
    session.note("ai-title", aiTitle="Tidy up")
    assert title(project) == "Tidy up"
    session.note("custom-title", customTitle="billing").note("ai-title", aiTitle="Later")
    session.status("idle", name="billing", nameSource="user")
    assert title(project) == "billing"
    session.exit()
    assert title(project) == "billing"
    session.launch()
    assert title(project) == "billing"


def test_a_jobs_prompt_is_never_its_name(claude, project):
    job = claude.open_job().job("working", "active", name="SECRET errand")
    assert title(project).endswith(job.id[-6:])
    job.kill()
    assert title(project).endswith(job.id[-6:])


def test_a_job_takes_the_label_that_a_model_gives_it(claude, project):
    label = {"name": "Tidy up", "nameSource": "auto"}
    job = claude.open_job().finish().status("idle", **label).job("done", "idle", **label)
    assert title(project) == "Tidy up"
    job.exit()
    assert title(project) == "Tidy up"


def test_a_codex_thread_has_its_latest_name(codex, project):
    codex.thread().prompt().finish().name("First").name("Second")
    assert title(project) == "Second"


def test_unnamed_threads_show_the_end_of_their_ids(codex, project):
    threads = [codex.thread().prompt().finish() for _ in range(2)]
    shown = {each.id: each.title[-6:] for each in sessions(read(project))}
    assert shown == {each.id: each.id[-6:] for each in threads}


def test_a_name_to_resume_means_the_ended_session_and_not_its_live_namesake(claude, project):
    ended = claude.open().prompt().finish().note("custom-title", customTitle="cache").exit()
    claude.open(name="cache", nameSource="user")
    assert find_session_or_run(read(project), "cache") == (("sessions", ended.id), "cache")
