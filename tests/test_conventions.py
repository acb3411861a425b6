"""Rules about the package's own code that neither ruff nor import-linter can check."""

import re
from pathlib import Path

import collab_tui

PACKAGE = Path(collab_tui.__file__).parent
SOURCE_NAME = re.compile(r"(?<![a-z])omo(?![a-z])|collabd|pitfall|claude|codex", re.IGNORECASE)


def modules_outside(*folders):
    """The text of each module that is in none of these folders, by its path in the package."""
    paths = [path.relative_to(PACKAGE) for path in sorted(PACKAGE.rglob("*.py"))]
    modules = {
        path.as_posix(): (PACKAGE / path).read_text(encoding="utf-8")
        for path in paths
        if path.parts[0] not in folders
    }
    assert modules
    return modules


def test_nothing_outside_the_sources_names_one():
    mentions = [
        f"{path}:{number}: {line.strip()}"
        for path, text in modules_outside("sources", "demo").items()
        for number, line in enumerate(text.splitlines(), 1)
        if SOURCE_NAME.search(line)
    ]
    assert mentions == []
