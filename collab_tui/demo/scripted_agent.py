"""One of the demo's agents, as a running program. It stands in for Claude Code."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from collab_tui.demo import console, keyboard
from collab_tui.demo.recorder import Recorder
from collab_tui.demo.scripts import Call, Prompt, Reply, Role, Step

_SECONDS_PER_CALL = 4.0
_SECONDS_AFTER_AN_ANSWER = 1.0
_REPLY_TO_ANY_PROMPT = (
    Call("Read", {"file_path": "README.md"}, "(the file's text)"),
    Reply("I am only a script, so that is all I can do. A real agent would be at work by now."),
)


class ScriptedAgent:
    def __init__(self, root: Path, role: Role, is_resumed: bool) -> None:
        self._role = role
        self._resumed_at = time.time() if is_resumed else None
        self._recorder = Recorder(root, role, time.time())
        self._registration: Path | None = None

    def run(self) -> None:
        """Play the role, and then take prompts until the user exits. A resumed one only waits."""
        role, started_at = self._role, time.time()
        console.show_heading(role.name)
        for step in role.past:
            console.show(step)
        with keyboard.taking_single_keys(), suppress(EOFError, KeyboardInterrupt):
            if self._resumed_at:
                self._report("idle")
            elif role.future:
                self._play(role.future, first_began_at=time.time() - role.ago)
            else:
                self._report("idle", since=time.time() - role.ago)
            while (prompt := console.read_prompt()) != "/exit":
                self._recorder.record(Prompt(prompt), time.time())
                self._play(_REPLY_TO_ANY_PROMPT)
        self._recorder.close(started_at, time.time())
        if self._registration:
            self._registration.unlink(missing_ok=True)

    def _play(self, steps: Sequence[Step], first_began_at: float | None = None) -> None:
        """Take a turn. With `first_began_at`, its first call is in the transcript already."""
        for step in steps:
            if not isinstance(step, Call):
                self._recorder.record(step, time.time())
                console.show(step)
                continue
            began_at = first_began_at or time.time()
            if first_began_at is None:
                self._recorder.begin_call(step, began_at)
            first_began_at = None
            if not self._finish_call(step, began_at):
                self._recorder.interrupt(time.time())
                console.show_result("Refused. Say what to do instead.")
                break
        self._report("idle")

    def _finish_call(self, call: Call, began_at: float) -> bool:
        """Ask the user if the call needs that, and run it. Returns False if they refuse."""
        console.show_call(call)
        self._report("busy", began_at, call)
        result = _ask(call)
        if result is None:
            return False
        if call.asks:
            self._report("busy")
        keyboard.ignore_keys_for(_SECONDS_AFTER_AN_ANSWER if call.asks else _SECONDS_PER_CALL)
        self._recorder.end_call(result, time.time())
        console.show_result(result)
        return True

    def _report(self, status: str, since: float | None = None, call: Call | None = None) -> None:
        since = since or time.time()
        self._registration = self._recorder.register(
            os.getpid(), status, since, call, self._resumed_at
        )


def _ask(call: Call) -> str | None:
    """The call's result once the user has had their say, or None if they refuse."""
    if call.asks == "permission":
        is_allowed = console.choose("Do you want to run this?", ["Yes", "No"]) == 0
        return call.result if is_allowed else None
    if call.asks == "question":
        (question,) = call.arguments["questions"]
        options = [f"{each['label']}: {each['description']}" for each in question["options"]]
        choice = console.choose(question["question"], options)
        return None if choice is None else f"The user chose {options[choice]}"
    return call.result
