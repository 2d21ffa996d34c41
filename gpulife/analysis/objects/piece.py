"""`Piece`: the cells in and round one rectangle of the ground, packed or listed."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from gpulife.analysis.objects.keys import inside, keys_of, listed, near, points_of
from gpulife.cells.packed import Integers, Words, blank, span_mask
from gpulife.cells.rect import Rect, ceil_div
from gpulife.cells.sparse import SparseCells

_WIDEST_UNSQUEEZED = 1 << 29


class Piece(ABC):
    """An object belongs to the piece whose core holds its first cell. The rest of the window is
    a margin, so that the piece sees all of each such object, and all that could disturb it.

    A piece has coordinates of its own, which start at the window's top-left.
    """

    population: int

    def __init__(self, window: Rect, core: Rect, torus: Rect | None) -> None:
        self._window, self._torus = window, torus
        self.core = self.local(core)

    def local(self, rect: Rect) -> Rect:
        """What the window has of a rectangle on the ground."""
        window = self._window
        return (rect.overlap(window) or Rect(*window[:2], 0, 0)).moved(-window.x, -window.y)

    def on_the_ground(self, x: int, y: int) -> tuple[int, int]:
        x, y = x + self._window.x, y + self._window.y
        return (x % self._torus.width, y % self._torus.height) if self._torus else (x, y)

    @abstractmethod
    def population_of_core(self) -> int: ...

    @abstractmethod
    def keys(self) -> Integers: ...

    @abstractmethod
    def keys_near(self, keys: Integers, reach: int) -> Integers:
        """All the cells within `reach` of these, and some that are a little farther."""


class PackedPiece(Piece):
    """For a crowded window, a whole number of 128-cell groups wide."""

    def __init__(
        self, window: Rect, core: Rect, torus: Rect | None, parts: list[tuple[Words, Rect]]
    ) -> None:
        """Each part comes with its place in the window."""
        super().__init__(window, core, torus)
        self.words = blank(window)
        for words, place in parts:
            column, shift = divmod(place.x, 64)
            target = self.words[place.y : place.bottom, column : column + words.shape[1] + 1]
            target[:, : words.shape[1]] |= words[:, : target.shape[1]] << shift
            if shift:
                target[:, 1:] |= words[:, : target.shape[1] - 1] >> 64 - shift
        self.population = int(np.bitwise_count(self.words).sum())

    def population_of_core(self) -> int:
        mask = span_mask(self.core.x, self.core.right, self.words.shape[1])
        return int(np.bitwise_count(self.words[self.core.y : self.core.bottom] & mask).sum())

    def keys(self) -> Integers:
        return listed(SparseCells.from_packed(self.words))

    def keys_near(self, keys: Integers, reach: int) -> Integers:
        """Picks blocks that are one word wide and 16 rows high."""
        xs, ys = points_of(keys)
        height, width = self.words.shape
        wanted = np.zeros((ceil_div(height, 16), width), np.bool_)
        for offset in (*range(-reach, reach, 64), reach):
            wanted[ys >> 4, ((xs + offset) >> 6).clip(0, width - 1)] = True
        for _ in range(ceil_div(reach, 16)):
            wanted[1:] |= wanted[:-1]
            wanted[:-1] |= wanted[1:]
        places = np.flatnonzero(wanted.repeat(16, axis=0)[:height] & (self.words != 0))
        return listed(SparseCells(*np.divmod(places, width), self.words.ravel()[places]))


class ListedPiece(Piece):
    """For a window of any size. In a vast one, the gaps that nothing can cross are closed up."""

    def __init__(
        self,
        window: Rect,
        core: Rect,
        torus: Rect | None,
        parts: list[tuple[SparseCells, Rect]],
        gap: int,
    ) -> None:
        """The parts go at most once round the torus, which is unrolled to fill the window."""
        points = np.hstack(
            [np.zeros((2, 0), np.int64)]
            + [
                np.add(xy, [[place.x], [place.y]])
                for cells, place in parts
                for xy in cells.points()
            ]
        )
        for axis, (side, lap) in enumerate(zip(window[2:], (torus or window)[2:], strict=True)):
            while lap < side:
                copy = points.compress(points[axis] < side - lap, axis=1)
                copy[axis] += lap
                points, lap = np.hstack([points, copy]), 2 * lap
        self._across, self._down = (Axis(coordinates, gap) for coordinates in points)
        self._points = self._across.closed_up(points[0]), self._down.closed_up(points[1])
        self.population = points.shape[1]
        super().__init__(window, core, torus)

    def local(self, rect: Rect) -> Rect:
        rect = super().local(rect)
        left, right = self._across.closed_up(np.array([rect.x, rect.right]))
        top, bottom = self._down.closed_up(np.array([rect.y, rect.bottom]))
        return Rect.between(left, top, right, bottom)

    def on_the_ground(self, x: int, y: int) -> tuple[int, int]:
        return super().on_the_ground(self._across.opened(x), self._down.opened(y))

    def population_of_core(self) -> int:
        return int(np.count_nonzero(inside(*self._points, self.core)))

    def keys(self) -> Integers:
        return self._keys

    @cached_property
    def _keys(self) -> Integers:
        return np.sort(keys_of(*self._points))

    def keys_near(self, keys: Integers, reach: int) -> Integers:
        return self._keys[near(self._keys, keys, reach)]


class Axis:
    """Shortens to `gap` every longer stretch without a cell, if keys could not hold them all."""

    def __init__(self, coordinates: Integers, gap: int) -> None:
        self._is_vast = coordinates.max(initial=0) > _WIDEST_UNSQUEEZED
        if self._is_vast:
            self._open = np.append(np.unique(coordinates), coordinates.max() + 1)
            self._closed = np.cumsum(np.diff(self._open, prepend=0).clip(max=gap))

    def closed_up(self, coordinates: Integers) -> Integers:
        """One at which there is no cell goes with the next at which there is."""
        if not self._is_vast:
            return coordinates
        following = self._open.searchsorted(coordinates).clip(max=len(self._open) - 1)
        return np.asarray(self._closed[following])

    def opened(self, coordinate: int) -> int:
        """For one at which there is a cell."""
        if not self._is_vast:
            return coordinate
        return int(self._open[self._closed.searchsorted(coordinate)])
