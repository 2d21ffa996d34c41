"""`Document`: what a pattern file holds, and the limits on it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from gpulife.cells.limits import USE_MACROCELL, require_listable, require_within_reach
from gpulife.cells.quadtree import Cells, Quadtree
from gpulife.cells.rect import Rect
from gpulife.cells.sparse import NO_CELLS, SparseCells
from gpulife.errors import InvalidValueError, TooLargeError
from gpulife.rules import LIFE, Rule, fills_space

MOST_TEXT = 1 << 30
MOST_COMMENTS = 250_000
_MOST_OTHER_LINES = 6  # such as the name, which count as comments when they are read
MOST_GENERATION_DIGITS = 4000  # Python will not spell much longer numbers
_FIRST_UNWRITABLE_GENERATION = 10**MOST_GENERATION_DIGITS

GRIDS = {
    "T": "a shifted or endless torus",
    "P": "a bounded plane",
    "K": "a Klein bottle",
    "C": "a cross-surface",
    "S": "a sphere",
}
LITERAL_B0 = "These are the live cells themselves, and not their complement as in Golly."
"""The comment by which a file of gpulife's own is known, under a B0 rule."""


@dataclass
class Document:
    cells: Cells = NO_CELLS
    """With the top-left of their bounding box at (0, 0)."""
    position: tuple[int, int] | None = None
    """Of that corner, in Golly's coordinates, where the file says."""
    rule: Rule = LIFE
    torus: tuple[int, int] | None = None
    generation: int = 0
    name: str = ""
    author: str = ""
    comments: list[str] = field(default_factory=list)
    foreign_grid: str = ""
    """A grid that the file names and gpulife lacks, as Golly spells it: "P100,50"."""
    foreign_rule: str = ""
    """Why the cells would not evolve under `rule` as the file means them to, and the way out."""
    had_many_states: bool = False
    """The file was in a History or Super rule, whose marks are not kept."""

    @property
    def golly_rule(self) -> str:
        grid = "T{},{}".format(*self.torus) if self.torus else self.foreign_grid
        return f"{self.rule}:{grid}" if grid else self.rule

    def require_to_run(self, *, grid_is_named: bool = False, rule_is_named: bool = False) -> None:
        """Refuses what cannot be run as its file means it, unless the user has chosen otherwise."""
        if self.foreign_grid and not grid_is_named:
            raise InvalidValueError(
                f"the pattern's grid, :{self.foreign_grid}, is {GRIDS[self.foreign_grid[0]]}, "
                "which gpulife does not have. On another it may evolve differently. To run it all "
                "the same, name one: --size WxH or --size infinite. In Python, "
                "Universe.open takes size=, and Plane.open needs none."
            )
        if self.foreign_rule and not rule_is_named:
            raise InvalidValueError(f"the pattern cannot be used as it is: {self.foreign_rule}")

    def place(self, cells: Cells, origin: tuple[int, int] | None) -> None:
        """Takes cells whose (0, 0) lies at `origin` in Golly's coordinates, if that is known."""
        if isinstance(cells, SparseCells):
            require_listable(cells.population, len(cells.words), max(cells.box[2:]))
        box = cells.box.moved(*origin or (0, 0))
        require_within_reach(box)
        self.cells = cells.at_origin()
        self.position = None if origin is None else (box.x, box.y)

    def listed_parts(self) -> Iterable[SparseCells]:
        """The cells in reading order, for formats that list them. Too many are refused at once."""
        cells = self.cells
        if isinstance(cells, Quadtree):
            return cells.sparse_parts()
        require_listable(cells.population, len(cells.words), max(cells.box[2:]), USE_MACROCELL)
        return [cells]

    def corner_on(self, width: int, height: int) -> tuple[int, int]:
        """Where the cells' top-left lies on a grid, whose centre is Golly's origin."""
        box = self.cells.box
        x, y = self.position or (-(box.width // 2), -(box.height // 2))
        return x + width // 2, y + height // 2

    def cells_on_torus(self) -> Cells:
        """Golly drops the cells that lie outside the file's own torus."""
        if self.torus is None:
            return self.cells
        x, y = self.corner_on(*self.torus)
        return self.cells.cropped(Rect(-x, -y, *self.torus))

    def note(self, line: str) -> None:
        """Takes a `#N`, `#O` or comment line, as RLE and macrocell files write them."""
        kind, text = line[1:2], line[2:].strip()
        if kind == "N" and line[2:3] in " \t" and not self.name:
            self.name = text
        elif kind == "O" and line[2:3] in " \t" and not self.author:
            self.author = text
        else:
            self.comments.append(
                text if kind in "CcDNO" and line[2:3] in " \t" else line[1:].strip()
            )

    def notes(self) -> str:
        """The lines that `note` reads."""
        fields = [("#N", self.name), ("#O", self.author)]
        lines = [f"{mark} {one_line(text)}" for mark, text in fields if text]
        lines += [f"#C {line}".rstrip() for line in self.comment_lines()]
        return "".join(f"{line}\n" for line in lines)

    def comment_lines(self) -> list[str]:
        """Every writer calls this. A file that lost its `foreign_rule` would run wrongly."""
        self.require_to_run(grid_is_named=True)
        lines = [line for comment in self.comments for line in comment.splitlines() or [""]]
        lines += [LITERAL_B0] * fills_space(self.rule)
        if len(lines) > MOST_COMMENTS - _MOST_OTHER_LINES:
            raise TooLargeError(f"the pattern's {len(lines):,} comment lines are too many to save.")
        return lines


def one_line(text: str) -> str:
    return " ".join(text.splitlines())


def require_writable_generation(generation: int) -> None:
    if generation >= _FIRST_UNWRITABLE_GENERATION:
        raise TooLargeError(
            f"the generation has more than {MOST_GENERATION_DIGITS:,} digits, the limit."
        )
