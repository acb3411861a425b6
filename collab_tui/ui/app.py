"""The app: it wires the fleet, the screens and the keys together."""

import asyncio
import time
from contextlib import ExitStack
from typing import Any

from textual import events
from textual.app import App

from collab_tui.config.invocation import Invocation, Settings
from collab_tui.model.records import TEXT, Detail, Key
from collab_tui.system import log
from collab_tui.ui import terminal
from collab_tui.ui.announcing import Announcing
from collab_tui.ui.board import Board
from collab_tui.ui.details import Details
from collab_tui.ui.dismissing import Dismissing
from collab_tui.ui.keyboard import Keyboard
from collab_tui.ui.notices import Notices
from collab_tui.ui.page import HelpPage
from collab_tui.ui.releasing import Releasing
from collab_tui.ui.reloading import Reloading
from collab_tui.ui.stage import Stage
from collab_tui.views.view import Row, View
from collab_tui.wording.durations import age
from collab_tui.workspace.fleet import Fleet
from collab_tui.workspace.recent import FALLBACK
from collab_tui.workspace.scheduler import SWEEP
from collab_tui.workspace.workspace import Clock, Workspace

_PROGRESS_EVERY = 0.35
_FIRST_ROWS_BY = 0.25


class Dashboard(App[None], inherit_bindings=False):
    TITLE = "collab-tui"
    ENABLE_COMMAND_PALETTE = False

    fleet: Fleet
    board: Board
    reloading: Reloading

    def __init__(
        self,
        invocation: Invocation,
        settings: Settings,
        clock: Clock = time.time,
        on_a_terminal: bool = False,
    ) -> None:
        super().__init__()
        self.invocation = invocation
        self.settings = settings
        self.clock = clock
        self.is_private = invocation.private
        self.notices = Notices()
        if invocation.recent.is_a_fallback and invocation.recent.targets:
            self.notices.say(FALLBACK)
        self.keys = Keyboard(self)
        self.details = Details(self.redraw)
        self.releasing = Releasing(self)
        self.dismissing = Dismissing(self)
        self.announcing = Announcing(self)
        self.theme = f"textual-{settings.theme}"
        self._first_paint = ExitStack()
        self._on_a_terminal = on_a_terminal
        self._ticks = 0
        self._redraw_due: asyncio.TimerHandle | None = None
        self._progress_at = 0.0

    def on_load(self) -> None:
        self.fleet = Fleet(self._changed, self._tick, self.clock, self.invocation.shared)
        self.reloading = Reloading(self)
        asyncio.get_running_loop().set_exception_handler(self._fail)
        if self._on_a_terminal:
            terminal.leave_when_told(self.releasing.stop_and_quit)

    def get_default_screen(self) -> Board:
        # Textual paints an empty frame several times as it starts. Wait for the first rows instead.
        self._first_paint.enter_context(self.batch_update())
        asyncio.get_running_loop().call_later(_FIRST_ROWS_BY, self._first_paint.close)
        self.board = Board()
        self.configure(self.settings, first=True)
        self.fleet.start()
        return self.board

    def on_ready(self) -> None:
        # Coming back from the shell, the terminal is blank, and Textual paints only what changes.
        self.app_resume_signal.subscribe(self, lambda _: self.screen.refresh(layout=True))

    def on_unmount(self) -> None:
        self.dismissing.save_again()
        self.reloading.close()
        self.fleet.close()

    def configure(self, settings: Settings, first: bool = False) -> None:
        if settings.theme != self.settings.theme:
            self.theme = f"textual-{settings.theme}"
        self.settings = settings
        self.fleet.open(settings.targets)
        self.board.bind_tabs(self.fleet.workspaces, first)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and isinstance(self.screen, Stage):
            if isinstance(event, events.Key):
                self.keys.press(event)
            else:
                self.screen.paste(event.text)
                self.redraw()
        else:
            await super().on_event(event)

    def _changed(self, workspace: Workspace, keys: set[Key]) -> None:
        self.dismissing.take_in(workspace)
        self.board.take_in(workspace, keys)
        self.details.outdate(workspace, keys)
        self.announcing.take_in(workspace, keys)
        # Progress is painted now and then; any other change is painted at once.
        elsewhere = self.board.tab.workspaces != [workspace]
        progress = workspace.backlog > 0 or (self.fleet.launching and elsewhere)
        now, first_rows = time.monotonic(), keys and not self._progress_at
        if progress and not first_rows:
            self._redraw_in((self._progress_at or now) + _PROGRESS_EVERY - now)
        else:
            self._redraw_in(0)
        if progress and first_rows:
            self._progress_at = now
        if keys or not workspace.loading:
            self._first_paint.close()

    def _redraw_in(self, wait: float) -> None:
        loop = asyncio.get_running_loop()
        if self._redraw_due is None or loop.time() + wait < self._redraw_due.when():
            if self._redraw_due:
                self._redraw_due.cancel()
            self._redraw_due = loop.call_later(max(wait, 0), self._redraw_changes)

    def _redraw_changes(self) -> None:
        began, self._redraw_due = time.monotonic(), None
        self.redraw()
        if self._progress_at:  # the more there is to sort in, the less often
            self._progress_at = time.monotonic() + 10 * (time.monotonic() - began)

    def _tick(self) -> None:
        if self._ticks % int(SWEEP) == 0 or self.fleet.watcher.trouble:
            self.reloading.check()
        if self._ticks == 0:
            self.reloading.recall()
        for screen in {self.board, self.screen}:
            if isinstance(screen, Stage):
                screen.tick()
        self.details.retry()
        self.dismissing.save_again()
        self._ticks += 1
        if jumped := self.fleet.jumped:
            way = "ahead, or the machine slept" if jumped > 0 else "back"
            self.notices.say(
                f"The clock jumped {age(abs(jumped))} {way}; everything is read again."
            )
        trouble = self.fleet.watcher.trouble
        self.notices.set(
            "watcher",
            trouble and f"{trouble[:1].upper()}{trouble[1:]}; checking them every few seconds.",
        )
        self.redraw()

    def redraw(self) -> None:
        for screen in reversed(self.screen_stack):
            if isinstance(screen, Stage):
                screen.redraw()
            if screen.styles.background.a == 1:  # a dialog lets the screen below show through
                break

    def do_help(self) -> None:
        self.push_screen(HelpPage())

    def do_private(self) -> None:
        self.is_private = not self.is_private
        self.notices.say(f"Conversation text is {'hidden' if self.is_private else 'shown'}.")

    def detail_of(self, view: View, row: Row) -> Detail | None:
        """A row's details, or None while they load or if its view has none."""
        if not view.loads_detail:
            return None
        with_text = view.kind == "sessions" and not self.is_private
        return self.details.get(row.workspace, row.key, TEXT if with_text else "")

    def do_theme(self) -> None:
        self.theme = "textual-light" if self.current_theme.dark else "textual-dark"

    def write_to_terminal(self, sequence: str) -> None:
        if self._driver:
            self._driver.write(sequence)

    def do_quit(self) -> None:
        self.releasing.quit_when_done()

    def do_suspend(self) -> None:
        self.action_suspend_process()

    def _fail(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        """asyncio would only log a callback's failure, and leave the screen quietly stale."""
        if isinstance(error := context.get("exception"), Exception) and self.is_running:
            self._handle_exception(error)

    def _fatal_error(self) -> None:
        """Textual's own traceback prints local variables, which may hold private text."""
        import traceback

        from rich.text import Text

        from collab_tui.model.text import scrub

        log.failure("the dashboard", self._exception)
        self._exit_renderables.append(
            Text(scrub("".join(traceback.format_exception(self._exception))))
        )
        self._close_messages_no_wait()
