"""Machines are noisy, so contenders take turns, and a ratio is the median over the rounds."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple


class Run(NamedTuple):
    seconds: float
    population: int


Contender = Callable[[], Run]


def timed(task: Callable[[], object]) -> float:
    start = time.perf_counter()
    task()
    return time.perf_counter() - start


def race(
    contenders: Mapping[str, Contender], rounds: int, *, same_result: bool = True
) -> dict[str, list[float]]:
    """Each contender's seconds in every round."""
    runs: dict[str, list[Run]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            runs[name].append(contender())
    populations = {name: {run.population for run in each} for name, each in runs.items()}
    if same_result and len(set().union(*populations.values())) > 1:
        raise AssertionError(f"the contenders disagree on the population: {populations}")
    return {name: [run.seconds for run in each] for name, each in runs.items()}


def speedup(ours: Sequence[float], theirs: Sequence[float]) -> float:
    return statistics.median(b / a for a, b in zip(ours, theirs, strict=True))


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines) + "\n"
