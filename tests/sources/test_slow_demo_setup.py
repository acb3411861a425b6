"""The demo's holders may start well after the moment that its stores are written for."""

import time

from collab_tui.demo.memory import write_pitfalls
from collab_tui.demo.snapshot import write_snapshot
from tests.support.driving import read


def test_the_snapshots_holder_is_alive_after_a_slow_setup(tmp_path, spawn):
    write_snapshot(tmp_path / "builds.json", spawn().pid, time.time() - 30)
    report = read(tmp_path / "builds.json", local_pids=True).report
    assert report.holders["42"].judgement.verdict == "alive"


def test_the_pitfall_plugin_is_loaded_after_a_slow_setup(tmp_path, spawn):
    write_pitfalls(tmp_path, "/srv/shop", spawn().pid, time.time() - 30)
    assert read(tmp_path).report.panels["plugin"].summary == "loaded"
