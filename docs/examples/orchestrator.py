"""Run `python orchestrator.py job.json`, and open job.json with local_pids = true."""

import json
import os
import sys
import time
from pathlib import Path

nodes = [{"id": "build", "state": "running"}]
nodes += [{"id": "test", "state": "pending", "depends_on": ["build"]}]
workspace = {
    "runs": [{"id": "7", "name": "my-job", "status": "paused", "nodes": nodes}],
    "claims": [{"id": "7", "pid": os.getpid()}],  # a claim with a run's id is its lease
}
snapshot = {"schema": 1, "generated_at": time.time(), "workspaces": [workspace]}

draft = Path(f"{sys.argv[1]}.tmp")
draft.write_text(json.dumps(snapshot))
draft.replace(sys.argv[1])  # so that a reader never sees half of it
input("The run reads 'resuming' until you press enter.")
