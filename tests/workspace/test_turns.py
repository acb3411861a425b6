import threading
import time
from concurrent.futures import ThreadPoolExecutor

from collab_tui.workspace.background import Turns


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
