"""`Ground`: the cells that a census covers, read a piece at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpulife.analysis.objects.keys import grown
from gpulife.analysis.objects.limits import FEW_CELLS
from gpulife.analysis.objects.piece import ListedPiece, PackedPiece, Piece
from gpulife.cells.packed import GROUP, Words
from gpulife.cells.rect import Rect, ceil_div
from gpulife.cells.sparse import SparseCells
from gpulife.patterns.pattern import Pattern, document_of
from gpulife.patterns.pattern_like import PatternLike, as_pattern
from gpulife.rules import Rule
from gpulife.universes import internals
from gpulife.universes.space import Space

CELLS_IN_A_PIECE = 1 << 20  # with its margin
_SMALLEST_CORE = 1024  # or dense cells would be read many times over, as the margins of others
_LARGEST_CORE = 1 << 48  # so that its coordinates fit in 64 bits
_LARGEST_PACKED = 1 << 27  # cells, live or dead
_SMALLEST_BLOCK = 256


class Ground(ABC):
    rule: Rule
    population: int
    torus: Rect | None
    extent: Rect
    """The torus, or else the bounding box."""

    @staticmethod
    def of(source: Space | PatternLike) -> "Ground":
        if isinstance(source, Space):
            return _SpaceGround(source)
        return _PatternGround(as_pattern(source))

    @abstractmethod
    def _cells(self, rect: Rect) -> SparseCells:
        """In a rectangle that does not wrap, and relative to its top-left."""

    def _packed(self, rect: Rect) -> Words:
        """The same as packed rows. Its x is a multiple of 128."""
        return self._cells(rect).packed(rect.moved(-rect.x, -rect.y))

    @abstractmethod
    def _counts(self, rect: Rect, block: int) -> NDArray[Any]:
        """The live cells in each block that it touches."""

    def cores(self, area: Rect, margin: int) -> Iterator[Rect]:
        """Rectangles that hold the area's cells between them, each small enough for a piece."""
        waiting = [area] if area.width and area.height else []
        while waiting:
            core = self._trimmed(waiting.pop())
            if core is None:
                continue
            side = max(core.width, core.height)
            if side <= _SMALLEST_CORE or (
                side <= _LARGEST_CORE and self.at_most(grown(core, margin)) <= CELLS_IN_A_PIECE
            ):
                yield core
            else:
                waiting += reversed(_halves(core))

    def _trimmed(self, rect: Rect) -> Rect | None:
        """Without most of the empty space round its cells, which on the plane may be vast."""
        if self.torus:
            return rect if self.at_most(rect) else None
        block = _block_for(rect)
        rows, columns = np.nonzero(self._counts(rect, block))
        if not len(rows):
            return None
        blocks = Rect.between(columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
        blocks = blocks.moved(rect.x // block, rect.y // block)
        return Rect(*(block * number for number in blocks)).overlap(rect)

    def at_most(self, rect: Rect) -> int:
        """The rectangle has no more live cells than this."""
        block = _block_for(rect)
        once = sum(int(self._counts(part, block).sum()) for part, _ in self._one_lap(rect))
        _, _, width, height = self.torus or rect
        return once * ceil_div(rect.width, width) * ceil_div(rect.height, height)

    def read(self, core: Rect, margin: int) -> Piece:
        window = grown(core, margin)
        if self._is_crowded(window):
            # Packed rows start at a multiple of 128 cells, and so does the first lap of a torus.
            slack = window.x % (self.torus.width if self.torus else GROUP) % GROUP
            width = GROUP * ceil_div(window.width + slack, GROUP)
            window = window._replace(x=window.x - slack, width=width)
            laps = window.wrapped(self.torus) if self.torus else self._one_lap(window)
            rows = [(self._packed(part), local) for part, local in laps]
            return PackedPiece(window, core, self.torus, rows)
        cells = [(self._cells(part), local) for part, local in self._one_lap(window)]
        return ListedPiece(window, core, self.torus, cells, gap=margin + 3)

    def listed(self, gap: int) -> Piece:
        """All of it at once, with no margin."""
        parts = [(self._cells(part), local) for part, local in self._one_lap(self.extent)]
        return ListedPiece(self.extent, self.extent, self.torus, parts, gap)

    def _is_crowded(self, window: Rect) -> bool:
        """Also False on a torus so small that the window would go round it many times."""
        return (
            window.width * window.height <= _LARGEST_PACKED
            and min((self.torus or window)[2:]) >= _SMALLEST_BLOCK
            and self.at_most(window) > FEW_CELLS
        )

    def _one_lap(self, rect: Rect) -> list[tuple[Rect, Rect]]:
        """The rectangle, as far as once round the torus, cut at the seams."""
        if self.torus is None:
            return [(rect, rect.moved(-rect.x, -rect.y))]
        width, height = min(rect.width, self.torus.width), min(rect.height, self.torus.height)
        return list(rect._replace(width=width, height=height).wrapped(self.torus))


class _SpaceGround(Ground):
    def __init__(self, space: Space) -> None:
        self._space, self.rule, self.population = space, space.rule, space.population
        self.torus = Rect(0, 0, space.width, space.height) if space.width and space.height else None
        self.extent = self.torus or Rect(*space.bounding_box or (0, 0, 0, 0))

    def _cells(self, rect: Rect) -> SparseCells:
        return internals.cells_in(self._space, rect)

    def _packed(self, rect: Rect) -> Words:
        words = internals.packed_rows(self._space, rect)
        return super()._packed(rect) if words is None else words

    def _counts(self, rect: Rect, block: int) -> NDArray[Any]:
        return self._space.count_blocks(block, *rect)


class _PatternGround(Ground):
    """One that names a torus lies where `Universe.open` would put it."""

    def __init__(self, pattern: Pattern) -> None:
        document = document_of(pattern)
        document.require_to_run()
        self._all, self.rule, self.torus = document.cells, pattern.rule, None
        if pattern.torus:
            self.torus = Rect(0, 0, *pattern.torus)
            self._all = document.cells_on_torus().moved(*document.corner_on(*pattern.torus))
        self.population, self.extent = pattern.population, self.torus or self._all.box

    def _cells(self, rect: Rect) -> SparseCells:
        return self._all.to_sparse(rect)

    def _counts(self, rect: Rect, block: int) -> NDArray[Any]:
        return self._all.counts(rect.in_blocks(block, block), block)


def _block_for(rect: Rect) -> int:
    return max(_SMALLEST_BLOCK, 1 << (max(rect.width, rect.height) // 64).bit_length())


def _halves(rect: Rect) -> tuple[Rect, Rect]:
    x, y, width, height = rect
    if width > height:
        half = width // 2
        return Rect(x, y, half, height), Rect(x + half, y, width - half, height)
    half = height // 2
    return Rect(x, y, width, half), Rect(x, y + half, width, height - half)
