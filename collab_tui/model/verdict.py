"""The rules that decide whether a claim's holder is still there."""

from typing import Literal, NamedTuple

from collab_tui.model.records import ByPid, BySession, Claim, ReportedVerdict, Verdict

START_SLACK = 2.0
"""Seconds by which a start time may be off: the kernel's boot time is cut to whole seconds."""

_BOOT_ROUNDING = 1.0
STALE: frozenset[Verdict] = frozenset({"dead", "expired", "reused"})
"""The verdicts of a claim that its holder no longer uses."""

GroundsCode = Literal[
    "given",
    # A holder that is a pid.
    "impossible_pid",
    "no_process",
    "zombie",
    "start_time_hidden",
    "started_after_write",
    "start_time_differs",
    "process_running",
    # A pid that may belong to the other side of a container's boundary.
    "pid_in_container",
    "store_mounted_in",
    "older_than_container",
    "pid_not_issued",
    # A holder that is a session.
    "no_session",
    "session_ended",
    "session_unreadable",
    "session_absent",
    "session_open",
    "session_state",
    # A verdict from another program or machine.
    "report_expired",
    "reporter_unreachable",
]


class Container(NamedTuple):
    """The container that collab-tui runs in."""

    started_at: float
    booted_at: float


class Probe(NamedTuple):
    """What this machine says about a pid. The last three fields are set only in a container."""

    exists: bool
    zombie: bool = False
    started_at: float | None = None
    in_container: bool = False
    """Whether a process in another container has this pid there."""
    our_container: Container | None = None
    not_issued: bool = False
    """Whether no process in our container has ever had this pid."""
    seen_started_at: float | None = None
    """The start time of a process with this pid that an earlier probe found running."""


class Grounds(NamedTuple):
    """Why a verdict was reached: a code, and the facts that its wording needs."""

    code: GroundsCode
    text: str = ""
    """For the code `given`: the source's own words."""
    session: str = ""
    state: str = ""
    """The session's state, or the verdict that was last reported."""
    seconds_late: float = 0.0
    is_overdue: bool = False


class Judgement(NamedTuple):
    """A verdict with its grounds. Time alone cannot change it before `until`."""

    verdict: Verdict
    grounds: Grounds
    zombie: bool = False
    until: float | None = None


class JudgedClaim(NamedTuple):
    """A claim with its verdict."""

    claim: Claim
    judgement: Judgement

    @property
    def counts_as_claim(self) -> bool:
        """Whether it is listed among the claims. If not, it only affects its run's notes."""
        if self.claim.role == "previous":
            return self.judgement.verdict == "reused"
        return self.claim.role in ("lease", "node")


# These two are shared, because thousands of claims may have them.
_NO_PROCESS = Judgement("dead", Grounds("no_process"))
_RUNNING = Judgement("alive", Grounds("process_running"))


def possible_pid(value: object) -> int | None:
    """The value if a process could have it as its pid, and otherwise None."""
    return value if type(value) is int and value > 0 else None


def pid_to_probe(claim: Claim) -> int | None:
    """The pid that `judge` needs a probe of, if it needs one."""
    if isinstance(claim.basis, ByPid) and not claim.basis.unverifiable_reason:
        return claim.pid
    return None


def judge(claim: Claim, probe: Probe | None, now: float) -> Judgement:
    """The verdict on a claim's holder."""
    match claim.basis:
        case ByPid() as basis:
            return judge_pid(basis, probe, claim.written_at)
        case BySession() as basis:
            return _judge_session(basis, claim.expires_at, now)
        case ReportedVerdict() as reported if reported.until is not None and now >= reported.until:
            return Judgement("unknown", Grounds("report_expired", state=reported.verdict))
        case ReportedVerdict() as reported:
            return Judgement(
                verdict=reported.verdict,
                grounds=Grounds("given", reported.evidence),
                zombie=reported.zombie,
                until=reported.until,
            )


def judge_pid(basis: ByPid, probe: Probe | None, written_at: float | None) -> Judgement:
    """The verdict on a pid that was found in a file last written at `written_at`."""
    if basis.unverifiable_reason:
        return Judgement("unknown", Grounds("given", basis.unverifiable_reason))
    if probe is None:
        return Judgement("unknown", Grounds("impossible_pid"))
    judgement = _judge_process(basis, probe, written_at)
    if judgement.verdict == "alive":
        return judgement
    if probe.in_container:
        return Judgement("unknown", Grounds("pid_in_container"))
    if code := _why_holder_may_be_outside(basis, probe, written_at):
        return Judgement("unknown", Grounds(code))
    return judgement


def _why_holder_may_be_outside(
    basis: ByPid, probe: Probe, written_at: float | None
) -> GroundsCode | None:
    """Why the holder could be a process outside our container, or None if it could not."""
    container, seen = probe.our_container, probe.seen_started_at
    if container is None or basis.store == "ours":
        return None
    if seen is not None and (written_at is None or seen <= written_at + START_SLACK):
        return None  # an earlier probe found the holder inside, so it has really died
    if basis.store == "mounted_in":
        return "store_mounted_in"
    if written_at is not None and written_at < container.booted_at:
        return None  # no process survives a reboot, inside or outside
    if written_at is None or written_at < container.started_at + _BOOT_ROUNDING:
        return "older_than_container"
    return "pid_not_issued" if probe.not_issued else None


def _judge_process(basis: ByPid, probe: Probe, written_at: float | None) -> Judgement:
    if not probe.exists:
        return _NO_PROCESS
    if probe.zombie:
        return Judgement("dead", Grounds("zombie"), zombie=True)
    if probe.started_at is None:
        return Judgement("alive", Grounds("start_time_hidden"))
    if written_at is not None and probe.started_at > written_at + START_SLACK:
        late = probe.started_at - written_at
        return Judgement("reused", Grounds("started_after_write", seconds_late=late))
    if basis.started_at is not None and abs(probe.started_at - basis.started_at) > START_SLACK:
        return Judgement("reused", Grounds("start_time_differs"))
    return _RUNNING


def _judge_session(holder: BySession, expires_at: float | None, now: float) -> Judgement:
    grounds = Grounds(_session_code(holder), session=holder.session, state=holder.state or "")
    if holder.state == "ended":
        return Judgement("dead", grounds)
    if expires_at is not None and now > expires_at:
        grounds = grounds._replace(is_overdue=True)
        if holder.state in ("busy", "waiting"):
            return Judgement("alive", grounds)
        if holder.session and not holder.readable:
            return Judgement("unknown", grounds)
        return Judgement("expired", grounds)
    if not holder.working:
        return Judgement("unknown", grounds, until=expires_at)
    if not holder.readable:
        grounds = grounds._replace(code="session_open")
    return Judgement("alive", grounds, until=expires_at)


def _session_code(holder: BySession) -> GroundsCode:
    if holder.state == "ended":
        return "session_ended"
    if not holder.session:
        return "no_session"
    if not holder.readable:
        return "session_unreadable"
    return "session_state" if holder.state else "session_absent"
