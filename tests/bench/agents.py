"""Agent sessions under `--all`: the status line, the launch, the index and changes of state."""

import shutil
import time
from contextlib import closing, contextmanager
from functools import partial

from tests.bench.agent_store import AgentStore
from tests.bench.rig import median
from tests.support.corpus import CCUSAGE
from tests.support.scratch import scratch_environment


def agents(rig):
    with store_of(rig, sessions=1000, projects=100, requests_each=200) as store:
        measure(rig, store, "agents", has_targets=True)


def long_lines(rig):
    with store_of(rig, sessions=6000, projects=100, requests_each=4, long_lines=True) as store:
        measure(rig, store, "long lines", has_targets=False)


def ten_times(rig):
    with store_of(rig, sessions=10_000, projects=100, requests_each=200) as store:
        measure(rig, store, "ten times", has_targets=False, runs=1)


@contextmanager
def store_of(rig, **size):
    home, usual = rig.root / "agents", rig.env
    rig.env = scratch_environment(home)
    try:
        with closing(AgentStore(home, **size)) as store:
            yield store
    finally:
        rig.env = usual
        shutil.rmtree(home)


def measure(rig, store, name, has_targets, runs=5):
    def ratio(what, took, limit, yardstick):
        rig.ratio(f"{name}: {what}", took, limit if has_targets else None, yardstick)

    def without_an_index(action):
        shutil.rmtree(store.home / "state", ignore_errors=True)
        return action()

    def launch():
        with rig.start("--all") as app:
            return app.until("100 need you", app.began)

    live, line = store.start_agents(100), partial(rig.once, "status", "--line", "--all")
    rig.plain(f"{name}: transcripts", store.megabytes, "MB")
    ratio("status --line, no index", median(without_an_index(line) for _ in range(9)), 2, "launch")
    for entry in live:
        store.register(entry, status="waiting", waitingFor="permission prompt")
    took = median(without_an_index(launch) for _ in range(5))
    ratio("launch to 100 states, no index", took, 3, "launch")
    for entry in live:
        store.register(entry, status="busy")

    status, builds = partial(rig.once, "status", "--all"), []
    rig.yardsticks["ccusage"] = []
    for _ in range(runs):
        builds.append(without_an_index(status))
        if CCUSAGE:
            rig.yardsticks["ccusage"].append(
                rig.once("daily", "--json", "--offline", command=[CCUSAGE])
            )
    peer = "ccusage" if CCUSAGE else "launch"
    ratio("status, building the index", median(builds), CCUSAGE and 3.5, peer)
    size = sum(path.stat().st_size for path in store.home.glob("state/*/index.sqlite*")) / 1e6
    rig.plain(f"{name}: the index's size", 100 * size / store.megabytes, "%", 2)
    ratio("status, with the index", median(status() for _ in range(runs)), None, peer)
    ratio("status --line", median(line() for _ in range(9)), 1, "launch")

    with rig.start("--all") as app:
        app.until("100 working", app.began)
        app.rest(15)
        took = []
        for entry in live[:20]:
            ask = partial(store.register, entry, status="waiting", waitingFor="input needed")
            took.append(app.timed(ask, "1 needs you"))
            store.register(entry, status="busy")
            time.sleep(0.2)
        ratio("a state change to paint", median(took), 30, "key")
        app.rest(6)
        rig.plain(
            f"{name}: idle CPU, 100 live agents",
            app.cpu_percent(60),
            "%",
            2 if has_targets else None,
        )
        ratio("memory", app.megabytes(), None, "memory")
