"""The demo's snapshot file, as a third-party orchestrator would write it."""

import json
from pathlib import Path

from collab_tui.demo.files import write
from collab_tui.model.times import iso
from collab_tui.system import pids


def write_snapshot(path: Path, holder: int, now: float) -> None:
    nodes = [
        {"id": "compile", "state": "completed"},
        {"id": "package", "state": "running", "depends_on": ["compile"], "started_at": now - 95},
        {"id": "sign", "state": "pending", "depends_on": ["package"]},
    ]
    # A claim that is older than its process would mean that the pid has been reused.
    claimed_at = max(now, pids.Prober()(holder).started_at or now)
    workspace = {
        "runs": [{"id": "42", "name": "nightly-build", "status": "running", "nodes": nodes}],
        "claims": [{"id": "42", "pid": holder, "written_at": claimed_at}],
    }
    write(path, json.dumps({"schema": 1, "generated_at": iso(now), "workspaces": [workspace]}))
