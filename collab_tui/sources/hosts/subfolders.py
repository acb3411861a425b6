"""Following one small file in each subfolder of a folder, such as `jobs/*/state.json`."""

from pathlib import Path
from typing import Generic, TypeVar

from collab_tui.model.records import Problem
from collab_tui.sources.base import Changed
from collab_tui.sources.caching import CachedFile
from collab_tui.sources.hosts.decoding import Decoder
from collab_tui.system import files

T = TypeVar("T")


class FilePerSubfolder(Generic[T]):
    def __init__(self, folder: Path, name: str, decoder: Decoder[T]) -> None:
        self.folder = folder
        self.files: dict[str, CachedFile[T]] = {}
        self._name = name
        self._decoder = decoder

    @property
    def values(self) -> dict[str, T]:
        return {name: kept.value for name, kept in self.files.items() if kept.value is not None}

    @property
    def problems(self) -> list[Problem]:
        return [kept.problem for kept in self.files.values() if kept.problem]

    def refresh(self, changed: Changed) -> list[T]:
        """Returns the old and the new value of each file that has changed. Raises Unreadable."""
        if changed is None:
            names = {*self.files, *files.names_in(self.folder)}
        else:
            near = (each for path in changed for each in (path, path.parent))
            names = {each.name for each in near if each.parent == self.folder}
        different = []
        for name in names:
            path = self.folder / name / self._name
            kept = self.files.setdefault(name, CachedFile(path, self._decoder.file, files.MIB))
            before = kept.value
            kept.refresh(changed)
            if kept.value != before:
                different += [each for each in (before, kept.value) if each is not None]
            if not kept.problem and not files.is_folder(path.parent):
                del self.files[name]
        return different
