"""A run in depth: its graph, timeline and events."""

import json
import time

from collab_tui.demo.files import write
from collab_tui.model.times import iso
from tests.bench import stores
from tests.bench.rig import median

RIGHT, LEFT = "\x1b[C", "\x1b[D"


def pages(rig):
    for count in (64, 2000):
        project, now = rig.root / f"run-of-{count}", time.time()
        document = stores.checkpoint("deep", "paused", count, now - 3600)
        event = {"type": "dag.node.transitioned", "at": iso(now), "from": "a", "to": "b"}
        lines = (json.dumps(event | {"seq": n, "nodeId": f"event-{n}"}) for n in range(20_000))
        events = stores.save(project, document).parent.with_name("events")
        write(events / f"{document['runId']}.jsonl", "\n".join(lines) + "\n")
        with rig.start(project) as app:
            app.until("deep", app.began)
            app.rest(2)
            name = f"A run of {count:,} nodes"
            rig.ratio(f"{name}: open", app.timed("\r", "Timeline"), 50, "key")
            keys, painted = ((RIGHT, LEFT), "step-") if count == 64 else ("jj", "▌")
            app.send("g")
            steps = [app.timed(keys[n % 2], painted) for n in range(30)]
            rig.ratio(f"{name}: a step in the graph", median(steps), 4, "key")
            app.send("\tg")
            steps = [app.timed("j", "▌") for _ in range(30)]
            rig.ratio(f"{name}: a step in the timeline", median(steps), 4, "key")
            rig.ratio(f"{name}: open its events", app.timed("\t", "event-19999"), None, "key")
            steps = [app.timed("k", "event-") for _ in range(30)]
            rig.ratio(f"{name}: scroll its events", median(steps), 4, "key")
            rig.plain(f"{name}: idle CPU on its events", app.cpu_percent(10), "%", 1.5)
            app.send("\t\t")
            rig.plain(f"{name}: idle CPU on its graph", app.cpu_percent(10), "%", 1.5)
