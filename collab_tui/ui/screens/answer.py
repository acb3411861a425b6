"""Answer mode: an agent's tmux pane, with the operator's keys passed to it."""

from typing import get_args

from textual import events
from textual.app import App, ComposeResult
from textual.content import Content
from textual.timer import Timer

from collab_tui.actions.terminals import FAILURES, can_send, whereabouts
from collab_tui.keys import ACTIONS
from collab_tui.model.answering import LONGEST_PASTE, Absence, Stroke
from collab_tui.model.key_gate import KeyGate
from collab_tui.model.records import Session
from collab_tui.model.terminals import AgentTerminal
from collab_tui.ui.context import Context
from collab_tui.ui.dialogs.choose import ChoiceDialog
from collab_tui.ui.messages import LinkClicked
from collab_tui.ui.pane_link import PaneLink
from collab_tui.ui.screens.raw_input import RawInputScreen
from collab_tui.ui.strokes import stroke_named, stroke_of
from collab_tui.ui.textual_compat import event_clock
from collab_tui.ui.widgets.picture_view import PictureView
from collab_tui.ui.widgets.status_line import StatusLine
from collab_tui.views import answer as view
from collab_tui.views.bars import Hint
from collab_tui.views.lines import span
from collab_tui.views.view import Row
from collab_tui.wording import answering
from collab_tui.wording.phrases import phrase
from collab_tui.workspace.background import in_thread

QUIET_AFTER_REFUSAL = 1.0
"""Seconds without a key after which the dashboard takes keys again, if `a` could not act."""
_ESCAPE = Stroke("key", "escape")
_CHOOSING_KEYS = [Stroke("key", "enter"), *(Stroke("text", digit) for digit in "123456789")]


def start_answering(app: App[None], context: Context, row: Row) -> None:
    """Open answer mode on a session's row, or say why that cannot be done.

    Either way a screen opens at once, so that no key meant for the agent runs as a command.
    """
    if isinstance(row.record, Session):
        context.seen.mark(row.workspace, row.key)
    app.push_screen(AnswerScreen(context, row))


class AnswerScreen(RawInputScreen):
    """It is transparent until it has a pane to show."""

    def __init__(self, context: Context, row: Row) -> None:
        super().__init__()
        self.context = context
        self._row = row
        self._picture = PictureView(id="agent")
        self._status_line = StatusLine(context.notices, id="foot")
        # There must be a way out even if the user has unbound the key.
        self._leave_keys = context.keymap.keys["leave_answer"] or ACTIONS["leave_answer"].keys
        self._gate = KeyGate()
        self._terminal: AgentTerminal | None = None
        self._link: PaneLink | None = None
        self._shown_prompt: str | None = None
        """The prompt that the operator can see, or None while keys are not taken."""
        self._changes = 0
        """How often keys have stopped being taken. It tells a late paint from the current one."""
        self._expected_prompt: str | None = None
        self._has_opened = self._has_left = False
        self._dropped = 0
        self._refusal_timer: Timer | None = None
        self._titles = "", ""

    def compose(self) -> ComposeResult:
        yield self._picture
        yield self._status_line

    def on_mount(self) -> None:
        context = self.context
        cause = view.why_not(self._row, context.keymap, context.is_read_only, context.is_private)
        if cause:
            self._refuse(cause)
        else:
            self.run_worker(self._find_terminal())
        self.redraw()

    def on_unmount(self) -> None:
        self._has_left = True

    # Finding the pane

    async def _find_terminal(self) -> None:
        workspace, (_, session_id), _ = self._row
        try:
            found = await in_thread(lambda: whereabouts(workspace, session_id))
        except FAILURES as error:
            self._refuse(str(error))
            return
        terminals = found.in_panes
        if self._has_left:
            return
        if not terminals:
            self._refuse(answering.why_no_pane(found, self.context.keymap.label("jump")))
        elif len(terminals) == 1 and terminals[0].is_certain:
            self._follow(terminals[0])
        else:
            self._offer(terminals)

    def _offer(self, terminals: list[AgentTerminal]) -> None:
        by_name = {view.pane_name(each, terminals): each for each in terminals}

        def chosen(name: str | None) -> None:
            if name is None:
                self._leave()
            else:
                self._gate.distrust(_CHOOSING_KEYS, event_clock())
                self._follow(by_name[name])

        choices = [(answering.terminal_label(each), name) for name, each in by_name.items()]
        self.app.push_screen(ChoiceDialog("Which terminal shows it?", choices), chosen)

    def _refuse(self, cause: str) -> None:
        self.context.notices.say(phrase("Cannot answer: {cause}.", cause=cause), "warn")
        self._refusal_timer = self.set_timer(QUIET_AFTER_REFUSAL, self._leave)

    def _follow(self, terminal: AgentTerminal) -> None:
        link = PaneLink(self._row, terminal, self.context.is_read_only)
        self._terminal, self._link = terminal, link
        self.add_class("-open")
        # The app owns the worker, so that keys typed just before leaving still arrive.
        self.app.run_worker(
            link.follow(lambda dropped: self._on_look(link, dropped), lambda: not self._has_left)
        )

    # From the pane to the screen

    def _on_look(self, link: PaneLink, dropped: int) -> None:
        look = link.look
        if look.halt == "uncertain":
            self.context.notices.say(answering.UNCERTAIN, "bad")
        elif dropped:
            cause = look.halt or ("pane_changed" if self._obstacle else "prompt_changed")
            self._drop(dropped, answering.HALTS[cause])
        if self._has_left:
            return
        if look.picture:
            self._picture.show(look.picture)
        prompt = None if self._obstacle else look.prompt
        if prompt != self._expected_prompt or look.halt:
            self._expected_prompt, self._shown_prompt = prompt, None
            self._changes += 1
            self._gate.close()
            if prompt is not None:
                self.call_after_refresh(self._take_keys, prompt, self._changes)
        self._picture.set_class(bool(link.failure) or look.hindrance in get_args(Absence), "-old")
        self.redraw()

    def _take_keys(self, prompt: str, changes: int) -> None:
        """Called once the picture with this prompt has been painted."""
        if changes != self._changes:
            return
        if prompt and not self._has_opened:
            opening_keys = map(stroke_named, self.context.keymap.keys["answer"])
            self._gate.distrust(filter(None, opening_keys), event_clock())
        self._shown_prompt, self._has_opened = prompt, True
        self._gate.open(event_clock(), shows_a_prompt=bool(prompt))
        self.redraw()

    @property
    def _obstacle(self) -> str:
        """Why no key can be sent until something changes, as a sentence."""
        if self._link is None:
            return ""
        if self._link.failure:
            return phrase("The pane cannot be reached: {cause}.", cause=self._link.failure)
        return answering.HINDRANCES.get(self._link.look.hindrance, "")

    def redraw(self) -> None:
        leave_key, obstacle = self._leave_keys[0], self._obstacle
        self.set_class(bool(obstacle), "-blocked")
        if self._terminal:
            title = view.title(self._row, is_blocked=bool(obstacle))
            subtitle = view.subtitle(self._terminal, self._picture.fitted.is_cropped, leave_key)
            if (title, subtitle) != self._titles:
                self._titles = title, subtitle
                self._picture.border_title = Content(f" {title} ")
                self._picture.border_subtitle = Content(f" {subtitle} ")
            # An input method shows its candidates at the terminal's own cursor.
            self.app.cursor_position = (
                self._picture.content_region.offset + self._picture.fitted.cursor
            )
        if self._refusal_timer:
            self._status_line.show([Hint("esc", "back", ("leave",))], "keys are ignored for 1 s")
            return
        if obstacle:
            note = "keys are not sent"
        else:
            note = "every other key goes to the agent" if self._has_opened else "one moment"
        self._status_line.show(
            [Hint(leave_key, "leave", ("leave",))],
            position=note,
            problem=span(f" ! {obstacle}", "bad") if obstacle else None,
        )

    def on_resize(self) -> None:
        self.call_after_refresh(self.redraw)

    # From the keyboard to the pane

    def take_input(self, event: events.Key | events.Paste) -> None:
        if (stroke := stroke_of(event)) is None:
            return
        is_leave_key = stroke in map(stroke_named, self._leave_keys)
        if is_leave_key or (stroke == _ESCAPE and self._refusal_timer):
            self._leave()
        elif self._refusal_timer:
            self._refusal_timer.reset()
        elif stroke.size > LONGEST_PASTE:
            self.context.notices.say(answering.PASTE_TOO_LONG, "warn")
        elif not can_send(stroke):
            self._drop(1, phrase("a terminal cannot send {key}", key=stroke.value))
        else:
            self._pass_on(stroke, event.time)

    def _pass_on(self, stroke: Stroke, pressed_at: float) -> None:
        is_admitted = self._gate.admits(stroke, pressed_at)
        if is_admitted and self._link and self._shown_prompt is not None:
            if self._dropped:
                self._dropped = 0
                self.context.notices.clear_remark()
            self._link.type(stroke, self._shown_prompt)
        elif not self._obstacle:
            is_at_a_prompt = self._has_opened and self._expected_prompt
            self._drop(1, answering.PROMPT_CHANGED if is_at_a_prompt else answering.TOO_EARLY)

    def _drop(self, count: int, reason: str) -> None:
        self._dropped += count
        self.context.notices.say(answering.dropped(self._dropped, reason), "warn")

    def on_link_clicked(self, message: LinkClicked) -> None:
        message.stop()
        self._leave()

    def _leave(self) -> None:
        if not self._has_left and self.app.screen is self:
            self._has_left = True
            if self._has_opened:  # a turn may have finished while the operator watched
                self.context.seen.mark(self._row.workspace, self._row.key)
            self.app.pop_screen()
