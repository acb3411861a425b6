"""What a scripted agent shows on its terminal, and how it reads the user's answers."""

import re
import shutil
import textwrap

from rich.cells import cell_len

from collab_tui.demo.keyboard import read_key
from collab_tui.demo.scripts import Call, Delegation, Prompt, Remark, Reply, Step, UsageLimit

_BOLD, _DIM, _RED, _GREEN, _YELLOW, _CYAN = "1", "2", "31", "32", "33", "36"
_WIDEST = 76


def _coloured(text: str, colour: str) -> str:
    return f"\x1b[{colour}m{text}\x1b[0m"


def _print(text: str, mark: str = " ", colour: str = "0") -> None:
    width = min(shutil.get_terminal_size().columns, _WIDEST) - 2
    for paragraph in text.splitlines():
        for line in textwrap.wrap(paragraph, width) or [""]:
            print(mark, _coloured(line, colour), flush=True)
            mark = " "


def show_heading(name: str) -> None:
    _print(f"{name}: a scripted agent of the collab-tui demo", colour=_BOLD)
    _print("It runs no command, and /exit ends it.\n\n", colour=_DIM)


def show(step: Step) -> None:
    """Show a step that is over."""
    match step:
        case Prompt():
            _print(f"{step.text}\n\n", ">", _CYAN)
        case Remark() | Reply():
            without_markdown = re.sub(r"```.*\n|\*\*|`", "", step.text)
            _print(f"{without_markdown}\n\n", "•")
        case Call():
            show_call(step)
            show_result(step.result)
        case Delegation():
            show(Call(step.kind, {"brief": step.brief}, step.answer))
        case UsageLimit():
            _print("The usage limit is reached.\n\n", "!", _RED)


def show_call(call: Call) -> None:
    if call.asks != "question":
        argument = next(iter(call.arguments.values()))
        _print(f"{call.tool} {argument}", _coloured("•", _GREEN), _BOLD)


def show_result(result: str) -> None:
    _print(f"{result}\n\n", colour=_DIM)


def choose(text: str, options: list[str]) -> int | None:
    """Ask until the user picks an option, and return its index. Escape gives None."""
    _print(text, "?", _YELLOW)
    for number, option in enumerate(options, 1):
        _print(f"{number}. {option}")
    _print("Press a number, or esc to refuse.\n\n", colour=_DIM)
    numbers = [str(number) for number in range(1, len(options) + 1)]
    while (key := read_key()) != "\x1b":
        if key in numbers:
            return numbers.index(key)
    return None


def read_prompt() -> str:
    """The user's next prompt. Raises EOFError if they end the input."""
    while not (prompt := _read_line().strip()):
        pass
    print()
    return prompt


def _read_line() -> str:
    line, echo = "", _coloured("> ", _CYAN)
    while True:
        print(echo, end="", flush=True)
        key, echo = read_key(), ""
        if key in ("\r", "\n"):
            print()
            return line
        if key == "\x04" and not line:
            raise EOFError
        if key in ("\x7f", "\b"):
            line, echo = line[:-1], "\b \b" * cell_len(line[-1:])
        elif key.isprintable():
            line, echo = line + key, key
