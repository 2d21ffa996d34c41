"""Takes a census. Numba is imported only once one is asked for."""

from collections.abc import Callable, Generator
from contextlib import closing, nullcontext

from gpulife.analysis.objects.census import Census
from gpulife.analysis.objects.ground import Ground
from gpulife.analysis.objects.limits import MOST_CELLS, why_not_in
from gpulife.cells.rect import Rect
from gpulife.errors import InvalidValueError, TooLargeError
from gpulife.host.stopping import signals_deferred
from gpulife.patterns.pattern_like import PatternLike
from gpulife.universes.internals import one_turn
from gpulife.universes.space import Space


def census(source: Space | PatternLike) -> Census:
    """Counts the still lifes, oscillators and spaceships in a universe, a plane or a pattern, as
    it stands, and leaves it as it was. `docs/analysis.md` says what counts as one object."""
    with one_turn(source) if isinstance(source, Space) else nullcontext():
        return finished(counting(source), lambda share: None)


def finished(steps: Generator[float, None, Census], between: Callable[[float], object]) -> Census:
    """Takes `counting` to its end. `between` gets the share that is done, and may raise."""
    with closing(steps):
        while True:
            try:
                share = next(steps)
            except StopIteration as end:
                result: Census = end.value
                return result
            between(share)


def counting(
    source: Space | PatternLike, area: Rect | None = None
) -> Generator[float, None, Census]:
    """`census`, a short while at a time. It yields the share that is done, and returns the result.

    The source is read only inside `next`, and must not change until the end. Closing the generator
    gives the work up. With an `area`, which may wrap, it counts the objects wholly inside it.
    """
    with signals_deferred():  # it loads Numba, which would not survive being cut short
        from gpulife.analysis.objects.survey import survey

    ground = Ground.of(source)
    if reason := why_not_in(ground.rule):
        raise InvalidValueError(reason)
    if area and ground.torus:
        width, height = min(area.width, ground.torus.width), min(area.height, ground.torus.height)
        area = area._replace(width=width, height=height)
    population = ground.at_most(area) if area else ground.population
    if population > MOST_CELLS:
        raise TooLargeError(
            f"a census covers at most {MOST_CELLS:,} live cells, and this has {population:,}. "
            "Take the census of a part of it."
        )
    return (yield from survey(ground, area, population))
