"""The real compiler, without a GPU."""

import re
from importlib.util import find_spec

import pytest

from bench import sass
from gpulife import Rule
from gpulife.backends.cuda.kernels import step_source, support_source
from gpulife.backends.cuda.shape import KEPT_LANES, LANES, MARGIN, Shape, depth_for
from gpulife.rules.circuit import compile_rule
from gpulife.rules.gates import Gate
from tests.backends.test_golden import RANDOM_MAP

needs_nvrtc = pytest.mark.skipif(not find_spec("cupy"), reason="needs the cuda12 or cuda13 extra")


def sources(rule, depths=None):
    circuit = compile_rule(Rule(rule), fan_in=3)
    return [step_source(circuit, depth) for depth in depths or [depth_for(circuit)]]


@needs_nvrtc
@pytest.mark.parametrize("architecture", sass.ARCHITECTURES)
def test_no_kernel_spills(architecture):
    rules = ("B368/S245", "B2457/S0136", "B2/S34H", "B2/S013V", "tlife", RANDOM_MAP)
    others = [source for rule in rules for source in sources(rule)]
    for source in (support_source(), *sources("life", (1, 2, 6)), *others):
        assert sass.compile_for(source, architecture).spilled_bytes == 0


@needs_nvrtc
def test_life_takes_few_instructions():
    listing = sass.compile_for(*sources("life"), 90).listing
    in_the_loop = sass.per_word(listing, 6)[sass.LOGIC]
    shape = Shape.choose(65536, 65536, sass.H100_MULTIPROCESSORS)
    assert 8.5 <= in_the_loop <= 10
    assert in_the_loop * sass.words_per_word_kept(shape, 6) <= 11


@needs_nvrtc
def test_lop3_takes_its_operands_in_the_order_that_the_emulation_assumes():
    """With these three inputs, in this order, a gate's output is its own table."""
    probe = 'extern "C" __global__ void probe(Word* out) { *out = lop3<0x6e>(0xf0, 0xcc, 0xaa); }'
    listing = sass.compile_for(sources("life", [1])[0] + probe, 86).listing
    listing = listing.partition(".text.probe:")[2].partition("EXIT")[0]
    constants = dict(re.findall(r"MOV\S* (R\d+), (?:RZ, RZ, )?(0x\w+) ;", listing))
    operands = re.search(r"LOP3.LUT R\d+, (\w+), (\w+), (\w+), (\w+)", listing).groups()
    *inputs, table = (int(constants.get(operand, operand), 16) for operand in operands)
    assert Gate("out", table, ()).apply(*inputs) & 0xFF == 0x6E


@pytest.mark.parametrize("multiprocessors", [1, 20, 132])
@pytest.mark.parametrize(
    "size", [(1, 1), (1024, 1024), (3969, 15), (111_361, 70_001), (524_288, 524_288)]
)
def test_tiles_fit_a_warp_and_are_thick_enough_to_sleep(multiprocessors, size):
    shape = Shape.choose(*size, multiprocessors)
    xs, ys = shape.tiling()
    assert (xs[-1], ys[-1]) == size
    assert (xs[1:] - xs[:-1]).max() <= KEPT_LANES * 128
    assert all(len(edges) == 2 or (edges[1:] - edges[:-1]).min() >= MARGIN for edges in (xs, ys))
    assert shape.sparse_warps() * LANES >= shape.jobs(1)
