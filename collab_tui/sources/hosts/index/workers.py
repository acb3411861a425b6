"""Reading many transcripts on several cores.

The workers are plain child processes that end when their input closes. multiprocessing's would
outlive a collab-tui that is killed, and cannot be started while Textual holds standard error.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Generator
from contextlib import closing, suppress

from collab_tui.sources.hosts.index import reading
from collab_tui.sources.hosts.index.reading import Piece, Task
from collab_tui.system import folders
from collab_tui.system.files import MIB

WORTH_WORKERS = 48 * MIB
"""With less than this unread, starting workers takes longer than they save."""
_MOST_WORKERS = 4
_TASKS_AHEAD = 8
"""Tasks that a worker holds, so that it is not idle while this process is busy."""
_PIECES_AHEAD = 64
"""Pieces that may wait to be stored. Then the workers wait, which bounds the memory used."""
_START = f"import sys; sys.path += sys.argv[1:]; from {__name__} import serve; serve()"

Result = tuple[Task, Piece]


def read_all(tasks: list[Task]) -> Generator[Result, None, None]:
    """Each file's pieces come in order. What a worker fails to do is done here.

    Close the generator to stop the workers early.
    """
    unfinished = {task.key: task for task in tasks}
    if sum(map(_unread_bytes, tasks)) > WORTH_WORKERS:
        with closing(_in_workers(tasks)) as results:
            for task, piece in results:
                if piece.is_last:
                    del unfinished[task.key]
                yield task, piece
    for task in unfinished.values():
        for piece in reading.read(task):
            yield task, piece


def _unread_bytes(task: Task) -> int:
    size, offset = task.signature[1], task.bookmark.position.offset if task.bookmark else 0
    return size - offset if offset <= size else size


def _cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _in_workers(tasks: list[Task]) -> Generator[Result, None, None]:
    waiting = deque(tasks)
    results: queue.Queue[Result | None] = queue.Queue(_PIECES_AHEAD)
    command = [sys.executable, "-P", "-c", _START, str(folders.PACKAGE.parent)]
    workers, running = [], 0
    try:
        with suppress(OSError):  # fewer workers, or none, only take longer
            for _ in range(min(_cores(), _MOST_WORKERS, len(tasks))):
                worker = subprocess.Popen(
                    command,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                )
                workers.append(worker)
                threading.Thread(target=_feed, args=(worker, waiting, results), daemon=True).start()
                running += 1
        while running:
            if result := results.get():
                yield result
            else:
                running -= 1
    finally:
        for worker in workers:
            worker.kill()
        while running:  # a feeder may be waiting for room in the queue
            if results.get() is None:
                running -= 1


def _feed(
    worker: "subprocess.Popen[bytes]", waiting: deque[Task], results: "queue.Queue[Result | None]"
) -> None:
    """Pass tasks to one worker and its pieces to `results`. None then says that it has ended."""
    try:
        with suppress(OSError, EOFError, pickle.UnpicklingError), worker:
            assert worker.stdin and worker.stdout
            sent: deque[Task] = deque()
            while waiting or sent:
                with suppress(IndexError):  # no task is left
                    while len(sent) < _TASKS_AHEAD:
                        sent.append(waiting.popleft())
                        pickle.dump(sent[-1], worker.stdin)
                worker.stdin.flush()
                if sent:
                    piece = pickle.load(worker.stdout)
                    results.put((sent.popleft() if piece.is_last else sent[0], piece))
    finally:
        results.put(None)


def serve() -> None:
    """A worker's main function.

    Its input has a thread of its own. Otherwise both pipes could fill, with each process waiting
    for the other, and the worker would not notice at once that its parent has gone.
    """
    tasks: queue.SimpleQueue[Task] = queue.SimpleQueue()

    def receive() -> None:
        try:
            while True:
                tasks.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    threading.Thread(target=receive, daemon=True).start()
    try:
        while True:
            for piece in reading.read(tasks.get()):
                pickle.dump(piece, sys.stdout.buffer)
                sys.stdout.buffer.flush()
    finally:
        os._exit(1)  # an ordinary exit aborts if another thread is reading standard input
