import pytest

from collab_tui.model import header
from collab_tui.model.records import ByPid, BySession, Claim, Node, Progress, ReportedVerdict, Run
from collab_tui.model.verdict import Grounds, JudgedClaim, Judgement, Probe, judge
from collab_tui.wording import runs
from collab_tui.wording.verdicts import evidence

WRITTEN = 1000.0


@pytest.mark.parametrize(
    ("basis", "probe", "verdict"),
    [
        (ByPid("on a share"), Probe(True, started_at=1), "unknown"),
        (ByPid(), None, "unknown"),
        (ByPid(), Probe(False, in_container=True), "unknown"),
        (ByPid(), Probe(True, started_at=2000, in_container=True), "unknown"),
        (ByPid(), Probe(True, started_at=1, in_container=True), "alive"),
        (ByPid(), Probe(False), "dead"),
        (ByPid(), Probe(True, zombie=True, started_at=1), "dead"),
        (ByPid(), Probe(True, started_at=WRITTEN + 2.1), "reused"),
        (ByPid(), Probe(True, started_at=WRITTEN + 2), "alive"),
        (ByPid(started_at=500), Probe(True, started_at=900), "reused"),
        (ByPid(started_at=500), Probe(True, started_at=501), "alive"),
        (ByPid(), Probe(True), "alive"),
    ],
)
def test_verdict_of_a_pid(basis, probe, verdict):
    judgement = judge(Claim("r", "pid 7", 7, WRITTEN, basis=basis), probe, 5000)
    assert judgement.verdict == verdict
    assert evidence(judgement)


@pytest.mark.parametrize(
    ("holder", "age", "verdict"),
    [
        (BySession("s", "ended", False, True), 5, "dead"),
        (BySession("s", "busy", True, True), 1201, "alive"),
        (BySession("s", "waiting", True, True), 1201, "alive"),
        (BySession("s", None, False, False), 1201, "unknown"),
        (BySession("s", "unknown", True, False), 1201, "unknown"),
        (BySession("s", "idle", True, True), 1201, "expired"),
        (BySession("", None, False, False), 1201, "expired"),
        (BySession("s", "idle", True, True), 1200, "alive"),
        (BySession("s", None, False, True), 5, "unknown"),
    ],
)
def test_verdict_of_a_session(holder, age, verdict):
    claim = Claim("n", "x", written_at=WRITTEN, expires_at=WRITTEN + 1200, basis=holder)
    assert judge(claim, None, WRITTEN + age).verdict == verdict


def test_a_supplied_verdict_lapses():
    claim = Claim("r", "x", basis=ReportedVerdict("alive", "seen", until=60))
    assert [judge(claim, None, now).verdict for now in (59, 60)] == ["alive", "unknown"]


def held(role, verdict, zombie=False):
    return JudgedClaim(
        Claim("r", "pid 7", 7, role=role), Judgement(verdict, Grounds("given"), zombie)
    )


@pytest.mark.parametrize(
    ("stored", "running", "holder", "status", "notes"),
    [
        ("paused", 2, held("lease", "alive"), "resuming", []),
        ("paused", 2, held("lease", "dead"), "suspended · 2 active", []),
        ("paused", 0, held("lease", "dead"), "paused", []),
        ("paused", 1, None, "suspended · 1 active", []),
        ("paused", 0, held("lease", "unknown"), "paused", ["holder unknown"]),
        ("paused", 0, held("lease", "reused"), "paused", ["pid reused, engine blocked"]),
        ("paused", 0, held("lease", "dead", True), "paused", ["zombie holder, engine blocked"]),
        ("paused", 0, held("previous", "alive"), "paused", ["held back by live pid 7"]),
        ("running", 1, held("lease", "dead"), "running", ["host gone"]),
        ("running", 1, held("host", "reused"), "running", ["host gone"]),
        ("completed", 0, held("lease", "dead"), "completed", []),
    ],
)
def test_status_and_notes(stored, running, holder, status, notes):
    run = Run("r", "name", stored, Progress(running=running))
    assert (runs.status(run, holder), runs.notes(header.notes(run, holder, 0))) == (status, notes)


def test_a_node_is_silent_after_ten_minutes():
    run = Run("r", "name", "running", nodes=(Node("a", "running", active_at=100),))
    assert header.notes(run, None, 699) == []
    assert runs.notes(header.notes(run, None, 700)) == ["a silent over 10m"]


def test_evidence_tells_apart_sessions_whose_ids_begin_alike():
    holders = [BySession(f"019f7aa7-0000-{end}", "ended", False, True) for end in ("aaaa", "bbbb")]
    assert len({evidence(judge(Claim("n", "x", basis=each), None, 0)) for each in holders}) == 2
