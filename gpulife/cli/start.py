"""`Start`: the universe that a command's options describe."""

from dataclasses import asdict, dataclass, field

from gpulife.cells.soup import Soup
from gpulife.cli import console, ranks
from gpulife.engines.settings import Settings
from gpulife.errors import InvalidValueError
from gpulife.formats.snapshot import Snapshot
from gpulife.host import typed_numbers
from gpulife.host.files import PathLike
from gpulife.host.typed_numbers import INFINITE, Size
from gpulife.patterns import library
from gpulife.patterns.pattern import Pattern, document_of, with_rule_and_grid
from gpulife.rules import LIFE, Rule, fills_space
from gpulife.universes.initial_state import DEFAULT_SIDE
from gpulife.universes.internals import began_across_the_seam
from gpulife.universes.plane import Plane
from gpulife.universes.space import Space
from gpulife.universes.universe import Universe


@dataclass
class Start:
    """Where a run begins: a pattern, or else a soup. None leaves a choice to the pattern."""

    source: PathLike | Pattern | None
    size: Size | None
    rule: Rule | None
    density: float
    seed: int | None
    settings: Settings
    accepts_own_rule: bool = False
    """Whether to run a file whose rule would otherwise have to be named."""
    lies_across_the_seam: bool = field(default=False, init=False)
    """Whether the position in a pattern's file made `open` lay it over an edge of its torus."""

    @classmethod
    def parse(
        cls,
        pattern: str | Pattern | None,
        size: str | None,
        rule: str | None,
        backend: str,
        random: float | None = None,
        seed: int | None = None,
        sleep: bool = True,
        algorithm: str | None = None,
        memory_limit: str | None = None,
    ) -> "Start":
        if pattern is not None and random is not None:
            raise InvalidValueError("give a PATTERN or --random, not both.")
        if pattern is not None and seed is not None:
            console.note("warning: --seed has no effect on a PATTERN.")
        density = Soup(0.5 if random is None else random, seed).density
        grid = None if size is None else typed_numbers.size_or_infinite(size, "--size")
        if grid == INFINITE and pattern is None:
            raise InvalidValueError(
                "--size infinite needs a PATTERN, since a soup cannot fill the plane. "
                "Name one, or give the soup a size."
            )
        most = (
            None if memory_limit is None else typed_numbers.memory(memory_limit, "--memory-limit")
        )
        settings = Settings(backend, sleep, algorithm, most)
        return cls(pattern, grid, None if rule is None else Rule(rule), density, seed, settings)

    @property
    def soup_setting(self) -> tuple[int, int, Rule]:
        assert self.size != INFINITE
        return *(self.size or (DEFAULT_SIDE, DEFAULT_SIDE)), self.rule or LIFE

    def open(self) -> Space:
        """A pattern that names no grid goes on the plane, unless it cannot run there."""
        if self.source is None:
            soup = Universe(*self.soup_setting, comm=ranks.team.comm, **asdict(self.settings))
            soup.randomize(self.density, self.seed)
            return soup
        if isinstance(self.source, Pattern):
            pattern = self.source
        elif library.is_snapshot(self.source):
            with Snapshot.of(self.source) as file:
                if self.size is None and file.header.torus is None:
                    return self._on_the_plane(file)
                return self._on_the_given_size(file)
        elif self.source == "-":  # mpiexec gives standard input to the first rank alone
            pattern = ranks.team.once(lambda: library.load("-"))
        else:
            pattern = library.load(self.source)
        if self.rule is None and self.accepts_own_rule:
            pattern = with_rule_and_grid(pattern, pattern.rule, None)
        document_of(pattern).require_to_run(
            grid_is_named=self.size is not None, rule_is_named=self.rule is not None
        )
        if self.size or pattern.torus or ranks.team.comm or fills_space(self.rule or pattern.rule):
            return self._on_the_given_size(pattern)
        return self._on_the_plane(pattern)

    def _on_the_given_size(self, source: Snapshot | Pattern) -> Space:
        if self.size == INFINITE:
            return self._on_the_plane(source)
        options = asdict(self.settings)
        torus = Universe.open(source, self.rule, size=self.size, comm=ranks.team.comm, **options)
        self.lies_across_the_seam = began_across_the_seam(torus)
        return torus

    def _on_the_plane(self, source: Snapshot | Pattern) -> Plane:
        if ranks.team.comm is not None:
            raise InvalidValueError(
                "MPI ranks can share a torus, but not the plane. Drop --mpi, or give a size."
            )
        return Plane.open(source, self.rule, **asdict(self.settings))
