"""Writes the per-user folders of Claude Code and Codex."""

import json
import time
from pathlib import Path
from typing import Any

from collab_tui.demo.files import json_lines, made_up_id, write
from collab_tui.model.times import iso, local
from collab_tui.sources.hosts.claude.paths import slug


class ClaudeHome:
    """Writes Claude Code's per-user folder for one project. Sessions are known by name."""

    def __init__(self, home: Path, project: Path, now: float) -> None:
        self.home, self.project, self.now = home, project, now
        project.mkdir(parents=True, exist_ok=True)
        (home / "sessions").mkdir(parents=True, exist_ok=True)

    def register(
        self, name: str, pid: int, status: str | None, file_number: int = 0, **fields: Any
    ) -> Path:
        """Write the file that registers a running session. It is named after `pid` by default."""
        entry = {
            "pid": pid,
            "sessionId": made_up_id(name),
            "cwd": str(self.project),
            "kind": "interactive",
            "name": name,
            "nameSource": "user",
            "status": status,
            "startedAt": time.time() * 1000,
            "sessionSince": (self.now - 2 * 86400) * 1000,
            "statusUpdatedAt": (self.now - 60) * 1000,
        }
        path = self.home / f"sessions/{file_number or pid}.json"
        write(path, json.dumps(entry | fields))
        return path

    def transcript(self, name: str, subagent: str = "") -> Path:
        """Return the path of a session's transcript, or of one of its subagents'."""
        stem = self.home / "projects" / slug(str(self.project)) / made_up_id(name)
        return (
            stem / f"subagents/agent-{subagent}.jsonl" if subagent else stem.with_suffix(".jsonl")
        )

    def reply(
        self,
        name: str,
        message: str,
        context: int,
        output: int,
        model: str = "claude-sonnet-4-5",
        ago: float = 60,
    ) -> dict[str, Any]:
        """Return a transcript line for a model's reply. `context` and `output` are in tokens."""
        usage = {
            "input_tokens": 10,
            "output_tokens": output,
            "cache_read_input_tokens": context - 110,
            "cache_creation_input_tokens": 100,
        }
        return {
            "type": "assistant",
            "timestamp": iso(self.now - ago),
            "cwd": str(self.project),
            "sessionId": made_up_id(name),
            "requestId": f"req_{message}",
            "message": {"id": f"msg_{message}", "model": model, "usage": usage},
        }

    def task(self, task_list: str, key: str, subject: str, status: str, **fields: Any) -> None:
        write(
            self.home / f"tasks/{task_list}/{key}.json",
            json.dumps({"id": key, "subject": subject, "status": status} | fields),
        )


def rollout(home: Path, project: Path, name: str, now: float, **meta: str) -> Path:
    """Start a Codex transcript, which Codex calls a rollout, and return its path."""
    stamp = local(now, "%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S")
    path = home / f"sessions/{stamp}-{made_up_id(name)}.jsonl"
    json_lines(
        path,
        {
            "timestamp": iso(now),
            "type": "session_meta",
            "payload": {"id": made_up_id(name), "cwd": str(project), **meta},
        },
        {"timestamp": iso(now), "type": "turn_context", "payload": {"model": "gpt-5-codex"}},
    )
    return path


def codex_event(kind: str, at: float, **payload: Any) -> dict[str, Any]:
    return {"timestamp": iso(at), "type": "event_msg", "payload": {"type": kind, **payload}}


def codex_usage(input_tokens: int, cached_tokens: int, output_tokens: int) -> dict[str, int]:
    return {
        "input_tokens": input_tokens,
        "cached_input_tokens": cached_tokens,
        "output_tokens": output_tokens,
        "reasoning_output_tokens": output_tokens // 2,
        "total_tokens": input_tokens + output_tokens,
    }


class _TranscriptWriter:
    """Writes one Claude Code transcript a step at a time. `ago` is in seconds before now."""

    def __init__(self, claude: ClaudeHome, name: str, model: str, subagent: str = "") -> None:
        self._claude, self._name, self._model, self._subagent = claude, name, model, subagent
        self._replies = 0

    def _write(self, line: dict[str, Any], ago: float) -> None:
        common = {
            "timestamp": iso(self._claude.now - ago),
            "cwd": str(self._claude.project),
            "sessionId": made_up_id(self._name),
            "gitBranch": self._name,
            "version": "2.1.358",
            "isSidechain": bool(self._subagent),
        }
        path = self._claude.transcript(self._name, self._subagent)
        # A session's last activity is read from its transcript's mtime.
        json_lines(path, line | common, mtime=self._claude.now - ago)

    def _reply(self, block: dict[str, Any], stop_reason: str, ago: float) -> None:
        self._replies += 1
        message, context = f"{self._name}{self._subagent}{self._replies}", 4000 * self._replies
        line = self._claude.reply(self._name, message, 26_000 + context, 900, self._model)
        line["message"] |= {"role": "assistant", "content": [block], "stop_reason": stop_reason}
        self._write(line, ago)

    def prompt(self, content: str | list[dict[str, str]], ago: float) -> None:
        self._write({"type": "user", "message": {"role": "user", "content": content}}, ago)

    def call(self, tool: str, arguments: dict[str, str], ago: float) -> str:
        """Write a tool call, and return its id."""
        call_id = f"toolu_{self._name}{self._replies}"
        self._reply(
            {"type": "tool_use", "id": call_id, "name": tool, "input": arguments}, "tool_use", ago
        )
        return call_id

    def read_files(self, count: int, ago: float) -> None:
        for number in range(count):
            call_id = self.call("Read", {"file_path": f"pages/{number}.html"}, ago)
            self.prompt([{"type": "tool_result", "tool_use_id": call_id, "content": "..."}], ago)

    def finish(self, text: str, ago: float) -> None:
        self._reply({"type": "text", "text": text}, "end_turn", ago)
        if not self._subagent:
            self._write({"type": "system", "subtype": "turn_duration"}, ago)

    def reach_the_limit(self, resets_at: float, ago: float) -> None:
        block = {"type": "text", "text": f"Claude AI usage limit reached|{resets_at:.0f}"}
        error = {"isApiErrorMessage": True, "error": "rate_limit", "apiErrorStatus": 429}
        message = {"model": "<synthetic>", "content": [block]}
        self._write({"type": "assistant", "message": message} | error, ago)


def write_website(
    project: Path, claude_home: Path, codex_home: Path, pids: tuple[int, int, int], now: float
) -> None:
    """Write the agent sessions of the demo's website. `pids` are two live pids and a dead one."""
    claude = ClaudeHome(claude_home, project, now)
    working, asking, dead = pids

    def begin(
        name: str, prompt: str, steps: int, model: str = "claude-sonnet-4-5"
    ) -> _TranscriptWriter:
        conversation = _TranscriptWriter(claude, name, model)
        conversation.prompt("Read the site and tell me how it is built", 86_500)
        conversation.read_files(steps, 86_460)
        conversation.finish("It is a static site with one template for each page.", 86_400)
        conversation.prompt(prompt, 600)
        conversation.read_files(steps, 300)
        return conversation

    claude.register("redesign", working, "busy", tmux="site:@1.%1")
    redesign = begin("redesign", "Move every page to the new layout", 11, "claude-opus-4-5")
    redesign.call("Edit", {"file_path": "pages/pricing.html"}, 60)
    explorer = _TranscriptWriter(claude, "redesign", "claude-haiku-4-5", subagent="a1")
    explorer.prompt("List the pages that use the old layout", 500)
    explorer.finish("There are 14.", 400)
    meta = claude.transcript("redesign", "a1").with_suffix(".meta.json")
    write(meta, json.dumps({"agentType": "Explore", "finished": True}))

    claude.register(
        "fix-login", asking, "waiting", waitingFor="permission prompt", tmux="site:@2.%2"
    )
    login = begin("fix-login", "Find out why logging in fails on Safari", 8)
    login.call("Bash", {"command": "npm install cookie@latest"}, 60)

    # A registration names its own pid, so one process can stand in for several.
    claude.register("alt-text", asking, "idle", file_number=1, tmux="site:@3.%3")
    begin("alt-text", "Describe every image", 5).reach_the_limit(now + 7200, 180)

    claude.register("sitemap", working, "idle", file_number=2, tmux="site:@4.%4")
    begin("sitemap", "Generate a sitemap", 2).finish("sitemap.xml lists all 31 pages.", 120)

    claude.register("translations", dead, "busy")
    translations = begin("translations", "Translate the site into Spanish", 4)
    translations.call("Write", {"file_path": "es/index.html"}, 240)

    for name, owner in (("redesign", "lead"), ("translations", "translator")):
        tasks = made_up_id(name)
        claude.task(tasks, "1", "List the pages", "completed")
        claude.task(tasks, "2", "Rework each page", "in_progress", owner=owner, blockedBy=["1"])
        claude.task(tasks, "3", "Check the links", "pending", blockedBy=["2"])
    write_review(codex_home, project, now)


def write_review(home: Path, project: Path, now: float) -> None:
    """Write a Codex thread that has finished and been archived, and so cannot be resumed."""

    def item(kind: str, text: str, at: float) -> dict[str, Any]:
        return codex_event("item_completed", at, item={"type": kind, "content": [{"text": text}]})

    usage = codex_usage(52_000, 40_000, 3100)
    record = {"response_id": "resp_review", "model": "gpt-5-codex", "usage": usage}
    path = rollout(home, project, "review", now - 600, cli_version="0.177.4")
    json_lines(
        path,
        codex_event("task_started", now - 600, model_context_window=258_400),
        item("UserMessage", "Review the changes to the login form", now - 600),
        {"timestamp": iso(now - 500), "type": "token_usage_record", "payload": record},
        item("AgentMessage", "The session cookie lacks SameSite.", now - 500),
        codex_event("task_complete", now - 490),
        mtime=now - 490,
    )
    (home / "archived_sessions").mkdir(exist_ok=True)
    path.rename(home / "archived_sessions" / path.name)
    json_lines(home / "session_index.jsonl", {"id": made_up_id("review"), "thread_name": "review"})
    (home / "thread-writer-locks").mkdir(exist_ok=True)
