"""The two stores of agents' memories. The graph has 14,000 nodes in 95 buckets."""

import json
import os
import random
import time
from functools import partial

from collab_tui.demo.files import json_lines, write
from collab_tui.demo.memory import write_node
from collab_tui.model.times import iso
from tests.bench.rig import median, p95
from tests.bench.stores import WORDS

PADDING = {
    f"key_{n}": {"window": [1790401397.5, 1790404997.5]} if n % 4 == 0 else n for n in range(14)
}


def big_graph(root, count=14_000):
    for n in range(count):
        body = f"# Note {n}\n" + " ".join(random.choices(WORDS, k=random.randint(10, 120)))
        header = {
            "created_at": time.time() - n,
            "tags": [f"domain:{n % 95}"],
            "session": f"s{n % 300}",
        }
        header["sensitivity"] = random.choices(["internal", "restricted"], [9, 1])[0]
        write_node(root, f"knowledge/cond_{n % 95}/mem_{n}.md", body, **header, **PADDING)
    (root / "_index_log").mkdir()
    os.sync()
    return root


def memory(rig):
    root = big_graph(rig.root / "graph")
    first, whole, keys = [], [], []
    for _ in range(5):
        with rig.start(root) as app:
            first.append(app.until("mem_", app.began))
            whole.append(app.until("Memories 14,000", app.began))
        with rig.start(root, busy=True) as app:
            app.until("mem_", app.began)
            keys += [app.timed("j", "▌") for _ in range(6)]
    rig.ratio("memory graph: launch to first rows", median(first), 1.9, "launch")
    rig.ratio("memory graph: launch to 14,000 nodes", median(whole), 6, "launch")
    rig.plain("memory graph: cursor key while loading, p95", p95(keys), "ms")
    with rig.start(root) as app:
        app.until("Memories 14,000", app.began)
        app.rest(2)
        rig.ratio("memory graph: memory", app.megabytes(), None, "memory")
        took = [
            app.timed(
                partial(write_node, root, f"knowledge/cond_1/new_{n}.md", "x"),
                f"Memories {14_001 + n:,}",
            )
            for n in range(20)
        ]
        rig.ratio("memory graph: new node to paint", median(took), 15, "key")
        app.send("/")
        app.rest(0.2)
        typed = app.timed_typing("PARSER NOTE")
        rig.ratio("memory graph: filter keystroke", median(typed), 30, "key")
        rig.ratio("memory graph: filter keystroke, the slowest", max(typed), 30, "key")


def lessons(rig):
    """A pitfall store of 2,000 lessons and 20,000 observations."""
    store, now = rig.root / ".dsh-pitfall-memory", time.time()
    about = [{"signature": f"git:rule-{n}:", "title": f"lesson-{n}"} for n in range(2000)]
    entries = [each | {"status": "active", "advice": "Mind it; always."} for each in about]
    document = {"schema": "dsh-pitfall-memory/lessons.v1", "lessons": entries}
    write(store / "lessons.json", json.dumps(document))

    def observe(*which):
        seen = (
            {"at": iso(now - random.uniform(0, 9e5)), "sessionId": f"s{random.randrange(900)}"} | it
            for it in which
        )
        json_lines(store / "observations.ndjson", *seen)

    observe(*random.choices(about, k=20_000))
    # A lesson that one session keeps failing is listed first, so the one that changes is such.
    observe(*[about[0] | {"sessionId": "stuck"}] * 9)
    rig.ratio("lessons: status", rig.whole_process("status", store, runs=3), None, "launch")
    with rig.start(store) as app:
        rig.ratio("lessons: launch to all", app.until("Lessons 2,000", app.began), 7, "launch")
        app.rest(2)
        rig.ratio("lessons: cursor key", median(app.timed("j", "▌") for _ in range(30)), 5, "key")
        app.send("g")

        def fail_again(number):
            entries[0] |= {"title": f"again-{number}", "occurrences": number + 2}
            observe(about[0])
            write(store / "lessons.json", json.dumps(document))

        app.timed(partial(fail_again, 0), "again-0")
        app.send("g")
        took = [app.timed(partial(fail_again, n), f"again-{n}") for n in range(1, 12)]
        rig.ratio("lessons: change to paint", median(took), 15, "key")
