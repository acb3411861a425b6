import random
from contextlib import suppress

import pytest

from collab_tui.system import files, tail
from collab_tui.system.tail import Tail


def test_each_whole_line_is_given_once_however_the_writes_fall(tmp_path, monkeypatch):
    monkeypatch.setattr(tail, "CHUNK", 7)
    for seed in range(30):
        rng, path = random.Random(seed), tmp_path / f"{seed}.log"
        content = b"".join(b"%d%s\n" % (n, b"x" * rng.randrange(30)) for n in range(40))
        follower, written, seen = Tail(path), 0, b""
        while written < len(content):
            with path.open("ab") as file:
                written += file.write(content[written : written + rng.randrange(60)])
            seen += b"".join(follower.read())
            assert seen == content[: content.rfind(b"\n", 0, written) + 1]
        assert (follower.restarts, follower.changed()) == (0, False)


@pytest.mark.parametrize("anew", [b"z\n", b"longer than before\n"])
def test_a_rewritten_file_is_begun_again(tmp_path, anew):
    path = tmp_path / "log"
    path.write_bytes(b"one\ntwo\n")
    follower = Tail(path)
    list(follower.read())
    path.write_bytes(anew)
    assert (b"".join(follower.read()), follower.restarts) == (anew, 1)


def test_the_first_reading_can_be_the_end_only(tmp_path):
    path = tmp_path / "log"
    path.write_bytes(b"one\ntwo\nthree\n")
    assert [b"".join(Tail(path, last).read()) for last in (9, 10)] == [b"three\n", b"two\nthree\n"]


def test_only_a_line_over_the_limit_is_lost_however_the_writes_fall(tmp_path, monkeypatch):
    monkeypatch.setattr(tail, "CHUNK", 7)
    content = b"one\n" + b"x" * 200 + b"\ntwo\n" + b"y" * 40 + b"\n"
    for seed in range(30):
        rng, path = random.Random(seed), tmp_path / f"{seed}.log"
        follower, written, seen = Tail(path, line_limit=50), 0, []
        while written < len(content):
            with path.open("ab") as file:
                written += file.write(content[written : written + rng.randrange(90)])
            with suppress(files.Unreadable):
                seen.extend(follower.read())
        assert b"".join(seen) == b"one\ntwo\n" + b"y" * 40 + b"\n"
        with pytest.raises(files.Unreadable, match="is skipped"):
            list(follower.read())


def test_an_endless_line_is_refused(tmp_path):
    (tmp_path / "log").write_bytes(b"x" * 3 * files.MIB)
    with pytest.raises(files.Unreadable, match="longer than the limit"):
        list(Tail(tmp_path / "log", line_limit=files.MIB).read())
