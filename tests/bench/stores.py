"""Generated stores. Each run of the benchmarks draws new ones."""

import json
import os
import random
import time

from collab_tui.demo.files import write
from collab_tui.demo.omo import ScriptedRun, Step

WORDS = ["refactor", "the", "parser", "and", "keep", "测试", "tests", "green", "then", "report\n"]


def checkpoint(name, status, nodes, began, size=8000, **holders):
    done = nodes if status == "completed" else random.randrange(nodes)
    state = "failed" if status == "failed" else "running"
    steps = [
        Step(
            f"step-{n}",
            "completed" if n < done else state if n == done else "pending",
            " ".join(f"step-{m}" for m in random.sample(range(min(n, done)), min(n, done, 2))),
            error="it went wrong" if n == done and status == "failed" else "",
        )
        for n in range(nodes)
    ]
    document = ScriptedRun(name, status, steps, began, holders).checkpoint()
    spare = max(size - len(json.dumps(document)), 0) // nodes // 8
    prompts = [" ".join(random.choices(WORDS, k=spare)) for _ in steps]
    document["definition"] = {"nodes": [{"prompt": prompt} for prompt in prompts]}
    return document


def save(project, document, mtime=None):
    path = project / ".omo/senpi-task/dag/runs" / f"{document['runId']}.json"
    write(path, json.dumps(document, separators=(",", ":"), ensure_ascii=False), mtime)
    return path


def omo_project(project, runs, nodes=(3, 9), paused=0.01, size=8000):
    """Mostly finished runs. The newest is `run-0`, which is paused with a dead lease."""
    now = time.time()
    for n in range(runs):
        status = random.choices(["paused", "failed", "completed"], [paused, 0.03, 0.97 - paused])[0]
        status = status if n else "paused"
        holders = {"leaseHolderPid": 4_300_000 + n} if status == "paused" else {}
        began = now - 3600 - n * 50
        document = checkpoint(f"run-{n}", status, random.randint(*nodes), began, size, **holders)
        save(project, document, began)
    os.sync()
    return project
