"""Finds a host's transcripts in its home folders."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from collab_tui.sources.hosts.host import Host, ThreadName
from collab_tui.system import files
from collab_tui.system.files import Signature, Unreadable


class TranscriptFile(NamedTuple):
    path: str
    name: ThreadName
    signature: Signature


class TranscriptFinder:
    def __init__(self, host: Host, homes: list[Path]) -> None:
        self.roots = [str(home / folder) for home in homes for folder in host.folders]
        self.unreadable: list[Unreadable] = []
        """The folders below the roots that the last listing could not enter."""
        self._host = host

    def find_all(self) -> list[TranscriptFile]:
        """Return every transcript. Raises Unreadable if a root cannot be listed."""
        self.unreadable = []
        return [file for root in self.roots for file in self._walk(root, [])]

    def find_at(self, path: str) -> list[TranscriptFile]:
        """Return the transcripts that are now at or below a path."""
        root = next((root for root in self.roots if path.startswith(root + os.sep)), None)
        if root is None:
            return []
        parts = path[len(root) + 1 :].split(os.sep)
        if path.endswith(self._host.suffixes):
            name = self._host.thread_name_of(parts)
            signature = files.signature(path) if name else None
            return [TranscriptFile(path, name, signature)] if name and signature else []
        return list(self._walk_below(path, parts)) if files.signature(path) else []

    def _walk(self, folder: str, parts: list[str]) -> Iterator[TranscriptFile]:
        subfolders, suffixes = [], self._host.suffixes
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    if not entry.name.endswith(suffixes):
                        if not entry.is_file():
                            subfolders.append(entry)
                    elif (name := self._host.thread_name_of([*parts, entry.name])) and (
                        signature := files.signature(entry.path)
                    ):
                        yield TranscriptFile(entry.path, name, signature)
        except OSError as error:
            files.require_absent(folder, error)
        for entry in subfolders:
            yield from self._walk_below(entry.path, [*parts, entry.name])

    def _walk_below(self, folder: str, parts: list[str]) -> Iterator[TranscriptFile]:
        """Walk a subfolder. If it is unreadable, note that and carry on with the others."""
        try:
            if self._host.may_hold_transcripts(parts) and files.is_folder(folder):
                yield from self._walk(folder, parts)
        except Unreadable as error:
            self.unreadable.append(error)
