"""The demo's agent sessions look as old as their transcripts say."""

import time

import pytest

from collab_tui.demo.fleet import demo_fleet
from tests.support.driving import read


def test_each_session_was_last_active_when_its_last_line_was_written():
    now = time.time()
    with demo_fleet(now) as demo:
        sessions = read(demo.root / "website").report.tables["sessions"].values()
    ages = sorted(now - session.active_at for session in sessions)
    assert ages == pytest.approx([60, 60, 120, 180, 240, 490], abs=1)
