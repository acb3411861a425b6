"""Writes a collabd workspace and its host."""

import json
import os
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any

from collab_tui.demo.files import made_up_id, write
from collab_tui.model.times import local

_SCHEMA = """
pragma journal_mode = wal;
create table if not exists sessions (id text primary key, cwd text, title text, custom_title text,
    status text, model text, is_background_automation integer, updated_at integer,
    last_activity_at integer, deleted_at integer);
create table if not exists session_usage (session_id text primary key, used integer, size integer,
    credit_json text);
create table if not exists automations (id text primary key, name text, status text,
    schedule_type text, next_run_at integer, scheduled_at text, rrule text, cwds text,
    model_id text, model_is_thinking integer, deleted_at integer);
create table if not exists automation_runs (thread_id text primary key, automation_id text,
    thread_title text, result_success integer, failure_code text, metadata_json text,
    created_at integer, updated_at integer);
"""
_SCRIPT = """\
import os
import sys

print("A made-up collabd for", os.environ["COLLABD_WORKSPACE"], "was given", *sys.argv[1:])
"""


class CollabdWriter:
    """Writes a collabd workspace and its host's folder. `ago` is in seconds before `now`."""

    def __init__(self, root: Path, host: Path, now: float, **config: Any) -> None:
        self.root, self.host, self.now = root, host, now
        self.inbox = root / "tmp/supervise-inbox"
        self.database = host / "workbuddy.db"
        write(root / ".workbuddy/collab/collabd.config.json", json.dumps(config))
        self.script = host / "skills/multi-session-collab/scripts/collabd.py"
        write(self.script, _SCRIPT)
        (self.inbox / "claims").mkdir(parents=True, exist_ok=True)
        (host / "logs").mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.database)) as connection:
            connection.executescript(_SCHEMA)

    def put(self, name: str, content: object, ago: float = 0) -> Path:
        """Write a file in the inbox. Content that is not text is written as JSON."""
        text = (
            content
            if isinstance(content, str)
            else json.dumps(content, ensure_ascii=False, indent=1)
        )
        write(self.inbox / name, text, self.now - ago)
        return self.inbox / name

    def insert(self, table: str, *rows: dict[str, Any]) -> None:
        with closing(sqlite3.connect(self.database)) as connection, connection:
            for row in rows:
                placeholders = ", ".join("?" * len(row))
                connection.execute(
                    f"replace into {table} ({', '.join(row)}) values ({placeholders})",
                    [*row.values()],
                )

    def millis(self, ago: float) -> int:
        return int((self.now - ago) * 1000)

    def session(self, title: str, status: str = "working", ago: float = 60, **columns: Any) -> str:
        """Add a session to the host's database, and return its id."""
        row = {"id": made_up_id(title), "cwd": str(self.root), "title": title, "status": status}
        self.insert(
            "sessions", row | {"model": "demo-model", "updated_at": self.millis(ago)} | columns
        )
        return row["id"]

    def claim(self, node: str, holder: str, ago: float) -> Path:
        folder = self.inbox / "claims" / node
        write(folder / "holder", f"{holder}\r\n")
        os.utime(folder, (self.now - ago,) * 2)
        return folder

    def day_folder(self) -> Path:
        return self.host / "logs" / local(self.now, "%Y-%m-%d")

    def log(self, text: str, ago: float) -> None:
        at = datetime.fromtimestamp(self.now - ago)
        self.day_folder().mkdir(exist_ok=True)
        with (self.day_folder() / f"{self.root.name}__{'0' * 32}.log").open("ab") as file:
            file.write(
                f"[{at.year}/{at.month}/{at.day} {at:%H:%M:%S}.000] [Info] {text}\r\n".encode()
            )

    def transition(self, session: str, to: str, ago: float) -> None:
        """Log that a session has entered the state `to`."""
        busy = json.dumps(to != "idle")
        self.log(
            f"[SessionRunStateMachine] transition | sessionId={session} | to={to} | busy={busy}",
            ago,
        )

    def prompt(self, session: str, parked: bool, ago: float) -> None:
        """Log that a session was sent a prompt. A `parked` one is queued and not delivered."""
        route = (
            "route=parkInQueue hasWaiter=false" if parked else "route=resolveWaiter hasWaiter=true"
        )
        self.log(f"[AcpView][PromptIterator] received prompt session={session} {route}", ago)

    def heartbeat(self, pid: int, at: float) -> None:
        path = self.root / ".workbuddy/collab/logs/supervise-heartbeat.json"
        write(path, json.dumps({"pid": pid, "ts": at, "round": 12}))

    def spend(self, session: str, context: int, turns: list[tuple[int, float]]) -> None:
        """Write a session's usage. Each turn is its number of tool calls and its credits."""
        lines = [
            {
                "type": "function_call",
                "callId": f"call-{number}-{step}",
                "name": "Read",
                "arguments": json.dumps({"file_path": f"catalogue/shelf-{step + 1}.csv"}),
                "timestamp": self.millis(300 * (len(turns) - number)),
                "providerData": {
                    "conversationRequestId": f"turn-{number}",
                    "stepSeq": step,
                    "usage": {"inputTokens": context, "outputTokens": 250},
                    "rawUsage": {
                        "credit": credits / calls,
                        "prompt_cache_hit_tokens": context - 400,
                    },
                },
            }
            for number, (calls, credits) in enumerate(turns)
            for step in range(calls)
        ]
        results = [
            {"type": "function_call_result", "callId": line["callId"], "output": "212 rows"}
            for line in lines[:-1]
        ]
        lines[-1:-1] = results
        path = self.host / "projects" / self.root.name / f"{session}.jsonl"
        write(path, "".join(json.dumps(line) + "\n" for line in lines))
        by_turn = json.dumps(
            {f"turn-{number}": credits for number, (_, credits) in enumerate(turns)}
        )
        self.insert(
            "session_usage", {"session_id": session, "used": context, "credit_json": by_turn}
        )

    def schedule(self, name: str, ago: float, rule: str = "", **columns: Any) -> str:
        """Add a schedule that is due `ago`, and return its id. With a `rule`, it recurs."""
        row = {
            "id": made_up_id(name),
            "name": name,
            "status": "ACTIVE",
            "schedule_type": "recurring" if rule else "once",
            "scheduled_at": None if rule else local(self.now - ago, "%Y-%m-%dT%H:%M:%S"),
            "next_run_at": self.millis(ago) if rule or ago < 0 else None,
            "rrule": rule,
            "cwds": json.dumps([str(self.root)]),
            "model_id": "demo-model",
            "model_is_thinking": 1,
        }
        self.insert("automations", row | columns)
        return made_up_id(name)

    def fire(
        self, schedule: str, ago: float, conclusion: str = "", session: str = "", refusal: str = ""
    ) -> None:
        """Record a run of a schedule. With a `refusal`, the host refused it for that reason."""
        session = session or made_up_id(f"{schedule} {ago}")
        row = {
            "thread_id": made_up_id(f"run {schedule} {ago}"),
            "automation_id": schedule,
            "thread_title": conclusion,
            "failure_code": "automation-request-refused" if refusal else None,
            "metadata_json": json.dumps({"runKind": "scheduled", "sessionId": session}),
            "updated_at": self.millis(ago),
        }
        self.insert("automation_runs", row)
        if refusal:
            log = (
                self.host
                / "logs"
                / local(self.now - ago, "%Y-%m-%d")
                / f"sdk/conversations/{session}.log"
            )
            write(
                log, f"- prompt:dispatch-failed:terminalError {json.dumps({'details': refusal})}\n"
            )
