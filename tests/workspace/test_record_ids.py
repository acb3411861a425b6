"""Two sources that give records the same id do not disturb each other."""

import itertools
import random

import pytest

from collab_tui import sources
from collab_tui.actions.lookup import find_claim
from collab_tui.actions.service import ActionService
from collab_tui.model.actions import Action
from collab_tui.model.blocks import prose
from collab_tui.model.permission import Outcome
from collab_tui.model.records import (
    KINDS,
    Alert,
    Claim,
    Detail,
    Lesson,
    Node,
    Problem,
    ReleasePolicy,
    ReportedVerdict,
    Rule,
    Run,
    Session,
    Usage,
)
from collab_tui.model.report import Report
from collab_tui.sources.base import Part, Source, Watch
from collab_tui.sources.source_type import SourceType
from collab_tui.workspace.discovery import discover
from collab_tui.workspace.record_store import RecordStore
from tests.support.driving import read, refresh


def claim(claim_id, owner, role="lease"):
    """Every claim has the same token and verdict, so that only its source tells it apart."""
    basis, terms = ReportedVerdict("dead", "it said so"), ReleasePolicy(("dead",))
    return Claim(claim_id, owner, role=role, token="same", basis=basis, terms=terms)


def records_of(owner):
    return (
        Run("x", owner, "paused", nodes=(Node("step", "running", claim="n"),)),
        claim("x", owner),
        claim("n", owner, role="node"),
        Usage("x", owner, "run"),
        Alert("late", "warning", owner, "it is late", kind="runs", about="x"),
    )


class Store(Source):
    def __init__(self, name):
        self.name, self.records, self.asked = name, records_of(name), []

    def read(self, changed, now):
        yield Part("all", self.records)

    def watched(self):
        return Watch()

    def detail(self, key, section):
        return Detail((prose(f"{self.name} {key[1]}"),), self.records[0].nodes)

    def release(self, claim_id, now, approve, journal):
        approve(next(it for it in self.records if isinstance(it, Claim) and it.id == claim_id))
        journal({})
        self.asked.append(claim_id)
        return Outcome("done", "released")


def poke(store, record):
    store.asked.append(record.id)
    return Outcome("done", "poked")


@pytest.fixture
def stores(monkeypatch):
    """Two source types, `one` and then `two`. A store with no records is not there."""
    stores = {name: Store(name) for name in ("one", "two")}
    for name, store in stores.items():
        source_type = SourceType(
            places=lambda target: [],
            recognise=lambda target, store=store: store if store.records else None,
            open=lambda target, location: location,
            actions=(
                Action(
                    id=f"poke_{name}",
                    keys=(),
                    label="Poke",
                    description="",
                    applies_to=Run,
                    run=poke,
                ),
            ),
        )
        monkeypatch.setitem(sources.BUILT_IN, name, source_type)
    sources.source_types.cache_clear()
    yield stores
    sources.source_types.cache_clear()


def discover_again(workspace):
    workspace.sync_sources(discover(workspace.target))
    return refresh(workspace)


def test_each_keeps_its_own_lease_claims_usage_alerts_and_details(stores, project):
    workspace = read(project)
    report = workspace.report
    assert list(report.runs) == ["x", "x@two"]
    for run, owner in zip(report.runs.values(), stores, strict=True):
        detail = workspace.detail(("runs", run.id))
        assert (run.name, detail.blocks) == (owner, (prose(f"{owner} x"),))
        assert report.holder_of(run).claim.holder == owner
        assert report.claims[run.nodes[0].claim].holder == owner
        assert report.claims[detail.nodes[0].claim].holder == owner
        assert report.tables["usage"][run.id].name == owner
    late = [item for item in report.attention.values() if item.code == "late"]
    assert sorted((it.facts.subject, it.about) for it in late) == [("one", "x"), ("two", "x@two")]


@pytest.mark.parametrize(("gone", "left"), [("one", "two"), ("two", "one")])
def test_one_going_away_leaves_the_other_with_the_plain_ids(stores, project, gone, left):
    workspace = read(project)
    stores[gone].records = ()
    report = discover_again(workspace)
    assert report.runs == {"x": stores[left].records[0]}
    assert {name: it.claim.holder for name, it in report.holders.items()} == {"x": left, "n": left}


@pytest.mark.parametrize(("word", "one", "two"), [("x", ["x"], []), ("x@two", [], ["x"])])
def test_a_release_reaches_its_own_source_by_its_own_id(stores, project, tmp_path, word, one, two):
    workspace = read(project)
    outcome = ActionService(tmp_path, False).release(workspace, find_claim(workspace, word), False)
    assert (outcome.state, stores["one"].asked, stores["two"].asked) == ("done", one, two)


def test_an_action_is_given_the_record_as_its_source_made_it(stores, project, tmp_path):
    outcome = ActionService(tmp_path, False).act(read(project), "poke_two", ("runs", "x@two"))
    assert (outcome.state, stores["two"].asked) == ("done", ["x"])


@pytest.mark.parametrize(
    ("before", "after"),
    [("one two", "two"), ("two", "one two"), ("one", "two"), ("two", "one")],
)
def test_a_release_is_refused_if_the_id_has_passed_to_another_source(
    stores, project, tmp_path, before, after
):
    def have(names):
        for name, store in stores.items():
            store.records = records_of(name) if name in names else ()

    have(before)
    workspace, service = read(project), ActionService(tmp_path, False)
    seen = find_claim(workspace, "x")
    have(after)
    discover_again(workspace)
    assert service.release(workspace, seen, False).state == "refused"
    assert stores["one"].asked + stores["two"].asked == []
    assert service.release(workspace, find_claim(workspace, "x"), False).state == "done"
    assert stores[after.split()[0]].asked == ["x"]


def test_a_run_never_has_another_sources_lease_or_node_claim(stores, project):
    stores["one"].records = records_of("one")[:1]
    stores["two"].records = records_of("two")[1:3]
    report = read(project).report
    assert (report.holder_of(report.runs["x"]), report.runs["x"].nodes[0].claim) == (None, "")


def test_ids_stay_plain_for_unrelated_kinds_and_an_alert_may_be_about_anothers_run(stores, project):
    stores["one"].records = records_of("one")[:1]
    stores["two"].records = Session("x", "two", "idle"), records_of("two")[-1]
    tables = read(project).report.tables
    assert [*tables["runs"], *tables["sessions"], tables["alerts"]["late"].about] == ["x"] * 3


def test_the_same_problem_is_listed_once_until_no_source_has_it(stores, project):
    stores["one"].records = stores["two"].records = (Problem("/config", "permission denied"),)
    workspace = read(project)
    assert list(workspace.report.problems) == ["/config"]
    stores["two"].records = ()
    assert list(discover_again(workspace).problems) == ["/config"]
    stores["one"].records = ()
    assert not discover_again(workspace).problems


ORDER = ["c", "a", "b"]
IDS = ["x", "y", "x@a", "x@b", "x@b~", "x@a@b"]


def random_records(rng, source):
    """Each record has its source's name and its own id as its text."""
    records = []
    for own_id in rng.sample(IDS, rng.randrange(4)):
        mark, other = f"{source} {own_id}", rng.choice(IDS)
        candidates = [
            Run(own_id, mark, "paused", nodes=(Node(other, "running", claim=other),)),
            claim(own_id, mark),
            Usage(own_id, mark, "run"),
            Session(own_id, mark, "idle"),
            Lesson(own_id, mark, "open"),
            Rule(own_id, own_id, mark),
            Alert(own_id, "info", mark, other, kind="runs", about=other),
            Problem(own_id, rng.choice(["torn", "denied"])),
        ]
        records += rng.sample(candidates, rng.randrange(len(candidates)))
    return tuple(records)


def contents(report):
    """Everything but the claims' tokens, which depend on who had an id first."""
    return {
        (kind, shown_id): (
            record._replace(token="") if kind == "claims" else record,
            (kind, shown_id) in report.stale,
        )
        for kind, table in report.tables.items()
        for shown_id, record in table.items()
    }


def check_each_record_is_shown_and_linked_to_its_own(store, report, given):
    shown = {key: store.entry_of(key) for key in contents(report)}
    by_origin = {(it.source, it.kind, it.record.id): key[1] for key, it in shown.items()}
    problems = {it.record for it in shown.values() if it.kind == "problems"}
    assert len(problems) == len(report.problems)
    for source, records in given.items():
        for record in records:
            kind = KINDS[type(record)]
            if kind == "problems":
                assert record in problems
                continue
            shown_id = by_origin[source, kind, record.id]
            others = (it for name in given.keys() - {source} for it in given[name])
            if all(it.id != record.id for it in others):
                assert shown_id == record.id
            as_shown = report.tables[kind][shown_id]
            links = {"runs": ["claims", "usage"], "sessions": ["usage"], "rules": ["lessons"]}
            for linked in links.get(kind, ()):
                assert by_origin.get((source, linked, record.id), shown_id) == shown_id
                assert shown.get((linked, shown_id), shown[kind, shown_id]).source == source
            if kind == "runs":
                (node,) = as_shown.nodes
                assert node.claim == by_origin.get((source, "claims", node.id), node.claim)
                assert shown.get(("claims", node.claim), shown[kind, shown_id]).source == source
            if kind == "alerts" and (source, "runs", record.about) in by_origin:
                assert as_shown.about == by_origin[source, "runs", record.about]


@pytest.mark.parametrize("seed", range(25))
def test_the_report_depends_only_on_what_the_sources_say_now(seed):
    rng, report = random.Random(seed), Report()
    store = RecordStore(report, lambda: ORDER)
    given, failing, collisions = dict.fromkeys(ORDER, ()), {}, 0
    for _ in range(40):
        before = contents(report)
        for source in rng.sample(ORDER, rng.randint(1, 2)):
            given[source], failing[source] = random_records(rng, source), rng.choice([None, 1.0])
            cut = rng.randint(0, len(given[source]))  # so that records move between parts
            halves = [Part("first", given[source][:cut]), Part("second", given[source][cut:])]
            for part in rng.sample(halves, 2):
                store.put(source, part._replace(as_of=failing[source]), 0)
        changed, after = store.publish(), contents(report)
        assert {key for key, _ in before.items() ^ after.items()} <= changed
        assert report.stale.keys() <= after.keys()
        check_each_record_is_shown_and_linked_to_its_own(store, report, given)
        collisions += sum(store.entry_of(key).record.id != key[1] for key in after)
        for order in itertools.permutations(ORDER):
            anew = RecordStore(expected := Report(), lambda: ORDER)
            for source in order:
                anew.put(source, Part("all", given[source], as_of=failing.get(source)), 0)
                anew.publish()
            assert after == contents(expected)
    assert collisions
