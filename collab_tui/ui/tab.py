"""What a tab remembers: its view, and each view's listing."""

from collections.abc import Sequence

from collab_tui.model.records import Key
from collab_tui.views.catalogue import RUNS, views_of
from collab_tui.views.listing import Listing
from collab_tui.views.overview import DISMISSED, NEEDS, WORKSPACES
from collab_tui.views.view import View
from collab_tui.workspace.workspace import Workspace


class Tab:
    """One workspace's tab."""

    first_view: View = RUNS

    def __init__(self, workspaces: Sequence[Workspace]) -> None:
        self.workspaces = list(workspaces)
        self._chosen: View | None = None
        self._behind: dict[Workspace, set[Key]] = {}
        self._listings = {self.first_view: Listing(self.first_view, workspaces)}

    @property
    def name(self) -> str:
        return self.workspaces[0].target.name

    @property
    def loading(self) -> bool:
        return any(workspace.loading for workspace in self.workspaces)

    @property
    def views(self) -> list[View]:
        """A view that empties stays for as long as it is being looked at."""
        return views_of(self.workspaces[0].report, self._chosen)

    @property
    def view(self) -> View | None:
        return self._chosen or next(iter(self.views), None)

    @property
    def listing(self) -> Listing:
        self.catch_up()
        view = self.view or self.first_view
        if view not in self._listings:
            self._listings[view] = Listing(view, self.workspaces)
        return self._listings[view]

    def count(self, view: View) -> int | None:
        counts = [view.count(workspace.report) for workspace in self.workspaces]
        return None if None in counts else sum(filter(None, counts))

    def show(self, view: View) -> None:
        self._chosen = view

    def settle(self) -> None:
        """Once all is loaded, only the operator changes the view and the selection."""
        if self.loading:
            return
        view = self.view
        if (
            view
            and view.kind in ("runs", "problems")
            and self.views == [view]
            and not self.listing.total
        ):
            self._chosen = None  # back to saying that nothing was found
        elif view and view.kind not in ("problems", "releases"):
            self._chosen = view
        self.listing.pin()

    def update(self, workspace: Workspace, keys: set[Key]) -> None:
        """Changes are gathered, since many sort in faster together than apart."""
        if workspace in self.workspaces:
            self._behind.setdefault(workspace, set()).update(keys)

    def catch_up(self) -> None:
        while self._behind:
            workspace, keys = self._behind.popitem()
            for listing in self._listings.values():
                listing.update(workspace, [key for key in keys if key[0] == listing.view.kind])


class Overview(Tab):
    first_view = NEEDS
    name = "Overview"

    @property
    def views(self) -> list[View]:
        dismissed = self._chosen is DISMISSED or self.count(DISMISSED)
        return [NEEDS, WORKSPACES, *[DISMISSED] * bool(dismissed)]

    def cover(self, workspaces: Sequence[Workspace]) -> None:
        self.catch_up()
        changes = [(each, False) for each in self.workspaces if each not in workspaces]
        changes += [(each, True) for each in workspaces if each not in self.workspaces]
        self.workspaces = list(workspaces)
        for workspace, present in changes:
            for view, listing in self._listings.items():
                listing.update(
                    workspace,
                    [(view.kind, name) for name in view.records(workspace.report)],
                    present,
                )
