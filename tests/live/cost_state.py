"""A comparison with the totals that Claude Code itself writes when it exits."""

import json

import pytest

from tests.live.mocks.ledger import add_up
from tests.live.waiting import wait_until

_FIELDS = {
    "input": "inputTokens",
    "output": "outputTokens",
    "cache_read": "cacheReadInputTokens",
    "cache_write": "cacheCreationInputTokens",
}
# For the pinned version's default model. They price only the differences.
_DOLLARS_PER_MILLION = {"input": 4, "output": 20, "cache_read": 0.2, "cache_write": 5}


def last_cost_state(rig, session):
    (transcript,) = rig.home.glob(f".claude/projects/*/{session}.jsonl")

    def read():
        whole_lines = transcript.read_bytes().split(b"\n")[:-1]
        return [line for line in map(json.loads, whole_lines) if line["type"] == "cost-state"]

    return wait_until(read, lambda: "Claude Code has written no totals")[-1]


def check_cost_state(rig, session, estimated_output=0, inherited_from=None):
    """Checks that Claude Code's totals exceed ours by exactly what is known to differ.

    They hold the title call, which is in no usage line, but not a job's verdict. For a reply that
    was cut short they hold an estimate of the output. `--fork-session` carries on the original's.
    """
    theirs = last_cost_state(rig, session)
    their_tokens = add_up(
        {kind: usage[field] for kind, field in _FIELDS.items()}
        for usage in theirs["modelUsage"].values()
    )
    extra = add_up(
        entry.tokens
        for entry in rig.model.ledger
        if (entry.session, entry.purpose) == (session, "title") or entry.session == inherited_from
    )
    extra["output"] += estimated_output
    extra_cost = sum(extra[kind] * price for kind, price in _DOLLARS_PER_MILLION.items()) / 1e6
    row = rig.watcher.row(session)
    assert add_up([row["tokens"], extra]) == their_tokens, (row["tokens"], extra, their_tokens)
    assert row["cost"] + extra_cost == pytest.approx(theirs["totalCostUSD"], abs=1e-9), theirs
