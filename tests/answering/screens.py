"""What the answering tests draw in an agent's pane, and how they drive the dashboard."""

from contextlib import asynccontextmanager

from textual import events

from collab_tui.ui.raw_input import RawInputScreen
from tests.support.driving import operate, until

LEAVE = "ctrl+right_square_bracket"


def menu(command, chosen=1):
    options = [f" {'❯' if n == chosen else ' '} {n}. {text}" for n, text in [(1, "Yes"), (2, "No")]]
    return "\n".join(["─" * 40, " Bash command", f" {command}", " Proceed?", *options, ""])


async def open_sessions(operator):
    await operator.press("s")
    await operator.settled()


async def takes_keys(operator):
    """Wait until the agent's screen has been painted. Only the screen itself knows that moment."""
    await until(
        lambda: getattr(operator.app.screen, "_shown_prompt", None) is not None,
        lambda: operator.text,
    )


@asynccontextmanager
async def answering(project, **options):
    async with operate(project, **options) as operator:
        await open_sessions(operator)
        await operator.press("a")
        await takes_keys(operator)
        yield operator


def type_ahead(operator, *keys):
    for key in keys:
        operator.type_ahead(key)


def paste(operator, text):
    operator.app.post_message(events.Paste(text))


async def receives(agent, expected):
    await until(lambda: agent.received == expected, lambda: repr(agent.received))


def is_answering(operator):
    return isinstance(operator.app.screen, RawInputScreen)
