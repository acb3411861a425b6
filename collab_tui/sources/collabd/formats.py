"""The JSON files of a collabd workspace. Several are edited by hand."""

from typing import Any

from pydantic import ConfigDict, Field, RootModel

from collab_tui.model.records import MOST_NODES
from collab_tui.sources.parsing import CamelModel, Count, Loose, Model


class Config(Model):
    workspace: str | None = None
    inbox: str | None = None
    taskgraph: str | None = None
    board_ext: Loose[str] = ""
    host_db: Loose[str] = ""
    lines: Loose[dict[str, str]] = {}  # noqa: RUF012
    misfire_grace_min: Loose[float] = 30


class Goal(Model):
    title: Loose[str] = ""
    short: Loose[str] = ""
    lines: Loose[tuple[str, ...]] = ()
    acceptance_state: dict[str, Any] | None = None

    @property
    def criteria(self) -> dict[str, str]:
        return {
            k: str(v) for k, v in (self.acceptance_state or {}).items() if not k.startswith("_")
        }


class Entry(Model):
    state: Loose[str] = ""
    by: Loose[str] = ""
    t: Any = None
    line: Loose[str] = ""
    artifact: Loose[str] = ""
    block_reason: Loose[str] = ""
    t_start: Any = None
    t_end: Any = None


class Ledger(RootModel[dict[str, Entry]]):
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
    nodes: tuple[GraphNode, ...] = Field(default=(), max_length=MOST_NODES)


class Blocked(RootModel[dict[str, Any]]):
    model_config = ConfigDict(defer_build=True)


class Head(Model):
    id: str


class Queue(Model):
    head: Loose[Head | None] = None
    gate: Loose[str] = "unknown"


class Wake(CamelModel):
    session_id: Loose[str] = ""


class State(Model):
    """The file also holds a password's fingerprint, which is never read."""

    roles: Loose[dict[str, str]] = {}  # noqa: RUF012
    wake: Loose[Wake | None] = None

    @property
    def main_session(self) -> str:
        declared = (key for key, role in self.roles.items() if role == "main")
        first = next((key for key in declared if key[:1] in tuple("0123456789abcdef")), "")
        return first or (self.wake.session_id if self.wake else "")


class Delivery(CamelModel):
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
