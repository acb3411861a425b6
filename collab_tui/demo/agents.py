"""Writes the per-user folders of Claude Code and Codex."""

import json
import time
from pathlib import Path
from typing import Any

from collab_tui.demo.memory import json_lines
from collab_tui.demo.omo import made_up_id, write
from collab_tui.model.times import iso, local
from collab_tui.sources.hosts.claude.paths import slug


class ClaudeHome:
    def __init__(self, home: Path, project: Path, now: float) -> None:
        self.home, self.project, self.now = home, project, now
        project.mkdir(parents=True, exist_ok=True)
        (home / "sessions").mkdir(parents=True, exist_ok=True)

    def register(self, name: str, pid: int, status: str | None, **fields: Any) -> Path:
        entry = {
            "pid": pid,
            "sessionId": made_up_id(name),
            "cwd": str(self.project),
            "name": name,
            "status": status,
        }
        path = self.home / f"sessions/{pid}.json"
        write(
            path,
            json.dumps(
                entry
                | {"startedAt": time.time() * 1000, "statusUpdatedAt": (self.now - 240) * 1000}
                | fields
            ),
        )
        return path

    def transcript(self, name: str, subagent: str = "") -> Path:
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


def codex_usage(given: int, cached: int, made: int) -> dict[str, int]:
    return {
        "input_tokens": given,
        "cached_input_tokens": cached,
        "output_tokens": made,
        "reasoning_output_tokens": made // 2,
        "total_tokens": given + made,
    }


def write_website(
    project: Path, claude_home: Path, codex_home: Path, pids: tuple[int, int, int], now: float
) -> None:
    """`pids` are two live processes and a dead one."""
    claude = ClaudeHome(claude_home, project, now)
    for number, (name, status) in enumerate(
        (("redesign", "busy"), ("fix-login", "waiting"), ("translations", "busy"))
    ):
        claude.register(name, pids[number], status)
        model = "claude-opus-4-5" if number == 0 else "claude-sonnet-4-5"
        replies = [
            claude.reply(name, f"{name}{n}", 30_000 + 4000 * n, 900, model, 86400 * (n < 9) + 60)
            for n in range(24 - 7 * number)
        ]
        json_lines(claude.transcript(name), *replies)
    json_lines(
        claude.transcript("redesign", "a1"),
        claude.reply("redesign", "scout", 18_000, 2400, "claude-haiku-4-5"),
    )
    write(
        claude.transcript("redesign", "a1").with_suffix(".meta.json"),
        json.dumps({"agentType": "Explore"}),
    )
    for name, owner in (("redesign", "lead"), ("translations", "translator")):
        claude.task(made_up_id(name), "1", "List the pages", "completed")
        claude.task(
            made_up_id(name), "2", "Rework each page", "in_progress", owner=owner, blockedBy=["1"]
        )
        claude.task(made_up_id(name), "3", "Check the links", "pending", blockedBy=["2"])
    usage = codex_usage(52_000, 40_000, 3100)
    counted = codex_event(
        "token_count", now - 500, info={"total_token_usage": usage, "last_token_usage": usage}
    )
    json_lines(
        rollout(codex_home, project, "review", now - 600),
        counted,
        codex_event("task_complete", now - 490),
    )
