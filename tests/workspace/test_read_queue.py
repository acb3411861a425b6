import threading
import time
from concurrent.futures import ThreadPoolExecutor

from collab_tui.workspace.background import Job
from collab_tui.workspace.read_queue import ReadQueue
from tests.support.driving import until


def test_quick_work_never_overlaps(monkeypatch):
    monkeypatch.setattr(ReadQueue, "LONGEST_TURN", 60)
    queue, inside = ReadQueue(), []

    def work():
        inside.append(0)
        time.sleep(0.001)
        together = len(inside)
        inside.pop()
        return together

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(queue.run, [work] * 40)) == [1] * 40


def test_a_hung_turn_holds_up_no_other():
    queue, begun, mended = ReadQueue(), threading.Event(), threading.Event()
    with ThreadPoolExecutor(2) as pool:
        hung = pool.submit(queue.run, lambda: begun.set() or mended.wait(60))
        begun.wait()
        assert (queue.run(lambda: "done"), hung.done()) == ("done", False)
        mended.set()
    assert queue.run(lambda: "again") == "again"


async def test_waiting_is_in_order_and_is_no_hung_read(monkeypatch):
    monkeypatch.setattr(ReadQueue, "LONGEST_TURN", 60)
    queue, mended, order, jobs = ReadQueue(), threading.Event(), [], []

    def enqueue(number):
        def work():
            order.append(number)
            mended.wait(60)

        job = Job("waiting", lambda _: job.in_queue(queue, work), print)
        job.request_run()
        return job

    for number in range(6):
        last = queue._last
        jobs.append(enqueue(number))
        await until(lambda: queue._last is not last and order)  # noqa: B023
    assert [job.has_worked_for(0) for job in jobs] == [True, *[False] * 5]
    mended.set()
    await until(lambda: len(order) == 6)
    assert order == list(range(6))


def test_work_waits_while_it_is_paused_but_not_for_ever(monkeypatch):
    queue, done = ReadQueue(), threading.Event()
    monkeypatch.setattr(queue, "LONGEST_PAUSE", 600)
    queue.pause()
    threading.Thread(target=queue.run, args=(done.set,), daemon=True).start()
    assert not done.wait(0.1)
    queue.resume()
    assert done.wait(30)
    monkeypatch.setattr(queue, "LONGEST_PAUSE", 0.01)
    queue.pause()
    assert queue.run(lambda: "ran") == "ran"
