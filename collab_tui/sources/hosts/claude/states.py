"""A conversation's state, from its registrations, its job and its transcripts."""

from typing import NamedTuple

from collab_tui.model.times import local, parse_time
from collab_tui.model.verdict import START_SLACK
from collab_tui.sources.hosts import states
from collab_tui.sources.hosts.claude import schedules, subagents
from collab_tui.sources.hosts.claude.jobs import Job
from collab_tui.sources.hosts.claude.parser import ClaudeSummary
from collab_tui.sources.hosts.claude.registry import Registered
from collab_tui.sources.hosts.states import Status
from collab_tui.sources.hosts.summary import Summary
from collab_tui.sources.hosts.text import DELEGATING_TOOLS
from collab_tui.sources.hosts.threads import Conversation
from collab_tui.sources.hosts.transcript import Transcript
from collab_tui.wording import verdicts

_START_UP = 5.0
"""A dialog that opens this soon after the start was not opened by the user."""
_JOB_SETTLES = 5.0
"""A stopped worker can still write for this long. A later line is from a resume."""


class Signs(NamedTuple):
    """All that is known about a conversation besides its transcripts."""

    processes: list[Registered]
    job: Job | None
    job_id: str
    has_registry: bool
    working_teammates: list[str]
    has_only_idle_teammates: bool
    has_a_dead_teammate: bool
    teammate_pids: list[int]
    has_unread_registration: bool


def judge(conversation: Conversation, signs: Signs, now: float) -> Status:
    main = summary_of(conversation)
    alive = [each for each in signs.processes if each.is_alive]
    if alive:
        return states.most_urgent(_of_process(conversation, main, it, signs, now) for it in alive)
    for each in signs.processes:
        if not each.is_gone:
            return Status("unknown", "", f"pid {each.pid}: {verdicts.evidence(each.judgement)}")
    if not signs.has_registry:
        return Status("unknown", "", "this Claude Code registers no processes")
    status = _without_a_process(conversation, main, signs, now)
    if status.reason == "died" and signs.has_unread_registration:
        return Status("unknown", "", "a live process's registration cannot be read")
    return status


def summary_of(conversation: Conversation) -> ClaudeSummary | None:
    summary = conversation.main.summary if conversation.main else None
    return summary if isinstance(summary, ClaudeSummary) else None


def _of_process(
    conversation: Conversation,
    main: ClaudeSummary | None,
    process: Registered,
    signs: Signs,
    now: float,
) -> Status:
    entry = process.entry
    in_a_turn = main is not None and main.turn == "open" and main.active_at >= process.opened_at
    word = entry.status if entry.status else "busy" if in_a_turn else "idle"
    if word == "waiting":
        status = _waiting(conversation, main, process, in_a_turn)
    elif word == "busy":
        status = _busy(conversation, main, process, signs)
    elif word in ("idle", "shell"):
        status = _idle(main, process, signs.job, now)
    else:
        status = Status("unknown", "", f"its status is {word[:40]}, which is not known")
    if process.is_stopped and word in ("busy", "waiting") and status.state != "idle":
        status = Status("waiting", "suspended", "it was stopped by a signal in mid-turn")
    status = status._replace(
        evidence=f"pid {process.pid}: {status.evidence}",
        since_at=status.since_at or process.status_at,
        pid=process.pid,
        place=_place(entry.tmux, entry.job_id),
    )
    if status.state != "busy" or (signs.has_a_dead_teammate and not in_a_turn):
        return status  # a teammate's death has its own item, and explains the silence
    judged = states.unless_stuck(status, conversation.written_at, "", now)
    if judged.reason == "stuck" and any(
        states.runs_a_command(pid, status.since_at or 0) for pid in signs.teammate_pids
    ):
        return status
    return judged


def _place(pane: str, job_id: str) -> str:
    if job_id:
        return f"`claude attach {job_id}`"
    return f"tmux pane {pane}" if pane else ""


def _working_parts(conversation: Conversation, since: float) -> list[Transcript]:
    """The subagents that were in a turn when they last wrote, and have written since then."""
    agents = (it for it in conversation.parts if it.name.parent and it.name.is_agent)
    recent = (it for it in agents if it.modified_at >= since)
    return [
        it for it in recent if it.summary.turn == "open" and not subagents.meta_of(it.path).finished
    ]


def _waiting(
    conversation: Conversation, main: ClaudeSummary | None, process: Registered, in_a_turn: bool
) -> Status:
    entry = process.entry
    asking: list[Summary] = [it.summary for it in _working_parts(conversation, process.opened_at)]
    if main and in_a_turn:
        asking.insert(0, main)
    tools = [call.name for summary in asking for call in summary.calls.values()]
    tools.sort(key=lambda name: name in DELEGATING_TOOLS)
    if entry.waiting_for == "input needed" or (
        not entry.waiting_for and "AskUserQuestion" in tools
    ):
        return Status("waiting", "question", "it has asked a question")
    if entry.waiting_for == "permission prompt":
        if "ExitPlanMode" in tools:
            return Status("waiting", "plan", "its plan waits for approval")
        about = f" for {tools[0][:60]}" if tools else ""
        return Status("waiting", "permission", f"a permission prompt{about} is open")
    started_at = parse_time(entry.started_at, per_second=1000) or 0.0
    at_start_up = not entry.prompted_at and (process.status_at or 0) - started_at < _START_UP
    if entry.waiting_for != "dialog open" or in_a_turn or at_start_up:
        return Status("waiting", "dialog", "a dialog is open")
    # The user is at this terminal, so even a failed turn has been seen.
    status = states.between_turns(main, process.opened_at)
    reason = "interrupted" if status.state == "waiting" else status.reason
    return Status("idle", reason, "a menu that the user opened is showing", status.since_at)


def _busy(
    conversation: Conversation, main: ClaudeSummary | None, process: Registered, signs: Signs
) -> Status:
    if since := _compacting_since(conversation, process.opened_at):
        return Status("busy", "compacting", "it has asked for a summary of itself", since)
    if main and main.turn == "open":
        if main.is_retrying:
            return Status("busy", "retrying", "its request has failed, and it is trying again")
        return Status("busy", "working", "it is in a turn")
    working = len(_working_parts(conversation, process.opened_at)) + len(signs.working_teammates)
    if working or (main and main.background_work):
        return Status("busy", "subagents", "its own turn is over, and subagents are at work")
    if signs.has_only_idle_teammates:  # Claude Code calls a lead busy for as long as it has any
        return Status("idle", "done", "its turn is over, and its teammates are idle")
    return Status("busy", "working", "Claude Code says that it is busy")


def _compacting_since(conversation: Conversation, opened_at: float) -> float | None:
    """The session's own transcript shows a compaction only once it is over."""
    main = summary_of(conversation)
    earliest = max(opened_at, main.active_at if main else 0)
    for record in (it.summary for it in conversation.parts if not it.name.is_agent):
        if isinstance(record, ClaudeSummary) and record.compacting_since >= earliest:
            return record.compacting_since
    return None


def _idle(main: ClaudeSummary | None, process: Registered, job: Job | None, now: float) -> Status:
    status = states.between_turns(main, process.opened_at)
    if job and job.is_blocked and status.state != "waiting":
        return Status("waiting", "question", "its job is blocked on an answer", status.since_at)
    wakes = schedules.next_wake(main, process.opened_at, now) if main else None
    if wakes and status.reason == "done":
        evidence = f"it wakes itself at {local(wakes, '%Y-%m-%d %H:%M')}"
        return Status("idle", "asleep", evidence, status.since_at, recheck_at=wakes)
    return status


def _without_a_process(
    conversation: Conversation, main: ClaudeSummary | None, signs: Signs, now: float
) -> Status:
    job = signs.job
    killed = max(signs.processes, key=lambda each: each.opened_at, default=None)
    why = (
        f"pid {killed.pid}: {verdicts.evidence(killed.judgement)}"
        if killed
        else "its process has exited"
    )
    since = (main and main.active_at) or None
    if job and job.is_over and (since or 0) <= (parse_time(job.updated_at) or now) + _JOB_SETTLES:
        return Status("ended", "exited", f"its job is {job.state}", since)
    if job and job.is_blocked:
        evidence = "its job is blocked on an answer, and its idle worker has been stopped"
        status = states.between_turns(main, 0)
        if status.state != "waiting":
            status = Status("waiting", "question", evidence, parse_time(job.updated_at))
        return status._replace(place=_place("", signs.job_id))
    if killed and main and main.is_closed and main.began_at <= killed.last_sign_at + START_SLACK:
        return Status("ended", "exited", "it was resumed after a kill, and has since exited", since)
    parts = _working_parts(conversation, states.last_turn_began(main))
    status = states.after_its_end(main, [part.summary for part in parts], why)
    if (
        status.reason == "exited"
        and killed
        and killed.entry.status == "busy"
        and not (main and main.is_closed)
    ):
        return Status("ended", "died", f"{why}, and it was busy", killed.status_at or since)
    return status
