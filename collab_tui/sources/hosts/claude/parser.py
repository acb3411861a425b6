"""A transcript's turns, requests and names."""

import os
import re

from msgspec import Struct

from collab_tui.model.times import parse_time
from collab_tui.sources.hosts.claude import subagents
from collab_tui.sources.hosts.claude.lines import (
    LINES,
    STRING,
    TOOL_INPUT,
    TOOL_RESULT,
    Attachment,
    Block,
    Line,
    Message,
    Usage,
)
from collab_tui.sources.hosts.claude.names import is_made_from_a_prompt
from collab_tui.sources.hosts.claude.paths import SLUG_LENGTH, slug
from collab_tui.sources.hosts.summary import (
    COPY,
    ORIGINAL,
    REPLAY,
    UNMARKED,
    Call,
    Parser,
    Request,
    Summary,
    digest,
)
from collab_tui.sources.hosts.threads import ALIAS

NO_PROMPT = ("<local-command", "<command-name>", "<bash-input>", "<bash-stdout>", "<bash-stderr>")
"""How the lines begin that record a command of the user's own, which starts no turn."""
INTERRUPTION = "[Request interrupted"
_TURN_SOURCES = ("repl_main_thread", "sdk", "agent")
_FINAL_STOPS = ("end_turn", "stop_sequence", "refusal", "max_tokens")
_LIMITS = ("rate_limit", "billing_error")
_TIMER_TOOLS = ("CronCreate", "CronDelete", "ScheduleWakeup", "Workflow")


class Timer(Struct, array_like=True):
    """A scheduled prompt that lasts only as long as the process that set it."""

    set_at: float
    next_at: float | None
    words: str = ""
    cron: str = ""


class ClaudeSummary(Summary, kw_only=True, omit_defaults=True):
    is_closed: bool = False
    """A process has exited in good order since the last turn moved."""
    closer_started_at: float | None = None
    """When that process started. One exit can write its closing line twice."""
    is_retrying: bool = False
    compacting_since: float = 0.0
    """In the record of model calls, when a compaction that has no answer yet was sent."""
    has_new_input: bool = False
    """The user has entered something since the last turn moved."""
    background_work: int = 0
    has_own_title: bool = False
    is_folder_certain: bool = False
    request_id: str = ""
    request_digest: str = ""
    timers: dict[str, Timer] = {}  # noqa: RUF012
    cron_rules: dict[str, str] = {}  # noqa: RUF012
    """By the id of a call that has no result yet."""
    workflow_names: dict[str, str] = {}  # noqa: RUF012


class ClaudeParser(Parser[ClaudeSummary]):
    summary_type = ClaudeSummary

    def __init__(self, path: str, thread: str, summary: ClaudeSummary | None = None) -> None:
        super().__init__(path, thread, summary)
        self._session, _, subagent = thread.partition("/")
        self._is_subagent = bool(subagent)
        self._slug = os.path.basename(os.path.dirname(path))[:SLUG_LENGTH].lower()
        self._last_cwd = ""
        if subagent and not self.summary.agent:
            self.summary.agent = subagents.name_of(path)

    def feed(self, lines: bytes) -> None:
        summary = self.summary
        for line in LINES.each(lines):
            kind = line.type
            if line.cwd:
                if line.cwd != self._last_cwd:
                    self._take_folder(line.cwd)
                summary.branch = line.git_branch or summary.branch
                summary.version = line.version or summary.version
                if line.team_name and line.agent_name and not self._is_subagent:
                    summary.parent, summary.agent = ALIAS + line.team_name, line.agent_name
            if line.message:
                summary.has_new_input = False
            if kind == "assistant" and line.message:
                self._take_reply(line, line.message)
            elif kind == "user" and line.message:
                self._take_user_line(line, line.message)
            elif kind == "api-request":
                self._take_attempt(line)
            elif kind == "system":
                self._take_system_line(line)
            else:
                self._take_other_line(line)

    def needs_beginning(self) -> bool:
        return not self._is_subagent and not self.summary.is_folder_certain

    def feed_beginning(self, lines: bytes) -> None:
        if first := next((line.cwd for line in LINES.each(lines) if line.cwd), None):
            self.summary.folder, self.summary.is_folder_certain = first, True

    def _take_folder(self, cwd: str) -> None:
        """`cwd` follows the agent's own `cd`. The session's folder is the one with its slug."""
        self._last_cwd, summary = cwd, self.summary
        summary.folder = summary.folder or cwd
        while not self._is_subagent and not summary.is_folder_certain:
            if slug(cwd).lower() == self._slug:
                summary.folder, summary.is_folder_certain = cwd, True
            elif cwd == (cwd := os.path.dirname(cwd)):
                return

    def _take_reply(self, line: Line, message: Message) -> None:
        at, summary = parse_time(line.timestamp) or 0.0, self.summary
        if message.usage and message.model != "<synthetic>":
            self._count(line, message, message.usage, at)
        if line.is_sidechain and not self._is_subagent:
            return
        summary.is_closed = summary.is_retrying = False
        summary.request_digest = ""
        if line.is_api_error_message:
            self._fail(line, message, at)
        elif message.model == "<synthetic>":  # a resume closes a cut turn with one
            self.end_turn(0, "interrupted" if summary.turn == "open" else summary.turn)
        else:
            self._take_blocks(message, at)

    def _fail(self, line: Line, message: Message, at: float) -> None:
        self.end_turn(at, "failed")
        code = (STRING.one(line.error) if line.error else "") or "api_error"
        status = f" ({line.api_error_status})" if line.api_error_status else ""
        self.summary.error, self.summary.is_limit = code[:60] + status, code in _LIMITS
        blocks = message.content if isinstance(message.content, list) else []
        # Some versions end a limit's message with `|` and the time of the reset.
        stamp = re.search(rb'limit reached\|(\d{10})"', bytes(blocks[0].text)) if blocks else None
        self.summary.resets_at = float(stamp[1]) if stamp else None
        self.summary.is_limit |= stamp is not None

    def _take_blocks(self, message: Message, at: float) -> None:
        summary = self.summary
        summary.model = message.model or summary.model
        if message.usage:
            summary.context = _context(message.usage)
        blocks = message.content if isinstance(message.content, list) else []
        # Older versions record no stop reason. There, text with no call ends the turn.
        is_final = not blocks or blocks[-1].type == "text"
        if message.stop_reason in _FINAL_STOPS or (message.stop_reason is None and is_final):
            self.end_turn(at, "done")
            return
        summary.turn, summary.active_at = "open", at or summary.active_at
        for block in blocks:
            if block.type == "tool_use":
                summary.calls[block.id] = Call(block.name, at)
                if block.name == "CronCreate" and (given := TOOL_INPUT.one(block.input)):
                    summary.cron_rules[block.id] = given.cron[:100]

    def _count(self, line: Line, message: Message, usage: Usage, at: float) -> None:
        if line.is_sidechain:
            claim = REPLAY
        elif line.forked_from or line.session_id not in (None, self._session):
            claim = COPY
        elif line.process_session == self._session or line.request_ref == self.summary.request_id:
            claim = ORIGINAL
        else:
            claim = UNMARKED
        name = message.id or f"{self._session} {line.timestamp} {usage}"
        if not line.request_id:  # gateways then use one message id in several sessions
            name += f" {line.session_id or self._session}"
        request = digest(line.request_id or "", 3)
        found = _request(digest(name), request, claim, at, message.model, usage)
        self.requests.append(
            found if line.cost is None else found._replace(reported_cost=line.cost)
        )
        for number, each in enumerate(usage.iterations or ()):
            if each.type == "advisor_message":  # it is outside the message's own counters
                own = digest(f"{name} {number}")
                self.requests.append(_request(own, request, claim, at, each.model, each))

    def _take_user_line(self, line: Line, message: Message) -> None:
        if line.is_meta or line.is_compact_summary or (line.is_sidechain and not self._is_subagent):
            return
        summary, content = self.summary, message.content or ""
        if isinstance(content, list):
            if content[0].type == "tool_result":
                self._take_results(line, content)
                return
            content = bytes(memoryview(content[0].text)[1:40]).decode(errors="replace")
        if content.startswith(INTERRUPTION):
            self.end_turn(parse_time(line.timestamp) or 0.0, "interrupted")
        elif not content.startswith(NO_PROMPT):
            self.begin_turn(parse_time(line.timestamp) or 0.0)
            summary.is_closed = summary.is_retrying = False
            summary.request_digest = ""
            if summary.parent and not summary.parent.startswith(ALIAS):
                summary.parent = ""  # it was resumed here after it had moved to the background

    def _take_results(self, line: Line, blocks: list[Block]) -> None:
        summary = self.summary
        if summary.turn in ("", "open"):
            self.continue_turn(parse_time(line.timestamp) or 0.0)
        for block in blocks:
            call = summary.calls.pop(block.tool_use_id, None)
            if call and call.name in _TIMER_TOOLS and line.tool_use_result:
                self._take_timer(line, call, summary.cron_rules.pop(block.tool_use_id, ""))

    def _take_timer(self, line: Line, call: Call, cron: str) -> None:
        result, summary = TOOL_RESULT.one(line.tool_use_result), self.summary
        if result is None:
            return
        if call.name == "Workflow":
            summary.workflow_names[result.run_id] = result.workflow_name[:200]
        elif call.name == "CronDelete":
            summary.timers.pop(result.id, None)
        elif call.name == "ScheduleWakeup":
            summary.timers["wakeup"] = Timer(
                call.at, parse_time(result.scheduled_for, per_second=1000)
            )
        elif not result.durable:
            next_at = parse_time(result.next_fire_at, per_second=1000)
            rule = cron if result.recurring else ""
            summary.timers[result.id] = Timer(call.at, next_at, result.human_schedule[:100], rule)

    def _take_attempt(self, line: Line) -> None:
        """A request is about to be sent. Its line can land after the reply's."""
        summary, at = self.summary, parse_time(line.timestamp) or 0.0
        if not (line.query_source or "").startswith(_TURN_SOURCES):
            return
        summary.request_id = line.id or ""
        if at > summary.active_at:
            self.continue_turn(at)
            digest = (line.request_digest or "")[:16]
            summary.is_retrying = bool(digest) and digest == summary.request_digest
            summary.request_digest, summary.is_closed = digest, False

    def _take_system_line(self, line: Line) -> None:
        summary = self.summary
        if line.subtype == "turn_duration":
            if summary.turn in ("", "open", "done"):
                self.end_turn(parse_time(line.timestamp) or 0.0, "done")
            agents, workflows = line.pending_background_agent_count, line.pending_workflow_count
            summary.background_work = (agents or 0) + (workflows or 0)
        elif line.subtype == "api_error":
            summary.is_retrying = True
        elif line.subtype == "compact_boundary":
            summary.context = line.compact_metadata.post_tokens if line.compact_metadata else None

    def _take_other_line(self, line: Line) -> None:
        summary = self.summary
        if line.type == "cost-state":
            is_a_later_process = summary.is_closed and line.start_time != summary.closer_started_at
            if is_a_later_process and summary.turn in ("open", "failed"):
                self.end_turn(0, "interrupted")  # it has been resumed since, so it was seen
            summary.is_closed, summary.closer_started_at = True, line.start_time
            # Esc before any reply writes nothing. Only the `/exit` after it shows, as input.
            if summary.turn == "open" and summary.has_new_input:
                self.end_turn(0, "interrupted")
        elif line.type == "file-history-snapshot":
            summary.has_new_input |= not line.is_snapshot_update
        elif line.custom_title:
            if not is_made_from_a_prompt(line.custom_title):
                summary.title, summary.has_own_title = line.custom_title[:200], True
        elif line.ai_title and not summary.has_own_title:
            summary.title = line.ai_title[:200]
        elif line.relocated_cwd:
            summary.folder, summary.is_folder_certain = line.relocated_cwd, True
        elif line.continued_in_session_id:
            summary.parent, summary.agent = line.continued_in_session_id, "before the background"
            self.end_turn(0, "interrupted" if summary.turn == "open" else summary.turn)
        elif line.attachment and (line.attachment.sent or line.attachment.came):
            self._take_model_call(line, line.attachment)
        elif line.data and (inner := line.data.message) and inner.message and inner.message.usage:
            inner.is_sidechain = True  # a progress line repeats what a subagent's own file has
            self._count(
                inner, inner.message, inner.message.usage, parse_time(inner.timestamp) or 0.0
            )

    def _take_model_call(self, line: Line, attachment: Attachment) -> None:
        at, call = parse_time(line.timestamp) or 0.0, attachment.came
        is_compacting = call is None and bytes(attachment.source) == b'"compact"'
        self.summary.compacting_since = at if is_compacting else 0.0
        if call and call.usage:
            name = digest(call.request_id or f"{self._session} {line.timestamp}")
            self.requests.append(_request(name, 0, UNMARKED, at, call.model, call.usage))


def _request(
    message: int, request: int, claim: int, at: float, model: str | None, usage: Usage
) -> Request:
    written, kinds, tools = (
        usage.cache_creation_input_tokens or 0,
        usage.cache_creation,
        usage.server_tool_use,
    )
    for_an_hour = min(kinds.ephemeral_1h_input_tokens or 0, written) if kinds else 0
    return Request(
        message=message,
        request=request,
        claim=claim,
        at=int(at),
        model=model or "",
        speed="fast" if usage.speed == "fast" else "",
        input=usage.input_tokens or 0,
        output=usage.output_tokens or 0,
        cache_read=usage.cache_read_input_tokens or 0,
        cache_write=written - for_an_hour,
        cache_write_1h=for_an_hour,
        web_searches=(tools.web_search_requests or 0) if tools else 0,
    )


def _context(usage: Usage) -> int:
    """With an advisor, the top-level counts add up several passes over one context."""
    if usage.iterations:
        usage = next((it for it in reversed(usage.iterations) if it.type == "message"), usage)
    cached = (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
    return (usage.input_tokens or 0) + cached
