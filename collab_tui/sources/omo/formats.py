"""The files that the engine writes. Early and late builds both say `schemaVersion: 1`."""

from typing import Any

from collab_tui.sources.parsing import CamelModel, Model, validate
from collab_tui.system.files import AnyPath, Unreadable


class Stats(Model):
    turns: int | None = None
    tool_calls: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    cost_usd: float | None = None
    token_status: str = "complete"
    cost_status: str = "reported"


class Route(Model):
    kind: str = ""
    category: str = ""
    agent: str = ""
    model: str = ""


class Message(CamelModel):
    """A node's error, or one of a run's diagnostics."""

    code: str = ""
    kind: str = ""
    message: str = ""


class CheckpointNode(CamelModel):
    id: str
    state: str
    paused: bool = False
    label: str = ""
    prompt: str = ""
    output: str = ""
    depends_on: tuple[str, ...] = ()
    route: Route | None = None
    attempt: int = 0
    task_id: str = ""
    created_at: str = ""
    started_at: str = ""
    completed_at: str = ""
    error: Message | None = None
    run_stats: Stats | None = None


class Wave(CamelModel):
    node_ids: tuple[str, ...] = ()


class Pause(Model):
    reason: str = ""


class Checkpoint(CamelModel):
    run_id: str
    status: str
    nodes: tuple[CheckpointNode, ...]
    name: str = ""
    parent_session_id: str = ""
    generation: int = 1
    created_at: str = ""
    updated_at: str = ""
    waves: tuple[Wave, ...] = ()
    critical_path: tuple[str, ...] = ()
    diagnostics: tuple[Message, ...] = ()
    pause: Pause | None = None
    lease_holder_pid: Any = None
    previous_lease_holder_pid: Any = None


class Owner(CamelModel):
    run_id: str = ""
    node_id: str = ""


class Task(Model):
    model: str = ""
    status: str = ""
    owner: Owner | None = None
    host_pid: Any = None
    error_message: str = ""
    run_stats: Stats | None = None


def parse_checkpoint(document: Any, path: AnyPath) -> Checkpoint:
    if isinstance(document, dict):
        version = document.get("schemaVersion")
        if type(version) is not int:
            raise Unreadable(path, "schemaVersion is missing or not a number")
        if version != 1:
            raise Unreadable(
                path, f"schemaVersion {version} is not supported; this release reads 1"
            )
    return validate(Checkpoint, document, path)
