"""The demo's pitfall store and memory graph."""

import json
from pathlib import Path
from typing import Any

from collab_tui.demo.omo import made_up_id, write
from collab_tui.model.times import iso, local
from collab_tui.system import pids

_LESSONS = [
    (
        "sandbox",
        "sandbox-denied",
        "Wrote outside the checkout",
        "Build inside the checkout; ask first otherwise.",
        3,
        5,
        "active",
    ),
    (
        "runtime",
        "command-not-found",
        "pnpm is not on the path",
        "Use corepack pnpm!",
        2,
        2,
        "active",
    ),
    (
        "encoding",
        "python-encoding",
        "读取价目表时解码失败",
        "读写文件时指定 UTF-8。",
        2,
        1,
        "resolved",
    ),
    (
        "network",
        "network-reset",
        "The mirror dropped the connection",
        "Retry once; then report.",
        1,
        3,
        "muted",
    ),
]


def json_lines(path: Path, *records: dict[str, Any]) -> None:
    """Append to a log."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def write_pitfalls(store: Path, project: str, host: int, now: float) -> None:
    lessons, observations = [], []
    for category, rule, title, advice, severity, times, status in _LESSONS:
        about = {
            "signature": f"{category}:{rule}:",
            "ruleId": rule,
            "category": category,
            "title": title,
        }
        moments = [now - 900 - 86400 * max(n - 1, 0) * severity // 2 for n in range(times)]
        lesson = {
            "id": f"pm-{made_up_id(rule)[:8]}",
            "advice": advice,
            "severity": severity,
            "occurrences": times,
            "status": status,
        }
        seen = {
            "firstSeen": iso(min(moments)),
            "lastSeen": iso(max(moments)),
            "projects": [project],
        }
        lessons.append(about | lesson | seen)
        observations += [
            about
            | {
                "at": iso(at),
                "tool": "bash",
                "command": "make release",
                "project": project,
                "sessionId": f"session-{made_up_id(rule + iso(at + n * (severity < 3)))[:8]}",
            }
            for n, at in enumerate(moments)
        ]
    write(
        store / "lessons.json",
        json.dumps({"schema": "dsh-pitfall-memory/lessons.v1", "lessons": lessons}),
    )
    json_lines(store / "observations.ndjson", *sorted(observations, key=lambda each: each["at"]))
    # A line that is older than its process would mean that the pid has been reused.
    loaded_at = max(now, pids.Prober()(host).started_at or now)
    beats: list[dict[str, Any]] = [{"event": "apply-ok"}, {"event": "context-render", "chars": 412}]
    json_lines(
        store / ".heartbeat.jsonl", *({"at": iso(loaded_at), "pid": host} | beat for beat in beats)
    )
    day = local(now - 900, "%Y-%m-%d")
    daily = {
        "kind": "daily",
        "date": day,
        "observations": 7,
        "repeated": [{"title": _LESSONS[0][2]}],
    }
    write(store / f"summaries/daily-{day}.json", json.dumps(daily))


def write_node(root: Path, path: str, body: str, **header: Any) -> Path:
    header = {"id": Path(path).stem, "layer": path.partition("/")[0], "writer": "coder-1"} | header
    lines = (f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in header.items())
    write(root / path, f"---\n{''.join(lines)}---\n{body}\n")
    return root / path


def write_memories(root: Path, now: float) -> None:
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
