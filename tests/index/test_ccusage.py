"""ccusage, an independent reader of the same files, agrees except where a test here says."""

import random

import pytest

from collab_tui.demo.files import json_lines, made_up_id
from tests.index.launches import cost, launch, tokens
from tests.index.lines import (
    AT,
    archive,
    compaction_call,
    compress,
    count,
    modern_rollout,
    record,
    reply,
    service_tier,
)
from tests.support.corpus import (
    CCUSAGE,
    ccusage,
    ccusage_totals,
    claude_corpus,
    codex_corpus,
    compact_lines,
)

pytestmark = pytest.mark.skipif(not CCUSAGE, reason="ccusage is not installed")


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("host", ["claude", "codex"])
def test_tokens_agree_on_a_generated_corpus(claude, home, host, seed):
    rng = random.Random(seed)
    if host == "claude":
        claude_corpus(claude, rng, 8, 30)
    else:
        codex_corpus(home / "codex", claude.project, rng, 9, claude.now)
    assert tokens(launch(claude.project)) == ccusage(host)


def both(project, host):
    """Our output tokens and cost, then ccusage's."""
    workspace, theirs = launch(project), ccusage_totals(host)
    their_cost = theirs["totalCost" if host == "claude" else "costUSD"]
    return tokens(workspace).output, cost(workspace), theirs["outputTokens"], their_cost


def test_cost_agrees_on_claudes_advisors_workflows_fast_mode_caches_and_bedrock(claude):
    advice = {"type": "advisor_message", "model": "claude-opus-4-5", "input_tokens": 0}
    tiers = {"ephemeral_1h_input_tokens": 700, "ephemeral_5m_input_tokens": 300}
    bedrock = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
    lines = [
        reply(claude, "s", "a", iterations=[advice | {"output_tokens": 1}]),
        reply(claude, "s", "b", "claude-opus-4-8", output_tokens=20, speed="fast"),
        reply(claude, "s", "c", cache_creation_input_tokens=1000, cache_creation=tiers),
        reply(claude, "s", "d", bedrock, output_tokens=300),
    ]
    compact_lines(claude.transcript("s"), lines)
    agent = claude.transcript("s").with_suffix("") / "subagents/workflows/wf_1/agent-a.jsonl"
    compact_lines(agent, [reply(claude, "s", "e", output_tokens=4000) | {"isSidechain": True}])
    dollars = (25 + 20 * 50 + 700 * 6 + 300 * 3.75 + 300 * 16.5 + 4000 * 15) / 1e6
    assert both(claude.project, "claude") == pytest.approx((4321, dollars) * 2)


def codex_request(name, step, total=None, model="gpt-5.5", written=0, at=AT):
    """All the lines that Codex writes for one request."""
    counted = count(total or step, step, at)
    for usage in counted["payload"]["info"].values():
        usage["cache_write_input_tokens"] = written
    given, cached, made = step
    context = {
        "timestamp": counted["timestamp"],
        "type": "turn_context",
        "payload": {"model": model},
    }
    return [context, record(name, given, made, cached, written, model, at), counted]


def test_cost_agrees_on_codexs_fast_mode_cache_writes_tiers_rewinds_and_archives(home, project):
    fast, cached, long = (modern_rollout(home, project, name) for name in ("a", "b", "c"))
    rewound = long.with_name(f"{long.stem}_{made_up_id('segment')}.jsonl")
    rewound.write_bytes(long.read_bytes())
    compact_lines(fast, [service_tier("priority"), *codex_request("a", (1000, 0, 0))])
    compact_lines(cached, codex_request("b", (1000, 600, 2), model="gpt-5.6-terra", written=300))
    compact_lines(long, codex_request("c", (300_000, 0, 40)))
    compact_lines(rewound, codex_request("d", (50, 0, 600), (300_050, 0, 640), at=AT + 9))
    archive(cached)
    dollars = (12_500 + (200 + 120 + 750 + 24) + (3_000_000 + 40 * 45) + (250 + 600 * 30)) / 1e6
    assert both(project, "codex") == pytest.approx((642, dollars) * 2)


def test_ccusage_counts_each_line_of_a_reply_that_has_no_request_id(claude):
    lines = [reply(claude, "s", "m", at=AT + it, output_tokens=it) for it in (1, 50)]
    for line in lines:
        del line["requestId"]
    compact_lines(claude.transcript("s"), lines)
    assert both(claude.project, "claude") == pytest.approx((50, 50 * 15e-6, 51, 51 * 15e-6))


def test_ccusage_leaves_out_claudes_compaction_calls(claude):
    compact_lines(claude.transcript("s"), [reply(claude, "s", "a", output_tokens=1)])
    json_lines(*compaction_call(claude, "s", input_tokens=0, output_tokens=20))
    assert both(claude.project, "claude") == pytest.approx((21, 21 * 15e-6, 1, 15e-6))


def test_ccusage_leaves_out_codex_requests_that_have_only_a_record(home, project):
    """Those are compaction calls, and a reply whose tool calls have not returned."""
    lines = [*codex_request("a", (0, 0, 2)), record("compaction", made=40)]
    compact_lines(modern_rollout(home, project, "t"), lines)
    assert both(project, "codex") == pytest.approx((42, 42 * 30e-6, 2, 2 * 30e-6))


def test_ccusage_leaves_out_compressed_rollouts(home, project):
    compact_lines(path := modern_rollout(home, project, "t"), codex_request("a", (0, 0, 2)))
    compress(path)
    assert both(project, "codex") == pytest.approx((2, 2 * 30e-6, 0, 0))


def test_ccusage_leaves_out_deleted_transcripts(claude):
    for name, output in (("kept", 1), ("deleted", 20)):
        compact_lines(claude.transcript(name), [reply(claude, name, name, output_tokens=output)])
    launch(claude.project)
    claude.transcript("deleted").unlink()
    assert both(claude.project, "claude") == pytest.approx((21, 21 * 15e-6, 1, 15e-6))


def test_ccusage_charges_claudes_higher_tier_only_on_the_tokens_above_it(claude):
    line = reply(claude, "s", "a", input_tokens=300_000, output_tokens=100)
    compact_lines(claude.transcript("s"), [line])
    ours, theirs = 300_000 * 6 + 100 * 22.5, 200_000 * 3 + 100_000 * 6 + 100 * 15
    assert both(claude.project, "claude") == pytest.approx((100, ours / 1e6, 100, theirs / 1e6))


def test_ccusage_charges_nothing_for_web_searches(claude):
    line = reply(claude, "s", "a", output_tokens=100, server_tool_use={"web_search_requests": 3})
    compact_lines(claude.transcript("s"), [line])
    assert both(claude.project, "claude") == pytest.approx((100, 0.0315, 100, 0.0015))


def test_ccusage_gives_zero_for_a_model_with_no_price(claude):
    compact_lines(claude.transcript("s"), [reply(claude, "s", "a", "odd-1", output_tokens=100)])
    assert both(claude.project, "claude") == (100, None, 100, 0)
