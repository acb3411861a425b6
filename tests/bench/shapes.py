"""Benchmarks of stores with other shapes, and with ten times the runs."""

from typing import NamedTuple

from tests.bench import stores
from tests.bench.rig import median


class Load(NamedTuple):
    milliseconds: float
    megabytes: float
    key_milliseconds: float


def load(rig, project, runs):
    """The time to load a project, with the memory used and the time for a cursor key after it."""
    rig.once("status", "--line", project)  # writing a large store can outlast its disk cache
    with rig.start(project) as app:
        took = app.until(f"Runs {runs:,}", app.began, timeout=300)
        app.rest(2)
        return Load(took, app.megabytes(), median(app.timed("j", "▌") for _ in range(20)))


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
        app.until("suspended · ", app.began)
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
    rig.plain("Ten times the runs: time to load", ten.milliseconds / one.milliseconds, "x", 10)
    rig.plain("Ten times the runs: memory", ten.megabytes / one.megabytes, "x", 10)
    rig.ratio("Ten times the runs: cursor key", ten.key_milliseconds, 5, "key")
