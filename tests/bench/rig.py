"""Timing from an action to its text in a real pty, beside the bare app."""

import random
import statistics
import subprocess
import sys
import time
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
    def __init__(self, command, env):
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
        since = time.perf_counter()
        self.send(action) if isinstance(action, str) else action()
        return self.until(text, since)

    def megabytes(self):
        return psutil.Process(self.process.pid).memory_info().rss / 1e6

    def cpu_percent(self, seconds):
        process = psutil.Process(self.process.pid)
        before = sum(process.cpu_times()[:2])
        self.rest(seconds)
        return (sum(process.cpu_times()[:2]) - before) / seconds * 100


class Rig:
    def __init__(self, root):
        self.root = root
        self.env = scratch_environment(root / "home")
        self.missed = []
        launches = []
        for _ in range(7):
            with self.start(command=BARE) as app:
                launches.append(app.until("bare-0", app.began))
        with self.start(command=BARE) as app:
            app.until("bare-0", app.began)
            keys = [app.timed("k", f"bare-{n}") for n in range(1, 41)]
            self.bare = {"launch": median(launches), "key": median(keys), "memory": app.megabytes()}
        print(
            "bare app: launch {launch:.0f} ms, key {key:.1f} ms, {memory:.0f} MB\n".format(
                **self.bare
            )
        )

    def start(self, *arguments, command=COMMAND):
        return closing(Watched([*command, *arguments], self.env))

    def whole_process(self, *arguments, command=COMMAND, runs=7):
        samples = []
        for _ in range(runs):
            since = time.perf_counter()
            words = [*command, *map(str, arguments)]
            subprocess.run(words, env=self.env, stdout=subprocess.DEVNULL, check=True)
            samples.append((time.perf_counter() - since) * 1000)
        return median(samples)

    def ratio(self, name, value, limit, yardstick):
        unit = "MB" if yardstick == "memory" else "ms"
        ratio = value / self.bare[yardstick]
        self._row(
            name,
            f"{value:.1f} {unit}",
            f"{ratio:.2f}x {yardstick}",
            limit and f"{limit}x",
            ratio <= (limit or ratio),
        )

    def plain(self, name, value, unit, limit=None):
        target = None if limit is None else f"{limit} {unit}"
        self._row(name, f"{value:.1f} {unit}", "", target, limit is None or value <= limit)

    def _row(self, name, value, ratio, target, met):
        verdict = f"target {target:<8} {'met' if met else 'MISSED'}" if target else ""
        print(f"{name:<58}{value:>11}  {ratio:<15}{verdict}".rstrip(), flush=True)
        self.missed += [] if met else [name]
