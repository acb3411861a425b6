"""Transcript lines with chosen counts, and what Codex does to an old rollout."""

import sys

from collab_tui.demo.agents import codex_event, codex_usage, rollout
from collab_tui.model.times import iso, parse_time

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

AT = parse_time("2026-12-01T12:00:00Z")
"""A fixed time, so that a price with a later start does not change what a test expects."""


def reply(claude, session, message, model="claude-sonnet-4-5", at=AT, **usage):
    line = claude.reply(session, message, 110, 0, model)
    line["message"]["usage"] = {"input_tokens": 0, "output_tokens": 0} | usage
    return line | {"timestamp": iso(at)}


def compaction_call(claude, session, **usage):
    """Its file and its line."""
    path = claude.transcript(session).with_suffix("") / "subagents/model-calls/calls.jsonl.record"
    attachment = {"type": "model_call", "came": {"requestId": "req_compact", "usage": usage}}
    return path, {"type": "attachment", "timestamp": iso(AT), "attachment": attachment}


def modern_rollout(home, project, name, **meta):
    return rollout(home / "codex", project, name, AT, cli_version="0.177.4", **meta)


def record(name, given=0, made=0, cached=0, written=0, model="gpt-5.5", at=AT):
    usage = codex_usage(given, cached, made) | {"cache_write_input_tokens": written}
    payload = {"response_id": name, "model": model, "usage": usage}
    return {"timestamp": iso(at), "type": "token_usage_record", "payload": payload}


def count(total, last, at=AT):
    """Each is input, cached input and output."""
    info = {"total_token_usage": codex_usage(*total), "last_token_usage": codex_usage(*last)}
    return codex_event("token_count", at, info=info)


def service_tier(tier):
    return codex_event("thread_settings_applied", AT, thread_settings={"service_tier": tier})


def compress(path):
    packed = path.with_name(f"{path.name}.zst")
    packed.write_bytes(zstd.compress(path.read_bytes()))
    path.unlink()
    return packed


def archive(path):
    (folder := path.parents[4] / "archived_sessions").mkdir()
    return path.rename(folder / path.name)


def move(path):
    (folder := path.parents[1] / "31").mkdir()
    return path.rename(folder / path.name)
