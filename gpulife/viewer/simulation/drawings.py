"""Saves a drawing as it was when it was made, however far the universe has run since."""

import math
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from gpulife.errors import GpulifeError
from gpulife.host.files import with_generation
from gpulife.viewer.simulation import spaces
from gpulife.viewer.simulation.history import Moment
from gpulife.viewer.simulation.run import Run


def save(moment: Moment, path: Path, settings: dict[str, Any]) -> None:
    """It is made again in a universe of its own, so the one in the window stays as it is."""
    timeline = moment.timeline
    with spaces.empty(timeline.start.grid, timeline.start.rule, settings) as universe:
        run = Run(universe, timeline)
        run.rewind(universe, timeline, timeline.drawn_at, moment.checkpoint)
        while universe.generation < timeline.drawn_at:
            run.advance(timeline.drawn_at - universe.generation, math.inf)
        universe.save(path)


def rescue(moment: Moment) -> Path | None:
    """Saves it wherever it can, without the device, which may be what has failed."""
    for path in _places(moment):
        with suppress(GpulifeError, MemoryError):
            save(moment, path, {"backend": "cpu", "algorithm": "auto"})
            return path
    return None


def _places(moment: Moment) -> Iterator[Path]:
    own = moment.work.path or Path("drawing").absolute()
    for folder in (own.parent, Path(tempfile.gettempdir())):
        for extension in (".rle", ".npz"):
            name = own.name.partition(".")[0] + extension
            yield with_generation(folder / name, moment.timeline.drawn_at)
