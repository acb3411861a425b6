"""The record of the tokens that a mock has reported."""

from dataclasses import dataclass

KINDS_OF_TOKEN = ("input", "output", "cache_read", "cache_write")
SIDE_CALLS = ("title", "job verdict")


@dataclass
class Entry:
    """One reply. `purpose` is "turn", "compaction" or a side call. `input` leaves out the cache."""

    session: str
    purpose: str
    subagent: bool
    tokens: dict

    @property
    def context(self):
        return self.tokens["input"] + self.tokens["cache_read"] + self.tokens["cache_write"]


def made_up_tokens(number):
    """Counts that differ for each request, so that a lost one and a doubled one cannot cancel."""
    return {
        "input": 100 + number**2,
        "output": 40 + 3 * number,
        "cache_read": 9000 + 17 * number,
        "cache_write": 700 + 5 * number,
    }


def add_up(counts):
    counts = list(counts)
    return {kind: sum(each[kind] for each in counts) for kind in KINDS_OF_TOKEN}
