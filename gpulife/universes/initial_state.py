"""What `open` starts from: a pattern, or a snapshot that is streamed and never held."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from gpulife.cells.limits import require_to_fit
from gpulife.cells.rect import Rect, ceil_div
from gpulife.cells.soup import Soup
from gpulife.cells.sparse import NO_CELLS, SparseCells
from gpulife.engines.engine import Engine
from gpulife.formats import snapshot
from gpulife.formats.document import Document
from gpulife.host.stopping import safe_point
from gpulife.patterns import library
from gpulife.patterns.pattern import document_of
from gpulife.patterns.pattern_like import PatternLike, as_pattern
from gpulife.universes import seams

DEFAULT_SIDE = 4096


class InitialState(NamedTuple):
    size: tuple[int, int]
    """The torus that it names, or else one with ample room."""
    notes: Document  # all but the cells
    soup: Soup | None
    pour_into: Callable[[Engine], bool]
    """Says whether it laid the cells across a seam."""

    @classmethod
    def of(cls, source: PatternLike) -> "InitialState":
        if isinstance(source, str | os.PathLike) and library.is_snapshot(source):
            file = snapshot.Snapshot.of(source)
            header = file.header
            notes = Document(rule=header.rule, generation=header.generation)
            soup = None if header.density is None else Soup(header.density, header.seed)
            if header.torus:
                return cls(header.torus, notes, soup, partial(_pour_snapshot, file))
            source = file
        pattern = as_pattern(source)
        size = pattern.torus or (_ample(pattern.width), _ample(pattern.height))
        document = document_of(pattern)
        return cls(size, replace(document, cells=NO_CELLS), None, partial(_pour_pattern, document))


def _ample(extent: int) -> int:
    """A side with as much room again as the pattern takes, and some for its gliders."""
    return max(DEFAULT_SIDE, ceil_div(2 * extent + 2048, 1024) * 1024)


def _pour_pattern(document: Document, engine: Engine) -> bool:
    size = engine.grid[2:] if engine.grid else (0, 0)
    cells = document.cells_on_torus() if size == document.torus else document.cells
    x, y = document.corner_on(*size)
    seams.blend(engine, cells, x, y, "set")
    return seams.lies_across(engine, cells.box.moved(x, y))


def _pour_snapshot(file: snapshot.Snapshot, engine: Engine) -> bool:
    """On the plane, or on a grid of another size, the centres coincide."""
    torus = file.header.torus
    assert torus
    width, height = size = engine.grid[2:] if engine.grid else (0, 0)
    dx, dy = width // 2 - torus[0] // 2, height // 2 - torus[1] // 2
    if engine.grid is None:
        engine.blend(file.tree(), 0, 0, "set")
        return False
    extent: Rect | None = None
    for band, words in file.bands():
        safe_point()
        if size == torus:
            engine.write_band(band, words)
        else:
            cells = SparseCells.from_packed(words, band.x, band.y)
            extent = cells.box.union(extent or cells.box)
            require_to_fit(extent, engine.grid)
            seams.blend(engine, cells, dx, dy, "set")
    return extent is not None and seams.lies_across(engine, extent.moved(dx, dy))
