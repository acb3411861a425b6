"""OmO stores for tests."""

import json
import os
import time

from collab_tui.demo.files import write
from collab_tui.demo.omo import ScriptedRun, Step

DEAD = 4_300_000
"""Above the largest pid that Linux and macOS hand out."""


def two_active():
    return [Step("left", "running"), Step("right", "running"), Step("join", after="left right")]


def put_run(project, name="rollout", status="paused", steps=None, began=None, age=0, **fields):
    """Write a run, and return its checkpoint's path. `lease` and `previous` are pids."""
    keys = {"lease": "leaseHolderPid", "previous": "previousLeaseHolderPid"}
    extra = {keys.get(key, key): value for key, value in fields.items()}
    steps = two_active() if steps is None else steps
    path = ScriptedRun(name, status, steps, began or time.time() - 60, extra).save(project)
    if age:
        os.utime(path, (time.time() - age,) * 2)
    return path


def load(path):
    return json.loads(path.read_bytes())


def edit(path, **fields):
    write(path, json.dumps(load(path) | fields))


def task_files(project, folder="tasks"):
    return sorted(project.glob(f".omo/senpi-task/{folder}/*"))


def edit_node(path, index=0, without=(), **fields):
    nodes = load(path)["nodes"]
    nodes[index] = {k: v for k, v in nodes[index].items() if k not in without} | fields
    edit(path, nodes=nodes)
