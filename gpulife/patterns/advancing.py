"""Runs a pattern's cells on an engine that lasts only for the call."""

from contextlib import ExitStack
from dataclasses import replace

from gpulife.cells.limits import require_reachable_generation
from gpulife.cells.rect import Rect
from gpulife.engines.builder import Builder
from gpulife.engines.settings import Settings
from gpulife.formats.document import Document, require_writable_generation
from gpulife.host.ranks import Team
from gpulife.host.stopping import Stop, signals_deferred

_SETTINGS = Settings(backend="cpu", algorithm="auto")  # starting a GPU would outlast most calls


def advanced(document: Document, generations: int) -> Document:
    """On its own torus if it names one, and otherwise on the plane."""
    require = require_writable_generation if document.torus else require_reachable_generation
    require(document.generation + generations)
    width, height = document.torus or (0, 0)
    grid = Rect(0, 0, width, height) if document.torus else None
    with ExitStack() as stack:
        with signals_deferred(safe_points=True):
            engine = Builder(_SETTINGS, Team()).build(grid, document.rule)
            stack.callback(engine.close)
            if (cells := document.cells_on_torus()).population:
                engine.blend(cells, *document.corner_on(width, height), "set")
        left = generations
        while left:
            with signals_deferred(stop := Stop()):
                left -= engine.step(left, stop)
        later = replace(document, generation=document.generation + generations)
        box = engine.bounding_box() or Rect(width // 2, height // 2, 0, 0)
        if box.width and engine.is_worth_listing(box):
            cells = engine.sparse(box)
        else:
            cells = engine.tree().moved(-box.x, -box.y)
    later.place(cells, (box.x - width // 2, box.y - height // 2))
    return later
