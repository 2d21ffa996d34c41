"""Makes the window's universes, each with the settings that the first one was asked for."""

from pathlib import Path
from typing import Any

from gpulife.cells.packed import pieces
from gpulife.cells.rect import Rect
from gpulife.errors import InvalidValueError, TooLargeError
from gpulife.formats.snapshot import Snapshot
from gpulife.patterns import library
from gpulife.patterns.pattern import document_of
from gpulife.rules import fills_space
from gpulife.universes import internals
from gpulife.universes.plane import Plane
from gpulife.universes.space import Space
from gpulife.universes.universe import Universe
from gpulife.viewer.shared.region import Grid, grid_of, origin_of
from gpulife.viewer.simulation.edits import Stamp
from gpulife.viewer.simulation.recipe import is_light

_MOST_MOVED_TO_THE_PLANE = 1 << 28  # more would take minutes, and could not be cancelled


def empty(grid: Grid, rule: str, settings: dict[str, Any]) -> Space:
    if grid is None:
        return Plane(rule, **settings)
    return Universe(*grid, rule, **settings)


def opened(path: Path, settings: dict[str, Any]) -> Space:
    """On the file's own torus, or else on the plane, unless its rule would fill that."""
    if library.is_snapshot(path):
        with Snapshot.of(path) as file:
            return (Universe if file.header.torus else Plane).open(file, **settings)
    source = library.load(path)
    if document_of(source).foreign_grid or document_of(source).foreign_rule:
        raise InvalidValueError(
            f"{path.name} needs a grid or a rule that gpulife does not have. "
            "To use its cells all the same, copy its text and paste it here."
        )
    return (Universe if source.torus or fills_space(source.rule) else Plane).open(
        source, **settings
    )


def copy_cells(old: Space, new: Space) -> None:
    """Centre on centre. Of a pattern that does not fit, the middle is kept."""
    if grid_of(new) is None and old.population > _MOST_MOVED_TO_THE_PLANE:
        raise TooLargeError(
            f"{old.population:,} live cells are too many to move to the plane, where the most is "
            f"{_MOST_MOVED_TO_THE_PLANE:,}. Clear some first, or choose a smaller grid."
        )
    new.generation = old.generation
    internals.set_notes(new, internals.notes_of(old))
    if (box := old.bounding_box) is None:
        return
    old_origin, grid = origin_of(grid_of(old)), grid_of(new)
    x, width, dx = _carried(box[0], box[2], old_origin[0], grid[0] if grid else None)
    y, height, dy = _carried(box[1], box[3], old_origin[1], grid[1] if grid else None)
    kept = Rect(x, y, width, height)
    for piece in [kept] if is_light(old) else pieces(kept):
        part = Stamp.copied(old, piece)
        Stamp(part.pattern, part.x + dx, part.y + dy).apply(new)


def _carried(start: int, length: int, origin: int, side: int | None) -> tuple[int, int, int]:
    """Along one axis: the start and length of the live span that a new side keeps, and its shift.
    The span keeps its distance from the centre, unless that would push it over an edge."""
    if side is None:
        return start, length, -origin
    if length > side:
        start += (length - side) // 2
        return start, side, -start
    return start, length, min(max(side // 2 - origin, -start), side - length - start)
