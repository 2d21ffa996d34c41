"""Quadtrees, against plain sets of (x, y)."""

import hashlib
import random
from collections import Counter

import numpy as np
import pytest

from gpulife.cells import nodes
from gpulife.cells.nodes import merged
from gpulife.cells.packed import pack, unpack
from gpulife.cells.quadtree import EMPTY_TREE, Quadtree
from gpulife.cells.rect import Rect
from gpulife.cells.sparse import SparseCells
from gpulife.errors import TooLargeError

GLIDER = {(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)}
FAR = 2**300 + 12345
seeds = pytest.mark.parametrize("seed", range(12))


def tree_of(points):
    xs, ys = np.array(sorted(points), np.int64).reshape(-1, 2).T
    return Quadtree.from_sparse(SparseCells.from_points(xs, ys))


def points_of(tree):
    def walk(level, row, x, y):
        if level == 0:
            for down, bits in enumerate(tree.leaves[row].tolist()):
                yield from ((x + i, y + down) for i in range(bits.bit_length()) if bits >> i & 1)
        elif row:
            half = 16 << level
            for i, child in enumerate(tree.branches[level - 1][row]):
                yield from walk(level - 1, child, x + half * (i % 2), y + half * (i // 2))

    for table in (tree.leaves, *tree.branches):
        assert table.any(1).tolist() == [False] + [True] * (len(table) - 1)
    return set(walk(tree.depth, tree.root, tree.x, tree.y))


def scattered(seed):
    """Some points, their tree, whose cuts lie anywhere, and a rectangle among them."""
    pick = random.Random(seed).randint
    reach = (3, 40, 300)[seed % 3]
    points = {(pick(-reach, reach), pick(-reach, reach)) for _ in range(seed * seed * 2)}
    dx, dy = pick(-99, 99), pick(-99, 99)
    tree = tree_of({(x - dx, y - dy) for x, y in points}).moved(dx, dy)
    return points, tree, Rect(pick(-reach, 0), pick(-reach, 0), pick(1, reach), pick(1, 2 * reach))


def inside(points, rect):
    return {(x, y) for x, y in points if rect.x <= x < rect.right and rect.y <= y < rect.bottom}


def drawn(words, rect):
    ys, xs = np.nonzero(unpack(words, 64 * words.shape[1]))
    return {(rect.x + x, rect.y + y) for x, y in zip(xs.tolist(), ys.tolist(), strict=True)}


def full_square(depth):
    leaves = np.array([[0] * 32, [2**32 - 1] * 32], np.uint32)
    return Quadtree(leaves, (np.array([[0] * 4, [1] * 4], np.uint32),) * depth)


@seeds
def test_population_and_box(seed):
    points, tree, _ = scattered(seed)
    assert points_of(tree) == points
    assert tree.population == len(points)
    xs, ys = [x for x, _ in points], [y for _, y in points]
    box = Rect.between(min(xs), min(ys), max(xs) + 1, max(ys) + 1) if points else (0, 0, 0, 0)
    assert tree.box == box


@seeds
def test_the_centred_tree_depends_only_on_the_cells(seed):
    points, tree, _ = scattered(seed)
    one, other = tree.centred(), tree_of(points).centred()
    assert points_of(one) == points
    assert one.x == one.y == other.x == -one.side // 2
    assert one.leaves.tolist() == other.leaves.tolist()
    assert [table.tolist() for table in one.branches] == [t.tolist() for t in other.branches]


@pytest.mark.parametrize(("at", "side"), [(0, 64), (31, 64), (32, 128), (-32, 64), (-33, 128)])
def test_the_centred_tree_is_the_smallest(at, side):
    assert tree_of({(at, 0)}).centred().side == tree_of({(0, at)}).centred().side == side


@seeds
def test_a_rectangle_of_a_tree(seed):
    points, tree, rect = scattered(seed)
    expected = inside(points, rect)
    assert points_of(tree.cropped(rect)) == expected
    assert drawn(tree.packed(rect), rect) == expected
    assert points_of(Quadtree.from_sparse(tree.to_sparse(rect)).moved(rect.x, rect.y)) == expected


@pytest.mark.parametrize("swap", [False, True])
@pytest.mark.parametrize("signs", [(1, 1), (1, -1), (-1, 1), (-1, -1)])
def test_turns_and_flips(swap, signs):
    points, tree, _ = scattered(10)
    xx, xy, yx, yy = (0, *signs, 0) if swap else (signs[0], 0, 0, signs[1])
    expected = {(xx * x + xy * y, yx * x + yy * y) for x, y in points}
    assert points_of(tree.transformed(xx, xy, yx, yy)) == expected


@pytest.mark.parametrize("count", [0, 1, 2, 7])
def test_union(count):
    parts = [scattered(seed) for seed in range(count)]
    union = Quadtree.union(tree for _, tree, _ in parts)
    assert points_of(union) == set().union(*(points for points, _, _ in parts))


@pytest.mark.parametrize("shape", [(0, 0), (1, 1), (70, 200)])
def test_from_packed_rows(shape):
    words = pack(np.random.default_rng(1).random(shape) < 0.6)
    assert points_of(Quadtree.from_packed(words, -5, FAR)) == drawn(words, Rect(-5, FAR, 0, 0))


@seeds
def test_bands_are_the_non_empty_blocks_in_reading_order(seed):
    points, tree, _ = scattered(seed)
    bands = list(tree.bands(256, 128))
    corners = sorted({(y // 128 * 128, x // 256 * 256) for x, y in points})
    assert [band for band, _ in bands] == [Rect(x, y, 256, 128) for y, x in corners]
    assert all(drawn(words, band) == inside(points, band) for band, words in bands)


@pytest.mark.parametrize("block", [1, 4, 32, 64, 1024])
@pytest.mark.parametrize("blocks", [Rect(-3, -2, 7, 5), Rect(-40, -1, 70, 3), Rect(0, 0, 1, 1)])
def test_counts(block, blocks):
    points, tree, _ = scattered(10)
    counted = Counter((x // block, y // block) for x, y in points)
    assert tree.counts(blocks, block).tolist() == [
        [counted[x, y] for x in range(blocks.x, blocks.right)]
        for y in range(blocks.y, blocks.bottom)
    ]


def test_numbers_stay_exact_three_hundred_levels_deep():
    square = full_square(300).moved(-7, FAR)
    side = 32 << 300
    assert square.centred().population == side * side
    assert square.centred().box == (-7, FAR, side, side)
    assert square.cropped(Rect(1, 0, FAR, 2 * FAR)).population == FAR * FAR
    assert square.counts(Rect(0, 2, 2, 1), 2**300).tolist() == [[4**300, 4**300]]
    assert square.to_sparse(Rect(-9, FAR - 1, 5, 5)).box == (2, 1, 3, 4)
    pair = Quadtree.union([tree_of(GLIDER), tree_of(GLIDER).moved(FAR, -FAR)])
    poured = set().union(*(drawn(words, band) for band, words in pair.bands(256, 128)))
    assert poured == GLIDER | {(x + FAR, y - FAR) for x, y in GLIDER}


def test_listing_too_many_cells_is_refused():
    square = full_square(40)
    with pytest.raises(TooLargeError, match=r"1,073,741,824 live cells.*\.mc"):
        square.to_sparse(square.box)
    with pytest.raises(TooLargeError, match=r"separate places.*\.mc"):
        square.to_sparse(Rect(0, 0, 1, 2**27))


def test_a_tree_that_would_blow_up_when_moved_is_refused():
    random = np.random.default_rng(1)
    tables = [random.integers(1, 100, (100, width), np.uint32) for width in [32] + [4] * 30]
    for table in tables:
        table[0] = 0
    tree = Quadtree.at(merged(tables[0], tables[1:]), 0, 0)
    assert tree.centred().population == tree.population
    with pytest.raises(TooLargeError, match="would grow to more than"):
        tree.moved(1, 1).centred()


def digest_by_the_manual(points):
    def hash_of(x, y, side):
        if side == 32:
            data = bytearray(128)
            for cell_x, cell_y in inside(points, Rect(x, y, 32, 32)):
                data[4 * (cell_y - y) + (cell_x - x) // 8] |= 1 << (cell_x - x) % 8
        else:
            half = side // 2
            corners = [(x, y), (x + half, y), (x, y + half), (x + half, y + half)]
            data = b"".join(hash_of(*corner, half) for corner in corners)
        return hashlib.sha256(data).digest()

    side = 64
    while inside(points, Rect(-side // 2, -side // 2, side, side)) != points:
        side *= 2
    return hashlib.sha256(b"plane %d;" % side + hash_of(-side // 2, -side // 2, side)).hexdigest()


@seeds
def test_the_digest_is_as_the_manual_defines_it(seed):
    points, tree, _ = scattered(seed)
    assert tree.digest() == digest_by_the_manual(points)


def test_the_digest_never_changes():
    assert (
        tree_of(GLIDER).digest()
        == "929181a7dc20b5247a526af37592a349704a5ae7759c44470f526cc1302a2d42"
    )
    assert EMPTY_TREE.digest() == "9f252543c89c0fbc3ec1eb59c533adb25bf97d875deac9f1ec3c161dc8bb6ed4"


@seeds
def test_bands_are_counted_without_being_visited(seed):
    numbers = np.random.default_rng(seed).integers(-3000, 3000, (8 * seed, 2))
    points = set(map(tuple, numbers.tolist()))
    assert tree_of(points).band_count(1024, 128) == len({(x >> 10, y >> 7) for x, y in points})


@pytest.mark.parametrize("point", [(0, 0), (-33, 5), (63, 63), (64, 0), (-64, -65), (200, -1)])
def test_a_digest_does_not_depend_on_the_room_around_the_cells(point):
    tree = tree_of({point})
    centred = [tree.recut(-(16 << depth), -(16 << depth), depth) for depth in range(1, 7)]
    digests = {each.digest() for each in centred if each.population}
    assert digests == {tree.recut(-999, -999, 7).digest()}


def test_rows_that_share_a_hash_stay_distinct(monkeypatch):
    monkeypatch.setattr(nodes, "_WEIGHTS", np.ones(32, np.uint64))
    table = np.array([[1, 2], [2, 1], [1, 2], [0, 0]])
    different, rows = nodes.distinct(table)
    assert (len(different), different[0].any()) == (3, False)
    assert (different[rows] == table).all()
