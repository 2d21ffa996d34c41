"""What `auto` costs beside the better algorithm, and the plane beside a torus.

python -m bench.choosing [NAME ...] [--rounds N] [--patterns FOLDER]

It needs Golly's patterns. An algorithm that is still running after three times the time that
`auto` took is stopped, since it cannot be the better one.
"""

import math
import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench.contenders import Work
from bench.hashlife import PATTERNS, run_sections
from bench.timing import Run, race, speedup, table, timed
from gpulife import GpulifeError, Plane, Universe

Make = Callable[..., Plane | Universe]

# Powers of two at which even the better algorithm needs over a second. The other patterns are
# so regular that HashLife needs less for any number of generations.
LONG_RUNS = {
    "Life/Puffers/line-puffer-unstable.rle": 18,
    "Life/Miscellaneous/twinprimes.rle": 20,
    "HashLife/catacryst.mc": 40,
    "HashLife/unlimited-novelty.mc": 20,
    # Small machines with long periods, which look like soups.
    "Life/Signal-Circuitry/reflectors.rle": 25,
    "Life/Oscillators/DRH-oscillators.rle": 20,
    # On these the two algorithms are close, or tiles win.
    "Life/Signal-Circuitry/high-bandwidth-telegraph.rle.gz": 21,
    "Life/Guns/7-in-a-row-Cordership-V-gun.rle": 19,
    "Non-Totalistic/pondpuffer-spaceship.rle": 18,
    "Life-Like/coral.rle": 15,
}


class Row(NamedTuple):
    name: str
    generations: int
    seconds: list[float]
    """Under auto, tiles and HashLife."""
    ratio: float

    def shown(self) -> tuple[str, ...]:
        times = ("stopped" if each == math.inf else f"{each:.2f}" for each in self.seconds)
        return self.name, f"{self.generations:,}", *times, f"{self.ratio:.2f} x"


def _seconds(make: Make, algorithm: str, generations: int, limit: float | None = None) -> float:
    """Infinite if it cannot hold the cells, or does not finish within the limit."""
    try:
        with make(algorithm=algorithm) as universe:
            end = universe.generation + generations
            seconds = timed(lambda: universe.step(generations, seconds=limit))
            return seconds if universe.generation == end else math.inf
    except GpulifeError:
        return math.inf


def _row(name: str, make: Make, generations: int, rounds: int) -> Row:
    times: dict[str, list[float]] = {"auto": [], "tiles": [], "hashlife": []}
    for _ in range(rounds):
        times["auto"].append(_seconds(make, "auto", generations))
        limit = 3 * times["auto"][-1]
        for algorithm in ("tiles", "hashlife"):
            seconds = _seconds(make, algorithm, generations, limit)
            if algorithm == "hashlife" and seconds < math.inf:  # it is faster with no deadline
                seconds = min(seconds, _seconds(make, algorithm, generations))
            times[algorithm].append(seconds)
    better = list(map(min, times["tiles"], times["hashlife"]))
    medians = [statistics.median(seconds) for seconds in times.values()]
    return Row(name, generations, medians, speedup(better, times["auto"]))


def _table(works: list[tuple[str, Make, int]], rounds: int) -> str:
    for algorithm in ("tiles", "hashlife"):  # so that both are compiled and loaded
        _seconds(partial(Plane.open, "acorn"), algorithm, 1000)
    header = "work", "generations", "auto, s", "tiles, s", "HashLife, s", "of the better's time"
    rows = [_row(*work, rounds) for work in works]
    lines = [row.shown() for row in rows]
    if long_ones := [row.ratio for row in rows if min(row.seconds[1:]) >= 1]:
        mean = f"{statistics.geometric_mean(long_ones):.2f} x"
        lines.append(
            (
                f"geometric mean of the {len(long_ones)} where the better takes a second",
                *[""] * 4,
                mean,
            )
        )
    return table(header, lines)


def patterns(folder: Path, rounds: int) -> str:
    works = [
        (Path(name).name, partial(Plane.open, folder / name), 2**power)
        for name, power in [*PATTERNS.items(), *LONG_RUNS.items()]
    ]
    return _table(works, rounds)


def soups(folder: Path, rounds: int) -> str:
    def soup(side: int, density: float, algorithm: str) -> Universe:
        universe = Universe(side, side, algorithm=algorithm)
        universe.randomize(density, seed=1)
        return universe

    works = [
        (f"a {side:,}² soup of density {density}", partial(soup, side, density), generations)
        for side, density, generations in [
            (8192, 0.5, 40_000),
            (16384, 0.5, 2000),
            (16384, 0.05, 4000),
        ]
    ]
    cells = Work("soup", 8192, 0).cells()
    works += [
        ("an 8,192² soup from an array", partial(Universe.from_numpy, cells), 4000),
        ("the same on the plane", partial(Plane.from_numpy, cells), 4000),
        ("a 512² soup in Seeds", partial(Universe.from_numpy, cells[:512, :512], "seeds"), 500_000),
    ]
    return _table(works, rounds)


def ash(folder: Path, rounds: int) -> str:
    """Irregular cells that never sleep, and then copies of one soup."""

    def settled(side: int) -> np.ndarray:
        with Work("soup", side, 0).universe() as universe:
            universe.step(40_000)
            return universe.to_numpy()

    def with_object(cells: np.ndarray, name: str, algorithm: str) -> Universe:
        universe = Universe.from_numpy(cells, algorithm=algorithm)
        for along in range(0, len(cells), 16):  # a clear lane for the glider
            universe.clear(along - 32, along - 32, 80, 80)
        universe.stamp(name, 0, 0)
        return universe

    works: list[tuple[str, Make, int]] = [
        (f"{side:,}² ash with a {name}", partial(with_object, settled(side), name), 10**12)
        for side, name in [(1024, "glider"), (8192, "glider"), (16384, "pulsar")]
    ]
    copies = np.tile(Work("soup", 1024, 0).cells(), (16, 16))
    works.append(("256 copies of a 1,024² soup", partial(Universe.from_numpy, copies), 10_000))
    return _table(works, rounds)


def soup_on_the_plane(folder: Path, rounds: int) -> str:
    cells = Work("soup", 4096, 1000).cells()

    def run(kind: type[Plane] | type[Universe]) -> Run:
        with kind.from_numpy(cells) as universe:
            return Run(timed(lambda: universe.step(1000)), universe.population)

    times = race(
        {"plane": partial(run, Plane), "torus": partial(run, Universe)},
        3 * rounds,
        same_result=False,
    )
    row = "a 4,096² soup, 1,000 generations", f"{speedup(*times.values()):.0%}"
    return table(("work", "the plane, of the torus's speed"), [row])


SECTIONS = {section.__name__: section for section in (patterns, soups, ash, soup_on_the_plane)}

if __name__ == "__main__":
    run_sections(SECTIONS, __doc__)
