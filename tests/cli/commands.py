"""Runs gpulife as a user would: in a process of its own."""

import json
import os
import subprocess
import sys
import time

GPULIFE = [sys.executable, "-m", "gpulife"]


def command(line):
    return [*GPULIFE, *line.split()]


def gpulife(line, folder=None, *, check=True, launcher=(), env=None, **options):
    done = subprocess.run(
        [*launcher, *command(line)],
        cwd=folder,
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=300,
        **options,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert (done.returncode == 0) == check, done.stderr
    return done


def summary(line, folder=None, **options):
    backend = "" if "--backend" in line else " --backend cpu"
    return json.loads(gpulife(f"run {line} --json{backend}", folder, **options).stdout)


def wait_for(condition, process):
    give_up = time.monotonic() + 200
    while not condition():
        assert process.poll() is None
        assert time.monotonic() < give_up
        time.sleep(0.02)
