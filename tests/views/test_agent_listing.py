import random
from collections import Counter

import pytest

from collab_tui.model.attention import fingerprint
from collab_tui.model.groups import Group
from collab_tui.model.records import (
    Alert,
    Claim,
    ConversationText,
    Node,
    Proposal,
    ReportedVerdict,
    Run,
    Session,
    key_of,
)
from collab_tui.model.seen import Seen, finish_of
from collab_tui.model.target import Target
from collab_tui.views.agent_listing import AgentListing
from collab_tui.views.agent_table import AgentTable
from collab_tui.views.agents import AGENTS
from collab_tui.views.lines import text_of, width_of
from collab_tui.views.list_window import draw_window
from collab_tui.workspace.workspace import Workspace

NOW = 1_800_000_000
STATES = [
    *(("waiting", "permission"), ("busy", "working"), ("busy", "stuck"), ("idle", "done")),
    *(("idle", "fresh"), ("ended", "exited"), ("ended", "died"), ("unknown", "")),
]


def workspace_with(*records, name="shop"):
    workspace = Workspace(Target(name), lambda: NOW)
    workspace.report.set_seen(Seen(NOW - 3600))
    put(workspace, *records)
    return workspace


def put(workspace, *records, removed=()):
    tables = workspace.report.tables
    for record in records:
        tables[key_of(record)[0]][record.id] = record
    for kind, name in removed:
        tables[kind].pop(name, None)
    return workspace.report.judge({*map(key_of, records), *removed}, None, NOW)


def drawn(listing, width=120, height=30, has_workspaces=True):
    options = {"has_workspaces": has_workspaces, "open_key": "enter", "is_narrow": False}
    return draw_window(AgentTable(listing, width, height, NOW, lambda row: row, **options)).lines


def texts(*records, width=120, **options):
    listing = AgentListing([workspace_with(*records)])
    return [text_of(line) for line in drawn(listing, width, **options)]


def any_record(rng):
    name, at = str(rng.randrange(8)), NOW - rng.choice([5, 900, 9000, 200_000]) - rng.random()
    title = rng.choice(["a", "ab", "合并作者", "b" * 70])
    match rng.randrange(6):
        case 0:
            status = rng.choice(["running", "paused", "completed", "failed"])
            nodes = (Node("n", "running", claim=f"claim{name}"),)
            return Run(name, title, status, nodes=nodes, updated_at=at)
        case 1:
            basis = ReportedVerdict(rng.choice(["alive", "dead"]), "")
            return Claim(f"claim{name}", "someone", role="node", basis=basis, written_at=at)
        case 2:
            severity, about = rng.choice(["critical", "info"]), str(rng.randrange(3))
            kind = rng.choice(["sessions", "sessions", "runs", "panels"])
            return Alert(name, severity, title, "trouble", since_at=at, kind=kind, about=about)
    state, reason = rng.choice(STATES)
    return Session(name, title, state, reason=reason, since_at=at, context=rng.randrange(300_000))


def change_something(rng, workspace):
    report, records = workspace.report, [any_record(rng) for _ in range(rng.randint(1, 3))]
    match rng.randrange(7):
        case 0:
            return put(workspace, removed=[key_of(record) for record in records])
        case 1:
            items = [item for item in report.attention.values() if rng.random() < 0.3]
            return report.set_dismissed({it.id: fingerprint(it) for it in items})
        case 2:
            sessions = report.tables["sessions"].values()
            finishes = {finish_of(key_of(session), session) for session in sessions} - {None}
            return report.set_seen(report.seen._replace(finishes=finishes))
    return put(workspace, *records)


def operate_on(rng, listing):
    match rng.randrange(12):
        case 0 | 1 | 2:
            listing.select(listing.index + rng.randint(-4, 4))
        case 3:
            listing.sort(rng.choice(["", "", *AGENTS.sorts()]), rng.random() < 0.3)
        case 4:
            listing.set_filter(rng.choice(["", "", "a", "working"]))
        case 5:
            listing.set_folded(rng.random() < 0.7)
        case 6:
            listing.move_on_from(listing.index)
    listing.pin_selection()


@pytest.mark.parametrize("seed", range(25))
def test_any_changes_give_the_list_that_a_fresh_start_would_and_keep_the_selection(seed):
    rng, workspaces = random.Random(seed), [workspace_with(name=name) for name in ("shop", "接口")]
    listing, kept = AgentListing(workspaces), 0
    for _ in range(120):
        operate_on(rng, listing)
        before, workspace = listing.selected, rng.choice(workspaces)
        listing.update(workspace, change_something(rng, workspace))

        fresh = AgentListing(workspaces)
        assert +listing.counts == +fresh.counts
        needing = sum(len(each.report.open_alerts) for each in workspaces)
        assert listing.counts[Group.NEEDS_YOU] == needing
        fresh.set_folded(False)
        if before and any(row[:2] == before[:2] for row in fresh):
            assert listing.selected[:2] == before[:2]
            kept += 1
        fresh.set_folded(listing.is_folded)
        fresh.sort(listing.sorted_by, listing.descending)
        fresh.set_filter(listing.filter)
        selected = listing.selected
        assert [it for it in listing if it != selected] == [it for it in fresh if it != selected]

        width, height = rng.choice([20, 38, 76, 200]), rng.choice([2, 6, 18, 40])
        listing.request_scroll_to_selection()
        lines = drawn(listing, width, height)
        assert len(lines) <= height
        assert max(map(width_of, lines), default=0) <= width
        assert Counter(text_of(line)[:1] for line in lines)["▌"] == min(listing.stops, 1)
    assert kept > 40


def waiting(name, ago=60, **fields):
    return Session(name, name, "waiting", since_at=NOW - ago, **{"reason": "permission"} | fields)


def test_the_longest_wait_is_first_within_a_severity():
    rows = texts(
        waiting("new", 5), waiting("low", 90_000, reason="suspended"), waiting("old", 21_720)
    )
    assert [row[4:].split()[1] for row in rows[1:]] == ["old", "new", "low"]
    assert rows[1].endswith("6h 02m")


def test_an_untouched_selection_stays_when_its_row_sinks_out_of_view():
    workspace = workspace_with(*(waiting(f"s{n}", 100 - n) for n in range(20)))
    listing = AgentListing([workspace])
    listing.pin_selection()
    listing.update(workspace, put(workspace, Session("s0", "s0", "busy")))
    assert "s1 " in text_of(drawn(listing, height=5)[0])
    assert listing.selected.key == ("sessions", "s0")


def test_a_gauge_needs_a_recorded_limit_and_an_empty_column_is_not_drawn():
    heading, gauged, sized = texts(
        waiting("a", context=122_000, context_limit=200_000), waiting("b", context=122_000)
    )
    assert heading.split()[-2:] == ["for", "context"]
    assert gauged.endswith("███░░   61%")
    assert sized.endswith("         122k")
    assert texts(waiting("a"))[0].split()[-1] == "for"


def test_the_name_is_cut_last():
    name, text = "a-rather-long-name", ConversationText(doing="Bash " + "x" * 99)
    session = waiting(name, context=122_000, context_limit=200_000, text=text)
    rows = {width: texts(session, width=width)[1] for width in range(40, 120)}
    cut = [width for width, row in rows.items() if name not in row]
    assert cut
    assert not any("%" in rows[width] or "shop" in rows[width] for width in cut)
    assert all(name in row for width, row in rows.items() if width >= 58)


def test_last_good_data_is_marked_as_old():
    workspace = workspace_with(waiting("a"), Session("b", "b", "busy"))
    workspace.report.stale = {("sessions", name): NOW - 180 for name in "ab"}
    rows = [text_of(line) for line in drawn(AgentListing([workspace]), 78)]
    assert sum("last good data, 3m old" in row for row in rows) == 2


def test_a_graph_whose_only_worker_is_dead_is_not_working():
    run = Run("graph", "graph", "running", nodes=(Node("n", "running", claim="n"),))
    claim = Claim("n", "someone", role="node", basis=ReportedVerdict("dead", ""))
    counts = AgentListing([workspace_with(run, claim)]).counts
    assert +counts == {Group.NEEDS_YOU: 1, Group.IDLE: 1}


def test_lessons_and_proposals_need_nobody():
    alert = Alert("lesson/1", "warning", "a lesson", "came back", kind="lessons", about="1")
    workspace = workspace_with(alert, Proposal("1", "pending"))
    assert not workspace.report.attention
    assert AgentListing([workspace]).total == 0
