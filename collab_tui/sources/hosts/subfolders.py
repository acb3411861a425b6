"""Follows one small file in each subfolder of a folder, such as `jobs/*/state.json`."""

from pathlib import Path
from typing import Generic, TypeVar

from collab_tui.model.records import Problem
from collab_tui.sources.base import Changed
from collab_tui.sources.caching import CachedFile
from collab_tui.sources.hosts.decoder import Decoder
from collab_tui.system import files

T = TypeVar("T")


class FilePerSubfolder(Generic[T]):
    """The last good value of each of those files, by the name of its subfolder."""

    def __init__(self, folder: Path, name: str, decoder: Decoder[T]) -> None:
        self.folder = folder
        self.files: dict[str, CachedFile[T]] = {}
        self._name = name
        self._decoder = decoder

    @property
    def values(self) -> dict[str, T]:
        return {name: file.value for name, file in self.files.items() if file.value is not None}

    @property
    def problems(self) -> list[Problem]:
        return [file.problem for file in self.files.values() if file.problem]

    def refresh(self, changed: Changed) -> list[T]:
        """Return the old and the new value of each file that has changed. Raises Unreadable."""
        if changed is None:
            names = {*self.files, *files.names_in(self.folder)}
        else:
            candidates = changed | {path.parent for path in changed}
            names = {path.name for path in candidates if path.parent == self.folder}
        values = []
        for name in names:
            path = self.folder / name / self._name
            file = self.files.setdefault(name, CachedFile(path, self._decoder.file, files.MIB))
            before = file.value
            file.refresh(changed)
            if file.value != before:
                values += [value for value in (before, file.value) if value is not None]
            if not file.problem and not files.is_folder(path.parent):
                del self.files[name]
        return values
