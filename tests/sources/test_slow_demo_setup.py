"""The demo's holders may start well after the moment that its stores are written for."""

import time

from collab_tui.demo.fleet import demo_fleet
from collab_tui.demo.memory import write_pitfalls
from collab_tui.demo.snapshot import write_snapshot
from collab_tui.workspace.once import read_all
from collab_tui.workspace.workspace import Workspace
from tests.support.driving import read


def test_the_snapshots_holder_is_alive_after_a_slow_setup(tmp_path, spawn):
    write_snapshot(tmp_path / "builds.json", spawn().pid, time.time() - 30)
    report = read(tmp_path / "builds.json", local_pids=True).report
    assert report.holders["42"].judgement.verdict == "alive"


def test_the_pitfall_plugin_is_loaded_after_a_slow_setup(tmp_path, spawn):
    write_pitfalls(tmp_path, "/srv/shop", spawn().pid, time.time() - 30)
    assert read(tmp_path).report.panels["plugin"].summary == "loaded"


def test_no_holder_in_the_whole_demo_reads_as_reused_that_is_not_meant_to():
    def readings(now):
        with demo_fleet(now) as demo:
            reports = [each.report for each in read_all(list(map(Workspace, demo.targets)))]
        return [
            sorted(
                (str(record.title), record.state) for record in report.tables["sessions"].values()
            )
            + sorted((it.claim.subject, it.judgement.verdict) for it in report.holders.values())
            for report in reports
        ]

    prompt = readings(None)
    assert any(prompt)
    assert readings(time.time() - 10) == prompt
