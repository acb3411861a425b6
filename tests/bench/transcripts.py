"""390 MB of Claude Code transcripts, beside ccusage, and 3,000 Codex sessions."""

import os
import random
import time
from functools import partial

from collab_tui.demo.agents import ClaudeHome, codex_event, codex_usage, rollout
from tests.bench.rig import median
from tests.support.corpus import CCUSAGE, claude_corpus, codex_corpus, compact_lines


def transcripts(rig):
    claude = ClaudeHome(rig.root / "agent-home", rig.root / "website", time.time())
    claude_corpus(claude, random.Random(), 250, 160, padding=7400)
    claude.register("live-one", os.getpid(), "busy")
    compact_lines(claude.transcript("live-one"), [claude.reply("live-one", "first", 1000, 1)])
    os.sync()
    size = sum(path.stat().st_size for path in claude.home.rglob("*.jsonl")) / 1e6
    usual, rig.env = rig.env, rig.env | {"CLAUDE_CONFIG_DIR": str(claude.home)}
    statuses, rig.yardsticks["ccusage"] = [], []
    for _ in range(5):
        statuses.append(rig.once("status", claude.project))
        if CCUSAGE:
            peer = rig.once("claude", "daily", "--json", "--offline", command=[CCUSAGE])
            rig.yardsticks["ccusage"].append(peer)

    def beside_ccusage(name, took, limit):
        rig.ratio(name, took, limit, "ccusage") if CCUSAGE else rig.plain(name, took, "ms")

    beside_ccusage(f"transcripts: status on {size:.0f} MB", median(statuses), 4)
    first, whole = [], []
    for _ in range(5):
        with rig.start(claude.project) as app:
            first.append(app.until("live-one", app.began))
            whole.append(app.until("1.0k", app.began))
    rig.ratio("transcripts: launch to first rows", median(first), 1.9, "launch")
    beside_ccusage("transcripts: launch to all read", median(whole), 4)
    with rig.start(claude.project) as app:
        app.until("1.0k", app.began)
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


def codex(rig):
    project, home = rig.root / "service", rig.root / "codex-home"
    project.mkdir()
    codex_corpus(home, project, random.Random(), 3000, time.time())
    usual, rig.env = rig.env, rig.env | {"CODEX_HOME": str(home)}
    rig.ratio("Codex: status", rig.whole_process("status", project, runs=3), None, "launch")
    with rig.start(project) as app:
        rig.ratio("Codex: launch to all read", app.until("live\x1b", app.began), None, "launch")
        app.rest(2)
        rig.ratio("Codex: cursor key", median(app.timed("j", "▌") for _ in range(30)), 5, "key")
        rig.plain("Codex: idle CPU", app.cpu_percent(60), "%", 1)
        app.send("g")
        path = rollout(home, project, "the newest", time.time())

        def use(thousands):
            usage = codex_usage(thousands * 1000, 0, 1)
            info = {"total_token_usage": usage, "last_token_usage": usage}
            compact_lines(path, [codex_event("token_count", time.time(), info=info)])

        app.rest(1)
        app.send("g")
        took = [app.timed(partial(use, n), f"{n}.0k") for n in range(701, 721)]
        rig.ratio("Codex: appended line to paint", median(took), 15, "key")
    rig.env = usual
