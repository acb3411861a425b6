"""The user's config file: the only place that can grant trust."""

import re
import tomllib
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from collab_tui.keys import DEFAULTS
from collab_tui.sources.parsing import explain
from collab_tui.system import files
from collab_tui.system.files import Unreadable


class _Table(BaseModel):
    model_config = ConfigDict(
        extra="forbid", strict=True, str_strip_whitespace=True, defer_build=True
    )


def _relative_glob(text: str) -> str:
    pattern = PureWindowsPath(text)
    if (
        pattern.anchor
        or not pattern.parts
        or any(p == ".." or ("**" in p and p != "**") for p in pattern.parts)
    ):
        raise ValueError(text)
    return pattern.as_posix()


class WorkspaceTable(_Table):
    target: str
    name: str = ""
    local_pids: bool | None = None
    host_home: str = ""
    handoff_glob: Annotated[str, AfterValidator(_relative_glob)] = ""
    call_cap: int = Field(8, ge=0)
    trust_extensions: bool = False
    ssh_command: list[str] = Field([], min_length=1)
    remote_command: list[str] = Field([], min_length=1)
    pitfall_store: str = ""
    pitfall_url: str = Field("", pattern=r"^https?://[^/]")


class Config(_Table):
    stylesheet: str = ""
    theme: Literal["dark", "light"] = "dark"
    notify: list[Literal["bell", "desktop"]] = []
    keys: dict[str, str | list[str]] = {}
    workspace: list[WorkspaceTable] = []


_ALIASES = {"esc": "escape", "return": "enter", "pgup": "pageup", "pgdn": "pagedown"}
_KEY = re.compile(
    r"((ctrl|shift|alt)\+)*"
    r"(\S|f\d\d?|up|down|left|right|home|end|page(up|down)"
    r"|enter|escape|tab|space|backspace|delete|insert)"
)
_TABLES: dict[str, type[_Table]] = {"": Config, "workspace": WorkspaceTable}


def load(path: Path) -> Config:
    """Raises FileNotFoundError or Unreadable."""
    text = files.decode(files.read(path, files.MIB)[0], path)
    try:
        return Config.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        hint = "; write a Windows path in 'single quotes'" if _is_backslash(error) else ""
        raise Unreadable(path, f"invalid TOML: {error}{hint}") from error
    except RecursionError as error:
        raise Unreadable(path, "TOML nested too deeply") from error
    except ValidationError as error:
        raise Unreadable(path, _explain(error)) from None
    except ValueError as error:  # Python's own limit on the digits of an integer
        raise Unreadable(path, "invalid TOML: a number is too long") from error


def rebound(config: Config, path: Path) -> dict[str, tuple[str, ...]]:
    """The user's keys for each action. Raises Unreadable."""
    found, owners = {}, dict[str, str]()
    for action, value in config.keys.items():
        if action not in DEFAULTS:
            raise Unreadable(
                path, f"unknown action '{action}' in [keys]{nearest(action, DEFAULTS)}"
            )
        typed = [value] if isinstance(value, str) else value
        found[action] = tuple(
            key if len(key) == 1 else _ALIASES.get(key.lower(), key.lower()) for key in typed
        )
        for key in found[action]:
            if not _KEY.fullmatch(key):
                raise Unreadable(
                    path, f"keys.{action}: '{key}' is not a key, as x, X, ctrl+x or f2 are"
                )
            if owners.setdefault(key, action) != action:
                raise Unreadable(path, f"'{key}' is bound to both {owners[key]} and {action}")
    return found


def _is_backslash(error: tomllib.TOMLDecodeError) -> bool:
    return any(sign in str(error) for sign in ("Unescaped '\\'", "hex value", "Unicode scalar"))


def _explain(error: ValidationError) -> str:
    for fault in error.errors():
        *table, key = fault["loc"]
        if fault["type"] == "extra_forbidden":
            where = (
                f" in [[workspace]] {table[1] + 1}"
                if table[1:] and isinstance(table[1], int)
                else ""
            )
            return f"unknown key '{key}'{where}" + _suggestion(
                str(key), str(table[0]) if table else ""
            )
        if key in ("ssh_command", "remote_command"):
            return f"{key} must be a list of words, such as ['ssh', '-i', 'key']"
        if key == "pitfall_url":
            return "pitfall_url must be an http(s) URL, such as 'http://127.0.0.1:3080'"
        if key == "handoff_glob":
            return "handoff_glob must be a pattern inside the workspace, such as 'notes/*.md'"
        if fault["loc"] == ("workspace",):
            return "write each workspace as [[workspace]], with double brackets"
    first = error.errors()[0]
    match first["loc"]:
        case ("workspace", int(index), key):
            return f"in [[workspace]] {index + 1}, {key}: {first['msg'].lower()}"
    return explain(error)


def _suggestion(key: str, table: str) -> str:
    if table and key in Config.model_fields:
        return "; it belongs at the top of the file, before any table"
    if not table and key in WorkspaceTable.model_fields:
        return "; it belongs in a [[workspace]] table"
    return nearest(key, _TABLES[table].model_fields)


def nearest(word: str, known: Any) -> str:
    import difflib

    close = difflib.get_close_matches(word.lower(), list(known), 1, 0.5)
    return f"; did you mean '{close[0]}'?" if close else f"; known: {', '.join(known)}"
