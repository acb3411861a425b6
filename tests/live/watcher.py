"""One `collab-tui status --json --watch`, and the report that its stream adds up to."""

import json
import subprocess
import threading

from tests.live.waiting import wait_until
from tests.support.terminal import COMMAND

# Far below the 60 s sweep, so a change that only the sweep would find fails the test.
CHANGE_SECONDS = 15
_LISTS = ("sessions", "runs", "problems", "attention")


def lists_of(snapshot):
    (workspace,) = snapshot["workspaces"]
    return {name: (snapshot | workspace).get(name, []) for name in _LISTS}


class Watcher:
    def __init__(self, project, environment):
        self.output, self.lists = [], None
        self.process = subprocess.Popen(
            [*COMMAND, "status", "--json", "--watch", project],
            env=environment,
            stdout=subprocess.PIPE,
            text=True,
        )
        threading.Thread(target=self._follow, daemon=True).start()
        wait_until(lambda: self.lists, lambda: "collab-tui has printed no snapshot")

    def _follow(self):
        with self.process.stdout as stream:
            for line in stream:
                self.output.append(line)
                document = json.loads(line)
                if document["type"] == "snapshot":
                    self.lists = lists_of(document)
                elif document["type"] == "change":
                    self.lists = {name: self._changed(name, document) for name in _LISTS}

    def _changed(self, name, change):
        put = change.get("put", {}).get(name, [])
        gone = {*change.get("drop", {}).get(name, []), *(record["id"] for record in put)}
        return [record for record in self.lists[name] if record["id"] not in gone] + put

    def wait_until(self, condition, wanted):
        wait_until(
            lambda: condition(self.lists),
            lambda: f"wanted {wanted}, but collab-tui has {json.dumps(self.lists)}",
            CHANGE_SECONDS,
        )

    def row(self, session):
        (row,) = [row for row in self.lists["sessions"] if row["id"] == session]
        return row

    def expect(self, session, state, reason, **fields):
        """Waits for a session's state, and for the one item that it should raise, or for none."""
        wanted = {"id": session, "state": state, "reason": reason} | fields
        items = 1 if state == "waiting" or (state, reason) == ("ended", "died") else 0

        def shown(lists):
            about = [item for item in lists["attention"] if item["about"] == session]
            return len(about) == items and any(
                all(row.get(name) == value for name, value in wanted.items())
                for row in lists["sessions"]
            )

        self.wait_until(shown, f"{wanted} with {items} items")
        for item in self.lists["attention"]:
            assert item["code"] and item["kind"] and item["since_at"], item
