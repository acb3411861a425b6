"""Finds out which sources have a store in a target."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from collab_tui.model.records import Problem
from collab_tui.model.target import Target
from collab_tui.sources import LAST_RESORT, source_types
from collab_tui.workspace.reader import as_problem

TARGET = "target"
"""The name that stands in place of a source's when the target itself cannot be read."""


class Discovery(NamedTuple):
    """The stores that were found in a target."""

    locations: dict[str, Any]
    """The location of each store, by the name of its source type."""
    failures: dict[str, Problem]
    """Why a source type could not look, by its name or by `TARGET`."""
    places: list[Path]
    """The paths that were looked at."""


def discover(target: Target, with_places: bool = True) -> Discovery:
    """Ask every source type whether the target has its store. It blocks on the file system."""
    found = Discovery(locations={}, failures={}, places=[])
    if target.fault:
        found.failures[TARGET] = Problem(
            TARGET, target.fault, target.address, code="target_unusable"
        )
        return found
    if target.path is not None:
        found.places.append(target.path)
        try:
            os.stat(target.path)
        except OSError as error:
            found.failures[TARGET] = as_problem(error, TARGET, target)
            return found
    for name, source_type in source_types().items():
        if name in LAST_RESORT and found.locations:
            break
        try:
            if with_places:
                found.places.extend(source_type.places(target))
            if (location := source_type.recognise(target)) is not None:
                found.locations[name] = location
        except Exception as error:
            found.failures[name] = as_problem(error, name, target)
    return found
