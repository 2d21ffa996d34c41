"""The stated limits on how many cells are listed, and on how far away they may lie."""

from gpulife.cells.rect import Rect
from gpulife.errors import TooLargeError

FARTHEST = 2**256
MOST_CELLS = 1 << 30
MOST_WORDS = 1 << 26  # non-empty stretches of 64 cells; each takes 24 bytes
LONGEST_SIDE = 10**15
USE_MACROCELL = "A macrocell file (.mc) can hold it, since it never lists the cells."


def require_within_reach(box: Rect) -> None:
    if max(-box.x, -box.y, box.right - 1, box.bottom - 1) > FARTHEST:
        raise TooLargeError("the pattern lies more than 2^256 cells from the origin, the limit.")


TORUS_BITS = 59  # a snapshot names a place in 18 digits at most

PLANE_BITS = 250
"""The plane's generations and coordinates reach 2 ** PLANE_BITS. Cells that start within that, and
run for that long, can still be saved."""


def require_reachable_generation(generation: int) -> None:
    if generation > 1 << PLANE_BITS:
        raise TooLargeError(f"the plane runs as far as generation 2^{PLANE_BITS}, the limit.")


def require_listable(cells: float, words: float, side: float, advice: str = "") -> None:
    """Refuses what is too much for `SparseCells`."""
    if cells > MOST_CELLS:
        excess = f"has more than {MOST_CELLS:,} live cells"
    elif words > MOST_WORDS:
        excess = f"has live cells in more than {MOST_WORDS:,} separate places"
    elif side > LONGEST_SIDE:
        excess = f"is more than {LONGEST_SIDE:,} cells across"
    else:
        return
    raise TooLargeError(f"the pattern {excess}, the limit. {advice}".rstrip())


def require_to_fit(box: Rect, grid: Rect | None) -> None:
    if grid and (box.width > grid.width or box.height > grid.height):
        raise TooLargeError(
            f"the pattern needs a grid of at least {box.width:,} x {box.height:,}, "
            f"but this one is {grid.width:,} x {grid.height:,}."
        )
