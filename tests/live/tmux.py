"""A tmux server of the test's own, and its panes."""

import math
import shlex
import subprocess
import time

from tests.live.waiting import wait_until

_REPEAT_SECONDS = 2


class Tmux:
    def __init__(self, environment):
        self._environment = environment
        self.panes = []

    def run(self, *arguments):
        command = ["tmux", "-f", "/dev/null", *map(str, arguments)]
        return subprocess.check_output(command, env=self._environment, text=True, timeout=30)

    def open_shell(self, folder, size=(160, 50)):
        """Returns a new pane with a shell in it, so that job control works as it does for users."""
        pane_id = self.run(
            *("new-session", "-d", "-x", size[0], "-y", size[1], "-c", folder),
            *("-P", "-F", "#{pane_id}"),
            *("env", "PS1=shell> ", "bash", "--norc", "--noprofile"),
        )
        self.panes.append(Pane(self, pane_id.strip()))
        self.panes[-1].wait_for_shell()
        return self.panes[-1]


class Pane:
    def __init__(self, tmux, pane_id):
        self._tmux, self._id = tmux, pane_id

    @property
    def text(self):
        return self._tmux.run("capture-pane", "-p", "-t", self._id).rstrip()

    @property
    def title(self):
        return self._show("pane_title")

    @property
    def shell_pid(self):
        return int(self._show("pane_pid"))

    def _show(self, variable):
        return self._tmux.run("display", "-p", "-t", self._id, f"#{{{variable}}}").strip()

    def press(self, *keys):
        self._tmux.run("send-keys", "-t", self._id, *keys)

    def press_until(self, key, condition):
        """The agents drop keys that come just after a dialog opens, and show no sign of it."""
        pressed_at = -math.inf

        def has_worked(screen):
            nonlocal pressed_at
            if condition(screen):
                return True
            if time.monotonic() - pressed_at > _REPEAT_SECONDS:
                self.press(key)
                pressed_at = time.monotonic()
            return False

        self.wait_until(has_worked)

    def paste(self, text):
        """A bracketed paste has a marked end, so an Enter after it is never taken as part of it."""
        self._tmux.run("set-buffer", "--", text, ";", "paste-buffer", "-dp", "-t", self._id)

    def start(self, *command):
        self.wait_for_shell()
        self.paste(f"clear; {shlex.join(map(str, command))}")
        self.press("Enter")
        wait_until(lambda: self._show("pane_current_command") != "bash", lambda: self.text)

    def wait_until(self, condition, **options):
        return wait_until(
            lambda: condition(self.text), lambda: f"the pane shows:\n{self.text}", **options
        )

    def wait_for(self, *texts, **options):
        self.wait_until(lambda screen: all(text in screen for text in texts), **options)

    def wait_for_shell(self):
        self.wait_until(lambda screen: "shell>" in screen and self._at_shell())

    def _at_shell(self):
        return self._show("pane_current_command") == "bash"

    def close(self):
        self._tmux.run("kill-pane", "-t", self._id)
        self._tmux.panes.remove(self)
