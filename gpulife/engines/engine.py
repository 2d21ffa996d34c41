"""`Engine`: all that a universe asks of the algorithm that holds its cells."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from gpulife.cells.limits import LONGEST_SIDE
from gpulife.cells.packed import BAND_HEIGHT, BAND_WIDTH, Integers, Words, words_in
from gpulife.cells.quadtree import Cells, Quadtree
from gpulife.cells.rect import Rect
from gpulife.cells.soup import Soup
from gpulife.cells.sparse import SparseCells
from gpulife.host.stopping import Stop, safe_point
from gpulife.rules import Rule

_MOST_LISTED_CELLS = 1 << 20

Blend = Literal["set", "kill"]
"""What an edit does to the cells that lie under a pattern's live ones."""


class Engine(ABC):
    """Holds the cells of a torus or of the plane, and advances them.

    Only stepping wraps. Every rectangle and every edit given to an engine on a torus lies inside
    the grid, because the universe has cut it at the seams.

    An engine is never interrupted halfway through a call. Signals wait until it returns, until it
    sees `stop.now`, or until it calls `stopping.safe_point()`. A step that raises has either
    left the cells as they were, or makes every later look at them raise.
    """

    grid: Rect | None
    """The torus, with its top-left at (0, 0). None for the plane."""

    @property
    @abstractmethod
    def algorithm(self) -> str:
        """The name of the algorithm that has the cells now."""

    @property
    @abstractmethod
    def cell_updates(self) -> int:
        """How many were really computed. Cells that slept and generations that were skipped
        add none."""

    @property
    @abstractmethod
    def favoured_step(self) -> int:
        """`step` is fastest for multiples of this."""

    @abstractmethod
    def set_rule(self, rule: Rule) -> None:
        """Keeps the cells. It comes before the first `step`."""

    @abstractmethod
    def step(self, generations: int, stop: Stop) -> int:
        """Advances, and returns the generations done. It looks at `stop` many times a second, and
        may also return early to be called again. If it runs to the deadline, it does one
        generation at least."""

    @abstractmethod
    def population(self) -> int: ...

    @abstractmethod
    def bounding_box(self) -> Rect | None: ...

    @abstractmethod
    def fingerprint(self) -> int:
        """A cheap hash of the cells where they lie. It is equal whenever they are, and rarely
        otherwise, but it can be compared only with others from this same engine."""

    @abstractmethod
    def sparse(self, rect: Rect) -> SparseCells:
        """The live cells in the rectangle, relative to its top-left."""

    def is_worth_listing(self, rect: Rect) -> bool:
        """Whether the rectangle's cells are best taken as `sparse`, and not as a `tree`."""
        many = self.algorithm == "hashlife" and self.population() > _MOST_LISTED_CELLS
        large = rect.width * rect.height > _MOST_LISTED_CELLS
        return not (many and large) and max(rect.width, rect.height) <= LONGEST_SIDE

    @abstractmethod
    def dense(self, rect: Rect) -> NDArray[np.uint8]:
        """The rectangle's cells as 0s and 1s, laid out [y, x]."""

    def dense_on_device(self, rect: Rect) -> Any:
        """`dense` as a CuPy array, or None if the cells are not on a CUDA device. Unlike any
        other rectangle, this one may wrap."""
        return None

    @abstractmethod
    def tree(self) -> Quadtree:
        """All the live cells, where they lie."""

    def trees(self) -> Iterator[Quadtree]:
        """`tree` in parts, for a caller with little time. The cells are read at once, but the
        slower work of making each part waits until that part is asked for."""
        return iter([self.tree()])

    @abstractmethod
    def counts(self, blocks: Rect, block: int) -> Integers:
        """The live cells in each of a rectangle of blocks. A block is a square whose side,
        `block`, is a power of two, and block (0, 0) has its top-left at cell (0, 0). The
        array's type is `count_type(block)`."""

    @abstractmethod
    def blend(self, cells: Cells, x: int, y: int, how: Blend) -> None:
        """Sets or kills these cells, moved by (x, y)."""

    @abstractmethod
    def erase(self, rect: Rect) -> None: ...

    @abstractmethod
    def clear(self) -> None: ...

    @abstractmethod
    def close(self) -> None:
        """Frees its memory."""

    # These are for a torus alone. An engine that holds only the plane need not have them.

    def bands(self) -> Iterator[tuple[Rect, Words]]:
        """The bands that have a live cell, in reading order."""
        assert self.grid
        for band, words in self.tree().bands(BAND_WIDTH, BAND_HEIGHT):
            safe_point()
            if part := band.overlap(self.grid):
                yield part, np.ascontiguousarray(words[: part.height, : words_in(part.width)])

    def write_band(self, band: Rect, words: Words) -> None:
        """Fills one of the bands, which was empty."""
        self.blend(Quadtree.from_packed(words), band.x, band.y, "set")

    def fill_with_soup(self, soup: Soup) -> None:
        """Replaces every cell."""
        raise NotImplementedError

    def fill_from_array(self, cells: Any) -> None:
        """Replaces every cell with those of a NumPy or CuPy array of the grid's shape."""
        raise NotImplementedError


def count_type(block: int) -> type:
    """Python's integers where a full block would overflow NumPy's."""
    return np.int64 if block * block < 1 << 63 else object
