"""Refuses a command line on which one file would destroy another."""

import itertools
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from gpulife.errors import InvalidValueError
from gpulife.host.files import same_file
from gpulife.patterns import overwriting


def require_distinct(paths: Sequence[Path]) -> None:
    for first, second in itertools.combinations(paths, 2):
        if same_file(first, second):
            raise InvalidValueError(f"{first} is named for two different outputs.")


def require_to_spare(
    source: str | None,
    records: Sequence[Path],
    states: Sequence[Path] = (),
    keeps_the_grid: bool = False,
) -> None:
    """A pattern may be replaced by a later generation of itself, but not by a table or picture."""
    for path in (*records, *states):
        overwriting.require_no_checkpoint(path)
    for path in states:
        if is_read_from(source, path):
            overwriting.require_all_to_be_kept(path, keeps_the_grid=keeps_the_grid)
    for path in records:
        if is_read_from(source, path):
            raise InvalidValueError(
                f"{path} is the PATTERN, and would be lost. Name another file to write."
            )


def is_read_from(source: str | None, path: Path) -> bool:
    if source is None:
        return False
    if source == "-":
        with suppress(OSError):
            return os.path.samestat(os.fstat(0), path.stat())
        return False
    return same_file(source, path)
