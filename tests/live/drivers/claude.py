"""The real Claude Code in a tmux pane."""

import json
from contextlib import suppress

from tests.live.drivers.agent import Agent
from tests.live.programs import CLAUDE
from tests.live.waiting import wait_until

_KEY = "sk-ant-made-up-" + "7" * 20


def configure(home, project, url):
    """Points Claude Code at the mock, and answers the questions of a first start."""
    first_start = {
        "hasCompletedOnboarding": True,
        "hasSeenAutoDefaultNudge": True,
        "customApiKeyResponses": {"approved": [_KEY[-20:]]},
        "projects": {str(project): {"hasTrustDialogAccepted": True}},
    }
    # Jobs and teammates inherit no key from the environment, so it goes in the settings.
    settings = {
        "permissions": {"defaultMode": "default"},
        "env": {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": _KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
            "DISABLE_AUTOUPDATER": "1",
        },
    }
    (home / ".claude").mkdir()
    (home / ".claude.json").write_text(json.dumps(first_start))
    (home / ".claude/settings.json").write_text(json.dumps(settings))


class Claude(Agent):
    prompt_mark = "❯"

    def __init__(self, pane, home, model, *arguments, environment=()):
        super().__init__(pane, model)
        self._folder = home / ".claude"
        earlier = {entry["pid"] for entry in self._registry()}
        pane.start("env", *environment, CLAUDE, *arguments)
        self.pid = wait_until(
            lambda: next(
                (entry["pid"] for entry in self._registry() if entry["pid"] not in earlier), None
            ),
            lambda: f"it has not registered:\n{pane.text}",
        )
        self.wait_for_status("idle")

    def _registry(self):
        for path in self._folder.glob("sessions/*.json"):
            # The file is rewritten in place, so it can be empty for an instant.
            with suppress(FileNotFoundError, json.JSONDecodeError):
                yield json.loads(path.read_text())

    @property
    def _entry(self):
        return wait_until(
            lambda: next((entry for entry in self._registry() if entry["pid"] == self.pid), None),
            lambda: f"it has left the registry:\n{self.pane.text}",
        )

    @property
    def session(self):
        return self._entry["sessionId"]

    def _transcript(self):
        paths = self._folder.glob(f"projects/*/{self.session}.jsonl")
        return "".join(path.read_text(errors="replace") for path in paths)

    def wait_for_status(self, status):
        self.pane.wait_until(lambda _: self._entry.get("status") == status)

    def submit(self, text):
        self.pane.wait_until(lambda _: self.typed is not None)
        self.pane.paste(text)
        self.pane.wait_until(lambda _: (self.typed or "").startswith(text))
        self.pane.press("Enter")

    def wait_until_busy(self):
        self.wait_for_status("busy")

    def finish_turn(self):
        """Sends a prompt, and waits until its reply is on disk, which is later than on screen."""
        reply = self._model.new_reply()
        self.prompt(reply)
        self.pane.wait_until(lambda _: reply.text in self._transcript())
        self.wait_for_status("idle")

    def accept(self, dialog):
        """Takes the first choice in the dialog that has this text."""
        self.pane.press_until("Enter", lambda screen: dialog not in screen)

    def rewind(self):
        """Goes back to before the last prompt."""
        self.submit("/rewind")
        self.pane.wait_for("❯ (current)")
        self.pane.press_until("Up", lambda screen: "❯ (current)" not in screen)
        self.pane.press_until("Enter", lambda screen: "Restore conversation" in screen)
        self.accept("Restore conversation")
        self.wait_for_status("idle")
        self.clear_prompt()

    def quit(self):
        self.submit("/exit")
        self.pane.wait_for_shell()
