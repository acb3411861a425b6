"""Writes Codex's files in the form that version 0.177.4 has."""

import json
import time
import uuid
from functools import cached_property

from collab_tui.demo.files import json_lines
from tests.support.claude import stamp


def thread_id():
    """Like a UUIDv7, it begins with a clock that all recent ids share."""
    return f"01a2d6ed{str(uuid.uuid4())[8:]}"


class Codex:
    def __init__(self, home, project, start):
        self.home, self.project, self.start = home, project, start
        (home / "thread-writer-locks").mkdir(parents=True)

    @cached_property
    def daemon(self):
        return self.start("codex", "app-server", "--managed-daemon", folder=self.home)

    def kill_the_daemon(self):
        self.daemon.kill()
        del self.daemon

    def terminal(self, folder=None, **options):
        return self.start("codex", folder=folder or self.project, on_a_terminal=True, **options)

    def thread(self, folder=None, ago=0, **header):
        """One that no process holds."""
        return Thread(self, folder or self.project, ago, header)

    def open(self, folder=None, **header):
        return self.thread(folder, **header).load()


class Thread:
    """Its lines are dated `ago` seconds before they are written."""

    def __init__(self, codex, folder, ago, header):
        self.codex, self.folder, self.ago, self.id = codex, folder, ago, thread_id()
        self.header = {"id": self.id, "session_id": self.id, "cwd": str(folder)}
        self.header |= {"cli_version": "0.177.4", "git": {"branch": "main"}} | header
        name = time.strftime("%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S")
        self.path = codex.home / f"sessions/{name}-{self.id}.jsonl"
        self.lock = codex.home / f"thread-writer-locks/{self.id}.lock"
        self.holder, self._last_call = None, ""

    def load(self, holder=None):
        """Launch or resume it. Neither writes to the rollout."""
        self.holder, self.ago = holder or self.codex.daemon, 0
        self.lock.unlink(missing_ok=True)
        self.holder.hold(self.lock)
        if self.path.exists():
            self.holder.hold(self.path)
        return self

    def unload(self):
        self.lock.unlink()
        self.holder.kill()
        return self

    def line(self, kind, **payload):
        at = time.time() + 0.001 - self.ago  # a stamp is cut to milliseconds
        json_lines(self.path, {"timestamp": stamp(at), "type": kind, "payload": payload})
        return self

    def event(self, kind, **payload):
        return self.line("event_msg", type=kind, **payload)

    def item(self, kind, text):
        return self.event("item_completed", item={"type": kind, "content": [{"text": text}]})

    def begin_turn(self):
        if not self.path.exists():
            self.line("session_meta", **self.header)
            if self.holder:
                self.holder.hold(self.path)
        return self.event("task_started", model_context_window=200_000)

    def prompt(self, text="Do it", **context):
        usual = {"model": "gpt-5-codex", "cwd": str(self.folder), "approval_policy": "on-request"}
        return self.begin_turn().line("turn_context", **(usual | context)).item("UserMessage", text)

    def call(self, name="exec_command", **given):
        self._last_call = f"call_{uuid.uuid4().hex}"
        call = {"name": name, "call_id": self._last_call, "arguments": json.dumps(given)}
        return self.line("response_item", type="function_call", **call)

    def escalate(self, command="make deploy"):
        return self.call(cmd=command, sandbox_permissions="require_escalated")

    def result(self):
        return self.line("response_item", type="function_call_output", call_id=self._last_call)

    def finish(self, text="Done."):
        usage = {"input_tokens": 900, "output_tokens": 5}
        self.line("token_usage_record", response_id=uuid.uuid4().hex, usage=usage)
        return self.item("AgentMessage", text).event("task_complete", last_agent_message=text)

    def interrupt(self):
        return self.event("turn_aborted", reason="interrupted")

    def fail(self, info):
        return self.event("task_complete", error={"message": "SECRET", "codex_error_info": info})

    def pad(self, size):
        """Lines that say nothing about its state."""
        for _ in range(size // 50_000):
            self.line("world_state", text="x" * 50_000)
        return self

    def name(self, name):
        json_lines(self.codex.home / "session_index.jsonl", {"id": self.id, "thread_name": name})
        return self

    def _relative(self, **header):
        other = self.codex.thread(self.folder, self.ago, **header)
        return other.load(self.holder) if self.holder else other

    def subagent(self):
        root = self.header["session_id"]
        return self._relative(session_id=root, parent_thread_id=self.id, thread_source="subagent")

    def fork(self):
        return self._relative(forked_from_id=self.id)

    def side_chat(self):
        source = "tui_side_chat"
        return self._relative(forked_from_id=self.id, attached_thread=True, thread_source=source)

    def rewind(self):
        self.path = self.path.with_stem(f"{self.path.stem}_{thread_id()}")
        self.header["history_base"] = {"thread_id": self.id}
        return self

    def archive(self):
        (self.codex.home / "archived_sessions").mkdir(exist_ok=True)
        self.path = self.path.rename(self.codex.home / "archived_sessions" / self.path.name)
        return self
