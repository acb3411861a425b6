"""The JSON files of a collabd workspace. Several are edited by hand."""

import re
from typing import Any

from pydantic import ConfigDict, Field, RootModel

from collab_tui.model.records import MAX_NODES
from collab_tui.sources.parsing import CamelModel, Count, Loose, Model


class Config(Model):
    """collabd.config.json. `lines` maps the id of each work line to its display name."""

    workspace: str | None = None
    inbox: str | None = None
    taskgraph: str | None = None
    board_ext: Loose[str] = ""
    host_db: Loose[str] = ""
    lines: Loose[dict[str, str]] = {}  # noqa: RUF012
    misfire_grace_min: Loose[float] = 30


class Goal(Model):
    """goal.json. Sessions that belong to the goal have `[short]` in their titles."""

    title: Loose[str] = ""
    short: Loose[str] = ""
    lines: Loose[tuple[str, ...]] = ()
    acceptance_state: dict[str, Any] | None = None

    @property
    def criteria(self) -> dict[str, str]:
        """The acceptance criteria and their results. Names that start with `_` are comments."""
        return {
            name: str(result)
            for name, result in (self.acceptance_state or {}).items()
            if not name.startswith("_")
        }


class LedgerEntry(Model):
    """One task in tasks.json. `t` is when it last changed."""

    state: Loose[str] = ""
    by: Loose[str] = ""
    t: Any = None
    line: Loose[str] = ""
    artifact: Loose[str] = ""
    block_reason: Loose[str] = ""
    t_start: Any = None
    t_end: Any = None


class Ledger(RootModel[dict[str, LedgerEntry]]):
    model_config = ConfigDict(defer_build=True)


class GraphNode(Model):
    id: str
    title: Loose[str] = ""
    line: Loose[str] = ""
    deps: tuple[str, ...] | None = None
    status: Loose[str] = ""
    evidence: Loose[str] = ""


class Graph(Model):
    goal: Loose[str] = ""
    critical_path: Loose[tuple[str, ...]] = ()
    nodes: tuple[GraphNode, ...] = Field(default=(), max_length=MAX_NODES)


class Blocked(RootModel[dict[str, Any]]):
    """blocked.json, which maps a node's id to why it is blocked."""

    model_config = ConfigDict(defer_build=True)


class QueueHead(Model):
    id: str


class Queue(Model):
    """queue.json, which holds the outcome of the last round."""

    head: Loose[QueueHead | None] = None
    gate: Loose[str] = "unknown"


class Wake(CamelModel):
    session_id: Loose[str] = ""


class DaemonState(Model):
    """collabd-state.json. It also holds a password's fingerprint, which is never read."""

    roles: Loose[dict[str, str]] = {}  # noqa: RUF012
    wake: Loose[Wake | None] = None

    @property
    def main_session(self) -> str:
        """The id of the coordinating session, or else of the session that collabd wakes."""
        for key, role in self.roles.items():
            if role == "main" and re.match("[0-9a-f]", key):  # other keys are not session ids
                return key
        return self.wake.session_id if self.wake else ""


class Delivery(CamelModel):
    """A line of wakeups.jsonl: one attempt to send a message to a session."""

    ts: Any = None
    epoch: Any = None
    session_id: Loose[str] = ""
    http: Loose[Count | None] = None
    ok: Loose[bool | None] = None
    kind: Loose[str] = ""


class Heartbeat(Model):
    pid: Any = None
    ts: Any = None
    ts_h: Any = None
    round: Loose[Count | None] = None
