"""Reading the snapshot format, for the sources whose store is one."""

from typing import Any

from pydantic import Field, TypeAdapter

from collab_tui.model.records import MOST_NODES
from collab_tui.snapshot import oversize
from collab_tui.snapshot.encode import SCHEMA
from collab_tui.sources.parsing import Model, each_line, parse_with
from collab_tui.system.files import Unreadable


class _Heading(Model):
    version: int = Field(alias="schema")


def read_document(shape: TypeAdapter[Any], data: bytes, where: str) -> dict[str, Any]:
    """Raises Unreadable. A newer schema is named as the cause, whatever else is different.

    A run with too many nodes becomes a problem of its workspace, and the rest is read.
    """
    try:
        data = oversize.without_oversize_lists(data)
    except ValueError as error:
        raise Unreadable(where, f"torn or invalid JSON: {error}") from error
    try:
        document: dict[str, Any] = parse_with(shape.validate_json, data, where)
    except Unreadable:
        for heading in each_line(_Heading, [data]):
            _check(heading.version, where)
        raise
    _check(document["schema"], where)
    for workspace in document.get("workspaces", ()):
        _list_oversize_runs(workspace, where)
    if "put" in document or "drop" in document:
        _list_oversize_runs(document.get("put", {}), where)
        _drop_outdated(document)
    return document


def _oversize_runs(workspace: dict[str, Any]) -> list[dict[str, Any]]:
    return [run for run in workspace.get("runs", ()) if run.get(oversize.MARK)]


def _problem_id(run_id: str) -> str:
    return f"oversize run {run_id}"


def _list_oversize_runs(workspace: dict[str, Any], where: str) -> None:
    for run in _oversize_runs(workspace):
        name = f"{run['name']} ({run['id']})" if run.get("name") else run["id"]
        message = f"run {name} is not shown: it has more than the limit of {MOST_NODES:,} nodes"
        workspace.setdefault("problems", []).append(
            {"id": _problem_id(run["id"]), "message": message, "path": where}
        )


def _drop_outdated(change: dict[str, Any]) -> None:
    """In a stream a record stays until it is dropped, so a run and its problem drop each other."""
    put, drop = change.get("put", {}), change.setdefault("drop", {})
    changed = [*drop.get("runs", ()), *(run["id"] for run in put.get("runs", ()))]
    drop.setdefault("problems", []).extend(map(_problem_id, changed))
    drop.setdefault("runs", []).extend(run["id"] for run in _oversize_runs(put))


def _check(version: int, where: str) -> None:
    if version != SCHEMA:
        raise Unreadable(
            where,
            f"it has schema {version} and this release reads {SCHEMA}: upgrade collab-tui here",
        )
