"""The demo's pitfall store and memory graph."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from collab_tui.demo.files import json_lines, made_up_id, write
from collab_tui.model.times import iso, local
from collab_tui.system import pids


class _Lesson(NamedTuple):
    category: str
    rule: str
    title: str
    advice: str
    severity: int
    occurrences: int
    status: str


_LESSONS = [
    _Lesson(
        category="sandbox",
        rule="sandbox-denied",
        title="Wrote outside the checkout",
        advice="Build inside the checkout; ask first otherwise.",
        severity=3,
        occurrences=5,
        status="active",
    ),
    _Lesson(
        category="runtime",
        rule="command-not-found",
        title="pnpm is not on the path",
        advice="Use corepack pnpm!",
        severity=2,
        occurrences=2,
        status="active",
    ),
    _Lesson(
        category="encoding",
        rule="python-encoding",
        title="读取价目表时解码失败",
        advice="读写文件时指定 UTF-8。",
        severity=2,
        occurrences=1,
        status="resolved",
    ),
    _Lesson(
        category="network",
        rule="network-reset",
        title="The mirror dropped the connection",
        advice="Retry once; then report.",
        severity=1,
        occurrences=3,
        status="muted",
    ),
]


def write_pitfalls(store: Path, project: str, host_pid: int, now: float) -> None:
    """Write a pitfall store whose plug-in appears to be loaded in the process `host_pid`."""
    lessons, observations = [], []
    for category, rule, title, advice, severity, occurrences, status in _LESSONS:
        identity = {
            "signature": f"{category}:{rule}:",
            "ruleId": rule,
            "category": category,
            "title": title,
        }
        moments = [now - 900 - 86400 * max(n - 1, 0) * severity // 2 for n in range(occurrences)]
        lesson = {
            "id": f"pm-{made_up_id(rule)[:8]}",
            "advice": advice,
            "severity": severity,
            "occurrences": occurrences,
            "status": status,
        }
        history = {
            "firstSeen": iso(min(moments)),
            "lastSeen": iso(max(moments)),
            "projects": [project],
        }
        lessons.append(identity | lesson | history)
        for number, at in enumerate(moments):
            # The first two share a moment. For a severe lesson they also share a session.
            session_seed = iso(at if severity >= 3 else at + number)
            observation = {
                "at": iso(at),
                "tool": "bash",
                "command": "make release",
                "project": project,
                "sessionId": f"session-{made_up_id(rule + session_seed)[:8]}",
            }
            observations.append(identity | observation)
    write(
        store / "lessons.json",
        json.dumps({"schema": "dsh-pitfall-memory/lessons.v1", "lessons": lessons}),
    )
    json_lines(store / "observations.ndjson", *sorted(observations, key=lambda line: line["at"]))
    # A line that is older than its process would mean that the pid has been reused.
    loaded_at = max(now, pids.Prober()(host_pid).started_at or now)
    heartbeats: list[dict[str, Any]] = [
        {"event": "apply-ok"},
        {"event": "context-render", "chars": 412},
    ]
    json_lines(
        store / ".heartbeat.jsonl",
        *({"at": iso(loaded_at), "pid": host_pid} | heartbeat for heartbeat in heartbeats),
    )
    day = local(now - 900, "%Y-%m-%d")
    daily = {
        "kind": "daily",
        "date": day,
        "observations": 7,
        "repeated": [{"title": _LESSONS[0].title}],
    }
    write(store / f"summaries/daily-{day}.json", json.dumps(daily))


def write_node(root: Path, path: str, body: str, **header: Any) -> Path:
    """Write one node's file, with `header` added to the usual fields, and return its path."""
    header = {"id": Path(path).stem, "layer": path.partition("/")[0], "writer": "coder-1"} | header
    lines = (f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in header.items())
    write(root / path, f"---\n{''.join(lines)}---\n{body}\n")
    return root / path


def write_memories(root: Path, now: float) -> None:
    """Write a memory graph with five nodes and three open proposals."""
    nodes: list[tuple[str, str, dict[str, Any]]] = [
        (
            "anchor/house_rules.md",
            "# House rules\nNever push to main on a Friday.",
            {"importance": 0.9},
        ),
        (
            "knowledge/orphan/vat_rates.md",
            "# VAT rates\nRound per line, not per invoice.",
            {"tags": ["tax"], "reviewer": "designer-cli"},
        ),
        ("knowledge/orphan/None.md", "# A note that lost its id", {}),
        ("knowledge/orphan/old_cdn.md", "# The old CDN\nUploads go to cdn-1.", {}),
        ("contextual/vendor_terms.md", "# Vendor terms", {"sensitivity": "restricted"}),
    ]
    for number, (path, body, header) in enumerate(nodes):
        write_node(
            root, path, body, created_at=now - 4000 * (number + 1), session="sess_demo", **header
        )
    proposals = [
        ("cdn_limits", "# CDN limits\nAt most 500 uploads an hour.", "internal"),
        ("salary_bands", "# Bands", "private"),
    ]
    for name, content, sensitivity in proposals:
        proposal = {
            "pid": f"prop_{made_up_id(name)[-12:]}",
            "id": name,
            "content": content,
            "actor": "coder-1",
        }
        json_lines(
            root / "hippocampus/inbox.jsonl",
            proposal | {"t": now - 2500, "extra": {"sensitivity": sensitivity}},
        )
    mutation = {"action": "D", "reason": "cdn-1 has been shut down"}
    deletion = {
        "t": now - 1200,
        "pid": f"prop_{made_up_id('old_cdn')[-12:]}",
        "id": "old_cdn",
        "kind": "mutation",
        "actor": "coder-1",
        "extra": {"sensitivity": "internal", "mutation": mutation},
    }
    json_lines(root / "hippocampus/inbox.jsonl", deletion)
