"""Finds the command in a script for the `exec` tool, where that can be done for certain.

The script is JavaScript. Only one that does nothing but run a single command, given as literals,
and print its result is understood. Any other could run more than it seems to.
"""

import json
import re
from typing import Any

_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\$]|\\.|\$(?!\{))*+`"""
_STRINGS = rf"\[\s*+(?:(?:{_STRING})\s*+(?:,\s*+|(?=\])))*+\]"
_FIELD = re.compile(
    rf"""\s*+(\w++|"\w++"|'\w++')\s*+:\s*+({_STRING}|{_STRINGS}|\d++|true|false)\s*+(?:,|(?=\}}))"""
)
_CALL_START = re.compile(
    r"\s*(?:// @exec:[ -~]*\n\s*)?"
    r"(?:(?P<print>text\(\s*)|(?:const|let|var) (?P<name>(?!text\b|tools\b|JSON\b)\w+) ?= ?)?"
    r"await tools\.exec_command\(\s*\{"
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r"} | {each: each for each in "\\\"'`/$"}
_KNOWN_FIELDS = {
    *("cmd", "workdir", "justification", "sandbox_permissions", "prefix_rule"),
    *("yield_time_ms", "max_output_tokens", "tty", "login"),
}
"""Another field, such as `shell`, could change what the command means."""
_LONGEST_SCRIPT = 100_000


def command_arguments(script: str) -> dict[str, Any] | None:
    """Return the arguments that the script gives to `exec_command`, or None if not certain."""
    start = _CALL_START.match(script) if len(script) <= _LONGEST_SCRIPT else None
    if start is None:
        return None
    arguments: dict[str, Any] = {}
    position = start.end()
    while field := _FIELD.match(script, position):
        name, position = field[1].strip("\"'"), field.end()
        if name in arguments or name not in _KNOWN_FIELDS:
            return None
        try:
            arguments[name] = _value(field[2])
        except (KeyError, ValueError):
            return None
    rest = "".join(script[position:].split())
    is_certain = rest in _harmless_endings(start) and isinstance(arguments.get("cmd"), str)
    return arguments if is_certain else None


def _harmless_endings(start: re.Match[str]) -> list[str]:
    """What may follow the last field, without white space."""
    endings = ["}))" if start["print"] else "})"]
    if name := start["name"]:
        endings += [
            f"}}){separator}text({printed})"
            for separator in (";", "")
            for printed in (name, f"{name}.output", f"JSON.stringify({name})")
        ]
    return [*endings, *(f"{ending};" for ending in endings)]


def _value(literal: str) -> Any:
    """Raises KeyError for an escape that is not known, and ValueError for a bad number or text."""
    if literal.startswith("["):
        return [_value(each) for each in re.findall(_STRING, literal)]
    if literal[0] not in "\"'`":
        return json.loads(literal)
    text = _ESCAPE.sub(_unescaped, literal[1:-1])
    return text.encode("utf-16", "surrogatepass").decode("utf-16")  # joins escaped pairs


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1][1:], 16)) if len(escape[1]) > 1 else _ESCAPED[escape[1]]
