"""Textual's command palette, changed only so that keys typed ahead keep their meaning."""

import asyncio

from textual.command import Command, CommandPalette
from textual.widgets import Input, OptionList

from collab_tui.ui.bindings import fixed


class Palette(CommandPalette):
    """The stock palette would run a result of an earlier query if enter came too soon."""

    BINDINGS = [
        fixed("enter", "run_highlighted"),
        fixed("up", "move_highlight('cursor_up')"),
        fixed("down", "move_highlight('cursor_down')"),
        fixed("backspace", "focused.delete_left"),
        fixed("escape", "escape"),
        fixed("ctrl+c", "app.quit"),
    ]

    def __init__(self) -> None:
        super().__init__(placeholder="Find a workspace, run, claim, session, action or theme")

    def on_mount(self) -> None:
        field = self.query_one(Input)
        field.cursor_blink = False
        self.set_focus(field)

    async def _results(self) -> OptionList:
        """The list, once the search for what has been typed so far has ended."""
        searches = [worker.wait() for worker in self.workers if worker.node is self]
        await asyncio.gather(*searches, return_exceptions=True)
        return self.query_one(OptionList)

    async def action_move_highlight(self, movement: str) -> None:
        await (await self._results()).run_action(movement)

    async def action_run_highlighted(self) -> None:
        option = (await self._results()).highlighted_option
        if isinstance(option, Command):
            self.dismiss()
            self.app.call_next(option.hit.command)
