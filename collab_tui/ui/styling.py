"""Stylesheets, checked before they are used."""

from pathlib import Path

from textual.app import App
from textual.css.errors import StylesheetError
from textual.css.stylesheet import Stylesheet, StylesheetParseError
from textual.css.tokenizer import TokenError

from collab_tui.system import files, folders
from collab_tui.system.files import Unreadable


class Sheets:
    """The built-in sheets and the user's, each at its last good text."""

    def __init__(self) -> None:
        self.faults: list[str] = []
        self._good: dict[Path, str] = {}

    @staticmethod
    def paths(own: Path | None) -> list[Path]:
        return [folders.styles_folder() / "app.tcss", *([own] if own else [])]

    def load(self, live: Stylesheet, own: Path | None) -> Stylesheet:
        """A new stylesheet: reading a bad sheet into the live one would crash the app later."""
        before, self._good, self.faults = self._good, {}, []
        paths = self.paths(own)
        built = live.copy()
        for path in before:
            built.source.pop((str(path), ""), None)
        for path in paths:
            for fresh in (True, False):
                try:
                    text = _read(path) if fresh else before.get(path, "")
                    built = _with(built, path, text)
                except Unreadable as error:
                    self.faults.append(str(error))
                else:
                    self._good[path] = text
                    break
        return built


def _read(path: Path) -> str:
    try:
        return files.decode(files.read(path, files.MIB)[0], path)
    except FileNotFoundError:
        raise Unreadable(path, "no such file") from None


def _with(sheet: Stylesheet, path: Path, text: str) -> Stylesheet:
    extended = sheet.copy()
    extended.add_source(text, read_from=(str(path), ""))
    try:
        extended.parse()
    except TokenError as error:
        raise Unreadable(path, f"line {error.start[0]}: {str(error).splitlines()[0]}") from error
    except StylesheetParseError as error:
        token, cause = next(fault for rule in error.errors.rules for fault in rule.errors)
        line = (token.referenced_by or token).location[0] + 1
        raise Unreadable(path, f"line {line}: {getattr(cause, 'summary', cause)}") from error
    except StylesheetError as error:
        raise Unreadable(path, str(error)) from error
    return extended


def faults_in(own: Path) -> list[str]:
    sheets = Sheets()
    sheets.load(App().stylesheet, own)
    return sheets.faults
