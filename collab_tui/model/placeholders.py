"""The placeholders, such as `{session}`, in a command from the user's config."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import PureWindowsPath

_PLACEHOLDER = re.compile(r"\{\{(?P<escaped>\w+)\}\}|\{(?P<name>\w+)\}")
_SHELLS = frozenset({"sh", "ash", "bash", "dash", "fish", "ksh", "zsh", "csh", "tcsh", "nu"})
_TAKES_A_SCRIPT = re.compile(r"-[a-z]*c[a-z]*|--command")
_WINDOWS_SHELLS = frozenset({"cmd", "powershell", "pwsh"})
"""These join all of their arguments into one line of code."""
_OPTION_SIGNS = ("-", "+", "@")


def names_in(words: Sequence[str]) -> list[str]:
    """The names of the placeholders in these words, each once."""
    matches = (match for word in words for match in _PLACEHOLDER.finditer(word))
    return list(dict.fromkeys(match["name"] for match in matches if match["name"]))


def check(words: Sequence[str], known: Collection[str]) -> None:
    """Raises ValueError if the words are no command, or let a value become a program or code."""
    if not words or not words[0]:
        raise ValueError("it is empty; give the program and its arguments")
    for name in names_in(words):
        if name not in known:
            choices = ", ".join(f"{{{each}}}" for each in known)
            raise ValueError(f"unknown placeholder {{{name}}}; known: {choices}")
    program = words[0]
    if names_in([program]):
        raise ValueError("the program cannot be a placeholder")
    path = PureWindowsPath(program)  # which accepts both kinds of slash
    if path.name != program and not (path.anchor or program.startswith("~")):
        raise ValueError(f"'{program}' would be found in the workspace; give its absolute path")
    if names := names_in(_shell_code(words)):
        raise ValueError(
            f"a shell would run {{{names[0]}}} as code; pass it as an argument, as in"
            f""" ['sh', '-c', 'echo "$1"', 'sh', '{{{names[0]}}}']"""
        )


def _shell_code(words: Sequence[str]) -> Sequence[str]:
    """The words that a well-known shell among them would take as code."""
    for index, word in enumerate(words):
        program, arguments = PureWindowsPath(word).stem.lower(), words[index + 1 :]
        if program in _WINDOWS_SHELLS:
            return arguments
        if program in _SHELLS and any(map(_TAKES_A_SCRIPT.fullmatch, arguments)):
            start = next(at for at, each in enumerate(arguments) if _TAKES_A_SCRIPT.fullmatch(each))
            return [each for each in arguments[start:] if not each.startswith("-")][:1]
    return []


def fill(words: Sequence[str], values: Mapping[str, str]) -> tuple[str, ...]:
    """The words with their placeholders filled in. A value is never searched for more of them.

    Raises ValueError if a value would turn its word into an option, or holds a control character.
    """

    def value_of(match: re.Match[str]) -> str:
        if match["escaped"]:
            return f"{{{match['escaped']}}}"
        value = values[match["name"]]
        if match.start() == 0 and value.startswith(_OPTION_SIGNS):
            raise ValueError(f"its {match[0]} begins with {value[0]}, like an option")
        if re.search(r"[\x00-\x1f\x7f-\x9f]", value):
            raise ValueError(f"its {match[0]} holds a control character")
        return value

    return tuple(_PLACEHOLDER.sub(value_of, word) for word in words)
