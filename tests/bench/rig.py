"""Timing from an action to its text in a real pty, beside the bare app."""

import random
import statistics
import subprocess
import sys
import time
from collections import deque
from contextlib import closing
from pathlib import Path

import psutil

from tests.support.scratch import scratch_environment
from tests.support.terminal import COMMAND, Pty

BARE = (sys.executable, str(Path(__file__).with_name("bare.py")))
median = statistics.median


def p95(samples):
    return sorted(samples)[int(len(samples) * 0.95)]


class Watched(Pty):
    def __init__(self, command, env, pair=None):
        self._pair = pair
        self.began = time.perf_counter()
        super().__init__(list(map(str, command)), (120, 40), env)

    def until(self, text, since, timeout=30):
        """Milliseconds from `since` until `text` is among the bytes written since the last rest."""
        wanted, start = text.encode(), 0
        while self.output.find(wanted, start) < 0:
            start = max(len(self.output) - len(wanted), 0)
            assert time.perf_counter() - since < timeout, (text, bytes(self.output[-2000:]))
            self.pump(0.5)
        return (time.perf_counter() - since) * 1000

    def rest(self, seconds=None):
        """Wait, by default for an uneven time so as not to keep step with the frame rate."""
        end = time.perf_counter() + (seconds or random.uniform(0.06, 0.12))
        while (left := end - time.perf_counter()) > 0:
            self.pump(left)
        written = len(self.output)
        self.output.clear()
        return written

    def timed(self, action, text):
        self.rest()
        if self._pair:
            self._pair()
            self.rest()
        since = time.perf_counter()
        self.send(action) if isinstance(action, str) else action()
        return self.until(text, since)

    def timed_typing(self, text):
        """Type into the filter. It shows each letter in the same frame as the rows that match."""
        return [self.timed(letter, text[: n + 1]) for n, letter in enumerate(text)]

    def megabytes(self):
        return psutil.Process(self.process.pid).memory_info().rss / 1e6

    def cpu_percent(self, seconds):
        process = psutil.Process(self.process.pid)
        before = sum(process.cpu_times()[:2])
        self.rest(seconds)
        return (sum(process.cpu_times()[:2]) - before) / seconds * 100


class Rig:
    """The machine's speed drifts, so each sample is paired with one of the bare app."""

    def __init__(self, root):
        self.root = root
        self.env = scratch_environment(root / "home")
        self.missed = []
        self.yardsticks = {"launch": deque(maxlen=9), "key": deque(maxlen=30)}
        self._bare, self._presses = Watched(BARE, self.env), 0
        self._bare.until("bare-0", self._bare.began)
        for _ in range(30):
            self._bare.rest()
            self._press_bare()
        self.yardsticks["memory"] = [self._bare.megabytes()]

    def close(self):
        self._bare.close()

    def _launch_bare(self):
        with closing(Watched(BARE, self.env)) as app:
            self.yardsticks["launch"].append(app.until("bare-0", app.began))

    def _press_bare(self):
        self._presses += 1
        self._bare.output.clear()
        since = time.perf_counter()
        self._bare.send("k")
        self.yardsticks["key"].append(self._bare.until(f"bare-{self._presses}", since))

    def start(self, *arguments, command=COMMAND, busy=False):
        """Keys are not paired while the machine is `busy`, which would slow the bare app too."""
        self._launch_bare()
        pair = None if busy else self._press_bare
        return closing(Watched([*command, *arguments], self.env, pair))

    def once(self, *arguments, command=COMMAND):
        self._launch_bare()
        since, words = time.perf_counter(), [*command, *map(str, arguments)]
        subprocess.run(words, env=self.env, stdout=subprocess.DEVNULL, check=True)
        return (time.perf_counter() - since) * 1000

    def whole_process(self, *arguments, runs=9):
        return median(self.once(*arguments) for _ in range(runs))

    def ratio(self, name, value, limit, yardstick):
        unit = "MB" if yardstick == "memory" else "ms"
        bare = median(self.yardsticks[yardstick])
        self._row(
            name,
            f"{value:.1f} {unit}",
            f"{value / bare:.2f}x {yardstick} ({bare:.{int(bare < 20)}f})",
            limit and f"{limit}x",
            not limit or value / bare <= limit,
        )

    def plain(self, name, value, unit, limit=None):
        target = None if limit is None else f"{limit} {unit}"
        self._row(name, f"{value:.1f} {unit}", "", target, limit is None or value <= limit)

    def _row(self, name, value, ratio, target, met):
        verdict = f"target {target:<8} {'met' if met else 'MISSED'}" if target else ""
        print(f"{name:<58}{value:>11}  {ratio:<23}{verdict}".rstrip(), flush=True)
        self.missed += [] if met else [name]
