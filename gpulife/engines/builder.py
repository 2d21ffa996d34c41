"""`Builder`: makes the engine that a universe's settings ask for. A new engine is added here."""

import time
from functools import partial
from typing import TYPE_CHECKING

from gpulife.backends import selection
from gpulife.backends.backend import Backend, Device
from gpulife.cells import arrays
from gpulife.cells.limits import TORUS_BITS
from gpulife.cells.rect import Rect
from gpulife.engines.choosing.engine import ChoosingEngine
from gpulife.engines.engine import Engine
from gpulife.engines.growing import GrowingEngine
from gpulife.engines.settings import Settings
from gpulife.engines.tiles.engine import TilesEngine
from gpulife.errors import InvalidValueError, TooLargeError
from gpulife.host.ranks import Team
from gpulife.rules import Rule, fills_space

if TYPE_CHECKING:
    from gpulife.engines.hashlife.engine import HashLifeEngine


class Builder:
    """It stays with its universe, since engines make others as they go. It knows the device."""

    backend: str
    device: Device
    """That the latest tiles were made on, or that they would be."""
    gives_cupy_arrays: bool

    def __init__(self, settings: Settings, team: Team) -> None:
        self.settings, self._team = settings, team
        self.cuda_number: int | None = None
        """The universe stays on its first CUDA device, whichever is current later."""
        self._needs_hashlife = False
        self._why_not_tiles: str | None = None
        """Set if `auto` took HashLife because the torus is too large for tiles."""
        self.seconds_starting_hashlife = 0.0

    def build(self, grid: Rect | None, rule: Rule) -> Engine:
        """An empty torus, or with None the plane, that is ready to step."""
        if grid and max(grid.width, grid.height) > 1 << TORUS_BITS:
            raise TooLargeError(
                f"a torus may be 2^{TORUS_BITS} cells wide and high at most. Use the plane."
            )
        algorithm = self.settings.wanted_algorithm
        obstacle = self._why_not_hashlife(grid)
        if algorithm == "hashlife" and obstacle:
            raise InvalidValueError(obstacle)
        self._needs_hashlife = algorithm == "hashlife"
        self._require_algorithm_for(grid, rule)

        if grid is None or algorithm == "hashlife":
            self._note_device(*selection.require(self.settings.backend, rule))
        if algorithm == "hashlife":
            return self._hashlife(grid, rule)
        tiles: Engine
        if grid is None:
            tiles = GrowingEngine(self._tiles, rule, only_if_dense=algorithm == "auto")
        else:
            try:
                tiles = self._tiles(grid.width, grid.height, rule)
            except TooLargeError as error:
                if obstacle or fills_space(rule):
                    raise
                advice = "A pattern, unlike a soup, can run on this one with --algorithm hashlife."
                self._why_not_tiles = f"{error}\n{advice}"
                if algorithm == "tiles":
                    raise TooLargeError(self._why_not_tiles) from None
                self._note_device(*selection.require(self.settings.backend, rule))
                return self._hashlife(grid, rule)
        if algorithm == "tiles" or obstacle:
            return tiles
        return ChoosingEngine(tiles, partial(self._hashlife, grid), rule)

    def require_to_run(self, grid: Rect | None, rule: Rule) -> None:
        """Comes before a universe's rule is changed."""
        self._require_algorithm_for(grid, rule)
        if not (self._needs_hashlife or self._why_not_tiles):
            with arrays.using_gpu(self.cuda_number):
                self._team.together(
                    lambda: selection.require_trust(self.backend, self.device, rule)
                )

    def _require_algorithm_for(self, grid: Rect | None, rule: Rule) -> None:
        """Refuses a rule that no engine of this universe could run."""
        if fills_space(rule) and grid is None:
            raise InvalidValueError(
                f"under {rule} empty space comes alive, so the plane would have infinitely many "
                "live cells after one generation. Run it on a torus."
            )
        if fills_space(rule):
            self.require_room_for_soup()
        if fills_space(rule) and self._needs_hashlife:
            raise InvalidValueError(
                f"under {rule} empty space comes alive, which HashLife cannot run. Use tiles."
            )

    def require_room_for_soup(self) -> None:
        """Refuses to fill a torus that is too large for tiles."""
        if self._why_not_tiles:
            raise TooLargeError(self._why_not_tiles)

    def _why_not_hashlife(self, grid: Rect | None) -> str | None:
        if self._team.comm is not None:
            return "HashLife cannot be shared among MPI ranks. Run it in one process."
        if grid and (grid.width.bit_count(), grid.height.bit_count()) != (1, 1):
            return (
                "HashLife needs the plane, or a torus whose sides are powers of two, "
                f"not {grid.width:,} x {grid.height:,}. Use a Plane, or --size infinite."
            )
        return None

    def _tiles(self, width: int, height: int, rule: Rule) -> TilesEngine:
        settings = self.settings
        with arrays.using_gpu(self.cuda_number):
            backend = selection.create(
                settings.backend, width, height, rule, settings.sleep, self._team
            )
        self._note_device(backend, backend.device)
        return TilesEngine(backend)

    def _note_device(self, backend: Backend | type[Backend], device: Device) -> None:
        self.backend, self.gives_cupy_arrays = backend.name, backend.gives_cupy_arrays
        self.device = device
        if self.cuda_number is None:
            self.cuda_number = device.cuda_number

    def _hashlife(self, grid: Rect | None, rule: Rule) -> "HashLifeEngine":
        began = time.perf_counter()
        from gpulife.engines.hashlife.engine import HashLifeEngine  # it loads Numba's kernels

        engine = HashLifeEngine(grid, self.settings.memory_limit, rule)
        self.seconds_starting_hashlife += time.perf_counter() - began
        return engine
