"""Makes keys that are typed ahead mean what they would have meant if typed slowly.

Each Textual widget has its own message queue, so a key can overtake the effects of the one
before it. With `/shop`, enter and `x` in one write, `x` would act before the list was filtered.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from textual import events
from textual.app import App
from textual.dom import DOMNode
from textual.errors import NoWidget

_LONGEST_WAIT = 5.0
"""Seconds after which a widget that does not answer stops holding up the keyboard."""


@asynccontextmanager
async def handled_in_order(app: App[None], event: events.Event) -> AsyncIterator[None]:
    """Wrap the app's handling of a key, paste or click. It ends once their effects are done."""
    first_receiver = _receiver_of(app, event)
    route = _route_from(first_receiver)
    yield
    if (next_receiver := app.focused or app.screen) is not first_receiver:
        route += _route_from(next_receiver)  # the focus has moved, or a screen has opened
    for node in route:
        await _wait_for_queue(node)


def _route_from(widget: DOMNode) -> list[DOMNode]:
    """The widgets through which a message bubbles, up to the screen."""
    return [node for node in widget.ancestors_with_self if not isinstance(node, App)]


def _receiver_of(app: App[None], event: events.Event) -> DOMNode:
    if isinstance(event, events.MouseEvent):
        with suppress(NoWidget):
            return app.get_widget_at(event.x, event.y)[0]
    return app.focused or app.screen


async def _wait_for_queue(node: DOMNode) -> None:
    """Wait until a widget has handled the messages that it has now."""
    reached = asyncio.Event()
    if node.call_later(reached.set):
        with suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_WAIT):
                await reached.wait()
