"""Shares the awake tiles of one pass after another among any number of threads.

Every awake tile of every pass has a ticket, and the tickets only count up. A thread takes the next
few, and whichever finishes a pass's last tile plans the next pass and issues its tickets. There is
no barrier: a thread that holds no ticket can nap, or lose its core, without holding up the rest.
"""

from typing import NamedTuple

from gpulife.backends.cpu.layout import Grid, inner, kernel
from gpulife.backends.cpu.tile import advance_tile, beside
from gpulife.backends.cpu.vector import atomic_add, atomic_get, atomic_replace
from gpulife.cells import Integers

# The fields of `Schedule.state`, a cache line apart. The host sets LAST to end the run after this
# pass, and HALT to end it at once.
TAKEN, FINISHED, ISSUED, AWAKE, SOURCE, PASSES_LEFT, UPDATES, LAST, HALT, FIELDS = range(0, 80, 8)

_PATIENCE = 100_000  # looks at the tickets, about 50 microseconds, before a thread naps


class Schedule(NamedTuple):
    state: Integers
    tiles: Integers  # [buffer, i]: the awake tiles of the pass that reads this buffer


class Job(NamedTuple):
    generation: int  # the address of the rule's compiled generation
    depth: int
    sleep: bool
    trim: bool
    threads: int


@kernel
def work(grid: Grid, schedule: Schedule, job: Job, scratch: int, budget: int) -> bool:
    """Advances up to about `budget` tiles. False means that it ran out of tickets to take."""
    state, waited = schedule.state, 0
    while budget > 0 and atomic_get(state, PASSES_LEFT) and not atomic_get(state, HALT):
        first, issued = atomic_get(state, TAKEN), atomic_get(state, ISSUED)
        if first == issued:
            waited += 1
            if waited > _PATIENCE:
                return False
            continue
        count = max(1, min((issued - first) // (2 * job.threads), 64))
        if not atomic_replace(state, TAKEN, first, first + count):
            continue
        source, updates = state[SOURCE], 0
        start = first - (issued - state[AWAKE])
        for tile in schedule.tiles[source, start : start + count]:
            updates += advance_tile(
                grid, tile, source, job.depth, job.generation, job.trim, scratch
            )
        atomic_add(state, UPDATES, updates)
        if atomic_add(state, FINISHED, count) + count == issued:
            _next_pass(grid, schedule, job.sleep)
        budget, waited = budget - count, 0
    return True


@inner
def _next_pass(grid: Grid, schedule: Schedule, sleep: bool) -> None:
    state, strips, levels = schedule.state, len(grid.xs) - 1, len(grid.ys) - 1
    source, count = state[SOURCE], 0
    done, coming = schedule.tiles[source, : state[AWAKE]], schedule.tiles[1 - source]
    if len(done) * 16 > len(grid.due):  # in memory order, which the prefetcher likes
        for tile in range(len(grid.due)):
            coming[count] = tile
            count += grid.due[tile] or not sleep
            grid.due[tile] = False
    else:
        for tile in done:
            strip, level = divmod(tile, levels)
            for across in range(-1, 2):
                for down in range(-1, 2):
                    near = beside(strip, across, strips) * levels + beside(level, down, levels)
                    if grid.due[near]:
                        grid.due[near] = False
                        coming[count] = near
                        count += 1
    state[SOURCE], state[AWAKE] = 1 - source, count
    # With nothing awake, every remaining pass would change nothing.
    passes = 1 if count else state[PASSES_LEFT]
    if atomic_add(state, PASSES_LEFT, -passes) > passes:
        if atomic_get(state, LAST):
            atomic_add(state, HALT, 1)
        else:
            atomic_add(state, ISSUED, count)
