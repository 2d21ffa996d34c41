"""The benchmarks run, and their contenders agree. Nothing here looks at a time."""

import shutil

import pytest

from bench import contenders, gpu, hashlife
from bench.contenders import Work
from bench.timing import Run, race
from gpulife import load


def test_contenders_that_disagree_are_caught():
    with pytest.raises(AssertionError, match="disagree"):
        race({"one": lambda: Run(1, 5), "other": lambda: Run(1, 6)}, rounds=1)


@pytest.mark.skipif(not shutil.which("bgolly"), reason="needs bgolly, from the golly package")
@pytest.mark.parametrize("backend", ["gl"], indirect=True)
def test_the_peers_agree(backend, tmp_path):
    work = Work("soup", 256, 21)
    peers = [contenders.gpulife(work, "cpu"), contenders.plain_numpy(work)]
    peers += [contenders.byte_shader(work), contenders.quicklife(work, tmp_path)]
    assert len({peer().population for peer in peers}) == 1


def test_the_gpu_report_runs_in_miniature(emulated_cuda):
    sizes = gpu.Sizes(huge=2001, soups=(128, 256), seconds=1e-9, rounds=1, sparse_generations=48)
    sections = tuple(section for section in gpu.SECTIONS if section is not gpu.conformance)
    text = "".join(gpu.report(sizes, sections))
    assert text.count("## ") == len(sections)
    assert "FAILED" not in text


@pytest.mark.skipif(not shutil.which("bgolly"), reason="needs bgolly, from the golly package")
def test_the_two_hashlifes_agree(tmp_path):
    load("gosper-gun").save(gun := tmp_path / "gun.rle")
    for contender in hashlife.on_the_plane(gun, 10**6), hashlife.bgolly(gun, 10**6):
        assert contender().population == 166713
