import errno
import sys
from pathlib import Path

import psutil
import pytest

from collab_tui.system.events import Inotify

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="inotify is Linux's")


def test_stopping_gives_what_has_happened_and_frees_every_descriptor(tmp_path):
    (tmp_path / "old").touch()
    events, before = Inotify(), psutil.Process().num_fds()

    def armed():
        (tmp_path / "old").write_text("changed")
        (tmp_path / "new").mkdir()
        events.stop()

    assert list(events.bursts({str(tmp_path)}, armed)) == [
        {(str(tmp_path / "old"), False), (str(tmp_path / "new"), True)}
    ]
    assert psutil.Process().num_fds() <= before


def test_events_that_the_kernel_dropped_are_not_passed_over(tmp_path):
    kept = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    if kept > 100_000:
        pytest.skip("the kernel's queue is too long to fill quickly")

    def flood():
        for number in range(kept + 1):
            (tmp_path / "ab"[number % 2]).touch()

    with pytest.raises(OSError, match="more events"):
        next(Inotify().bursts({str(tmp_path)}, flood))


def test_running_out_of_watches_names_the_setting(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("inotify_simple.INotify.add_watch", refuse)
    with pytest.raises(OSError, match="max_user_watches"):
        next(Inotify().bursts({str(tmp_path)}, lambda: None))
