"""HashLife beside Golly's, on very long runs, and short of memory.

python -m bench.hashlife [NAME ...] [--rounds N] [--patterns FOLDER]

It needs bgolly and Golly's patterns. `beside_golly` takes about a minute a round.
"""

import argparse
import multiprocessing
import statistics
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from threading import Thread

import psutil

from bench.timing import Contender, Run, race, speedup, table, timed
from gpulife import Plane, Universe, load

MIB = 1 << 20

# Each of Golly's patterns, and the power of two that it runs to.
PATTERNS = {
    "Life/Methuselahs/lidka-predecessor.rle": 20,
    "Life/Methuselahs/ark1.rle": 26,
    "Life/Puffers/line-puffer-unstable.rle": 15,
    "Life/Signal-Circuitry/Turing-Machine-3-state.rle": 24,
    "Life/Miscellaneous/twinprimes.rle": 18,
    "HashLife/metapixel-galaxy.mc.gz": 20,
    "HashLife/catacryst.mc": 24,
    "HashLife/demonoid-c512-hashlife-friendly.mc.gz": 19,
    "HashLife/unlimited-novelty.mc": 19,
}


def gpulife(make: Callable[[], Plane | Universe], generations: int) -> Contender:
    """Every run starts with an empty store, but with the rule compiled."""
    with make() as universe:
        universe.step()

    def run() -> Run:
        with make() as universe:
            return Run(timed(lambda: universe.step(generations)), universe.population)

    return run


def on_the_plane(pattern: Path | str, generations: int, limit: int | None = None) -> Contender:
    return gpulife(
        lambda: Plane.open(pattern, backend="cpu", algorithm="hashlife", memory_limit=limit),
        generations,
    )


def bgolly(pattern: Path, generations: int) -> Contender:
    """One step, timed by bgolly's own clock, with so much memory that it never collects."""
    command = ["bgolly", "-a", "HashLife", "-M", "8000", "-b"]
    command += ["-m", str(generations), "-i", str(generations), str(pattern)]

    def run() -> Run:
        output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        # For the start and the end: "<seconds> <generation>", then "<seconds> pop <population>".
        started, ended, counted = (line.split() for line in output.splitlines()[-3:])
        return Run(float(ended[0]) - float(started[0]), int(counted[-1].replace(",", "")))

    return run


def beside_golly(folder: Path, rounds: int) -> str:
    rows, ratios = [], []
    for name, power in PATTERNS.items():
        work = folder / name, 2**power
        field = {
            "bgolly": bgolly(*work),
            "hashlife": on_the_plane(*work),
            "auto": gpulife(partial(Plane.open, work[0]), work[1]),
        }
        theirs, *ours = race(field, rounds).values()
        ratios.append([speedup(seconds, theirs) for seconds in ours])
        medians = (f"{statistics.median(seconds):.3g}" for seconds in (theirs, *ours))
        rows.append((Path(name).name, f"2^{power}", *medians, *(f"{n:.1f} x" for n in ratios[-1])))
    means = (f"{statistics.geometric_mean(each):.1f} x" for each in zip(*ratios, strict=True))
    rows.append(("geometric mean", "", "", "", "", *means))
    header = "pattern", "generations", "bgolly, s", "HashLife, s", "auto, s"
    return table((*header, "HashLife's speed", "auto's"), rows)


def long_runs(folder: Path, rounds: int) -> str:
    def torus() -> Universe:
        universe = Universe(65536, 65536, backend="cpu", algorithm="hashlife")
        universe.stamp(load("r-pentomino"))
        return universe

    rows = []
    for work, contender in {
        "the Gosper gun to 10^30, on the plane": on_the_plane("gosper-gun", 10**30),
        "the R-pentomino to 10^9, on a 65,536² torus": gpulife(torus, 10**9),
    }.items():
        runs = [contender() for _ in range(rounds)]
        seconds = statistics.median(run.seconds for run in runs)
        rows.append((work, f"{seconds:.2g}", f"{runs[0].population:,}"))
    return table(("work", "seconds", "population"), rows)


def short_of_memory(folder: Path, rounds: int) -> str:
    """Each limit runs once, in a process of its own, so that its memory is its own."""
    rows = []
    for limit in None, 128 * MIB, 64 * MIB:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            run, peak = process.submit(_run_and_peak, folder, limit).result()
        shown = f"{limit // MIB} MiB" if limit else "default"
        rows.append((shown, f"{run.seconds:.3g}", f"{peak // MIB} MiB", f"{run.population:,}"))
    header = "unlimited-novelty.mc to 2^21, with a limit of", "seconds", "process", "population"
    return table(header, rows)


def _run_and_peak(folder: Path, limit: int | None) -> tuple[Run, int]:
    """The peak is the most resident memory that was seen, looking 200 times a second."""
    contender = on_the_plane(folder / "HashLife/unlimited-novelty.mc", 2**21, limit)
    runs, process, peak = [], psutil.Process(), 0
    worker = Thread(target=lambda: runs.append(contender()))
    worker.start()
    while worker.is_alive():
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.005)
    return runs[0], peak


SECTIONS = {section.__name__: section for section in (beside_golly, long_runs, short_of_memory)}


def run_sections(sections: dict[str, Callable[[Path, int], str]], description: str) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(sections))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--patterns", type=Path, default=Path("/usr/share/golly/Patterns"))
    options = parser.parse_args()
    if unknown := set(options.names) - set(sections):
        parser.error(f"{', '.join(unknown)} is not one of {', '.join(sections)}")
    for name in options.names or sections:
        print(sections[name](options.patterns, options.rounds), flush=True)


if __name__ == "__main__":
    run_sections(SECTIONS, __doc__)
