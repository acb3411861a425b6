"""A host's transcripts, folded into conversations.

A thread is one agent's line of work. It can have several files, as after a rewind or a move.
A conversation is a thread with no parent, and all the threads below it.
"""

import os
from collections import defaultdict
from typing import NamedTuple

from collab_tui.sources.base import Changed
from collab_tui.sources.hosts.host import Host
from collab_tui.sources.hosts.listing import Found, Listing
from collab_tui.sources.hosts.transcript import Transcript

ALIAS = "@"
"""Begins a parent that is named by something other than its id, such as a team's name."""


class Conversation(NamedTuple):
    """`main` and `parts` have the current file of each thread."""

    id: str
    threads: set[str]
    main: Transcript | None
    parts: list[Transcript]

    @property
    def transcripts(self) -> list[Transcript]:
        return [self.main, *self.parts] if self.main else self.parts

    @property
    def written_at(self) -> float:
        return max((each.modified_at for each in self.transcripts), default=0.0)


class Threads:
    def __init__(self, host: Host, listing: Listing) -> None:
        self.listing = listing
        self.files: dict[str, Transcript] = {}
        self._host = host
        self._files_of: dict[str, list[Transcript]] = {}
        self._parents: dict[str, str] = {}
        self._aliases: dict[str, str] = {}
        self._roots: dict[str, str] = {}
        """For each thread that has a parent, its conversation."""
        self._below: dict[str, set[str]] = {}
        self._links_changed = False

    def update(self, changed: Changed) -> tuple[list[Transcript], set[str]]:
        """The files that are new or different, and the threads that have lost one."""
        if changed is None:
            found = self.listing.everything()
            hidden = tuple(error.path + os.sep for error in self.listing.unreadable)
            suspects = [path for path in self.files if not path.startswith(hidden)]
        else:
            suspects = list(map(str, changed))
            found = [each for path in suspects for each in self.listing.at(path)]
        present = {each.path for each in found}
        gone = [self.files[path] for path in suspects if path in self.files and path not in present]
        for transcript in gone:
            self._remove(transcript)
        different = [self.files[each.path] for each in found if self._take(each, changed is None)]
        return different, {transcript.name.thread for transcript in gone}

    def _take(self, found: Found, retry: bool) -> bool:
        """Whether it is to be read."""
        known = self.files.get(found.path)
        if known is None:
            known = self.files[found.path] = Transcript(self._host, *found)
            self._files_of.setdefault(found.name.thread, []).append(known)
            self.link(found.name.thread, found.name.parent)
            return True
        before, known.signature = known.signature, found.signature
        return before != found.signature or (retry and known.read_again_if_it_failed())

    def _remove(self, transcript: Transcript) -> None:
        thread = transcript.name.thread
        del self.files[transcript.path]
        self._files_of[thread].remove(transcript)
        if not self._files_of[thread]:
            del self._files_of[thread]

    def current_file(self, thread: str) -> Transcript | None:
        """A rewind's file has the later name. Of two with one name, the newer is in use."""
        found = self._files_of.get(thread)
        if found and len(found) > 1:
            return max(found, key=lambda it: (os.path.basename(it.path), it.signature[0]))
        return found[0] if found else None

    def names(self) -> list[str]:
        return list(self._files_of)

    def link(self, thread: str, parent: str) -> None:
        if parent and parent != thread and self._parents.get(thread) != parent:
            self._parents[thread], self._links_changed = parent, True

    def unlink(self, thread: str) -> None:
        if self._parents.pop(thread, None):
            self._links_changed = True

    def add_alias(self, alias: str, thread: str) -> None:
        if self._aliases.get(ALIAS + alias) != thread:
            self._aliases[ALIAS + alias], self._links_changed = thread, True

    def unresolved_aliases(self) -> set[str]:
        named = {parent for parent in self._parents.values() if parent.startswith(ALIAS)}
        return {alias.removeprefix(ALIAS) for alias in named - self._aliases.keys()}

    def fold(self) -> set[str]:
        """Follow the links anew. Returns the conversations that have gained or lost a thread."""
        if not self._links_changed:
            return set()
        self._links_changed, before = False, self._roots
        self._roots = {thread: self._follow(thread) for thread in self._parents}
        self._below = defaultdict(set)
        freed = before.keys() - self._roots.keys()
        affected = freed | {before[thread] for thread in freed}
        for thread, root in self._roots.items():
            self._below[root].add(thread)
            if before.get(thread, thread) != root:
                affected |= {root, before.get(thread, thread)}
        return affected

    def _follow(self, thread: str) -> str:
        seen = {thread}
        while True:
            parent = self._parents.get(thread, "")
            parent = self._aliases.get(parent, parent)
            if not parent or parent.startswith(ALIAS):
                return thread
            if parent in seen:
                return min(seen)  # corrupt files can form a circle
            seen.add(thread := parent)

    def root_of(self, thread: str) -> str:
        return self._roots.get(thread, thread)

    def conversation(self, root: str) -> Conversation:
        below = self._below.get(root, set()) - {root}
        parts = [file for thread in sorted(below) if (file := self.current_file(thread))]
        return Conversation(root, {root, *below}, self.current_file(root), parts)
