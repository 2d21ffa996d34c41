"""Reads and edits any rectangle of a back end's grid, across the seams, skipping empty tiles."""

from collections import OrderedDict
from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpulife.backends.base import LARGEST_BLOCK, Backend
from gpulife.cells import GROUP, Integers, Rect, Words, span_mask, unpack
from gpulife.errors import TooLargeError
from gpulife.formats.snapshot import BAND_HEIGHT, BAND_WIDTH
from gpulife.sparse import SparseCells

_SHEET = 256  # blocks along the side of one cached square of a picture
_FEWEST_SHEETS = 96


class Torus:
    """A rectangle given here may lie anywhere, but is no larger than the grid."""

    def __init__(self, backend: Backend) -> None:
        self.backend, self.grid = backend, backend.grid
        self._population: NDArray[np.uint32] | None = None
        self._censuses = 0
        self._changed_at = np.zeros(backend.tiling.shape, np.int64)
        self._sheets: OrderedDict[tuple[int, int, int], tuple[int, Integers]] = OrderedDict()

    def forget(self) -> None:
        """To be called when the back end has stepped."""
        self._population = None

    def _tile_populations(self) -> NDArray[np.uint32]:
        if self._population is None:
            self._population, changed = self.backend.census()
            self._censuses += 1
            self._changed_at[changed] = self._censuses
        return self._population

    def population(self) -> int:
        return int(self._tile_populations().sum(dtype=np.int64))

    def _around_tiles(self, marked: NDArray[Any], rect: Rect) -> Rect | None:
        """The part of the rectangle that spans the marked ones among the tiles it touches."""
        rows, columns = np.flatnonzero(marked.any(axis=1)), np.flatnonzero(marked.any(axis=0))
        if not len(rows):
            return None
        tiling = self.backend.tiling
        tiles = Rect.between(columns[0], rows[0], columns[-1] + 1, rows[-1] + 1)
        return tiling.cells_of(tiles.moved(*tiling.touching(rect)[:2])).overlap(rect)

    def _inhabited(self, rect: Rect) -> Rect | None:
        tiles = self.backend.tiling.touching(rect)
        return self._around_tiles(self._tile_populations()[tiles.slices], rect)

    def _inhabited_bands(self, rect: Rect) -> Iterator[Rect]:
        """In reading order, the bands that may have a live cell in the rectangle."""
        for y in range(rect.y - rect.y % BAND_HEIGHT, rect.bottom, BAND_HEIGHT):
            row = Rect(0, y, self.grid.width, BAND_HEIGHT).overlap(rect)
            if row and (live := self._inhabited(row)):
                for x in range(live.x - live.x % BAND_WIDTH, live.right, BAND_WIDTH):
                    band = Rect(x, y, BAND_WIDTH, BAND_HEIGHT).overlap(self.grid)
                    if band and self._inhabited(band):
                        yield band

    def bands(self) -> Iterator[tuple[Rect, Words]]:
        """The non-empty bands, which are the same whatever the back end's tiles."""
        for band in self._inhabited_bands(self.grid):
            words = self.backend.read(band)
            if words.any():
                yield band, words

    def _live_parts(self, rect: Rect) -> Iterator[tuple[Rect, Rect, Words]]:
        """Parts of the rectangle that hold all its live cells. Each comes with the larger area
        that was read for it, and that area's cells; both are relative to the rectangle."""
        for on_grid, local in rect.wrapped(self.grid):
            shift = (local.x - on_grid.x, local.y - on_grid.y)
            for band in self._inhabited_bands(on_grid):
                part = band.overlap(on_grid)
                if part and (live := self._inhabited(part)):
                    area = live.aligned(GROUP, 1, self.grid)
                    yield live.moved(*shift), area.moved(*shift), self.backend.read(area)

    def sparse(self, rect: Rect) -> SparseCells:
        return SparseCells.union(
            SparseCells.from_packed(words, area.x, area.y).cropped(part)
            for part, area, words in self._live_parts(rect)
        )

    def dense(self, rect: Rect) -> NDArray[np.uint8]:
        cells = np.zeros((rect.height, rect.width), np.uint8)
        for part, area, words in self._live_parts(rect):
            cells[part.slices] = unpack(words, part.right - area.x)[:, part.x - area.x :]
        return cells

    def bounding_box(self) -> Rect | None:
        outer = self._inhabited(self.grid)
        if outer is None:
            return None
        # Each side is settled by the outermost row or column of tiles that has a live cell.
        tiling = self.backend.tiling
        x, y, width, height = tiles = tiling.touching(outer)
        if width <= 2 or height <= 2:
            sides = [tiles]
        else:
            sides = [Rect(x, y, width, 1), Rect(x, tiles.bottom - 1, width, 1)]
            sides += [Rect(x, y, 1, height), Rect(tiles.right - 1, y, 1, height)]
        boxes = []
        for side in map(tiling.cells_of, sides):
            for _, area, words in self._live_parts(side):
                if len(rows := np.flatnonzero(words.any(axis=1))):
                    merged = np.bitwise_or.reduce(words, axis=0, keepdims=True)
                    columns = np.flatnonzero(unpack(merged, area.width))
                    box = Rect.between(columns[0], rows[0], columns[-1] + 1, rows[-1] + 1)
                    boxes.append(box.moved(side.x + area.x, side.y + area.y))
        return reduce(Rect.union, boxes)

    def counts(self, blocks: Rect, block: int) -> Integers:
        """The live cells in a rectangle of the grid's blocks, which does not wrap."""
        counts = np.zeros((blocks.height, blocks.width), np.int64)
        sheets = blocks.in_blocks(_SHEET, _SHEET)
        for y in range(sheets.y, sheets.bottom):
            for x in range(sheets.x, sheets.right):
                sheet = Rect(x * _SHEET, y * _SHEET, _SHEET, _SHEET)
                if part := sheet.overlap(blocks):
                    counted = self._sheet(x, y, block)[part.moved(-sheet.x, -sheet.y).slices]
                    counts[part.moved(-blocks.x, -blocks.y).slices] = counted
        while len(self._sheets) > max(_FEWEST_SHEETS, min(sheets.width * sheets.height, 512)):
            self._sheets.popitem(last=False)
        return counts

    def _sheet(self, x: int, y: int, block: int) -> Integers:
        """Counts again only where tiles have changed since this sheet was last asked for."""
        side = _SHEET * block
        cells = Rect(x * side, y * side, 1, 1).aligned(side, side, self.grid)
        blocks, tiles = cells.in_blocks(block, block), self.backend.tiling.touching(cells)
        stale: NDArray[Any] = self._tile_populations()[tiles.slices]
        if known := self._sheets.pop((x, y, block), None):
            stale, counts = self._changed_at[tiles.slices] > known[0], known[1]
        else:
            counts = np.zeros((blocks.height, blocks.width), np.int64)
        if part := self._around_tiles(stale, cells):
            part = part.aligned(block, block, self.grid)
            fine = self.backend.count(part, min(block, LARGEST_BLOCK)).astype(np.int64)
            if block > LARGEST_BLOCK:
                for axis, length in enumerate(fine.shape):
                    fine = np.add.reduceat(fine, range(0, length, block // LARGEST_BLOCK), axis)
            counts[part.in_blocks(block, block).moved(-blocks.x, -blocks.y).slices] = fine
        self._sheets[x, y, block] = (self._censuses, counts)
        return counts

    def write(self, rect: Rect, words: Words) -> None:
        """Replaces a rectangle that is aligned as a back end wants it."""
        self.forget()
        if part := rect.overlap(self.backend.held):
            self.backend.write(part, words[part.y - rect.y : part.bottom - rect.y])

    def fill(self, make: Callable[[Rect], Words]) -> None:
        """Replaces every cell, a piece at a time."""
        self.forget()
        for piece in self.backend.held.pieces():
            self.backend.write(piece, make(piece))

    def combine(
        self, cells: SparseCells, x: int, y: int, how: Callable[[Words, Words], Words]
    ) -> None:
        """Replaces the words under the cells, moved by (x, y), with how(old, new)."""
        self.require_to_fit(cells.box)
        self.forget()
        for on_grid, local in cells.box.moved(x, y).wrapped(self.grid):
            local = local.moved(cells.box.x, cells.box.y)
            moved = cells.cropped(local).moved(on_grid.x - local.x, on_grid.y - local.y)
            for cluster in moved.cropped(self.backend.held).clusters(BAND_WIDTH, BAND_HEIGHT // 4):
                area = cluster.box.aligned(GROUP, 1, self.grid)
                self.backend.write(area, how(self.backend.read_held(area), cluster.packed(area)))

    def require_to_fit(self, box: Rect) -> None:
        if box.width > self.grid.width or box.height > self.grid.height:
            raise TooLargeError(
                f"the pattern needs a grid of at least {box.width:,} x {box.height:,}, "
                f"but this one is {self.grid.width:,} x {self.grid.height:,}."
            )

    def erase(self, rect: Rect) -> None:
        doomed = [
            live
            for on_grid, _ in rect.wrapped(self.grid)
            for band in self._inhabited_bands(on_grid)
            if (part := band.overlap(on_grid)) and (live := self._inhabited(part))
        ]
        self.forget()
        for part in filter(None, map(self.backend.held.overlap, doomed)):
            area = part.aligned(GROUP, 1, self.grid)
            words = self.backend.read_held(area)
            words &= ~span_mask(part.x - area.x, part.right - area.x, words.shape[1])
            self.backend.write(area, words)

    def clear(self) -> None:
        self.forget()
        self._sheets.clear()
        self.backend.clear()
