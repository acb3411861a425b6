import os
from contextlib import closing

import pytest

from collab_tui.system import watcher
from tests.support.driving import until


@pytest.mark.parametrize("found_by", ["its listener", "the audit"])
async def test_a_folder_that_could_not_be_watched_is_once_it_can(tmp_path, monkeypatch, found_by):
    folder, told, denied = tmp_path / "store", [], [True]
    folder.mkdir()
    monkeypatch.setattr(os, "access", lambda path, _: not (denied and path == str(folder)))
    monkeypatch.setattr(watcher, "AUDIT", 0.05 if found_by == "the audit" else 3600)
    with closing(watcher.Watcher()) as files:
        files.follow(told.append, [folder])
        files.start()
        await until(lambda: told)
        told.clear()
        denied.clear()
        if found_by == "its listener":
            files.follow(told.append, [folder])
        await until(lambda: told)
        (folder / "new").touch()
        await until(lambda: {folder / "new"} in told)
