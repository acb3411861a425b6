"""Attention items have stable codes, and their fingerprints do not depend on words."""

import pytest

from collab_tui.model import attention
from collab_tui.model.attention import fingerprint
from collab_tui.model.records import Alert, Claim, Node, Problem, Progress, Recovery, Run, Session
from collab_tui.model.verdict import Grounds, JudgedClaim, Judgement
from collab_tui.wording.alerts import alert_text

ALERT = Alert("quota/eu", "warning", "eu", "3 jobs over quota")


def held(verdict, role="lease", zombie=False):
    claim = Claim("r", "pid 7", 7, role=role)
    return JudgedClaim(claim, Judgement(verdict, Grounds("given"), zombie))


def paused(running):
    nodes = tuple(Node(f"n{number}", "running") for number in range(running))
    return Run("r", "job", "paused", Progress(running=running), nodes, session="s1")


def test_a_code_stays_the_same_as_counts_move():
    items = [attention.for_run(paused(running), held("dead"), 0) for running in (1, 2)]
    assert [item.code for item in items] == ["holder_dead"] * 2
    assert [alert_text(item).cause for item in items] == [
        "holder dead, 1 node stranded",
        "holder dead, 2 nodes stranded",
    ]


@pytest.mark.parametrize(
    ("given", "code"), [({}, "quota"), ({"code": "full"}, "full"), ({"id": ""}, "alert")]
)
def test_a_sources_alert_always_has_a_code(given, code):
    assert attention.for_alert(ALERT._replace(**given)).code == code


@pytest.mark.parametrize("given", [{"code": "full"}, {"since_at": 5.0}, {"occurrence": "a"}])
def test_rewording_a_sources_alert_keeps_its_fingerprint(given):
    alert = ALERT._replace(**given)
    reworded = alert._replace(subject="欧洲", cause="超出配额", step="清理")
    assert fingerprint(attention.for_alert(alert)) == fingerprint(attention.for_alert(reworded))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"code": "full"}, {"code": "slow"}),
        ({"since_at": 5.0}, {"since_at": 9.0}),
        ({"code": "full", "occurrence": "a"}, {"code": "full", "occurrence": "b"}),
        ({}, {"cause": "another fault, with nothing else to tell it by"}),
    ],
)
def test_a_new_occurrence_of_a_sources_alert_has_a_new_fingerprint(before, after):
    items = [attention.for_alert(ALERT._replace(**given)) for given in (before, after)]
    assert fingerprint(items[0]) != fingerprint(items[1])


def test_a_problem_is_told_apart_by_its_code_and_not_by_its_message():
    faults = [("permission denied", "EACCES"), ("权限不足", "EACCES"), ("not a folder", "ENOTDIR")]
    first, translated, other = (
        fingerprint(attention.for_problem(Problem("p", message, "/p", code)))
        for message, code in faults
    )
    assert first == translated != other


@pytest.mark.parametrize(
    ("before", "after"),
    [({"updated_at": 5.0}, {"updated_at": 9.0}), ({"error": "quota"}, {"error": "disk"})],
)
def test_a_run_that_fails_anew_has_a_new_fingerprint(before, after):
    items = [attention.for_run(Run("r", "job", "failed", **it), None, 0) for it in (before, after)]
    assert fingerprint(items[0]) != fingerprint(items[1])


@pytest.mark.parametrize(
    ("status", "holder", "step"),
    [
        ("paused", None, "restart it"),
        ("paused", held("dead"), "restart it"),
        ("paused", held("dead", zombie=True), "restart it"),
        ("paused", held("reused"), "restart it"),
        ("paused", held("unknown"), "check pid 7 where it runs"),
        ("paused", held("alive", "previous"), "close it, then restart it"),
        ("running", held("dead"), "restart it"),
        ("failed", None, "retry it"),
        ("failed", held("alive"), "retry it"),
    ],
)
def test_a_run_whose_source_declares_no_advice_gets_plain_advice(status, holder, step):
    run = Run("r", "job", status, session="s1")
    assert alert_text(attention.for_run(run, holder, 0)).step == step


def test_a_sources_advice_is_filled_in_but_never_run_as_a_format():
    run = paused(0)._replace(recovery=Recovery("wake {session} {0} {session.x} {", is_paused=True))
    step = alert_text(attention.for_run(run, None, 0)).step
    assert step == "wake session s1 {0} {session.x} {"


def test_a_sessions_source_can_give_the_next_step():
    session = Session("s1", "fix login", "waiting", reason="limit", place="pane 3")
    own = session._replace(next_step="pay, then prompt it in {place}")
    assert [alert_text(attention.for_session(it, 0)).step for it in (session, own)] == [
        "prompt it again in pane 3 once it lifts",
        "pay, then prompt it in pane 3",
    ]
