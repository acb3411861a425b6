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
from collections.abc import Iterator
from contextlib import suppress

from collab_tui.sources.hosts.index import reading
from collab_tui.sources.hosts.index.reading import Piece, Task
from collab_tui.system import folders
from collab_tui.system.files import MIB

WORTH_WORKERS = 48 * MIB
_MOST_WORKERS = 4
_START = f"import sys; sys.path += sys.argv[1:]; from {reading.__name__} import serve; serve()"


def read_all(tasks: list[Task]) -> Iterator[tuple[Task, Piece]]:
    """Each file's pieces come in order. What a worker fails to do is done here."""
    unread = sum(
        it.signature[1] - (it.bookmark.position.offset if it.bookmark else 0) for it in tasks
    )
    unfinished = {task.path: task for task in tasks}
    if unread > WORTH_WORKERS:
        for task, piece in _in_workers(tasks):
            if piece.is_last:
                del unfinished[task.path]
            yield task, piece
    for task in unfinished.values():
        for piece in reading.read(task):
            yield task, piece


def _in_workers(tasks: list[Task]) -> Iterator[tuple[Task, Piece]]:
    waiting = deque(tasks)
    results: queue.SimpleQueue[tuple[Task, Piece] | None] = queue.SimpleQueue()
    running = min(os.cpu_count() or 1, _MOST_WORKERS, len(tasks))
    for _ in range(running):
        threading.Thread(target=_feed_a_worker, args=(waiting, results), daemon=True).start()
    try:
        while running:
            if result := results.get():
                yield result
            else:
                running -= 1
    finally:
        waiting.clear()


def _feed_a_worker(
    waiting: deque[Task], results: "queue.SimpleQueue[tuple[Task, Piece] | None]"
) -> None:
    command = [sys.executable, "-P", "-c", _START, str(folders.PACKAGE.parent)]
    pipe = subprocess.PIPE
    try:
        with (
            suppress(OSError, EOFError, pickle.UnpicklingError),
            subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as worker,
        ):
            assert worker.stdin and worker.stdout
            sent: deque[Task] = deque()
            while waiting or sent:
                with suppress(IndexError):  # no task is left
                    while len(sent) < 8:  # it must not sit idle while we wait for the interpreter
                        sent.append(waiting.popleft())
                        pickle.dump(sent[-1], worker.stdin)
                worker.stdin.flush()
                if sent:
                    piece = pickle.load(worker.stdout)
                    results.put((sent.popleft() if piece.is_last else sent[0], piece))
    finally:
        results.put(None)
