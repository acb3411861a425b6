"""Is a claim's holder really there?"""

from typing import NamedTuple

from collab_tui.model.records import ByPid, BySession, Claim, ReportedVerdict, Verdict
from collab_tui.model.text import short_id
from collab_tui.model.times import elapsed

START_SLACK = 2.0
"""Seconds by which a start time may be off: the kernel's boot time is cut to whole seconds."""

_BOOT_ROUNDING = 1.0
STALE: frozenset[Verdict] = frozenset({"dead", "expired", "reused"})


class Container(NamedTuple):
    """The container that we run in."""

    started_at: float
    booted_at: float


class Probe(NamedTuple):
    """What this machine says about a pid.

    `in_container` says that a process in another container has this pid there. The last three
    are set if we run in a container ourselves: `not_issued` if it has never had this pid, and
    `seen_started_at` if we have seen a process with this pid run.
    """

    exists: bool
    zombie: bool = False
    started_at: float | None = None
    in_container: bool = False
    our_container: Container | None = None
    not_issued: bool = False
    seen_started_at: float | None = None


class Judgement(NamedTuple):
    """A verdict, which time alone cannot change before `until`."""

    verdict: Verdict
    evidence: str
    zombie: bool = False
    until: float | None = None


def possible_pid(value: object) -> int | None:
    return value if type(value) is int and value > 0 else None


def pid_to_probe(claim: Claim) -> int | None:
    return (
        claim.pid
        if isinstance(claim.basis, ByPid) and not claim.basis.unverifiable_reason
        else None
    )


def judge(claim: Claim, probe: Probe | None, now: float) -> Judgement:
    match claim.basis:
        case ByPid() as basis:
            return judge_pid(basis, probe, claim.written_at)
        case BySession() as basis:
            return _judge_session(basis, claim.expires_at, now)
        case ReportedVerdict() as word if word.until is not None and now >= word.until:
            return Judgement("unknown", f"last reported {word.verdict}, too long ago to trust")
        case ReportedVerdict() as word:
            return Judgement(*word)


def judge_pid(basis: ByPid, probe: Probe | None, written_at: float | None) -> Judgement:
    if basis.unverifiable_reason or probe is None:
        return Judgement("unknown", basis.unverifiable_reason or "not a possible pid")
    found = _judge_process(basis, probe, written_at)
    if found.verdict != "alive" and probe.in_container:
        return Judgement("unknown", "a process in a container has this pid")
    if found.verdict != "alive" and (why := _why_hidden(basis, probe, written_at)):
        return Judgement("unknown", f"collab-tui runs in a container, and {why}")
    return found


def _why_hidden(basis: ByPid, probe: Probe, written_at: float | None) -> str:
    """Why the holder could be a process outside our container, if it could."""
    container, seen = probe.our_container, probe.seen_started_at
    if container is None or basis.store == "ours":
        return ""
    if seen is not None and (written_at is None or seen <= written_at + START_SLACK):
        return ""  # we saw the holder run, so we saw it die
    if basis.store == "mounted_in":
        return "the store is mounted in from outside"
    if written_at is not None and written_at < container.booted_at:
        return ""
    if written_at is None or written_at < container.started_at + _BOOT_ROUNDING:
        return "the claim is older than the container"
    return "no process in it has had this pid" if probe.not_issued else ""


def _judge_process(basis: ByPid, probe: Probe, written_at: float | None) -> Judgement:
    if not probe.exists:
        return Judgement("dead", "no such process")
    if probe.zombie:
        return Judgement("dead", "a zombie: it has exited, but its parent has not reaped it", True)
    if probe.started_at is None:
        return Judgement("alive", "the process exists; its start time is hidden")
    if written_at is not None and probe.started_at > written_at + START_SLACK:
        late = elapsed(probe.started_at - written_at)
        return Judgement("reused", f"the process started {late} after the file was written")
    if basis.started_at is not None and abs(probe.started_at - basis.started_at) > START_SLACK:
        return Judgement("reused", "the process did not start at the recorded time")
    return Judgement("alive", "process running")


def _judge_session(holder: BySession, expires_at: float | None, now: float) -> Judgement:
    session = f"session {short_id(holder.session)}"
    if holder.state == "ended":
        return Judgement("dead", f"{session} has ended")
    if not holder.session:
        state = "it names no session"
    elif not holder.readable:
        state = f"the state of {session} cannot be read"
    else:
        state = f"{session} is {holder.state or 'not on this host'}"
    if expires_at is not None and now > expires_at:
        if holder.state in ("busy", "waiting"):
            return Judgement("alive", f"{state}, but the claim is overdue: the daemon will reap it")
        if holder.session and not holder.readable:
            return Judgement("unknown", f"overdue, and {state}")
        return Judgement("expired", f"overdue, and {state}")
    if holder.working:
        return Judgement(
            "alive", state if holder.readable else f"{session} is open", until=expires_at
        )
    return Judgement("unknown", state, until=expires_at)
