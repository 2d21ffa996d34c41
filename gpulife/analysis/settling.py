"""Watches a universe until it dies, stands still or repeats."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

from gpulife.analysis.periods import divisors, shortest_period
from gpulife.errors import InvalidValueError, TooLargeError, whole_number
from gpulife.rules import fills_space
from gpulife.universes.internals import fingerprint, tree_digest
from gpulife.universes.space import Space

# Samples come sooner at first, so that a short run gets an answer too.
_FIRST_SAMPLES = (1, 2, 4, 6, 12, *range(24, 240, 24))
_REMEMBERED = 1 << 18
_LONGEST_SINGLE_STEPPED = 240
_STEADY_WINDOW = 240

# On the plane, or a torus that only HashLife can hold, a run can be astronomically long. So there
# the interval doubles once the run is this many intervals old, and sooner when it is already long.
_SAMPLES_BEFORE_DOUBLING, _SAMPLES_WHEN_LONG, _LONG_INTERVAL = 64, 8, 1 << 16
_LARGEST_TORUS_ON_TILES = 1 << 42  # cells


@dataclass(frozen=True)
class Settled:
    """`outcome` is "died", "still" or "repeats", which are proved; "steady", which says only that
    the population has become constant or periodic; or "unsettled", at the limit.

    `settled_at` is the first sampled generation at which it held.
    """

    outcome: Literal["died", "still", "repeats", "steady", "unsettled"]
    period: int | None = None
    settled_at: int | None = None

    def __str__(self) -> str:
        if self.outcome == "unsettled":
            return "not settled"
        steady = "constant" if self.period == 1 else f"periodic with period {self.period}"
        what = {
            "died": "died out",
            "still": "standing still",
            "repeats": f"repeating with period {self.period or 0:,}",
            "steady": f"population {steady} (the cells are not shown to repeat)",
        }[self.outcome]
        return f"{what} by generation {self.settled_at:,}"


def settle(
    universe: Space, limit: int, *, steady: bool = False, interval: int | None = None
) -> Settled:
    """Steps at most `limit` generations, and stops once the universe has died, stands still or
    repeats. With `steady` it stops once the population is constant or periodic, which escaping
    gliders do not put off. It looks every `interval` generations."""
    if not isinstance(universe, Space):
        raise InvalidValueError(
            f"settle takes a Universe or a Plane, not a {type(universe).__name__}. "
            "Make one with gpulife.Universe.open or gpulife.Plane.open."
        )
    end = universe.generation + whole_number(limit, "the limit", 0)
    watcher = Watcher(universe, exact=not steady, steady=steady, interval=interval, end=end)
    while not (settled := watcher.look()) and universe.generation < end:
        universe.step(min(watcher.next_generation, end) - universe.generation)
    return settled or Settled("unsettled")


class Watcher:
    """Compares a universe with what it was at earlier looks. It keeps fingerprints, never
    cells, and takes a digest only to prove a repeat.

    To check a steady population it advances, through `advance`, but never past `end`.
    """

    def __init__(
        self,
        universe: Space,
        *,
        exact: bool = True,
        steady: bool = True,
        interval: int | None = None,
        end: float = math.inf,
        advance: Callable[[int], None] | None = None,
    ) -> None:
        self._universe, self._exact, self._steady, self._end = universe, exact, steady, end
        self._advance = advance or universe.step
        self._start = universe.generation
        self._interval = (
            _interval(universe, exact)
            if interval is None
            else whole_number(interval, "the interval", 1)
        )
        area = (universe.width or math.inf) * (universe.height or math.inf)
        self._interval_grows = interval is None and area > _LARGEST_TORUS_ON_TILES
        self._samples: deque[tuple[int, int]] = deque(maxlen=_REMEMBERED)
        self._seen: dict[tuple[int, int], int] = {}
        self.next_generation = self._start
        """When `look` would like to be called again."""

    def look(self) -> Settled | None:
        universe = self._universe
        generation, population = universe.generation, universe.population
        if self._samples and self._samples[-1][0] == generation:
            return None
        self._samples.append((generation, population))
        if died := self._death(population):
            return died
        settled = self._repeat() if self._exact else None
        settled = settled or (self._steadiness() if self._steady else None)
        age = universe.generation - self._start
        is_long = self._interval > _LONG_INTERVAL
        samples = _SAMPLES_WHEN_LONG if is_long else _SAMPLES_BEFORE_DOUBLING
        if self._interval_grows and age >= samples * self._interval:
            self._interval *= 2
        early = (sample for sample in _FIRST_SAMPLES if sample > age)
        regular = (age // self._interval + 1) * self._interval
        self.next_generation = self._start + min(next(early, regular), regular)
        return settled

    def _death(self, population: int) -> Settled | None:
        universe = self._universe
        if population or fills_space(universe.rule):
            return None
        return Settled("died", settled_at=universe.generation)

    def _repeat(self) -> Settled | None:
        universe = self._universe
        mark, now = _mark(universe), universe.generation
        onset = self._seen.setdefault(mark, now)
        if onset == now:
            if len(self._seen) > _REMEMBERED:
                del self._seen[next(iter(self._seen))]
            return None
        if now + (now - onset) <= self._end:
            return self._prove(universe, mark, onset)
        # The proof may step past the end, and an interrupt must not leave the universe there.
        try:
            with universe.copy() as twin:
                return self._prove(twin, mark, onset)
        except TooLargeError:
            return None

    def _prove(self, universe: Space, mark: tuple[int, int], onset: int) -> Settled | None:
        """Steps until the cells recur. They had the same mark at `onset`."""
        now = universe.generation
        is_tree = universe.algorithm == "hashlife"
        take_digest = partial(tree_digest, universe) if is_tree else universe.digest
        digest = take_digest()
        for period in _candidate_periods(now - onset):
            universe.step(now + period - universe.generation)
            phase = _mark(universe)
            onset = min(onset, self._seen.get(phase, onset))
            if phase == mark and take_digest() == digest:
                universe.generation = now  # a whole period later, these are the same cells
                return Settled("still" if period == 1 else "repeats", period, onset)
        self._seen[mark] = now  # two different generations had one fingerprint
        return None

    def _steadiness(self) -> Settled | None:
        universe, samples = self._universe, self._samples
        start, population = samples[-1]
        recent = [samples[-back][1] for back in range(1, min(len(samples), 16) + 1)]
        window = min(_STEADY_WINDOW, self._end - start)
        if recent.count(population) < 3 or start - self._start < 24 or window < 24:
            return None
        populations = [population]
        while len(populations) <= window:
            self._advance(1)
            populations.append(universe.population)
            if died := self._death(populations[-1]):
                return died
        if (period := shortest_period(populations)) is None:
            return None
        onset = start
        for generation, earlier in reversed(samples):
            if earlier != populations[(generation - start) % period]:
                break
            onset = generation
        return Settled("steady", period, onset)


def _mark(universe: Space) -> tuple[int, int]:
    return universe.population, fingerprint(universe)


def _interval(universe: Space, exact: bool) -> int:
    """Long enough that a look costs little beside it, and a multiple of the common periods."""
    width, height = universe.width, universe.height
    if width is None or height is None:
        _, _, width, height = universe.bounding_box or (0, 0, 0, 0)
    if width * height <= 512 * 512:
        return 24
    return 480 if exact else 240


def _candidate_periods(multiple: int) -> Iterator[int]:
    """Single steps, which show every phase of a short period; then the divisors of `multiple`."""
    yield from range(1, min(multiple, _LONGEST_SINGLE_STEPPED) + 1)
    yield from (n for n in divisors(multiple) if n > _LONGEST_SINGLE_STEPPED)
