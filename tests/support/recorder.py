"""Programs that note how they were started, in place of an agent or a user's tool."""

import json
import os
import sys
from contextlib import suppress

import psutil

from tests.support.agents import wait_for

_SCRIPT = """#!{python} -IS
import json, os, sys
facts = dict(words=sys.argv[1:], folder=os.getcwd(), environment=dict(os.environ), pid=os.getpid())
with open({log!r}, "a") as log:
    print(json.dumps(facts), file=log)
{body}
"""
STAYS = "print('the program runs', flush=True); input()"


class Recorder:
    """A program in `folder`. Once it has noted its start it runs `body`, which is Python."""

    def __init__(self, folder, name, body=STAYS):
        folder.mkdir(parents=True, exist_ok=True)
        self.path, self._log = folder / name, folder / f"{name}.starts"
        self._log.touch()
        python = os.path.realpath(sys.executable)
        self.path.write_text(_SCRIPT.format(python=python, log=str(self._log), body=body))
        self.path.chmod(0o755)

    @property
    def starts(self):
        return [json.loads(line) for line in self._log.read_text().split("\n")[:-1]]

    def only_start(self):
        wait_for(lambda: self.starts)
        (start,) = self.starts
        return start

    def end(self):
        """End the newest process, and wait until it has gone."""
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(self.starts[-1]["pid"])
            process.kill()
            wait_for(lambda: not process.is_running())
