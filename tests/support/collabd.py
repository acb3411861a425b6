"""collabd workspaces for tests, and a way to read panels."""

import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from collab_tui.demo.collabd import CollabdWriter
from collab_tui.views.blocks import document
from collab_tui.views.lines import text_of
from tests.support.omo import load


def make_site(root, host=None, now=None, **config):
    host = host or Path(os.environ["CODEBUDDY_CONFIG_DIR"])
    site = CollabdWriter(root, host, now or time.time(), **config)
    site.put("goal.json", {"title": "Ship it", "short": root.name, "acceptance_state": {"V": "no"}})
    nodes = [
        {"id": "A1", "title": "First", "line": "api", "status": "running"},
        {"id": "A2", "title": "Second", "line": "web", "deps": ["A1"], "status": "todo"},
    ]
    site.put("taskgraph.json", {"nodes": nodes})
    site.put("tasks.json", {"A1": {"state": "running", "line": "api"}})
    site.put("queue.json", {"gate": "busy"}, ago=300)
    return site


def sample_workspaces(sample, monkeypatch):
    """The collabd samples, set up as their README says. Returns their folder and their time."""
    root = sample("collabd")
    with closing(sqlite3.connect(root / "host/workbuddy.db")) as connection:
        script = (root / "host/workbuddy.sql").read_text(encoding="utf-8")
        connection.executescript(script.replace("/srv/demo", str(root)))
    clock = load(root / "clock.json")
    for name, age in clock["mtime_age_s"].items():
        os.utime(root / name, (clock["now"] - age,) * 2)
    monkeypatch.setenv("CODEBUDDY_CONFIG_DIR", str(root / "host"))
    return root, clock["now"]


def panel_text(workspace, name):
    """A panel as one line of text with single spaces."""
    panel = workspace.report.panels[name]
    lines = map(text_of, document(panel.blocks, 300, workspace.clock()))
    return " ".join(" ".join([panel.summary, *lines]).split())


def verdicts(workspace):
    return {
        name: holder.judgement.verdict for name, holder in workspace.report.claims_shown.items()
    }
