"""`identify` says only what the cells prove, however late something collides."""

import numpy as np
import pytest

from gpulife import GpulifeError, Pattern, Plane, identify, load
from tests import oracle

GLIDER = load("glider")  # it flies south-east
LATE_CRASH = """x = 42, y = 262, rule = B3/S23
bo11b2o25b2o$o12b2o25bo$3o$12b4o$11b2o2b2o$10bo6bo2$10bo6bo$10bobo2bobo$13b2o$13b2o$11b2o2b2o249$
13b2o$13b2o!"""


def together(*placed):
    rows = [pattern.to_coordinates() + np.array([x, y]) for pattern, x, y in placed]
    return Pattern.from_coordinates(np.concatenate(rows))


@pytest.mark.parametrize("side", [8, 9, 64])
def test_a_ship_that_touches_a_seam_keeps_its_period(side):
    identity = identify("lwss", size=(side, side))
    assert (identity.kind, identity.period, identity.displacement) == ("spaceship", 4, (2, 0))


def test_a_position_outside_the_given_size_wraps():
    far = Pattern.from_rle("#CXRLE Pos=249,249\nx = 3, y = 3\nbo$2bo$3o!")
    assert identify(far, size=(64, 64)).displacement == (1, 1)


def test_a_size_that_is_too_small_is_refused():
    with pytest.raises(GpulifeError, match="at least 13 x 13"):
        identify("pulsar", size=(9, 9))


def test_a_rule_can_be_given():
    assert identify("block", rule="B3/S").kind == "dies"


def test_a_slow_ship_is_followed_to_its_crash():
    identity = identify(Pattern.from_rle(LATE_CRASH))
    assert (identity.lifespan, identity.final_population, identity.proved) == (2470, 21, True)


@pytest.mark.parametrize("distance", [100, 70_000, 10**12])
def test_a_glider_aimed_at_a_block_dies_however_far_that_is(distance):
    identity = identify(together((GLIDER, 0, 0), (load("block"), distance, distance)))
    assert (identity.kind, identity.lifespan) == ("dies", 4 * distance - 10)


def test_ships_that_will_meet_do_not_fly_apart():
    def lifespan(distance):
        ships = together((GLIDER, 0, 0), (GLIDER.rotate(2), distance, distance + 1))
        return identify(ships).lifespan

    assert lifespan(10**9) == lifespan(100) + 2 * (10**9 - 100)


@pytest.mark.parametrize("distance", [3000, 10**7])
def test_a_gun_whose_stream_will_hit_something_is_not_called_a_gun_before_then(distance):
    gun = load("gosper-gun")
    with Plane.open(gun, backend="cpu") as plane:
        left, top, _, _ = plane.bounding_box
        plane.step(600)
        x, y, width, height = plane.bounding_box
    aim = (x + width - left + distance, y + height - top + distance)
    identity = identify(together((gun, 0, 0), (load("pond"), *aim)), 5000)
    assert identity.kind == "unknown" or identity.generations > 4 * distance
    assert identify(together((gun, 0, 0), (load("pond"), aim[0], -aim[1])), 5000).kind == "gun"


@pytest.mark.parametrize(
    ("name", "claimed", "period", "displacement"),
    [("glider", 4 * 10**20, 4, (1, 1)), ("pulsar", 840, 3, None), ("block", 7, 1, None)],
)
def test_a_claimed_period_gives_the_least(name, claimed, period, displacement):
    identity = identify(name, period=claimed)
    assert (identity.period, identity.displacement, identity.proved) == (period, displacement, True)


def test_a_wrong_period_proves_nothing():
    identity = identify("glider", period=6)
    assert (identity.kind, identity.proved) == ("unknown", False)


@pytest.mark.parametrize("seed", range(30))
def test_what_a_soup_is_said_to_leave_is_there_far_later(seed):
    soup = Pattern.from_numpy(np.random.default_rng(seed).random((10, 10)) < 0.5)
    identity = identify(soup)
    assert identity.proved
    for later in (0, 840 * 10**9):
        assert soup.advance(identity.lifespan + later).population == identity.final_population


@pytest.mark.parametrize("seed", range(20))
def test_a_small_torus_ends_as_the_oracle_says(seed):
    cells = oracle.soup(seed, 11, 9)
    cells[0, 0] = cells[-1, -1] = 1
    identity = identify(cells, size=(11, 9))

    def shifts(board):
        return {np.roll(board, at, (0, 1)).tobytes() for at in np.ndindex(board.shape)}

    seen = []
    while not (earlier := [at for at, each in enumerate(seen) if cells.tobytes() in each]):
        seen.append(shifts(cells))
        cells = oracle.evolve(cells, 1)
    assert (identity.lifespan, identity.final_population) == (earlier[0], cells.sum())
