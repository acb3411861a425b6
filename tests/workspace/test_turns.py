import math
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from collab_tui.workspace.background import Job, Turns
from tests.support.driving import until


def test_quick_work_never_overlaps(monkeypatch):
    monkeypatch.setattr(Turns, "LONGEST", 60)
    turns, inside = Turns(), []

    def work():
        inside.append(0)
        time.sleep(0.001)
        together = len(inside)
        inside.pop()
        return together

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(turns.take, [work] * 40)) == [1] * 40


def test_a_hung_turn_holds_up_no_other():
    turns, begun, mended = Turns(), threading.Event(), threading.Event()
    with ThreadPoolExecutor(2) as pool:
        hung = pool.submit(turns.take, lambda: begun.set() or mended.wait(60))
        begun.wait()
        assert (turns.take(lambda: "done"), hung.done()) == ("done", False)
        mended.set()
    assert turns.take(lambda: "again") == "again"


async def test_waiting_is_in_order_and_is_no_hung_read(monkeypatch):
    monkeypatch.setattr(Turns, "LONGEST", 60)
    turns, mended, order, jobs = Turns(), threading.Event(), [], []

    def queue(number):
        def work():
            order.append(number)
            mended.wait(60)

        job = Job("waiting", lambda _: job.in_turn(turns, work), print)
        job.request_run()
        return job

    for number in range(6):
        last = turns._last
        jobs.append(queue(number))
        await until(lambda: turns._last is not last and order)  # noqa: B023
    assert [job.busy_since == math.inf for job in jobs] == [False, *[True] * 5]
    mended.set()
    await until(lambda: len(order) == 6)
    assert order == list(range(6))
