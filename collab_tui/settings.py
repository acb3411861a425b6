"""What to show and how: the command line, joined with the config."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from collab_tui.addresses import host_if_url
from collab_tui.keys import Keymap
from collab_tui.model.target import Target, public_url
from collab_tui.sources import ssh
from collab_tui.sources.shared import Shared
from collab_tui.system import files, folders, git
from collab_tui.system.deadline import Overdue, within
from collab_tui.system.files import Unreadable
from collab_tui.workspace.identity import identity_of
from collab_tui.workspace.recent import RecentProjects, has_anything
from collab_tui.workspace.workspace import HUNG, discover

if TYPE_CHECKING:
    from collab_tui.config import WorkspaceTable

_URL = re.compile(r"[A-Za-z][\w+.-]+://")
_SCHEMES = ("http", "https", "ssh")


class UsageError(Exception):
    """A mistake in the command line or the config, in one line."""


class Settings(NamedTuple):
    targets: tuple[Target, ...]
    stylesheet: Path | None = None
    keymap: Keymap = Keymap()
    theme: str = "dark"
    notify: tuple[str, ...] = ()


@dataclass
class Invocation:
    """The command line. It stays as it is while the config may change."""

    words: tuple[str, ...] = ()
    config: Path | None = None
    read_only: bool = False
    state: Path | None = None
    demo_targets: tuple[Target, ...] = ()
    """Targets to show in place of the configured ones."""
    all_projects: bool = False
    private: bool = False
    counts_usage: bool = True

    @cached_property
    def recent(self) -> RecentProjects:
        return RecentProjects()

    @cached_property
    def shared(self) -> Shared:
        return Shared(self.state_folder, self.read_only, self.counts_usage)

    @property
    def config_file(self) -> Path:
        return self.config or folders.config_file()

    @property
    def state_folder(self) -> Path:
        return self.state or folders.state_folder()

    def start(self) -> Settings:
        """The first settings. Unlike a configured target, a typed one must exist."""
        try:
            settings = within(HUNG, self.settings)
        except Unreadable as error:
            raise UsageError(str(error)) from error
        except Overdue:
            raise UsageError("a read of the config or of a target has not returned") from None
        for target in settings.targets[: len(self.words)]:
            if target.path and _is_missing(target.path):
                raise UsageError(f"no such target: {target.path}")
        return settings

    def settings(self) -> Settings:
        """Raises Unreadable for a bad config."""
        path = self.config_file
        if self.config is None and not files.exists(path):
            return Settings(self._targets([]))
        from collab_tui import config  # pydantic, which an empty first screen does not need

        try:
            found = config.load(path)
            configured = [_configured(table, path.parent) for table in found.workspace]
        except FileNotFoundError:
            raise Unreadable(path, "no such config file") from None
        except UsageError as error:
            raise Unreadable(path, str(error)) from None
        stylesheet = folders.absolute(found.stylesheet, path.parent) if found.stylesheet else None
        keymap = Keymap(config.rebound(found, path))
        return Settings(
            self._targets(configured), stylesheet, keymap, found.theme, tuple(found.notify)
        )

    def _targets(self, configured: list[Target]) -> tuple[Target, ...]:
        typed = [_typed(word, configured) for word in self.words]
        chosen = typed or list(self.demo_targets) or configured
        if not chosen and not self.all_projects and not self.recent.is_on:
            here = _current_project()
            if not has_anything(here, self.shared):
                self.recent.turn_on(self.shared)
                self.recent.is_a_fallback = True
            if not self.recent.is_on:
                return (here,)
        if self.all_projects:
            self.recent.turn_on(self.shared)
        if self.recent.is_a_fallback:
            if not chosen and not self.recent.targets:
                return (_current_project(),)  # its tab says where it looked
            return _named_apart(
                chosen or [_with_settings(it, configured) for it in self.recent.targets]
            )
        known = set(map(_project_of, chosen)) if self.recent.targets else set()
        found = [it for it in self.recent.targets if it.fault or it.address not in known]
        if self.all_projects:  # so that no session is in two tabs
            projects = list(map(_project_of, chosen))
            chosen = [
                each._replace(
                    is_listed=each.path is not None,
                    has_sessions=projects[number] not in projects[:number],
                )
                for number, each in enumerate(chosen)
            ]
        return _named_apart(chosen + [_with_settings(each, configured) for each in found])


def _project_of(target: Target) -> str:
    identity = identity_of(target)
    return (target.path and git.main_tree(identity)) or identity


def _is_missing(path: Path) -> bool:
    """One that cannot be looked at is not missing. Its reading will report it."""
    try:
        return within(2, lambda: files.signature(path)) is None
    except Overdue:
        return False


def _target(text: str, base: Path | None) -> Target:
    if not text or (not text.isprintable() and re.search(r"[\x00-\x1f]", text)):
        hint = "; write a Windows path in 'single quotes'" if text else ""
        raise UsageError(f"a target is empty or holds a control character{hint}")
    if not _URL.match(text):
        path = folders.absolute(text, base)
        if (host := host_if_url(text)) and _is_missing(path.parent if "/" in text else path):
            advice = "begin it with http://, https:// or ssh://, or with ./ if it is a folder"
            return Target(host, url=f"unknown://{host}", fault=f"it has no scheme: {advice}")
        return Target(path.name or str(path), path)
    scheme, _, rest = text.partition("://")
    url = f"{scheme.lower()}://{rest}"
    authority, _, tail = public_url(url).partition("://")[2].partition("/")
    if scheme.lower() not in _SCHEMES or not authority:
        raise UsageError(
            f"not a folder, a file, an http(s):// URL or ssh://host/path: {public_url(url)}"
        )
    port = authority.rpartition("]")[2].rpartition("@")[2].partition(":")[2]
    if port and not (re.fullmatch("[0-9]{1,5}", port) and 0 < int(port) < 65536):
        raise UsageError("a URL's port is not valid; in a password, write / ? # as %2F %3F %23")
    if scheme.lower() == "ssh" and not ssh.ADDRESS.fullmatch(url):
        raise UsageError(f"not of the form ssh://[user@]host[:port]/path: {public_url(url)}")
    host = authority.rpartition("@")[2]
    folder = tail.rstrip("/").rpartition("/")[2]
    return Target(unquote(folder) if scheme.lower() == "ssh" and folder else host, url=url)


def _configured(table: "WorkspaceTable", base: Path) -> Target:
    target = _target(table.target, base)
    given = table.model_dump(exclude_unset=True, exclude={"target", "name"})
    for key in given.keys() & {"host_home", "pitfall_store"}:
        given[key] = folders.absolute(given[key], base) if given[key] else None
    given |= {key: tuple(value) for key, value in given.items() if isinstance(value, list)}
    return target._replace(name=table.name or target.name, **given)


def _typed(word: str, configured: list[Target]) -> Target:
    """A typed target has the settings of the configured workspace at the same place."""
    name, equals, rest = word.partition("=")
    if not equals or _URL.match(word) or os.path.lexists(word) or set(name) & set("/\\?@"):
        name, rest = "", word
    by_name = [known for known in configured if known.name == rest and not os.path.lexists(rest)]
    target = by_name[0] if by_name else _with_settings(_target(rest, None), configured)
    if target.fault:
        raise UsageError(f"no such target: {target.name}; {target.fault}")
    return target._replace(name=name or target.name)


def _with_settings(target: Target, configured: list[Target]) -> Target:
    identity = identity_of(target) if configured else ""
    same = [known for known in configured if identity_of(known) == identity]
    # A URL's credentials and query are no part of its identity, so the typed ones are kept.
    same.sort(key=lambda known: known.url != target.url)
    return same[0]._replace(url=target.url, is_listed=target.is_listed) if same else target


def _current_project() -> Target:
    """Of the folders from the working one up to its repository, the one with most stores."""
    try:
        here = Path.cwd()
    except FileNotFoundError:
        raise UsageError("the working folder no longer exists") from None
    chain = [here, *here.parents]
    top = next((depth for depth, folder in enumerate(chain) if files.signature(folder / ".git")), 0)
    candidates = [_target(str(folder), None) for folder in chain[: top + 1]]
    if top == 0:
        return candidates[0]
    return max(reversed(candidates), key=lambda target: len(discover(target).locations))


def _named_apart(targets: list[Target]) -> tuple[Target, ...]:
    """Two tabs never share a name."""
    named: dict[str, Target] = {}
    for target in dict.fromkeys(targets):
        name, number = target.name, 1
        while name in named:
            number += 1
            name = f"{target.name} ({number})"
        named[name] = target._replace(name=name)
    return tuple(named.values())
