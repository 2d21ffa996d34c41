import functools
import os
import shutil
import signal
import sys
from collections import Counter

import pytest

from gpulife import GpulifeError
from gpulife.backends import bursts, selection
from gpulife.backends.cuda import backend as cuda
from gpulife.backends.gl import backend as gl
from gpulife.host.ranks import ALONE
from tests.emulation import cupy as emulated_cupy

NO_GPU = "needs a real NVIDIA GPU"
OPTIONAL = (NO_GPU, "needs the reference folder")
BACKENDS = ["cpu", "gl", "gl-small-textures", "cuda-emulated", "cuda-emulated-132", "cuda"]


# A shell makes its background jobs ignore Ctrl-C, and the processes that tests start would too.
signal.signal(signal.SIGINT, signal.default_int_handler)


@functools.cache
def _unavailable(name):
    """A device that is there but fails its trial is no reason to skip: its tests must fail."""
    try:
        selection._find(name, ALONE)
    except GpulifeError as error:
        return f"{NO_GPU}: {error}" if name == "cuda" else str(error)
    return None


@pytest.fixture
def emulated_cuda(monkeypatch):
    if sys.platform != "linux" or not shutil.which("g++"):
        pytest.skip("emulating CUDA needs Linux and g++")
    monkeypatch.setitem(sys.modules, "cupy", emulated_cupy)
    monkeypatch.setattr(bursts, "LONGEST_BURST", 1000)  # as many passes as a real GPU gets
    return emulated_cupy


@pytest.fixture(params=BACKENDS)
def backend(request):
    """The name of each back end in turn."""
    return use_backend(request)


def use_backend(request):
    """Sets up the back end that a fixture's parameter names, and returns its plain name."""
    monkeypatch = request.getfixturevalue("monkeypatch")
    name, _, variant = request.param.partition("-")
    if variant.startswith("emulated"):
        request.getfixturevalue("emulated_cuda")
    elif reason := _unavailable(name):
        pytest.skip(reason)
    if variant == "small-textures":  # so that small grids are cut into pages, in a GPU's passes
        monkeypatch.setattr(gl, "largest_texture", lambda context: 48)
        monkeypatch.setattr(gl, "DEPTH_IN_SOFTWARE", gl.DEPTH_ON_GPU)
    # On one multiprocessor, a small grid has the tall tiles and long jobs of a huge one on a GPU.
    # On an H100's 132, it has its own, and here it also takes the kernel that prefetches.
    if variant == "emulated-132":
        monkeypatch.setattr(emulated_cupy, "MULTIPROCESSORS", 132)
        monkeypatch.setattr(cuda.CudaBackend, "set_rule", cuda._AlwaysPrefetching.set_rule)
    return name


def pytest_collection_modifyitems(items):
    """Whatever runs on an emulated or a software GPU is slow, as its kernels must be compiled."""
    for item in items:
        given = item.callspec.params if hasattr(item, "callspec") else {}
        name = given.get("backend") or given.get("engine")
        if (name in BACKENDS and name != "cpu") or "emulated_cuda" in item.fixturenames:
            item.add_marker(pytest.mark.slow)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI, a missing component is a failure."""
    report = yield
    in_ci = os.environ.get("CI") == "true"
    if in_ci and report.skipped and not any(reason in str(report.longrepr) for reason in OPTIONAL):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr}"
    return report


def pytest_terminal_summary(terminalreporter):
    """One line for each reason to skip, where pytest would give one for each test."""
    reasons = Counter(
        report.longrepr[-1].removeprefix("Skipped: ").splitlines()[0]
        for report in terminalreporter.stats.get("skipped", [])
    )
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"skipped {count}: {reason}")
