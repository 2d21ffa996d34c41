"""`Plane`: cells without edges."""

from typing import Any, Self

from numpy.typing import ArrayLike

from gpulife.cells import arrays
from gpulife.cells.limits import PLANE_BITS, require_reachable_generation
from gpulife.cells.packed import pack, pieces
from gpulife.cells.quadtree import Quadtree
from gpulife.cells.rect import Rect
from gpulife.engines.settings import Settings
from gpulife.errors import TooLargeError, whole_number
from gpulife.formats import snapshot
from gpulife.host.files import PathLike
from gpulife.host.ranks import Team
from gpulife.patterns.pattern_like import PatternLike
from gpulife.rules import LIFE
from gpulife.universes.initial_state import InitialState
from gpulife.universes.space import Space, XOrRect, unpacked


class Plane(Space):
    """The infinite plane, in Golly's coordinates. It starts empty.

    Generations, populations and coordinates are exact integers. Where a method takes
    `x, y, width, height`, each side that is not given is that of the live cells' bounding box.
    The other arguments are those of `Universe`.
    """

    def __init__(
        self,
        rule: str = LIFE,
        backend: str = "auto",
        *,
        sleep: bool = True,
        algorithm: str | None = None,
        memory_limit: int | None = None,
    ) -> None:
        settings = Settings(backend, bool(sleep), algorithm, memory_limit)
        super().__init__(None, rule, settings, Team())

    @classmethod
    def from_numpy(
        cls,
        cells: ArrayLike,
        rule: str = LIFE,
        backend: str = "auto",
        *,
        sleep: bool = True,
        algorithm: str | None = None,
        memory_limit: int | None = None,
    ) -> Self:
        """A plane on which cell (x, y) is alive if element [y, x] of the array is not zero."""
        array = arrays.checked(cells)
        plane = cls(rule, backend, sleep=sleep, algorithm=algorithm, memory_limit=memory_limit)
        height, width = array.shape
        tree = Quadtree.union(
            Quadtree.from_packed(pack(arrays.on_host(array[piece.slices])), piece.x, piece.y)
            for piece in (pieces(Rect(0, 0, width, height)) if array.size else ())
        )
        with plane._reading() as engine:  # if this is cut short, nobody gets the plane
            engine.blend(tree, 0, 0, "set")
        return plane

    @classmethod
    def open(
        cls,
        source: PatternLike,
        rule: str | None = None,
        backend: str = "auto",
        *,
        sleep: bool = True,
        algorithm: str | None = None,
        memory_limit: int | None = None,
    ) -> Self:
        """A plane from a pattern, an array or anything that `load` takes, with the rule, position
        and generation that it names. If it names a torus, that is dropped."""
        start = InitialState.of(source)
        start.notes.require_to_run(grid_is_named=True, rule_is_named=rule is not None)
        rule = start.notes.rule if rule is None else rule
        plane = cls(rule, backend, sleep=sleep, algorithm=algorithm, memory_limit=memory_limit)
        plane._begin_from(start)
        return plane

    @property
    def width(self) -> None:
        """None, as the plane has no size."""
        return None

    @property
    def height(self) -> None:
        return None

    def digest(self) -> str:
        """A SHA-256 of the cells and their coordinates, the same under every algorithm and in
        every release. It takes time in proportion to their tree."""
        return self._tree().digest()

    def _tree(self) -> Quadtree:
        with self._reading() as engine:
            return engine.tree()

    def _save_snapshot(self, path: PathLike, run: dict[str, Any] | None) -> None:
        header = snapshot.Header(None, None, self.rule, self.generation, self.population, run=run)
        snapshot.write_tree(path, header, self._tree())

    def _asked_rect(self, x: XOrRect, y: int | None, width: int | None, height: int | None) -> Rect:
        x, y, width, height = unpacked(x, y, width, height)
        is_given = not any(number is None for number in (x, y, width, height))
        box = (None if is_given else self._box()) or Rect(0, 0, 0, 0)
        x = box.x if x is None else whole_number(x, "x")
        y = box.y if y is None else whole_number(y, "y")
        width = max(box.right - x, 0) if width is None else whole_number(width, "width", 1)
        height = max(box.bottom - y, 0) if height is None else whole_number(height, "height", 1)
        rect = Rect(x, y, width, height) if width and height else Rect(x, y, 0, 0)
        _require_within(rect, PLANE_BITS + 8)  # cells may have travelled past the limit
        return rect

    def _is_whole(self, x: XOrRect, y: int | None, width: int | None, height: int | None) -> bool:
        return x is y is width is height is None

    def _require_room(self, box: Rect) -> None:
        _require_within(box, PLANE_BITS)

    def _reachable(self, generation: int) -> int:
        require_reachable_generation(generation)
        return generation


def _require_within(rect: Rect, bits: int) -> None:
    if max(-rect.x, -rect.y, rect.right, rect.bottom) > 1 << bits:
        raise TooLargeError(
            f"that lies more than 2^{PLANE_BITS} cells from the plane's origin, the limit."
        )
