"""A goal's acceptance criteria. Each is free text: a result, then perhaps `|` and evidence."""

import re

from collab_tui.model.blocks import Cell


def _split(value: str) -> tuple[str, str]:
    """Return a criterion's result in lower case, and its evidence."""
    result, *evidence = re.split("[|｜]", value, maxsplit=1)
    return result.strip().lower(), "".join(evidence).strip()


def passes(value: str) -> bool:
    result, _ = _split(value)
    return result in ("pass", "过")


def criterion_cell(value: str) -> Cell:
    result, evidence = _split(value)
    suffix = f" · {evidence}" if evidence else ""
    if passes(value):
        return Cell(f"✓ pass{suffix}", "good")
    if result == "fail":
        return Cell(f"✗ fail{suffix}", "bad")
    return Cell(f"? {value.strip('? ') or 'unknown'}", "warn")
