"""Loads the stylesheets, and checks them before they are used."""

from pathlib import Path

from textual.app import App
from textual.css.errors import StylesheetError, StyleValueError
from textual.css.stylesheet import Stylesheet, StylesheetParseError
from textual.css.tokenizer import TokenError

from collab_tui.system import files, folders
from collab_tui.system.files import Unreadable
from collab_tui.ui.style_checks import unusable_value


def stylesheet_paths(user_stylesheet: Path | None) -> list[Path]:
    """The built-in stylesheets and then the user's, which overrides them."""
    built_in = sorted(folders.styles_folder().glob("*.tcss"))
    return [*built_in, user_stylesheet] if user_stylesheet else built_in


class StylesheetLoader:
    """Keeps each file's last good text, to use while the file is broken."""

    def __init__(self) -> None:
        self.faults: list[str] = []
        self._last_good: dict[Path, str] = {}

    def load(self, live: Stylesheet, user_stylesheet: Path | None) -> Stylesheet:
        """A new stylesheet. Reading a bad file into the live one would crash the app later."""
        before, self._last_good, self.faults = self._last_good, {}, []
        stylesheet = live.copy()
        for path in before:
            del stylesheet.source[str(path), ""]
        for path in stylesheet_paths(user_stylesheet):
            text = before.get(path, "")
            try:
                new_text = _read(path)
                # The built-in files are tested, so the launch need not parse them twice.
                if new_text != text and (before or path == user_stylesheet):
                    _check(live, path, new_text)
                text = new_text
            except Unreadable as error:
                self.faults.append(str(error))
            self._last_good[path] = text
            stylesheet.add_source(text, read_from=(str(path), ""))
        return stylesheet


def faults_in(user_stylesheet: Path) -> list[str]:
    loader = StylesheetLoader()
    loader.load(App().stylesheet, user_stylesheet)
    return loader.faults


def _read(path: Path) -> str:
    try:
        return files.decode(files.read(path, files.MIB)[0], path)
    except FileNotFoundError:
        raise Unreadable(path, "no such file") from None


def _check(live: Stylesheet, path: Path, text: str) -> None:
    """Raises Unreadable if the text does not parse, or has a value that Textual cannot lay out."""
    alone = live.copy()  # for the theme's variables
    alone.source.clear()
    alone.add_source(text, read_from=(str(path), ""))
    try:
        alone.parse()
    except TokenError as error:
        raise Unreadable(path, f"line {error.start[0]}: {str(error).splitlines()[0]}") from error
    except StylesheetParseError as error:
        token, cause = next(fault for rule in error.errors.rules for fault in rule.errors)
        line = (token.referenced_by or token).location[0] + 1
        raise Unreadable(path, f"line {line}: {getattr(cause, 'summary', cause)}") from error
    except (StylesheetError, StyleValueError) as error:
        raise Unreadable(path, str(error)) from error
    for rule in alone.rules:
        if fault := unusable_value(rule.styles):
            raise Unreadable(path, f"{rule.selectors}: {fault}")
