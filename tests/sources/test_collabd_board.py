import itertools
import time
from contextlib import suppress

import pytest

from collab_tui.sources import web
from collab_tui.sources.caching import Backoff
from tests.support.collabd import panel_text
from tests.support.driving import cli, operate, problems, read_url, refresh
from tests.support.omo import load


def board(title="the goal"):
    return 200, {"epoch": time.time(), "goal": {"title": title}}


@pytest.mark.parametrize(
    ("name", "sessions", "ledger"),
    [
        ("atlas.served", 5, "2 running"),
        ("atlas.board", 5, "2 running"),
        ("harbor.board", 3, "1 running"),
    ],
)
def test_the_samples_responses(sample, serve, name, sessions, ledger):
    path = sample("collabd") / f"board/{name}.json"
    server = serve(lambda request: (200, path.read_bytes()))
    workspace = read_url(server.url, now=load(path)["epoch"] + 4)
    assert (problems(workspace), server.requests[0].path) == ([], "/board.json")
    assert "snapshot 4s ago" in panel_text(workspace, "board")
    assert ledger in panel_text(workspace, "ledger")
    assert workspace.report.panels["goal"].title == load(path)["goal"]["title"]
    states = [session.state for session in workspace.report.tables["sessions"].values()]
    assert (len(states), "busy" in states) == (sessions, False)
    assert ("extension" in workspace.report.panels) == name.endswith("served")

    workspace.clock = lambda: load(path)["epoch"] + 16
    assert refresh(workspace).stale["panels", "goal"] == load(path)["epoch"]
    assert "frozen" in problems(workspace)[0]


def test_a_board_whose_clock_is_behind_is_not_frozen(serve):
    epochs = itertools.count(1_700_000_000, 3)
    workspace = read_url(serve(lambda request: (200, {"epoch": next(epochs)})).url)
    assert refresh(workspace).problems == {}


def drip():
    while True:
        yield b" "
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda s: (200, {"warming": True, "board": {}}), "warming up"),
        (lambda s: (200, {"ok": True, "snapshots": 3}), "not a collabd board"),
        (lambda s: (200, b"<html>"), "invalid JSON"),
        (lambda s: (200, {"epoch": 9, "sessions": [{"id8": None}]}), "sessions.0.id8"),
        (lambda s: (503, b""), "HTTP 503"),
        (lambda s: (302, b""), "not followed"),
        (lambda s: (None, b""), "connection broke"),
        (lambda s: (s.closing.wait(), b""), "no answer within"),
        (lambda s: (200, drip()), "did not end within"),
        (lambda s: (200, itertools.repeat(b" " * 65536)), "larger than the limit"),
    ],
)
def test_a_bad_answer_is_a_problem_that_keeps_the_last_data(serve, monkeypatch, answer, cause):
    monkeypatch.setattr(web, "TIMEOUT", 2 if "within" in cause else 30)
    server = serve(lambda request: board())
    workspace = read_url(server.url)
    server.answer = lambda request: answer(server)
    assert ("panels", "goal") in refresh(workspace).stale
    assert cause in problems(workspace)[0]


async def test_it_reconnects(serve):
    server = serve(lambda request: board("before"))
    async with operate(server.url) as operator:
        await operator.sees("before", "snapshot")
        server.close()
        await operator.sees("connection refused", "before", "last good data")
        serve(lambda request: board("after"), server.port)
        await operator.sees("after", "live")


def test_backoff_doubles_up_to_a_limit_and_resets():
    pace, waits = Backoff(0.5), []
    for step in [pace.failed] * 7 + [pace.succeeded, pace.failed]:
        step(0)
        waits.append(pace.at)
    assert waits == [1, 2, 4, 8, 16, 30, 30, 0.5, 1]


def test_loopback_bypasses_proxies_and_secrets_stay_out_of_the_output(serve, monkeypatch):
    proxy, server = serve(lambda request: (502, b"")), serve(lambda request: (401, b""))
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy.port}")
    url = f"http://me:SECRET@localhost:{server.port}/board.json?key=SECRET"
    for command in (("status",), ("status", "--json"), ("doctor",)):
        done = cli(*command, url)
        assert "HTTP 401" in done.stdout
        assert "SECRET" not in done.stdout + done.stderr
    assert proxy.requests == []
    assert server.requests[0].path == "/board.json?key=SECRET"
    assert server.requests[0].headers["Authorization"].startswith("Basic ")


def test_a_board_frozen_in_the_future_is_frozen(serve):
    now = time.time()
    workspace = read_url(serve(lambda request: (200, {"epoch": now + 28_800})).url, now)
    workspace.clock = lambda: now + 16
    refresh(workspace)
    assert "frozen" in problems(workspace)[0]


def test_headers_that_drip_run_out_of_time(serve, monkeypatch):
    def answer(request):
        with suppress(OSError):
            request.wfile.writelines(itertools.chain([b"HTTP/1.1 200 OK\r\nX:"], drip()))
        return None, b""

    monkeypatch.setattr(web, "TIMEOUT", 1)
    (said,) = problems(read_url(serve(answer).url))
    assert "did not end" in said or "no answer" in said
