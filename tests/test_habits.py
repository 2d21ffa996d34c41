"""What a Python programmer expects: copies, pickles, arrays, names and floats."""

import copy
import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gpulife import GpulifeError, Pattern, Plane, Universe, census, evolve, identify, load
from tests import oracle


def soup(**options):
    universe = Universe(256, 128, "highlife", **options)
    universe.randomize(0.3, seed=5)
    return universe


def facts(universe):
    names = ("rule", "generation", "seed", "soup_density", "sleep", "backend", "width")
    return [type(universe), universe.digest(), *(getattr(universe, name) for name in names)]


@pytest.mark.parametrize(
    "duplicate",
    [lambda u: u.copy(), copy.copy, copy.deepcopy, lambda u: pickle.loads(pickle.dumps(u))],
    ids=["method", "copy", "deepcopy", "pickle"],
)
@pytest.mark.parametrize(
    "make",
    [
        soup,
        lambda: soup(backend="cpu", sleep=False),
        lambda: soup(algorithm="hashlife"),
        lambda: Plane.open("acorn"),
        lambda: Plane.open(load("gosper-gun").advance(10**20)),
        Plane,
    ],
)
def test_a_duplicate_is_equal_and_independent(make, duplicate):
    original = make()
    original.step(7)
    before, twin = facts(original), duplicate(original)
    assert facts(twin) == before
    assert twin.to_pattern().name == original.to_pattern().name
    twin.step(5)
    twin.rule = "B2/S"
    assert facts(original) == before
    original.step(5)
    digest = original.digest()
    original.close()
    assert twin.digest() == digest


def stepped(universe):
    universe.step(30)
    return universe


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    "method", sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()})
)
def test_universes_go_to_other_processes_and_come_back(method):
    universes = [soup(), Plane.open("acorn")]
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        returned = list(pool.map(stepped, universes))
    assert list(map(facts, returned)) == [facts(stepped(each)) for each in universes]


def test_a_universe_is_an_array_of_its_cells():
    cells = oracle.soup("array", 70, 9)
    for universe in (Universe.from_numpy(cells), Plane.from_numpy(cells)):
        assert_array_equal(np.asarray(universe), cells, strict=True)
        assert np.array(universe, bool).dtype == bool


def test_a_name_a_path_or_an_array_will_do_for_a_pattern(tmp_path):
    glider = load("glider")
    glider.save(tmp_path / "glider.rle")
    array = glider.to_numpy()
    for source in ("glider", tmp_path / "glider.rle", array, array.tolist(), Plane.open(glider)):
        with Universe(16, 16) as universe:
            universe.stamp(source, 2, 3)
            assert (universe.to_pattern(), universe.bounding_box) == (glider, (2, 3, 3, 3))
            universe.erase(source, 2, 3)
            assert universe.population == 0
        assert Universe.open(source).to_pattern() == Plane.open(source).to_pattern() == glider
        assert identify(source).apgcode == census(source)[0].apgcode == "xq4_153"


def test_an_array_is_stamped_with_the_empty_space_around_its_cells():
    array = np.pad(load("glider"), ((4, 0), (5, 0)))
    with Universe(8, 7) as centred, Plane() as plane:
        centred.stamp(array)
        plane.stamp(array, 10, 20)
        assert_array_equal(centred, array)
        assert_array_equal(Universe.open(array, size=(8, 7)), array)
        assert plane.bounding_box == (15, 24, 3, 3)


def test_a_whole_float_is_a_count_while_it_is_surely_the_number_typed():
    with Plane.open("block") as plane:
        plane.step(1e6)
        plane.step(np.float32(8))
        plane.step(2.0**53)
        assert plane.generation == 10**6 + 8 + 2**53
        assert type(plane.generation) is int
        for inexact in (1e30, 2.0**53 + 2, np.float32(1e11)):
            with pytest.raises(GpulifeError, match=r"10\*\*30"):
                plane.step(inexact)
        for fraction in (0.5, float("inf"), float("nan")):
            with pytest.raises(GpulifeError, match="whole number"):
                plane.step(fraction)


def test_a_pattern_gives_its_coordinates():
    cells = oracle.soup("coordinates", 200, 30)
    assert_array_equal(Pattern.from_numpy(cells).to_coordinates(), np.argwhere(cells)[:, ::-1])
    assert Pattern.from_rle("!").to_coordinates().shape == (0, 2)
    assert load("blinker").advance().to_coordinates().tolist() == [[0, 0], [0, 1], [0, 2]]
    with pytest.raises(GpulifeError, match=r"\.mc"):
        load("gosper-gun").advance(10**20).to_coordinates()


def test_a_pattern_advances_to_a_new_one():
    glider = load("glider")
    later = glider.advance(400).advance(400)
    assert (later, later.generation, later.position) == (glider, 800, (199, 199))
    assert (glider.generation, glider.position) == (0, None)
    assert load("diehard").advance(130).population == 0


@pytest.mark.parametrize("rule", ["B3/S23", "B0/S8"])
def test_a_pattern_advances_on_its_own_torus(rule):
    cells = oracle.soup("torus", 31, 20)
    later = Universe.from_numpy(cells, rule).to_pattern().advance(9)
    assert_array_equal(Universe.open(later), oracle.evolve(cells, 9, rule))


class Experiment(Universe):
    def __init__(self, label):
        super().__init__(64, 64)
        self.label, self.readings = label, []


def test_a_duplicate_keeps_what_a_subclass_added():
    original = Experiment("first")
    original.myself = original
    shallow, deep = copy.copy(original), copy.deepcopy(original)
    unpickled = pickle.loads(pickle.dumps(original))
    original.readings.append(1)
    assert {(type(u), u.label) for u in (shallow, deep, unpickled)} == {(Experiment, "first")}
    assert (shallow.readings, deep.readings, unpickled.readings) == ([1], [], [])
    assert deep.myself is deep
    assert unpickled.myself is unpickled


def test_coordinates_make_a_pattern_and_are_never_taken_for_a_board():
    glider = load("glider")
    points = glider.to_coordinates()
    pairs = [(x - 5, y + 10**20) for x, y in points.tolist()]
    assert Pattern.from_coordinates(points) == Pattern.from_coordinates(set(pairs)) == glider
    assert Pattern.from_coordinates(iter(pairs)).position == (-5, 10**20)
    assert Pattern.from_coordinates([]).population == 0
    universe = Universe(9, 9, backend="cpu")
    for take in (Pattern.from_numpy, Universe.from_numpy, universe.stamp, identify, census, evolve):
        for mistaken in (points, points.tolist(), [(0, 0), (1, 0), (0, 1)]):
            with pytest.raises(GpulifeError, match="from_coordinates"):
                take(mistaken)
    assert Pattern.from_numpy([[1, 1], [1, 1]]) == load("block")


@pytest.mark.parametrize("points", [[(1, 2, 3)], [1, 2], [(0.5, 1)], "ab", None])
def test_coordinates_are_whole_pairs(points):
    with pytest.raises(GpulifeError, match="coordinate"):
        Pattern.from_coordinates(points)


def test_a_pictures_channel_is_not_taken_for_boards_one_cell_wide():
    with pytest.raises(GpulifeError, match=r"boards\[\.\.\., 0\]"):
        evolve(np.ones((8, 8, 1), bool))


@pytest.mark.parametrize("kind", [Universe, Plane])
def test_a_rectangle_may_be_one_tuple(kind):
    universe = kind.open("acorn", backend="cpu")
    box = universe.bounding_box
    assert_array_equal(universe.to_numpy(box), load("acorn").to_numpy())
    assert universe.to_pattern(box) == load("acorn")
    assert_array_equal(universe.count_blocks(4, box), universe.count_blocks(4, *box))
    assert universe.to_image(box) == universe.to_image(*box)
    universe.clear(box)
    assert universe.population == 0
