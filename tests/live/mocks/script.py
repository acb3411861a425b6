"""What a test tells a mock to answer, one step for each request."""

import threading
from dataclasses import dataclass, field

from tests.live.waiting import PROGRAM_SECONDS

# Every prompt, reply, question and command has this word in it, so that a leak can be found.
PRIVATE = "hushhush"


class Hold:
    """Keeps a reply back until the test releases it."""

    def __init__(self):
        self._reached, self._released = threading.Event(), threading.Event()

    def wait_until_reached(self):
        assert self._reached.wait(PROGRAM_SECONDS), "the program never sent the request"

    def release(self):
        self._released.set()

    def block(self):
        self._reached.set()
        self._released.wait()


@dataclass
class Say:
    """`hold` stops the reply before any usage is sent, and `midway` stops it inside its text."""

    text: str = f"{PRIVATE} reply"
    hold: Hold | None = None
    midway: Hold | None = None


@dataclass
class Call:
    """A call of a tool. `arguments` is an object, or the text for a free-form tool."""

    name: str
    arguments: dict | str


@dataclass
class Refuse:
    status: int
    error: dict
    headers: dict = field(default_factory=dict)


# For a script that runs over several turns, so that a test can see that it has ended.
LAST_REPLY = Say(f"{PRIVATE} over")
