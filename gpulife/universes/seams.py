"""Cuts reads and edits at the seams of a torus, so that no engine sees one that wraps."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpulife.cells.limits import require_to_fit
from gpulife.cells.packed import Integers
from gpulife.cells.quadtree import Cells, Quadtree
from gpulife.cells.rect import Rect
from gpulife.cells.sparse import SparseCells
from gpulife.engines.engine import Blend, Engine


def cut(engine: Engine, rect: Rect) -> list[tuple[Rect, Rect]]:
    """The parts of a rectangle, each where the engine has it and relative to the rectangle."""
    if engine.grid is None:
        return [(rect, rect.moved(-rect.x, -rect.y))] if rect.width and rect.height else []
    return list(rect.wrapped(engine.grid))


def sparse(engine: Engine, rect: Rect) -> SparseCells:
    parts = [engine.sparse(part).moved(local.x, local.y) for part, local in cut(engine, rect)]
    return parts[0] if len(parts) == 1 else SparseCells.union(parts)


def tree(engine: Engine, rect: Rect) -> Quadtree:
    whole = engine.tree()
    return Quadtree.union(
        whole.cropped(part).moved(local.x - part.x, local.y - part.y)
        for part, local in cut(engine, rect)
    )


def dense(engine: Engine, rect: Rect) -> NDArray[np.uint8]:
    parts = cut(engine, rect)
    if len(parts) == 1:
        return engine.dense(parts[0][0])
    cells = np.zeros((rect.height, rect.width), np.uint8)
    for part, local in parts:
        cells[local.slices] = engine.dense(part)
    return cells


def counts(engine: Engine, rect: Rect, block: int) -> Integers:
    """The live cells in each block that the rectangle touches."""
    if not (rect.width and rect.height):
        return np.zeros((0, 0), np.int64)
    rows = itertools.groupby(cut(engine, rect), key=lambda placed: placed[1].y)
    return np.block(
        [[engine.counts(part.in_blocks(block, block), block) for part, _ in row] for _, row in rows]
    )


def blend(engine: Engine, cells: Cells, x: int, y: int, how: Blend) -> None:
    """Sets or kills these cells, moved by (x, y). It is one edit even across a seam, so that it
    is made whole or not at all."""
    box = cells.box
    require_to_fit(box, engine.grid)
    parts: list[tuple[Any, int, int]] = []
    for part, local in cut(engine, box.moved(x, y)):
        own = local.moved(box.x, box.y)
        parts.append((cells.cropped(own), part.x - own.x, part.y - own.y))
    if len(parts) == 1:
        engine.blend(*parts[0], how)
    elif parts:
        engine.blend(cells.union(part.moved(dx, dy) for part, dx, dy in parts), 0, 0, how)


def lies_across(engine: Engine, rect: Rect) -> bool:
    return len(cut(engine, rect)) > 1


def erase(engine: Engine, rect: Rect) -> None:
    for part, _ in cut(engine, rect):
        engine.erase(part)
