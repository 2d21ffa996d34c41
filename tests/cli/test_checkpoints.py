import signal
import subprocess

import pytest

from gpulife import Universe
from tests.cli.commands import command, gpulife, summary, wait_for

SOUP = "--random 0.4 --size 300x200 --rule B1357/S1357 --backend cpu"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_resumes_to_the_same_cells_and_rows(tmp_path, stop):
    files = "--checkpoint c.npz --population p.csv --every 1000"
    often = "--checkpoint-every 0.05" if stop == signal.SIGKILL else ""
    process = subprocess.Popen(command(f"run {SOUP} -g 1000000000 {files} {often}"), cwd=tmp_path)
    table = tmp_path / "p.csv"
    wait_for(lambda: table.exists() and table.stat().st_size > 2000, process)
    wait_for(lambda: not often or (tmp_path / "c.npz").exists(), process)
    process.send_signal(stop)
    assert process.wait() == (-stop if often else 128 + stop)

    saved = Universe.open(tmp_path / "c.npz", backend="cpu")
    end = f"-g {saved.generation + 4321} --digest"
    resumed = summary(f"{SOUP} {end} {files}", tmp_path)
    whole = summary(f"{SOUP} {end} --seed {saved.seed} --population w.csv --every 1000", tmp_path)
    assert (resumed["digest"], resumed["seed"]) == (whole["digest"], saved.seed)
    assert table.read_text() == (tmp_path / "w.csv").read_text()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["c.npz", "p.csv", "w.csv"]


def test_generations_count_from_the_patterns_own_start(tmp_path):
    (tmp_path / "p.rle").write_text("#CXRLE Gen=300\nx = 3, y = 3\nbo$2bo$3o!")
    for generations in (50, 50, 80):
        result = summary(f"p.rle -g {generations} --checkpoint c.npz", tmp_path)
        assert result["generation"] == 300 + generations
    assert (
        "past the end" in gpulife("run p.rle -g 9 --checkpoint c.npz", tmp_path, check=False).stderr
    )
    assert summary("c.npz -g 20", tmp_path)["generation"] == 400


def test_a_time_limit_stops_cleanly(tmp_path):
    result = summary(f"{SOUP} -g 1000000000000 --time-limit 0.1 --checkpoint c.npz", tmp_path)
    assert result["stopped"] == "time-limit"
    assert Universe.open(tmp_path / "c.npz", backend="cpu").generation == result["generation"]


def test_another_runs_checkpoint_is_refused_and_left_alone(tmp_path):
    summary("--random 0.4 --seed 1 --size 64 -g 5 --checkpoint c.npz -o plain.npz", tmp_path)
    (tmp_path / "bad.npz").write_bytes((tmp_path / "c.npz").read_bytes()[:-9])
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for line, cause in {
        "--random 0.4 --seed 2 --size 64 --checkpoint c.npz": "seed 1, not 2",
        "--random 0.5 --size 64 --checkpoint c.npz": "another start",
        "glider --size 64 --checkpoint c.npz": "another start",
        "--random 0.4 --size 65 --checkpoint c.npz": "not 65 x 65",
        "--random 0.4 --size 64 --rule seeds --checkpoint c.npz": "not B2/S",
        "--random 0.4 --size 64 --checkpoint plain.npz": "not a checkpoint",
        "--random 0.4 --size 64 --checkpoint bad.npz": "damaged",
    }.items():
        assert cause in gpulife(f"run {line} -g 9 --backend cpu", tmp_path, check=False).stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
