"""Proposals that change a memory, restored memories, and which words hide one."""

import pytest

from collab_tui.demo.files import json_lines
from collab_tui.demo.memory import write_memories, write_node
from tests.support.driving import cli, needs, operate, read, refresh, status_json

REASON = "superseded by the new guide"
ACTIONS = [("D", "delete"), ("B", "merge"), ("C", "rewrite"), ("Z", "change")]


@pytest.fixture
def root(tmp_path):
    write_node(tmp_path / "graph", "goals/guide.md", "# Guide", created_at=10)
    (tmp_path / "graph/_index_log").mkdir()
    return tmp_path / "graph"


def propose(root, letter, sensitivity="internal"):
    extra = {"sensitivity": sensitivity, "mutation": {"action": letter, "reason": REASON}}
    line = {"pid": "prop_1", "id": "guide", "kind": "mutation", "extra": extra}
    json_lines(root / "hippocampus/inbox.jsonl", line)


@pytest.mark.parametrize(("letter", "action"), ACTIONS)
def test_status_and_json_say_what_accepting_does_and_why(root, letter, action):
    propose(root, letter)
    (proposal,) = status_json(root)["workspaces"][0]["proposals"]
    assert (proposal["action"], proposal["reason"], proposal["target"]) == (action, REASON, "guide")
    assert proposal["commands"][0]["label"] == f"accept ({action}s the memory)"
    assert f"accepting {action}s the memory; reason: {REASON}" in cli("status", root).stdout


async def test_the_list_the_details_and_the_command_name_a_deletion(root):
    propose(root, "D")
    assert needs(read(root)) == []
    async with operate(root, size=(200, 40)) as operator:
        await operator.sees("Proposals 1 ▲")
        await operator.press("p")
        await operator.sees(f"accepting deletes the memory; reason: {REASON}")
        await operator.sees("effect  accepting deletes the memory", f"reason  {REASON}")
        await operator.press("Y")
        await operator.sees("Copy which?", "accept (deletes the memory)")


@pytest.mark.parametrize("private", ["proposal", "node"])
def test_a_hidden_proposal_shows_its_action_but_not_its_reason(root, private):
    if private == "node":
        write_node(root, "goals/guide.md", "# Guide", sensitivity="restricted")
    propose(root, "D", "private" if private == "proposal" else "internal")
    said = cli("status", root).stdout
    assert "accepting deletes the memory" in said
    assert REASON not in said + repr(read(root).report.tables)


def test_the_demo_proposes_a_deletion(tmp_path):
    write_memories(tmp_path, 1_800_000_000)
    tables = read(tmp_path).report.tables
    (deletion,) = (it for it in tables["proposals"].values() if it.action == "delete")
    assert deletion.reason
    assert deletion.target in tables["memories"]


@pytest.mark.parametrize("seen_gone", [True, False])
@pytest.mark.parametrize("shard_made_again", [True, False])
def test_a_restored_memory_shows_though_its_log_line_was_compacted(
    root, seen_gone, shard_made_again
):
    workspace, shard = read(root), root / "_index_log/1.log"
    json_lines(shard, {"id": "guide", "e": None, "_t": 20})
    if seen_gone:
        (root / "goals/guide.md").rename(root / "guide.md")
    assert not refresh(workspace).tables["memories"]
    if seen_gone:
        (root / "guide.md").rename(root / "goals/guide.md")
    shard.unlink()
    if shard_made_again:
        json_lines(shard, {"id": "other", "e": None, "_t": 30})
    assert list(refresh(workspace).tables["memories"]) == ["guide"]


def test_a_restored_memory_shows_before_its_writer_logs_it(root):
    workspace = read(root)
    (root / "goals/guide.md").rename(root / "guide.md")
    json_lines(root / "_index_log/1.log", {"id": "guide", "e": None, "_t": 20})
    assert not refresh(workspace).tables["memories"]
    (root / "guide.md").rename(root / "goals/guide.md")
    assert list(refresh(workspace).tables["memories"]) == ["guide"]


@pytest.mark.parametrize(
    "header",
    [
        'tags: ["case-sensitivity:windows"]\nsensitivity: "internal"',
        'tags: ["sensitivity:high"]',
        'tags: ["case-sensitive"]',
        'case_sensitivity: "windows"',
        'sensitivity_note: "none"',
        None,
    ],
)
def test_only_the_sensitivity_key_hides_a_memory(root, header):
    body = "# Paths\nMind case-sensitivity: Windows has none."
    (root / "goals/paths.md").write_text(f"---\n{header}\n---\n{body}" if header else body)
    memory = read(root).report.tables["memories"]["paths"]
    assert (memory.hidden, memory.title) == (False, "Paths")


def test_the_review_queue_forgets_a_file_that_was_emptied(root):
    propose(root, "D")
    json_lines(root / "hippocampus/decisions.jsonl", {"pid": "prop_1", "status": "rejected"})
    workspace = read(root)
    assert not workspace.report.tables["proposals"]
    (root / "hippocampus/decisions.jsonl").write_text("")
    assert list(refresh(workspace).tables["proposals"]) == ["prop_1"]
    (root / "hippocampus/inbox.jsonl").write_text("")
    assert not refresh(workspace).tables["proposals"]
