"""A comparison with the totals that Claude Code itself writes when it exits."""

import json

import pytest

from tests.live.mocks.ledger import add_up

_FIELDS = {
    "input": "inputTokens",
    "output": "outputTokens",
    "cache_read": "cacheReadInputTokens",
    "cache_write": "cacheCreationInputTokens",
}
# For the pinned version's default model. They price only the side calls.
_DOLLARS_PER_MILLION = {"input": 4, "output": 20, "cache_read": 0.2, "cache_write": 5}


def check_cost_state(rig, session, estimated_output=0):
    """Claude Code's totals exceed ours by exactly the side calls, which are in no usage line.

    For a reply that was cut short, they also hold its own estimate of the output so far.
    """
    (transcript,) = rig.home.glob(f".claude/projects/*/{session}.jsonl")
    lines = map(json.loads, transcript.read_text().splitlines())
    theirs = [line for line in lines if line["type"] == "cost-state"][-1]
    their_tokens = add_up(
        {kind: usage[field] for kind, field in _FIELDS.items()}
        for usage in theirs["modelUsage"].values()
    )
    extra = add_up(
        entry.tokens
        for entry in rig.model.ledger
        if (entry.session, entry.purpose) == (session, "side")
    )
    extra["output"] += estimated_output
    extra_cost = sum(extra[kind] * price for kind, price in _DOLLARS_PER_MILLION.items()) / 1e6
    row = rig.watcher.row(session)
    assert add_up([row["tokens"], extra]) == their_tokens, (row["tokens"], extra, their_tokens)
    assert row["cost"] + extra_cost == pytest.approx(theirs["totalCostUSD"], abs=1e-6), (
        row,
        theirs,
    )
