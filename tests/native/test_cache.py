"""No fault in the cache of compiled code costs more than a compilation."""

import os
import subprocess
import sys

import pytest

from tests.cli.commands import posix_only

pytestmark = pytest.mark.slow

PROGRAM = """
from gpulife.native.kernels import kernel

@kernel
def twice(number):
    return 2 * number

print(twice(21), "cached" if twice.stats.cache_hits else "compiled")
"""


def run(folder, prelude=""):
    if not (folder / "program.py").exists():
        (folder / "program.py").write_text(PROGRAM)
    done = subprocess.run(
        [sys.executable, "-c", f"{prelude}\nimport program"],
        cwd=folder,
        env=os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def with_zeros_for_its_code(data):
    start = max(data.find(mark) for mark in (b"\x7fELF", b".text"))
    return data[:start] + bytes(64) + data[start + 64 :]


@pytest.mark.parametrize(
    ("suffix", "damage"), [("nbi", lambda data: b""), ("nbc", with_zeros_for_its_code)]
)
def test_a_damaged_cache_is_made_again(tmp_path, suffix, damage):
    run(tmp_path)
    (file,) = tmp_path.glob(f"cache/**/*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert [run(tmp_path), run(tmp_path)] == ["42 compiled", "42 cached"]


@posix_only
def test_a_cache_that_cannot_be_written_is_done_without(tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (512, 512))"
    assert run(tmp_path, limit) == "42 compiled"
