"""What the rest of gpulife needs of a universe, beyond what users are promised."""

from contextlib import AbstractContextManager
from dataclasses import asdict
from typing import Any

from gpulife.backends.backend import Backend
from gpulife.cells.packed import GROUP, Words
from gpulife.cells.rect import Rect
from gpulife.cells.soup import Soup
from gpulife.cells.sparse import SparseCells
from gpulife.engines.choosing.engine import ChoosingEngine
from gpulife.engines.tiles.engine import TilesEngine
from gpulife.formats.document import Document
from gpulife.host.files import PathLike
from gpulife.host.ranks import Team
from gpulife.universes.initial_state import InitialState
from gpulife.universes.space import Space


def fingerprint(universe: Space) -> int:
    """A cheap hash of the cells. Compare it only with others of the same universe."""
    with universe._reading() as engine:
        return engine.fingerprint()


def quick_fingerprint(universe: Space) -> int:
    """`fingerprint`, for comparing only with others taken under the same algorithm. It spares
    `auto` writing HashLife's cells out as tiles."""
    with universe._reading() as engine:
        return (engine.current if isinstance(engine, ChoosingEngine) else engine).fingerprint()


def tree_digest(universe: Space) -> str:
    """As sure as `digest`, and it takes time in proportion to the cells' tree even on a torus."""
    with universe._reading() as engine:
        return engine.tree().digest()


def untouched_soup(universe: Space) -> Soup | None:
    """The soup that it was filled with, if it has been neither stepped nor changed since."""
    return universe._soup if universe._is_still_that_soup else None


def notes_of(universe: Space) -> Document:
    """The name, author and comments that saving it would write."""
    return universe._notes


def set_notes(universe: Space, notes: Document) -> None:
    universe._notes = notes


def began_across_the_seam(universe: Space) -> bool:
    """Whether `open` laid its cells over an edge of its torus."""
    return universe._began_across_the_seam


def refill(universe: Space, path: PathLike) -> None:
    """Replaces its cells and generation with those of a snapshot."""
    universe.clear()
    universe._begin_from(InitialState.of(path))


def cells_in(universe: Space, rect: Rect) -> SparseCells:
    """The live cells of a rectangle that does not wrap, relative to its top-left."""
    with universe._reading() as engine:
        return engine.sparse(rect)


def packed_rows(universe: Space, rect: Rect) -> Words | None:
    """The cells of a rectangle that does not wrap, widened to multiples of 128. None unless they
    are on the tiles of a torus, and so packed already."""
    with universe._reading() as engine:
        if engine.grid is None or engine.algorithm != "tiles":
            return None
        return backend_of(universe).read(rect.aligned(GROUP, 1, engine.grid))


def favoured_step(universe: Space) -> int:
    """Steps are fastest for multiples of this."""
    return universe._engine.favoured_step


def main_body(universe: Space) -> Rect | None:
    """The bounding box of the live cells, without any that have flown far off."""
    return universe._main_body()


def one_turn(universe: Space) -> AbstractContextManager[None]:
    """No other thread can use the universe during this block."""
    return universe._turns.taken()


def team_of(universe: Space) -> Team:
    return universe._team


def seconds_starting_hashlife(universe: Space) -> float:
    """Loading or compiling it, which `auto` does in the middle of a step."""
    return universe._builder.seconds_starting_hashlife


def settings_of(universe: Space) -> dict[str, Any]:
    """The keyword arguments that make another `Universe` or `Plane` as this one was asked for."""
    return asdict(universe._builder.settings)


def save_snapshot(universe: Space, path: PathLike, run: dict[str, Any] | None) -> None:
    """`run` marks it as a checkpoint, and says of which run."""
    universe._save_snapshot(path, run)


def backend_of(universe: Space) -> Backend:
    """The device under its tiles, for benchmarks and tests."""
    engine = universe._engine
    engine = engine.tiles if isinstance(engine, ChoosingEngine) else engine
    assert isinstance(engine, TilesEngine)
    return engine.backend
