"""The real Codex in a tmux pane."""

import json

import psutil

from tests.live.drivers.agent import Agent
from tests.live.programs import CODEX

_CONFIG = """
model_provider = "loopback"
approval_policy = "on-request"
sandbox_mode = "workspace-write"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = {{ plugins = false, apps = false, daemon_updates = false }}
projects."{project}".trust_level = "trusted"

[model_providers.loopback]
name = "loopback"
base_url = "{url}/v1"
wire_api = "responses"
experimental_bearer_token = "made-up-key"
request_max_retries = 0
stream_max_retries = 0
"""


def configure(home, project, url):
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(_CONFIG.format(project=project, url=url))


class Codex(Agent):
    prompt_mark = "›"

    def __init__(self, pane, home, model, *arguments, daemon):
        super().__init__(pane, model)
        self._folder, self._daemon = home / ".codex", daemon
        pane.start(CODEX, *arguments, *([] if daemon else ["--no-daemon"]))
        pane.wait_until(lambda screen: "· ~/shop" in screen and self._locks())

    def _locks(self):
        return sorted(self._folder.glob("thread-writer-locks/[0-9a-f]*.lock"))

    @property
    def newest_thread(self):
        """The ids begin with a clock, so the newest sorts last."""
        return self._locks()[-1].stem

    @property
    def pid(self):
        """The process that holds the thread: the daemon, or the child of the Node launcher."""
        if self._daemon:
            return json.loads((self._folder / "app-server-daemon/daemon.pid").read_text())["pid"]
        (launcher,) = psutil.Process(self.pane.shell_pid).children()
        (native,) = launcher.children()
        return native.pid

    def submit(self, text):
        self.pane.paste(text)
        self.pane.wait_until(lambda screen: f"› {text}" in screen)
        self.pane.press("Enter")

    def wait_until_busy(self):
        self.pane.wait_for("esc to interrupt")

    def finish_turn(self):
        """Sends a prompt, and waits until its reply is on the screen."""
        reply = self._model.new_reply()
        self.prompt(reply)
        self.pane.wait_for(reply.text)
        self.wait_until_idle()

    def wait_until_idle(self):
        self.pane.wait_until(lambda screen: "esc to interrupt" not in screen)

    def rewind(self):
        """Goes back to before the last prompt."""
        self.pane.press("Escape")
        self.pane.wait_for("esc again")
        self.pane.press("Escape")
        self.pane.wait_for("↵ rewind")
        self.pane.press("Enter")
        self.pane.wait_for("Conversation reverted")
        self.clear_prompt()

    def fork(self):
        """Returns the id of the new thread."""
        self.submit("/fork")
        self.pane.wait_for("Use current Git worktree")
        self.pane.press("Enter")
        self.pane.wait_for("Fork created")
        return self.newest_thread

    def quit(self):
        self.submit("/quit")
        self.pane.wait_for_shell()
