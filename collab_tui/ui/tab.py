"""What a tab remembers: its view, and each view's listing."""

from collab_tui.model.records import Key
from collab_tui.views.catalogue import RUNS, views_of
from collab_tui.views.listing import Listing
from collab_tui.views.view import View
from collab_tui.workspace.workspace import Workspace


class Tab:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._chosen: View | None = None
        self._listings = {RUNS.title: Listing(RUNS, [workspace])}

    @property
    def views(self) -> list[View]:
        """A view that empties stays for as long as it is being looked at."""
        return views_of(self.workspace.report, self._chosen)

    @property
    def view(self) -> View | None:
        return self._chosen or next(iter(self.views), None)

    @property
    def listing(self) -> Listing:
        view = self.view or RUNS
        if view.title not in self._listings:
            self._listings[view.title] = Listing(view, [self.workspace])
        return self._listings[view.title]

    def show(self, view: View) -> None:
        self._chosen = view

    def settle(self) -> None:
        """From now on only the operator changes the view and the selection."""
        if self.workspace.loading:
            return
        if (
            not views_of(self.workspace.report)
            and self._chosen
            and self._chosen.kind in ("runs", "problems")
        ):
            self._chosen = None
        elif self.view and self.view.kind != "problems":
            self._chosen = self.view
        self.listing.pin()

    def update(self, keys: set[Key]) -> None:
        for listing in self._listings.values():
            listing.update(self.workspace, keys)
