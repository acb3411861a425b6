"""Teammates fold into their lead's row, and their tasks are claims."""

import shutil

import pytest

from tests.support.agents import (
    MINUTE,
    alerts,
    only_alert,
    outcome,
    read_after,
    read_without_the_index,
    states,
)
from tests.support.collabd import verdicts
from tests.support.driving import read


@pytest.fixture
def lead(claude):
    """Claude Code calls a lead busy for as long as it has tmux teammates."""
    return claude.open().prompt().finish(status="busy")


def assign(lead, *owners):
    for owner in owners:
        lead.claude.task(lead.team, owner, "in_progress", owner=owner)


def owners(workspace):
    return {name.rpartition("/")[2]: verdict for name, verdict in verdicts(workspace).items()}


def test_a_working_tmux_teammate_keeps_its_lead_busy(lead, project):
    lead.tmux_teammate("alice")
    lead.tmux_teammate("bob", is_active=False)
    assign(lead, "alice", "bob", "team-lead")
    workspace = read_after(MINUTE, project)
    assert states(workspace) == {lead.id: "busy subagents"}
    assert owners(workspace) == {"alice": "alive", "bob": "alive", "team-lead": "alive"}


def test_a_lead_with_only_idle_teammates_is_done(lead, project):
    lead.tmux_teammate("bob", is_active=False)
    assert outcome(read_after(60 * MINUTE, project)) == ("idle done",)


def test_a_teammate_in_a_long_command_is_not_stuck(lead, project):
    lead.tmux_teammate("alice").process.start_command()
    assert outcome(read_after(16 * MINUTE, project)) == ("busy subagents",)


@pytest.mark.parametrize("minutes", [0, 16])
def test_a_killed_teammate_is_one_item_and_its_claim_is_dead(lead, project, minutes):
    lead.tmux_teammate("alice").kill()
    assign(lead, "alice")
    workspace = read_after(minutes * MINUTE, project)
    assert alerts(workspace) == [("teammate_died", "critical")]
    assert "alice" in only_alert(workspace).cause
    assert (list(states(workspace)), owners(workspace)) == ([lead.id], {"alice": "dead"})


def test_starting_a_killed_teammate_again_ends_the_need(lead, project):
    lead.tmux_teammate("alice").kill()
    lead.tmux_teammate("alice")
    assert outcome(read(project)) == ("busy subagents",)


def test_an_in_process_teammate_lives_and_dies_with_its_lead(lead, project):
    lead.member("alice", "in-process")
    lead.subagent("a1", taskKind="in_process_teammate", teamName=lead.team).call()
    assign(lead, "alice")
    workspace = read(project)
    assert (outcome(workspace), owners(workspace)) == (("busy subagents",), {"alice": "alive"})
    lead.kill()
    workspace = read(project)
    assert outcome(workspace) == ("ended died", ("session_ended_died", "critical"))
    assert owners(workspace) == {"alice": "dead"}


def test_an_owner_who_has_yet_to_join_is_not_dead(lead, project):
    lead.member("alice", "in-process")
    assign(lead, "carol")
    workspace = read(project)
    assert (owners(workspace), alerts(workspace)) == ({"carol": "unknown"}, [])


def test_teammates_stay_folded_after_the_teams_folder_has_gone(claude, lead, project):
    lead.tmux_teammate("bob", is_active=False).kill()
    lead.exit()
    shutil.rmtree(claude.home / "teams")
    assert states(read(project)) == {lead.id: "ended exited"}


def test_a_teammate_is_known_by_the_end_of_a_long_transcript(lead, project):
    lead.tmux_teammate("alice").result().pad(100_000).call()
    assert states(read_without_the_index(project)) == {lead.id: "busy subagents"}
