"""A session's page on a transcript of 200 MB, in two shapes."""

import itertools
import os
import shutil
import time
import uuid
from functools import partial

from collab_tui.model.times import iso
from collab_tui.sources.hosts.claude.paths import slug
from tests.bench.agent_store import line, text
from tests.bench.rig import median
from tests.support.scratch import scratch_environment

SIZE = 200_000_000
REPLY = """## What I found

The **rounding** in `tax/rounding.py` is applied *twice*, see [the docs](https://example.invalid).

1. Round once, when the order is totalled
2. Keep the cents as integers

```python
def total(lines):
    return round(sum(each.price for each in lines))
```

| case | before | after |
|---|---|---|
| three items | 10.02 | 10.01 |
"""


class Transcript:
    def __init__(self, home, project):
        self._id, self._project, self._last = str(uuid.uuid4()), project, None
        self.path = home / f"claude/projects/{slug(str(project))}/{self._id}.jsonl"
        self.path.parent.mkdir(parents=True)

    def line(self, kind, **fields):
        parent, self._last = self._last, str(uuid.uuid4())
        common = {"cwd": str(self._project), "sessionId": self._id, "version": "2.1.358"}
        links = {"parentUuid": parent, "uuid": self._last, "timestamp": iso(time.time())}
        return line({"type": kind, **links, **fields, **common})

    def reply(self, block, stop_reason):
        message = {"id": uuid.uuid4().hex, "model": "claude-sonnet-4-5", "content": [block]}
        usage = {"input_tokens": 900, "output_tokens": 50}
        return self.line(
            "assistant", message=message | {"stop_reason": stop_reason, "usage": usage}
        )

    def say(self, words):
        with self.path.open("a", encoding="utf-8") as file:
            file.write(self.reply({"type": "text", "text": words}, "end_turn"))

    def turn(self, prompt, long_lines):
        """With `long_lines`, it has what the real program records of each request, and an image."""
        yield self.line("user", message={"content": prompt})
        for size in (90_000, 50_000, 15_000) if long_lines else ():
            yield line({"type": "api-request-blob", "blob": text(size)})
        for _ in range(2 if long_lines else 10):
            call = {"type": "tool_use", "id": uuid.uuid4().hex, "name": "Bash"}
            yield self.reply(call | {"input": {"command": text(80)}}, "tool_use")
            image = [{"type": "image", "source": {"data": "A" * 1_000_000}}]
            content = image if long_lines else text(3000)
            result = {"type": "tool_result", "tool_use_id": call["id"], "content": content}
            yield self.line("user", message={"content": [result]})
        yield self.reply({"type": "text", "text": REPLY}, "end_turn")

    def fill(self, long_lines):
        with self.path.open("w", encoding="utf-8") as file:
            for number in itertools.count():
                file.writelines(
                    self.turn("the-oldest-turn" if number == 0 else "Go on", long_lines)
                )
                if file.tell() > SIZE:
                    break
        self.say(f"{REPLY}\n{text(700)}\nthe-last-reply")
        os.sync()


def conversation(rig):
    usual = rig.env
    for name, long_lines in (("200 MB of short lines", False), ("200 MB of long lines", True)):
        home = rig.root / "conversation"
        rig.env, project = scratch_environment(home), home / "shop"
        (project / ".git").mkdir(parents=True)
        transcript = Transcript(home, project)
        transcript.fill(long_lines)
        try:
            rig.once("status", project)  # builds the index
            measure(rig, name, project, transcript)
        finally:
            rig.env = usual
            shutil.rmtree(home)


def measure(rig, name, project, transcript):
    """The page opens once for each launch, since the first time includes its imports."""
    opened = []
    for _ in range(5):
        with rig.start(project) as app:
            app.until("quit", app.began)
            app.send("s")
            app.rest(2)
            opened.append(app.timed("\r", "the-last-reply"))
    rig.ratio(f"{name}: open the conversation", median(opened), 50, "key")

    with rig.start(project) as app:
        app.until("quit", app.began)
        app.send("s")
        app.rest(2)
        megabytes = app.megabytes()
        app.send("\r")
        app.rest(1)
        words = [f"new-message-{number}." for number in range(20)]
        painted = [app.timed(partial(transcript.say, each), each) for each in words]
        rig.ratio(f"{name}: a new message to paint", median(painted), 30, "key")
        rig.ratio(f"{name}: a step up", median(app.timed("k", "▌") for _ in range(30)), 4, "key")
        app.send("G")
        rig.plain(f"{name}: idle CPU", app.cpu_percent(10), "%", 1.5)

        app.send("/oldest-turn")
        took = app.timed("\r", "1 of 1 message")
        rig.plain(f"{name}: a search of all of it", took / 1000, "s")
        app.send("G/not-there\r")
        steps = [app.timed("k", "▌") for _ in range(5)]
        rig.ratio(f"{name}: a step up during a search", median(steps), None, "key")
        rig.plain(f"{name}: memory that all this added", app.megabytes() - megabytes, "MB")
