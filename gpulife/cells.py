"""Rectangles and packed rows: how cells travel between the layers.

Packed rows are a 2-D array of 64-bit words, with cell x of a row at bit x % 64 of word x // 64.
A row is a whole number of 128-cell groups, and its bits past the last cell are 0.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.uint64]
Integers = NDArray[np.int64]

GROUP = 128
PIECE_CELLS = 1 << 26  # 8 MiB packed: how much of a grid streams through memory at a time


def ceil_div(numerator: int, denominator: int) -> int:
    return -(-numerator // denominator)


class Rect(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @classmethod
    def between(cls, left: Any, top: Any, right: Any, bottom: Any) -> "Rect":
        return cls(int(left), int(top), int(right - left), int(bottom - top))

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def bottom(self) -> int:
        return self.y + self.height

    @property
    def slices(self) -> tuple[slice, slice]:
        """The index of this rectangle in an array laid out [y, x]."""
        return slice(self.y, self.bottom), slice(self.x, self.right)

    def moved(self, dx: int, dy: int) -> "Rect":
        return self._replace(x=self.x + dx, y=self.y + dy)

    def overlap(self, other: "Rect") -> "Rect | None":
        left, top = max(self.x, other.x), max(self.y, other.y)
        right, bottom = min(self.right, other.right), min(self.bottom, other.bottom)
        return Rect.between(left, top, right, bottom) if left < right and top < bottom else None

    def union(self, other: "Rect") -> "Rect":
        right, bottom = max(self.right, other.right), max(self.bottom, other.bottom)
        return Rect.between(min(self.x, other.x), min(self.y, other.y), right, bottom)

    def in_blocks(self, width: int, height: int) -> "Rect":
        """The blocks of this size, laid from the origin, that the rectangle touches."""
        right, bottom = ceil_div(self.right, width), ceil_div(self.bottom, height)
        return Rect.between(self.x // width, self.y // height, right, bottom)

    def aligned(self, width: int, height: int, grid: "Rect") -> "Rect":
        """Grown to whole blocks of this size, but not past the grid's far edges."""
        blocks = self.in_blocks(width, height)
        right = min(blocks.right * width, grid.right)
        bottom = min(blocks.bottom * height, grid.bottom)
        return Rect.between(blocks.x * width, blocks.y * height, right, bottom)

    def pieces(self, cells: int = PIECE_CELLS) -> Iterator["Rect"]:
        """In reading order: bands of rows, or parts of one row where a row alone is too long."""
        rows = max(1, cells // (64 * words_in(self.width)))
        for y in range(self.y, self.bottom, rows):
            for x in range(self.x, self.right, cells):
                yield Rect(x, y, min(cells, self.right - x), min(rows, self.bottom - y))

    def wrapped(self, grid: "Rect") -> Iterator[tuple["Rect", "Rect"]]:
        """Cuts the rectangle at a torus's seams. Gives each part's place on the grid, and its
        place relative to this rectangle's top-left."""
        laps = self.in_blocks(grid.width, grid.height)
        for y in range(laps.y * grid.height, self.bottom, grid.height):
            for x in range(laps.x * grid.width, self.right, grid.width):
                if part := self.overlap(grid.moved(x, y)):
                    yield part.moved(-x, -y), part.moved(-self.x, -self.y)


def words_in(width: int) -> int:
    """The length of a packed row of `width` cells."""
    return 2 * ceil_div(width, GROUP)


def blank(rect: Rect) -> Words:
    return np.zeros((rect.height, words_in(rect.width)), np.uint64)


def pack(cells: NDArray[Any]) -> Words:
    """Packed rows in which every non-zero element of `cells` is alive."""
    height, width = cells.shape
    words = np.zeros((height, words_in(width)), np.uint64)
    words.view(np.uint8)[:, : ceil_div(width, 8)] = np.packbits(cells, axis=1, bitorder="little")
    return words


def unpack(words: Words, width: int) -> NDArray[np.uint8]:
    return np.unpackbits(words.view(np.uint8), axis=1, count=width, bitorder="little")


def span_mask(start: int, stop: int, length: int) -> Words:
    """A packed row of `length` words in which cells start to stop - 1 are set."""
    offsets = 64 * np.arange(length)
    below_start, below_stop = (low_bits(np.clip(end - offsets, 0, 64)) for end in (start, stop))
    return below_stop & ~below_start


def low_bits(counts: Integers) -> Words:
    """Words whose lowest `counts` (0 to 64) bits are set."""
    return ~(~np.uint64(0) << counts.astype(np.uint64))  # NumPy shifts by 64 to 0
