"""A collabd workspace with 5,000 sessions, 500 claims and a 10 MB log that is being appended to."""

import random
import threading
import time
from contextlib import contextmanager
from functools import partial

from collab_tui.demo.collabd import CollabdWriter
from collab_tui.demo.files import made_up_id
from tests.bench.rig import median


def big_site(rig):
    site = CollabdWriter(rig.root / "hive", rig.root / "home/workbuddy", time.time())
    ids = [made_up_id(str(n)) for n in range(5000)]
    sessions = [
        {
            "id": session,
            "cwd": str(site.root),
            "title": f"[协作]-[hive]-N{n} work",
            "status": "working" if n < 300 else "completed",
            "updated_at": site.millis(n + 60),
        }
        for n, session in enumerate(ids)
    ]
    site.insert("sessions", *sessions)
    nodes = [
        {
            "id": f"N{n}",
            "title": "work",
            "line": f"line{n % 9}",
            "deps": [f"N{random.randrange(500)}"] * (n > 500),
        }
        for n in range(1000)
    ]
    site.put("taskgraph.json", {"goal": "the-goal", "nodes": nodes})
    site.put(
        "tasks.json", {f"N{n}": {"state": "running", "line": f"line{n % 9}"} for n in range(500)}
    )
    for n in range(500):
        site.claim(f"N{n}", f"worker@line{n % 9}@{ids[n]}", random.randrange(900))
    for _ in range(20_000):
        site.transition(random.choice(ids), random.choice(["idle", "tool_executing"]), 30)
        site.log("[SandboxShell] ProcessOutput | content=" + "output " * 40, 30)
    return site, ids


@contextmanager
def appending(site, ids):
    """Fifty lines a second, of which one is a transition."""
    stop = threading.Event()

    def write():
        while not stop.wait(0.02):
            if random.random() < 0.02:
                site.transition(random.choice(ids[1:300]), "tool_executing", site.now - time.time())
            site.log("[SandboxShell] ProcessOutput | content=more", 0)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        yield
    finally:
        stop.set()
        writer.join()


def collabd(rig):
    site, ids = big_site(rig)
    with appending(site, ids):
        launches = []
        for _ in range(5):
            with rig.start(site.root) as app:
                launches.append(
                    (app.until("the-goal", app.began), app.until("Sessions 5,000", app.began))
                )
        rig.ratio("collabd: launch to first rows", median(t[0] for t in launches), 1.9, "launch")
        rig.ratio("collabd: launch to everything", median(t[1] for t in launches), 7, "launch")
        with rig.start(site.root) as app:
            app.until("Sessions 5,000", app.began)
            app.rest(2)
            views = [app.timed("cs"[n % 2], ("verdict", "activity")[n % 2]) for n in range(20)]
            rig.ratio("collabd: view switch", median(views), 10, "key")
            rig.ratio(
                "collabd: cursor key", median(app.timed("j", "▌") for _ in range(40)), 5, "key"
            )
            app.send("g")
            took = {"log line": [], "database write": [], "new claim": []}
            for n in range(12):
                ask = partial(
                    site.transition, ids[0], "waiting_for_permission", site.now - time.time()
                )
                took["log line"].append(app.timed(ask, "! waiting"))
                retitle = partial(site.session, f"title-{n}", id=ids[0])
                took["database write"].append(app.timed(retitle, f"title-{n}"))
                app.rest(0.7)
                took["new claim"].append(
                    app.timed(partial(site.claim, f"X{n}", "x", 0), f"Claims {501 + n}")
                )
                site.transition(ids[0], "idle", site.now - time.time())
                app.rest(1)
            for name, samples in took.items():
                rig.ratio(f"collabd: {name} to paint", median(samples), 15, "key")
            rig.plain("collabd: CPU while the log grows", app.cpu_percent(5), "%")
            rig.ratio("collabd: memory", app.megabytes(), 2.5, "memory")
    rig.ratio("collabd: status", rig.whole_process("status", site.root, runs=3), None, "launch")
