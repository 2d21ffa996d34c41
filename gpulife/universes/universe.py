"""`Universe`: a torus of cells, its rule and its generation."""

import hashlib
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpulife.cells import arrays
from gpulife.cells.limits import require_to_fit
from gpulife.cells.packed import Integers
from gpulife.cells.rect import Rect
from gpulife.cells.soup import Soup
from gpulife.engines.settings import Settings
from gpulife.errors import size_pair, whole_number
from gpulife.formats import snapshot
from gpulife.formats.document import Document, require_writable_generation
from gpulife.host.files import PathLike
from gpulife.host.ranks import Team
from gpulife.patterns.pattern import Pattern
from gpulife.patterns.pattern_like import PatternLike
from gpulife.rules import LIFE
from gpulife.universes.initial_state import InitialState
from gpulife.universes.space import Space, XOrRect, unpacked

if TYPE_CHECKING:
    from PIL.Image import Image


class Universe(Space):
    """A torus of `width` x `height` cells, at one bit each. It starts empty.

    x runs right and y runs down from the top-left, and both wrap. Where a method takes
    `x, y, width, height`, they default to the whole grid.

    `backend` is "cuda", "gl", "cpu", or "auto" for the fastest that works. With `sleep`, tiles in
    which nothing changes cost no time. `algorithm` is "tiles", "hashlife", or "auto" to move
    between them by measuring. That is the default, unless a back end is named or sleep is off.
    The cells are the same whatever these are. `memory_limit` is HashLife's, in bytes.

    With `comm`, an mpi4py communicator, each rank holds some rows of the grid, and all ranks must
    make the same calls.
    """

    _grid: Rect

    def __init__(
        self,
        width: int,
        height: int,
        rule: str = LIFE,
        backend: str = "auto",
        *,
        sleep: bool = True,
        comm: Any = None,
        algorithm: str | None = None,
        memory_limit: int | None = None,
    ) -> None:
        width, height = whole_number(width, "the width", 1), whole_number(height, "the height", 1)
        settings = Settings(backend, bool(sleep), algorithm, memory_limit)
        super().__init__(Rect(0, 0, width, height), rule, settings, Team(comm))

    @classmethod
    def from_numpy(
        cls,
        cells: ArrayLike,
        rule: str = LIFE,
        backend: str = "auto",
        *,
        sleep: bool = True,
        comm: Any = None,
        algorithm: str | None = None,
        memory_limit: int | None = None,
    ) -> Self:
        """A universe of the array's shape, [y, x], in which every non-zero element is alive.
        A CuPy array reaches the cuda back end without passing through the host."""
        array = arrays.checked(cells)
        height, width = array.shape
        universe = cls(
            width,
            height,
            rule,
            backend,
            sleep=sleep,
            comm=comm,
            algorithm=algorithm,
            memory_limit=memory_limit,
        )
        with universe._reading() as engine:  # if this is cut short, nobody gets the universe
            engine.fill_from_array(array)
        return universe

    @classmethod
    def open(
        cls,
        source: PatternLike,
        rule: str | None = None,
        backend: str = "auto",
        *,
        size: tuple[int, int] | None = None,
        sleep: bool = True,
        comm: Any = None,
        algorithm: str | None = None,
        memory_limit: int | None = None,
    ) -> Self:
        """A universe from a pattern, an array or anything that `load` takes, with the rule, torus,
        position and generation that it names. `rule` and `size` each override just their own.
        Without any size, the grid is 4,096 square, or larger to give the pattern ample room."""
        start = InitialState.of(source)
        start.notes.require_to_run(grid_is_named=size is not None, rule_is_named=rule is not None)
        width, height = start.size if size is None else size_pair(size)
        rule = start.notes.rule if rule is None else rule
        universe = cls(
            width,
            height,
            rule,
            backend,
            sleep=sleep,
            comm=comm,
            algorithm=algorithm,
            memory_limit=memory_limit,
        )
        if start.soup and start.soup.density:
            universe._builder.require_room_for_soup()
        universe._begin_from(start)
        universe._soup = start.soup
        return universe

    @property
    def width(self) -> int:
        return self._grid.width

    @property
    def height(self) -> int:
        return self._grid.height

    def randomize(self, density: float = 0.5, seed: int | None = None) -> int:
        """Starts again, at generation 0, with a soup. Returns its seed, drawn if none is given.
        Ctrl-C in the middle leaves the universe empty."""
        drawn = Soup(density, seed)
        soup = self._team.once(lambda: drawn)
        if soup.density:
            self._builder.require_room_for_soup()
        with self._reading() as engine:
            self._generation, self._soup, self._notes = 0, soup, Document()
            try:
                engine.fill_with_soup(soup)
            except BaseException:
                self.clear()
                raise
            self._is_still_that_soup = True
        return soup.seed

    def digest(self) -> str:
        """A SHA-256 of the size and the cells, the same on every back end and in every release."""
        digest = hashlib.sha256(f"{self.width}x{self.height}".encode())
        with self._reading() as engine:
            for band, words in engine.bands():
                digest.update(f";{band.x},{band.y};".encode())
                digest.update(words.data)
        return digest.hexdigest()

    # On a torus a rectangle starts at (0, 0) by default, and these signatures say so.

    def to_numpy(
        self,
        x: XOrRect = 0,
        y: int | None = 0,
        width: int | None = None,
        height: int | None = None,
    ) -> NDArray[np.uint8]:
        return super().to_numpy(x, y, width, height)

    def to_cupy(
        self,
        x: XOrRect = 0,
        y: int | None = 0,
        width: int | None = None,
        height: int | None = None,
    ) -> Any:
        return super().to_cupy(x, y, width, height)

    def to_pattern(
        self,
        x: XOrRect = 0,
        y: int | None = 0,
        width: int | None = None,
        height: int | None = None,
    ) -> Pattern:
        return super().to_pattern(x, y, width, height)

    def count_blocks(
        self,
        block: int,
        x: XOrRect = 0,
        y: int | None = 0,
        width: int | None = None,
        height: int | None = None,
    ) -> Integers:
        return super().count_blocks(block, x, y, width, height)

    def to_image(
        self,
        x: XOrRect = 0,
        y: int | None = 0,
        width: int | None = None,
        height: int | None = None,
        *,
        size: tuple[int, int] = (1024, 1024),
        light: bool = False,
        grid_lines: bool = False,
        framed: bool = False,
    ) -> "Image":
        return super().to_image(
            x, y, width, height, size=size, light=light, grid_lines=grid_lines, framed=framed
        )

    def _save_snapshot(self, path: PathLike, run: dict[str, Any] | None) -> None:
        state = (self.rule, self.generation, self.population, self.seed, self.soup_density)
        header = snapshot.Header(self.width, self.height, *state, run)
        with self._reading() as engine:
            bands = engine.bands()
            self._team.once(lambda: snapshot.write(path, header, bands), bands)

    def _asked_rect(self, x: XOrRect, y: int | None, width: int | None, height: int | None) -> Rect:
        x, y, width, height = unpacked(x, y, width, height)
        return Rect(
            0 if x is None else whole_number(x, "x") % self.width,
            0 if y is None else whole_number(y, "y") % self.height,
            self.width if width is None else whole_number(width, "width", 1),
            self.height if height is None else whole_number(height, "height", 1),
        )

    def _is_whole(self, x: XOrRect, y: int | None, width: int | None, height: int | None) -> bool:
        return self._rect(x, y, width, height) == self._grid

    def _require_room(self, box: Rect) -> None:
        require_to_fit(box, self._grid)

    def _reachable(self, generation: int) -> int:
        require_writable_generation(generation)
        return generation
