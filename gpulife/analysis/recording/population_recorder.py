"""`PopulationRecorder`: counts the population at regular generations."""

import math
import warnings
from collections.abc import Iterator
from pathlib import Path

from gpulife.analysis.population_log import Point, PopulationLog
from gpulife.analysis.recording.population_file import PopulationFile, read_rows
from gpulife.errors import FileError
from gpulife.universes.space import Space

_MOST_POINTS = 4096


class PopulationRecorder:
    """Samples at start + n * every, into its `log` and, if it has one, its `file`."""

    def __init__(self, universe: Space, start: int, every: int) -> None:
        self._universe, self._start, self._every = universe, start, every
        self.next_generation = universe.generation + (start - universe.generation) % every
        self.log = PopulationLog(_MOST_POINTS)
        self.file: PopulationFile | None = None
        self._last_sampled = -1

    def stream_to(self, path: Path, own_rows: dict[int, int] | None) -> None:
        """A resumed run gives some rows by which to know its file, and keeps those up to its
        checkpoint. It will write the later ones again."""
        earlier = self._earlier_rows(path, own_rows) if own_rows and path.exists() else ()
        self.file = PopulationFile(path, earlier)
        last, now = self._last_sampled, self._universe.generation
        if last >= 0 and now - last > self._every:
            warnings.warn(
                f"{path} has no rows between generations {last:,} and {now:,}.", stacklevel=2
            )

    def _earlier_rows(self, path: Path, own_rows: dict[int, int]) -> Iterator[Point]:
        now, before = self._universe.generation, math.inf
        expected = sorted((each for each in own_rows if each < now), reverse=True)
        for generation, population in read_rows(path):
            is_foreign = own_rows.get(generation, population) != population
            while expected and expected[-1] <= generation:
                is_foreign |= before < expected.pop() < generation  # the file skips a row of ours
            if is_foreign:
                raise FileError(
                    f"{path} has the rows of another run. It is left as it is: name another "
                    "file, or delete it."
                )
            before = generation
            # A run that stopped between two samples wrote a last row, which is not one of them.
            if generation < now or generation == now == self.next_generation:
                self._remember(generation, population)
                yield generation, population

    def look(self) -> None:
        generation, population = self._universe.generation, self._universe.population
        self.next_generation = generation + self._every - (generation - self._start) % self._every
        if generation > self._last_sampled:
            self._remember(generation, population)
            if self.file:
                self.file.add((generation, population))

    def _remember(self, generation: int, population: int) -> None:
        self._last_sampled = generation
        self.log.add(generation, population)
