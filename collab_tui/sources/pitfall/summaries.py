"""The store's `summaries` folder: one JSON file for each session, day and week."""

from pathlib import Path

from collab_tui.model.records import Problem
from collab_tui.sources.base import Changed, problem
from collab_tui.sources.caching import CachedFile
from collab_tui.sources.parsing import parser
from collab_tui.sources.pitfall.formats import Summary
from collab_tui.system import files

MAX_OF_EACH_KIND = 20


class SummaryFolder:
    """The newest summaries of each kind. One already read stays, even if its file is removed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.problem: Problem | None = None
        """Why the folder itself cannot be listed."""
        self._files: dict[str, CachedFile[Summary]] = {}

    @property
    def summaries(self) -> list[Summary]:
        return [file.value for file in self._files.values() if file.value]

    @property
    def file_problems(self) -> list[Problem]:
        return [file.problem for file in self._files.values() if file.problem]

    def refresh(self, changed: Changed) -> bool:
        """Returns whether anything is different."""
        previous_problem, self.problem = self.problem, None
        try:
            signatures = files.signatures_in(self.path, ".json")
        except files.Unreadable as error:
            self.problem = problem(error)
            return self.problem != previous_problem
        for name in signatures.keys() - self._files.keys():
            self._files[name] = CachedFile(self.path / f"{name}.json", parser(Summary), files.MIB)

        def recency(name: str) -> tuple[float, str]:
            # A day's or week's name holds its date. A session's does not, so its mtime is used.
            signature = signatures.get(name)
            return (signature[0] if signature and name.startswith("session") else 0), name

        newest_first = sorted(self._files, key=recency, reverse=True)
        kept: list[str] = []
        for kind in ("session", "daily", "weekly"):
            kept += [name for name in newest_first if name.startswith(kind)][:MAX_OF_EACH_KIND]
        self._files = {name: self._files[name] for name in kept}
        differences = [self._files[name].refresh(changed) for name in kept if name in signatures]
        return any(differences) or previous_problem is not None
