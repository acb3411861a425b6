"""Long use, constant churn, other shapes of store, and ten times the size."""

import os
import random
import subprocess
import sys
import time

import psutil

from collab_tui.demo.omo import write
from tests.bench import stores
from tests.bench.rig import median, p95

UPDATES = 100_000
WRITER = """
import random, sys, time
from pathlib import Path
from tests.bench import stores
count, rate, *projects = sys.argv[1:]
dead = {"leaseHolderPid": 4_300_000}
shapes = [stores.checkpoint(f"busy-{n}", "paused", 6, time.time() + n, **dead) for n in range(9)]
began = time.monotonic()
for n in range(int(count)):
    time.sleep(max(began + n / int(rate) - time.monotonic(), 0))
    stores.save(Path(random.choice(projects)), random.choice(shapes) | {"name": f"update-{n}"})
stores.save(Path(projects[0]), shapes[-1] | {"name": "the-last-write"})
"""


def footprint(app):
    process = psutil.Process(app.process.pid)
    app.rest(3)
    return app.megabytes(), process.num_fds(), process.num_threads(), len(process.children())


def endurance(rig):
    projects = [stores.omo_project(rig.root / f"churn-{n}", 50) for n in range(20)]

    def writer(count, rate):
        return subprocess.Popen([sys.executable, "-c", WRITER, str(count), str(rate), *projects])

    def churn(count, rate):
        with writer(count, rate) as writing:
            while writing.poll() is None:
                app.send(random.choice("jjkk0123456789cr"))
                app.rest(0.2)

    with rig.start(*projects) as app:
        app.until("holder dead", app.began)
        churn(UPDATES // 10, 1500)
        before = footprint(app)
        churn(UPDATES // 2, 1500)
        halfway = footprint(app)[0]
        churn(UPDATES // 2, 1500)
        names, units, limits = (
            ("memory", "descriptors", "threads", "children"),
            ("MB", "", "", ""),
            (round(before[0] / 20, 1), 0, 0, 0),
        )
        for name, unit, limit, old, new in zip(
            names, units, limits, before, footprint(app), strict=True
        ):
            rig.plain(f"Growth in {name} over {UPDATES:,} updates", new - old, unit, limit)
        rig.plain("Growth in memory over the second half of them", app.megabytes() - halfway, "MB")
        app.send("1rg")
        with writer(5000, 500):
            app.rest(1)
            keys = [app.timed("cr"[n % 2], ("verdict", "wave")[n % 2]) for n in range(60)]
        rig.plain("A view switch at 500 writes a second, p95", p95(keys), "ms", 50)
        rig.plain(
            "From the last write of those to its paint",
            app.until("the-last-write", time.perf_counter()),
            "ms",
        )


def load(rig, project, runs):
    with rig.start(project) as app:
        took = app.until(f"Runs {runs:,}", app.began, timeout=300)
        app.rest(2)
        return took, app.megabytes(), median(app.timed("j", "▌") for _ in range(20))


def shapes(rig):
    for name, runs, options in (
        ("40 runs of 2,000 nodes", 40, {"nodes": (2000, 2000), "paused": 0.5}),
        ("700 runs of 100 KB", 700, {"nodes": (10, 64), "size": 100_000}),
        ("10,000 runs, all paused", 10_000, {"paused": 0.97}),
    ):
        took, megabytes, key = load(rig, stores.omo_project(rig.root / name, runs, **options), runs)
        rig.ratio(f"{name}: load", took, None, "launch")
        rig.ratio(f"{name}: cursor key", key, 5, "key")
        rig.ratio(f"{name}: memory", megabytes, None, "memory")
    many = [stores.omo_project(rig.root / f"many-{n}", 5) for n in range(200)]
    with rig.start(*many) as app:
        app.until("holder dead", app.began)
        app.rest(6)
        rig.ratio(
            "200 workspaces: cursor key", median(app.timed("j", "▌") for _ in range(20)), 5, "key"
        )
        rig.ratio("200 workspaces: memory", app.megabytes(), None, "memory")


def scale(rig):
    one, ten = (
        load(rig, stores.omo_project(rig.root / f"x{runs}", runs), runs)
        for runs in (10_000, 100_000)
    )
    rig.plain("Ten times the runs: time to load", ten[0] / one[0], "x", 10)
    rig.plain("Ten times the runs: memory", ten[1] / one[1], "x", 10)
    rig.ratio("Ten times the runs: cursor key", ten[2], 5, "key")


def peers(rig):
    """Set COLLAB_TUI_PEERS to a folder that has `tl`, `posting` and `harlequin`."""
    folder, log = os.environ.get("COLLAB_TUI_PEERS", ""), rig.root / "peer.log"
    write(log, "a-line-of-the-log\n" * 100)
    for program, arguments, text in (
        ("tl", [log], "a-line-of-the-log"),
        ("posting", [], "Collection"),
        ("harlequin", [], "Data Catalog"),
    ):
        if not os.path.exists(path := os.path.join(folder, program)):
            print(f"{program}: skipped, since it is not in COLLAB_TUI_PEERS")
            continue
        launches = []
        for _ in range(6):
            with rig.start(*arguments, command=[path]) as app:
                launches.append(app.until(text, app.began))
        rig.ratio(f"Launch of {program}", median(launches[1:]), None, "launch")
