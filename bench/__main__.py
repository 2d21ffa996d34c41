"""gpulife beside its peers, as a table and a plot.

python -m bench [--rounds N]        needs bgolly, from Golly; takes about five minutes
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from matplotlib.figure import Figure

from bench import RESULTS, contenders, hashlife
from bench.contenders import Work
from bench.cuda_baselines import ByteBaseline, PackedBaseline
from bench.timing import Contender, race, speedup, table
from gpulife import GpulifeError, load
from gpulife.backends import selection

GOLLY, GOLLY_HASHLIFE = "bgolly QuickLife", "bgolly HashLife, on the plane"


def working_backends() -> list[str]:
    names = []
    for name in selection.NAMES:
        try:
            print(f"{name}: {selection.probe(name)[1].name}")
            names.append(name)
        except GpulifeError as error:
            print(f"{name}: {error}")
    return names


def heats(folder: Path) -> list[tuple[Work, str, dict[str, Contender]]]:
    """Each piece of work, the peer that the ratios are to, and all contenders."""
    names = working_backends()
    soup, short = Work("soup", 4096, 256), Work("soup", 4096, 24)
    on_soup = {f"gpulife {name}": contenders.gpulife(soup, name) for name in names}
    on_soup[GOLLY] = contenders.quicklife(soup, folder)
    if "cuda" in names:
        on_soup["CUDA, a byte a cell"] = contenders.cuda_baseline(soup, ByteBaseline)
        on_soup["CUDA, packed, 1 a pass"] = contenders.cuda_baseline(soup, PackedBaseline)
    slow = {f"gpulife {name}": contenders.gpulife(short, name) for name in names}
    slow["NumPy, a byte a cell"] = contenders.plain_numpy(short)
    if "gl" in names:
        slow["shader, a byte a cell"] = contenders.byte_shader(short)
    result = [(soup, GOLLY, on_soup), (short, list(slow)[-1], slow)]
    for start in ("gosper-gun", "r-pentomino"):
        work = Work(start, 65536, 100_000)
        sparse = {
            f"gpulife {name}, on tiles": contenders.gpulife(work, name, sleep=True)
            for name in names
            if name != "gl"
        }
        sparse["gpulife, by default"] = contenders.gpulife(work, "auto", sleep=True)
        sparse["gpulife, under HashLife"] = hashlife.on_the_plane(start, work.generations)
        sparse[GOLLY] = contenders.quicklife(work, folder)
        load(start).save(on_the_plane := folder / f"{start}-plane.rle")
        sparse[GOLLY_HASHLIFE] = hashlife.bgolly(on_the_plane, work.generations)
        result.append((work, GOLLY_HASHLIFE, sparse))
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    figure, rows = Figure(figsize=(9, 9), layout="constrained"), []
    with tempfile.TemporaryDirectory() as folder:
        for axes, (work, peer, field) in zip(figure.subplots(4), heats(Path(folder)), strict=True):
            times = race(field, rounds)
            ratios = {name: speedup(seconds, times[peer]) for name, seconds in times.items()}
            for name, seconds in times.items():
                median = statistics.median(seconds)
                rate = f"{work.updates / median / 1e9:.3g} G" if work.start == "soup" else ""
                rows.append((work, name, f"{median:.3g}", rate, f"{ratios[name]:.3g} x {peer}"))
            axes.bar_label(axes.barh(list(ratios), list(ratios.values()), log=True), fmt="{:.3g}")
            axes.set(title=str(work), xlabel=f"speed relative to {peer}")
            axes.margins(x=0.15)
            axes.invert_yaxis()
    print("\n" + table(("work", "contender", "seconds", "cell updates/s", "speed"), rows))
    RESULTS.mkdir(exist_ok=True)
    figure.savefig(RESULTS / "peers.png")
    print(f"The plot is {RESULTS / 'peers.png'}.")


if __name__ == "__main__":
    main()
