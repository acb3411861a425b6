"""The facts that sources report.

Records are named tuples: immutable, small, and cheap to define, make and compare.
A field named `at` or `*_at` is a moment. Text is kept as it was read, so that ids
still name their files; `views.lines` and `snapshot.encode` scrub all that leaves.
"""

from typing import Literal, NamedTuple

from collab_tui.model.blocks import Block, Tone

Verdict = Literal["alive", "dead", "expired", "reused", "unknown"]
Severity = Literal["critical", "warning", "info"]
SessionState = Literal["busy", "idle", "waiting", "ended", "unknown"]
ScheduleState = Literal["upcoming", "late", "misfired", "zombie", "refused", "done"]
Stage = Literal[
    "paused", "stopped", "running", "maybe_early", "pending", "failed", "reviving", "ended"
]
"""A run's state, as finely as it bears on getting the run going again."""

MOST_NODES = 20_000
TEXT = "text"
"""The section of a session's details that holds conversation text."""
FINISHED = frozenset({"completed", "failed", "cancelled", "skipped"})


class Node(NamedTuple):
    id: str
    state: str
    depends_on: tuple[str, ...] = ()
    label: str = ""
    route: str = ""
    attempt: int = 0
    note: str = ""
    created_at: float | None = None
    started_at: float | None = None
    completed_at: float | None = None
    active_at: float | None = None
    claim: str = ""


class Progress(NamedTuple):
    wave: int = 0
    waves: int = 0
    done: int = 0
    total: int = 0
    running: int = 0
    failed: int = 0


class Run(NamedTuple):
    """A graph of work. `nodes` is None where a source leaves them to `detail`."""

    id: str
    name: str
    status: str
    progress: Progress = Progress()
    nodes: tuple[Node, ...] | None = None
    critical_path: tuple[str, ...] = ()
    session: str = ""
    error: str = ""
    stopped_by_user: bool = False
    created_at: float | None = None
    updated_at: float | None = None
    reopening_may_not_recover: bool = False
    """Its engine may take it up only after a clean shutdown has paused it."""
    raises_no_alert: bool = False
    """Its trouble always has its cause in another record, which raises the one alert."""


class ByPid(NamedTuple):
    """A holder that is judged by probing its pid, unless there is an `unverifiable_reason`.

    `store` matters in a container. It is `mounted_in` if it comes from outside, and `ours` if
    its pids are known to be of our own namespace.
    """

    unverifiable_reason: str = ""
    started_at: float | None = None
    store: Literal["on_root", "mounted_in", "ours"] = "on_root"


class BySession(NamedTuple):
    """A holder that is judged by its session. `state` is None if there is no such session."""

    session: str
    state: SessionState | None
    working: bool
    readable: bool


class ReportedVerdict(NamedTuple):
    """A holder that was judged elsewhere. The verdict is believed until `until`."""

    verdict: Verdict
    evidence: str
    zombie: bool = False
    until: float | None = None


class ReleasePolicy(NamedTuple):
    """When the owning system lets a claim go, and what that achieves."""

    verdicts: tuple[Verdict, ...] = ()
    refusal: str = "this source is read-only"
    effects: tuple[str, ...] = ()
    if_reused: tuple[str, ...] = ()


class Claim(NamedTuple):
    """Someone's hold on a run or a node.

    A run's `lease`, `previous` holder or task `host` has the run's id. `token` changes
    whenever the claim is taken anew. A `gate` claim holds back all other work.
    """

    id: str
    holder: str
    pid: int | None = None
    written_at: float | None = None
    role: Literal["lease", "previous", "host", "node"] = "lease"
    subject: str = ""
    token: str = ""
    expires_at: float | None = None
    gate: bool = False
    holds_up: int = 0
    warning: str = ""
    terms: ReleasePolicy = ReleasePolicy()
    basis: ByPid | BySession | ReportedVerdict = ByPid()
    run_stage: Stage | None = None
    """The state of the run that a pid holds. With `run_session`, it decides the advice given."""
    run_session: str = ""
    raises_no_alert: bool = False


class Command(NamedTuple):
    """A command, or else a `text`, for the operator to copy. It is never run."""

    label: str
    words: tuple[str, ...] = ()
    text: str = ""


class Tokens(NamedTuple):
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0


class ConversationText(NamedTuple):
    """A session's current tool call, its question, and its last prompt and reply."""

    doing: str = ""
    asks: str = ""
    prompt: str = ""
    reply: str = ""


class Session(NamedTuple):
    """`reason` says which kind of `state` it is, and `evidence` how that is known.

    `context` is its size in tokens now, and `cost` an estimate in dollars. `place` says where it
    can be answered. Each warning is a cause, a colon, and a remedy. `text` is set only if the
    user has asked for conversation text.
    """

    id: str
    title: str
    state: SessionState
    evidence: str = ""
    role: str = ""
    model: str = ""
    folder: str = ""
    since_at: float | None = None
    active_at: float | None = None
    warnings: tuple[str, ...] = ()
    context: int | None = None
    tokens: Tokens | None = None
    subagents: int = 0
    commands: tuple[Command, ...] = ()
    reason: str = ""
    host: str = ""
    pid: int | None = None
    branch: str = ""
    context_limit: int | None = None
    cost: float | None = None
    place: str = ""
    resets_at: float | None = None
    text: ConversationText | None = None


class Schedule(NamedTuple):
    """`delay` is in seconds, by its first run. `cause` is the real reason for a refusal."""

    id: str
    name: str
    state: ScheduleState
    planned_at: float | None = None
    next_at: float | None = None
    refused_at: float | None = None
    delay: float | None = None
    rule: str = ""
    model: str = ""
    cause: str = ""
    conclusion: str = ""


class Usage(NamedTuple):
    """Tokens and cost of a run, a session or some other `group`. `partial` says what is missing.

    Only `counted` rows add up to the workspace's total; the others slice the same use anew.
    """

    id: str
    name: str
    group: str
    tokens: Tokens | None = None
    cost: float | None = None
    unit: str = "USD"
    partial: str = ""
    calls: int | None = None
    per_call: float | None = None
    counted: bool = True
    at: float | None = None


class Lesson(NamedTuple):
    """A failure that agents keep meeting. `locked` says why its status cannot be changed here."""

    id: str
    title: str
    status: str
    family: str = ""
    category: str = ""
    severity: int = 1
    occurrences: int = 1
    projects: tuple[str, ...] = ()
    advice: str = ""
    symptom: str = ""
    example: str = ""
    first_at: float | None = None
    last_at: float | None = None
    locked: str = "this source is read-only"
    rank: int = 0


class Rule(NamedTuple):
    """The one line that agents are told about a lesson. It has its lesson's id."""

    id: str
    lesson: str
    line: str
    family: str = ""
    rank: int = 0


class Memory(NamedTuple):
    """A hidden memory has no title, tags or text. `flag` says what is wrong with it."""

    id: str
    layer: str
    hidden: bool
    sensitivity: str = ""
    title: str = ""
    tags: tuple[str, ...] = ()
    importance: float | None = None
    writer: str = ""
    reviewer: str = ""
    session: str = ""
    created_at: float | None = None
    flag: str = ""
    path: str = ""
    text: str = ""


class Problem(NamedTuple):
    """Something that could not be read."""

    id: str
    message: str
    path: str = ""


class Proposal(NamedTuple):
    """An open request to change what is remembered.

    `action` says what accepting it does, such as `delete`, and `reason` why that is asked for.
    A hidden one has no target, author, text, reason or issues.
    """

    id: str
    status: str
    hidden: bool = False
    target: str = ""
    author: str = ""
    text: str = ""
    issues: tuple[str, ...] = ()
    round: int = 0
    created_at: float | None = None
    commands: tuple[Command, ...] = ()
    action: str = ""
    reason: str = ""


class Panel(NamedTuple):
    """Content that only one source has. Panels with the same `view` show together."""

    id: str
    view: str
    title: str
    summary: str = ""
    tone: Tone = "plain"
    blocks: tuple[Block, ...] = ()
    commands: tuple[Command, ...] = ()
    editable: str = ""
    edit_warning: str = ""
    order: int = 0
    reply_heading: str = ""
    """If the panel's file takes a reply, the heading that the reply goes under."""


class Alert(NamedTuple):
    """Something that needs a human. `kind` and `about` name the record to look at.

    `code` says what is wrong in a word that never changes, as the wording may.
    """

    id: str
    severity: Severity
    subject: str
    cause: str
    step: str = ""
    since_at: float | None = None
    holds_up: int = 0
    kind: str = ""
    about: str = ""
    code: str = ""


class Detail(NamedTuple):
    """What is too large for a list, loaded for one record on demand."""

    blocks: tuple[Block, ...] = ()
    nodes: tuple[Node, ...] = ()
    failed: bool = False
    text: ConversationText | None = None


class Release(NamedTuple):
    """A release or an undo that the journal remembers.

    When one is offered for undo, `passed_over` says which newer ones cannot be undone, and why.
    """

    id: str
    at: float | None
    action: str
    claim: str
    subject: str
    holder: str
    verdict: str
    outcome: str
    message: str
    passed_over: tuple[str, ...] = ()


Record = (
    Run
    | Claim
    | Session
    | Schedule
    | Lesson
    | Rule
    | Memory
    | Proposal
    | Usage
    | Problem
    | Panel
    | Alert
    | Release
)
Key = tuple[str, str]
"""A record's kind and id."""

KINDS: dict[type, str] = {
    Problem: "problems",
    Run: "runs",
    Claim: "claims",
    Session: "sessions",
    Schedule: "schedules",
    Lesson: "lessons",
    Rule: "rules",
    Memory: "memories",
    Proposal: "proposals",
    Usage: "usage",
    Release: "releases",
    Panel: "panels",
    Alert: "alerts",
}


def key_of(record: Record) -> Key:
    return KINDS[type(record)], record.id
