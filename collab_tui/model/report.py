"""One workspace as judged: what every output reads."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, TypeVar

from collab_tui.model import attention
from collab_tui.model.header import JudgedClaim, expected_nodes, notes
from collab_tui.model.records import (
    KINDS,
    Alert,
    Claim,
    Key,
    Node,
    Panel,
    Problem,
    Proposal,
    ReportedVerdict,
    Run,
    Schedule,
    Session,
)
from collab_tui.model.text import plural
from collab_tui.model.verdict import STALE, Judgement, Probe, judge, pid_to_probe

T = TypeVar("T")

_NEVER_NEED_ANYONE = frozenset({"usage", "memories", "lessons", "rules", "panels", "releases"})


class Report:
    """Facts by kind and id, with the verdicts and attention that follow from them."""

    def __init__(self) -> None:
        self.tables: dict[str, dict[str, Any]] = {kind: {} for kind in KINDS.values()}
        self.runs: dict[str, Run] = self.tables["runs"]
        self.claims: dict[str, Claim] = self.tables["claims"]
        self.panels: dict[str, Panel] = self.tables["panels"]
        self.problems: dict[str, Problem] = self.tables["problems"]
        self.holders: dict[str, JudgedClaim] = {}
        self.claims_shown: dict[str, JudgedClaim] = {}
        """The holders that count as claims."""
        self.attention: dict[str, Alert] = {}
        self.open_alerts: dict[str, Alert] = {}
        self.dismissed_alerts: dict[str, Alert] = {}
        """All attention is in one of these two: `hushed` has what the operator dismissed."""
        self.dismissed_fingerprints: dict[str, str] = {}
        """Each dismissed alert's fingerprint, which it must still have to stay dismissed."""
        self.derived: dict[object, tuple[frozenset[str], Any]] = {}
        """The answers of `derived_from` functions, with the kinds that would outdate each."""
        self.stale: dict[Key, float] = {}
        """Records that are last good data, with when their source began to fail."""
        self.deadlines: dict[Key, float] = {}
        """When time alone could change a record's judgement."""

    def holder_of(self, run: Run) -> JudgedClaim | None:
        holder = self.holders.get(run.id)
        return holder if holder and holder.claim.role != "node" else None

    def notes(self, run: Run, now: float) -> list[str]:
        held = (self.holders.get(node.claim) for node in run.nodes or () if node.claim)
        stale = sum(holder is not None and holder.judgement.verdict in STALE for holder in held)
        return notes(run, self.holder_of(run), now) + [plural(stale, "stale claim")] * bool(stale)

    def judged_nodes(self, given: Iterable[Node]) -> list[Node]:
        """The same nodes, but one whose claim is not alive says so."""
        nodes = []
        for node in given:
            holder = self.holders.get(node.claim) if node.claim else None
            if holder and holder.judgement.verdict != "alive":
                node = node._replace(note=f"claim {holder.judgement.verdict}")
            nodes.append(node)
        return nodes

    def judge(self, keys: set[Key], probe: Callable[[int], Probe], now: float) -> set[Key]:
        """Judge these records again. Returns them, with all else that may look different."""
        changed = set(keys)
        for kind, name in keys:
            if kind == "claims":
                self._judge_claim(name, probe, now)
                if name in self.runs:
                    changed.add(("runs", name))
        for kind, name in [key for key in changed if key[0] not in _NEVER_NEED_ANYONE]:
            alert = self._alert(kind, name, now)
            alert_id = f"{kind}/{name}"
            if alert != self.attention.get(alert_id) or (alert and (kind, name) in keys):
                changed.add(("attention", alert_id))
                self._file(alert_id, alert)
        self._outdate({kind for kind, _ in changed})
        return changed

    def set_dismissed(self, fingerprints: dict[str, str]) -> set[Key]:
        """Have exactly these dismissals. Returns the alerts that this concerns."""
        differing = {name for name, _ in fingerprints.items() ^ self.dismissed_fingerprints.items()}
        self.dismissed_fingerprints = fingerprints
        names = differing & self.attention.keys()
        for name in names:
            self._file(name, self.attention[name])
        if names:
            self._outdate({"attention"})
        return {("attention", name) for name in names}

    def _outdate(self, kinds: set[str]) -> None:
        self.derived = {who: it for who, it in self.derived.items() if kinds.isdisjoint(it[0])}

    def _file(self, name: str, alert: Alert | None) -> None:
        self.dismissed_alerts.pop(name, None)
        self.open_alerts.pop(name, None)
        self.attention.pop(name, None)
        if alert is not None:
            hushed = name in self.dismissed_fingerprints and self.dismissed_fingerprints[
                name
            ] == attention.fingerprint(alert)
            self.attention[name] = (self.dismissed_alerts if hushed else self.open_alerts)[name] = (
                alert
            )

    def _judge_claim(self, name: str, probe: Callable[[int], Probe], now: float) -> None:
        key = "claims", name
        claim = self.claims.get(name)
        self.claims_shown.pop(name, None)
        if claim is None:
            self.holders.pop(name, None)
            self._set_deadline(key, None)
            return
        if key in self.stale and isinstance(claim.basis, ReportedVerdict):
            judgement = Judgement("unknown", f"last reported {claim.basis.verdict}; out of touch")
        else:
            pid = pid_to_probe(claim)
            judgement = judge(claim, probe(pid) if pid else None, now)
        holder = self.holders[name] = JudgedClaim(claim, judgement)
        if holder.listed:
            self.claims_shown[name] = holder
        self._set_deadline(key, judgement.until)

    def _alert(self, kind: str, name: str, now: float) -> Alert | None:
        record = self.tables[kind].get(name)
        if kind == "runs":
            return self._run_alert(name, record, now)
        match record:
            case Claim():
                return attention.for_claim(self._last_reported(self.holders[name]))
            case Session():
                lapses_at = attention.lapses_at(record) or 0
                self._set_deadline((kind, name), lapses_at if lapses_at > now else None)
                return attention.for_session(record, now)
            case Schedule():
                return attention.for_schedule(record)
            case Proposal():
                return attention.for_proposal(record)
            case Problem():
                return attention.for_problem(record)
            case Alert():
                return record._replace(id=f"{kind}/{name}")
            case None if kind == "sessions":
                self._set_deadline((kind, name), None)
        return None

    def _run_alert(self, name: str, run: Run | None, now: float) -> Alert | None:
        if run is None or run.status == "completed" or run.raises_no_alert:
            self.deadlines.pop(("runs", name), None)
            return None
        holder = self.holder_of(run)
        holder = holder and self._last_reported(holder)
        now = min(now, self.stale.get(("runs", name), now))  # unread is not silent
        limits = [limit for _, limit in expected_nodes(run, holder) if limit > now]
        current = ("runs", name) not in self.stale
        self._set_deadline(("runs", name), min(limits, default=None) if current else None)
        return attention.for_run(run, holder, now)

    def _last_reported(self, holder: JudgedClaim) -> JudgedClaim:
        """The verdict from before its machine went out of touch, so that its alert stays."""
        claim = holder.claim
        if ("claims", claim.id) in self.stale and isinstance(claim.basis, ReportedVerdict):
            return JudgedClaim(claim, judge(claim, None, self.stale["claims", claim.id]))
        return holder

    def stale_since(self, alert: Alert) -> float | None:
        """Since when an alert has rested on last good data, if it does."""
        kind, _, name = alert.id.partition("/")
        return self.stale.get((kind, name))

    def _set_deadline(self, key: Key, at: float | None) -> None:
        if at is None:
            self.deadlines.pop(key, None)
        else:
            self.deadlines[key] = at


def derived_from(*kinds: str) -> Callable[[Callable[[Report], T]], Callable[[Report], T]]:
    """Keep a function's answer for a report until a record of one of these kinds changes."""

    def decorate(work_out: Callable[[Report], T]) -> Callable[[Report], T]:
        @wraps(work_out)
        def kept(report: Report) -> T:
            if work_out not in report.derived:
                report.derived[work_out] = frozenset(kinds), work_out(report)
            answer: T = report.derived[work_out][1]
            return answer

        return kept

    return decorate
