"""370 MB of Claude Code transcripts, beside ccusage."""

import os
import random
import time
from functools import partial

from collab_tui.demo.agents import ClaudeHome
from tests.bench.rig import median
from tests.support.corpus import CCUSAGE, claude_corpus, compact_lines


def transcripts(rig):
    claude = ClaudeHome(rig.root / "agent-home", rig.root / "website", time.time())
    claude_corpus(claude, random.Random(), 250, 160, padding=7400)
    claude.register("live-one", os.getpid(), "busy")
    compact_lines(claude.transcript("live-one"), [claude.reply("live-one", "first", 1000, 1)])
    os.sync()
    size = sum(path.stat().st_size for path in claude.home.rglob("*.jsonl")) / 1e6
    usual, rig.env = rig.env, rig.env | {"CLAUDE_CONFIG_DIR": str(claude.home)}
    if CCUSAGE:
        rig.bare["ccusage"] = rig.whole_process(
            "claude", "daily", "--json", "--offline", command=[CCUSAGE], runs=5
        )
        rig.plain(f"ccusage on {size:.0f} MB", rig.bare["ccusage"], "ms")
    beside_ccusage = (
        partial(rig.ratio, yardstick="ccusage")
        if CCUSAGE
        else lambda name, took, _: rig.plain(name, took, "ms")
    )
    beside_ccusage(
        f"transcripts: status on {size:.0f} MB",
        rig.whole_process("status", claude.project, runs=3),
        4,
    )
    first = []
    for _ in range(5):
        with rig.start(claude.project) as app:
            first.append(app.until("live-one", app.began))
    rig.ratio("transcripts: launch to first rows", median(first), 1.9, "launch")
    with rig.start(claude.project) as app:
        beside_ccusage("transcripts: launch to all read", app.until("1.0k", app.began), 4)
        app.rest(2)
        lines = [claude.reply("live-one", f"next{n}", 101_000 + 1000 * n, 5) for n in range(20)]
        took = [
            app.timed(
                partial(compact_lines, claude.transcript("live-one"), [line]), f"{101 + n}.0k"
            )
            for n, line in enumerate(lines)
        ]
        beside_ccusage("transcripts: appended line to paint", median(took), 0.1)
        rig.ratio("transcripts: memory", app.megabytes(), None, "memory")
    rig.env = usual
