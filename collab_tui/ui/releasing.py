"""The keys that change a workspace: ask, act off the UI thread, and say what came of it."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from collab_tui.actions.catalogue import source_actions
from collab_tui.model.blocks import prose
from collab_tui.model.header import JudgedClaim
from collab_tui.model.permission import Outcome, Refused, requires_force
from collab_tui.model.records import Lesson
from collab_tui.ui.dialog import Confirm
from collab_tui.views.claims import subject
from collab_tui.views.confirmations import about_action, about_release, about_undo
from collab_tui.views.view import Row, View
from collab_tui.wording.phrases import plural
from collab_tui.wording.releases import READ_ONLY, check_release
from collab_tui.workspace.background import in_thread
from collab_tui.workspace.workspace import Workspace

if TYPE_CHECKING:
    from collab_tui.actions.service import ActionService
    from collab_tui.ui.app import Dashboard


def _claim_of(view: View, row: Row) -> JudgedClaim:
    holder = view.holder(row)
    if holder is None:
        nodes = getattr(row.record, "nodes", None) or ()
        hint = "; its nodes' claims are in Claims" if any(node.claim for node in nodes) else ""
        raise Refused(f"it has no claim or lease of its own{hint}")
    if ("claims", holder.claim.id) in row.report.stale:
        raise Refused("it is last good data, and its store cannot be read")
    check_release(holder)
    return holder


class Releasing:
    def __init__(self, dashboard: "Dashboard") -> None:
        self.turn = asyncio.Lock()
        """Held while an action is under way, so that an undo follows its release."""
        self.latest: Workspace | None = None
        """Where the last release was asked for."""
        self._dashboard = dashboard
        self._left = 0
        """How many confirmed changes are still to be made."""
        self._quit_asked = False
        self._exit_code: int | None = None
        """Set once the changes that are left have been given up."""

    @cached_property
    def desk(self) -> "ActionService":
        from collab_tui.actions.service import ActionService

        invocation = self._dashboard.invocation
        return ActionService(invocation.state_folder, invocation.read_only)

    def release(self, view: View, rows: list[Row]) -> None:
        try:
            chosen, left_out = self._releasable(view, rows)
        except Refused as refusal:
            self._dashboard.notices.say(f"Cannot release: {refusal}.", "warn")
            return
        force = any(requires_force(holder) for _, holder in chosen)

        def release_one(workspace: Workspace, holder: JudgedClaim) -> Outcome:
            outcome = self.desk.release(workspace, holder, force)
            if len(chosen) == 1:
                return outcome
            return outcome._replace(message=f"{subject(holder)}: {outcome.message}")

        def confirmed() -> None:
            self._dashboard.keys.forgive_enter = force
            self._dashboard.board.tab.listing.marks.clear()
            self.latest = chosen[-1][0]
            self._dashboard.announcing.expect(holder.claim.id for _, holder in chosen)
            changes = [partial(release_one, *each) for each in chosen]
            self._start(changes, [workspace for workspace, _ in chosen], "Not released")

        title = f"Release {subject(chosen[0][1]) if len(chosen) == 1 else f'{len(chosen)} claims'}?"
        blocks = [*about_release(chosen), prose("Left out", *left_out)]
        dialog = Confirm(title, blocks, "Release", confirmed, "force" if force else "")
        self._dashboard.push_screen(dialog)

    def _releasable(
        self, view: View, rows: list[Row]
    ) -> tuple[list[tuple[Workspace, JudgedClaim]], list[str]]:
        """The claims to offer, and why each other row is left out. Raises Refused if all are."""
        if self._dashboard.invocation.read_only:
            raise Refused(READ_ONLY)
        chosen, left_out = {}, []
        for row in rows:
            try:
                holder = _claim_of(view, row)
                chosen[row.workspace, holder.claim.id] = row.workspace, holder
            except Refused as refusal:
                left_out.append(f"{view.name(row)}: {refusal}")
        if not chosen:
            raise Refused(left_out[0] if rows else "nothing is selected")
        return list(chosen.values()), list(dict.fromkeys(left_out))

    def recall(self, workspaces: Iterable[Workspace]) -> None:
        """Load these workspaces' past releases."""

        async def load(workspace: Workspace) -> None:
            workspace.set_release_history(await in_thread(lambda: self.desk.history(workspace)))

        for workspace in set(workspaces):
            self._dashboard.run_worker(load(workspace))

    def change(self, workspace: Workspace | None, lessons: list[Lesson], action: str) -> None:
        locked = next(filter(None, (lesson.locked for lesson in lessons)), "")
        reason = READ_ONLY if self._dashboard.invocation.read_only else locked
        if reason or workspace is None or not lessons:
            self._dashboard.notices.say(
                f"Cannot {action}: {reason or 'no lesson is selected'}.", "warn"
            )
            return

        def confirmed() -> None:
            self._dashboard.board.tab.listing.marks.clear()
            self._start(
                [partial(self.desk.act, workspace, action, ("lessons", it.id)) for it in lessons],
                [workspace],
                "Not changed",
            )

        verb, what = (
            action.capitalize(),
            "the summaries" if action == "refresh" else plural(len(lessons), "lesson"),
        )
        declared = next(it for it in source_actions() if it.id == action)
        blocks = about_action(workspace, declared, [(it.title, it) for it in lessons])
        self._dashboard.push_screen(Confirm(f"{verb} {what}?", blocks, verb, confirmed))

    def undo(self, workspace: Workspace, release_id: str = "") -> None:
        """Offer to undo that release, or else the last that can be undone."""
        self._dashboard.keys.hold()  # a `y` typed ahead is meant for the dialog
        self._dashboard.run_worker(self._ask_undo(workspace, release_id))

    async def _ask_undo(self, workspace: Workspace, release_id: str) -> None:
        try:
            async with self.turn:
                last = await in_thread(lambda: self.desk.undoable(workspace, release_id))
        except Refused as refusal:
            self._dashboard.notices.say(f"Cannot undo: {refusal}.", "warn")
        else:

            def confirmed() -> None:
                self._dashboard.announcing.expect([last.claim])
                self._start(
                    [partial(self.desk.undo, workspace, last.id)], [workspace], "Not undone"
                )

            title = f"Undo the release of {last.subject or last.claim}?"
            self._dashboard.push_screen(
                Confirm(title, about_undo(workspace, last), "Undo", confirmed)
            )
        self._dashboard.keys.resume()

    def quit_when_done(self) -> None:
        """Confirmed changes are finished first, unless the operator asks a second time."""
        if self._left and not self._quit_asked:
            self._quit_asked = True
            self._show_progress()
        else:
            self.stop_and_quit(0)

    def stop_and_quit(self, code: int) -> None:
        """Give up the changes that have not begun, and say how many they were."""
        self._exit_code = code
        if not self._left:
            self._dashboard.exit(return_code=code)
            return
        message = (
            f"collab-tui: stopped with up to {plural(self._left, 'confirmed change')} not made"
        )
        self._dashboard.exit(return_code=code or 1, message=message)

    def _show_progress(self) -> None:
        said = f"Working, {self._left:,} to go..." if self._left > 1 else "Working..."
        if self._quit_asked:
            said += " It quits when that is done; quit again to stop now."
        self._dashboard.notices.say(said, "muted")

    def _start(
        self, changes: Sequence[Callable[[], Outcome]], touched: list[Workspace], failure: str
    ) -> None:
        async def finish() -> None:
            outcomes = []
            async with self.turn:
                for change in changes:
                    if self._exit_code is not None:
                        return
                    self._show_progress()
                    outcomes.append(await in_thread(change))
                    self._left -= 1
            if any(outcome.state != "done" for outcome in outcomes):
                self._quit_asked = False  # the operator must see what went wrong
            if self._quit_asked and not self._left:
                self._dashboard.exit()
                return
            for workspace in set(touched):
                self._dashboard.fleet.sweep(workspace)
            self._report(outcomes, failure)
            self.recall(touched)
            self._dashboard.redraw()

        self._left += len(changes)
        self._show_progress()
        self._dashboard.run_worker(finish())

    def _report(self, outcomes: list[Outcome], failure: str) -> None:
        done = [outcome for outcome in outcomes if outcome.state == "done"]
        said = (
            [f"{failure.removeprefix('Not ').capitalize()} {len(done)} of {len(outcomes)}."]
            if len(outcomes) > 1
            else []
        )
        for state, message, _ in outcomes:
            if state != "done":
                said.append(f"{failure if state == 'refused' else 'Uncertain'}: {message}.")
            elif len(outcomes) == 1:
                said.append(f"{message}.")
        suggested = {command: None for outcome in done for command in outcome.commands}
        commands = tuple(sorted(suggested, key=lambda command: -len(command.words)))
        self._dashboard.notices.say(" ".join(said), "good" if done == outcomes else "bad", commands)
