"""`Stepper`: turns a number of generations and a deadline into jumps."""

import math
import time
from contextlib import suppress

from gpulife.cells.rect import Rect
from gpulife.engines.hashlife.base_case import compile_base_case
from gpulife.engines.hashlife.jump import Jump
from gpulife.engines.hashlife.node_store import StoreFullError
from gpulife.engines.hashlife.pace import FIRST_LENGTH, Pace, shortened
from gpulife.engines.hashlife.root import Root
from gpulife.host.stopping import Stop
from gpulife.rules import Rule


class Stepper:
    """It keeps a jump that was cut short, and carries on with it in the next call. So each call
    must be given the cells that the last one returned, unless `start_afresh` comes between.

    A call raises StoreFullError only if not even its first generation fits.
    """

    def __init__(self, grid: Rect | None, rule: Rule) -> None:
        self._grid, self.rule = grid, rule
        self._base_case = compile_base_case(rule)
        self.start_afresh()

    def start_afresh(self) -> None:
        self._pace = Pace()
        self._unfinished: Jump | None = None
        self._owed = 0  # how far beyond the present cells the unfinished jump ends
        self._single_generation_seconds = 0.0

    @property
    def generations_in_hand(self) -> int:
        return self._owed if self._unfinished else 0

    def attempt(self, cells: Root, generations: int, stop: Stop) -> tuple[Root, int]:
        """The later cells, and the generations done, which may be none."""
        is_paced, done = stop.deadline < math.inf, 0
        # A jump that was begun without a deadline may be far too long to wait for now.
        if self._owed > (min(generations, self._pace.length) if is_paced else generations):
            self._unfinished = None
        quick = _quick_jump_seconds(stop.deadline - time.perf_counter())
        while done < generations and not (stop.soon if done else stop.now):
            try:
                if not self._unfinished:
                    left = generations - done
                    self._owed = min(left, self._pace.length) if is_paced else left
                    self._unfinished = self._jump(cells, self._owed)
                later = self._unfinished.run(lambda: stop.soon)
            except StoreFullError:
                self._give_up_for_lack_of_memory()
                if self._owed > 1:
                    is_paced = True
                    continue
                if done:
                    break  # so that these count. The next call will meet the same wall.
                raise
            if not later:
                if is_paced and self._pace.is_overdue(self._unfinished.seconds, quick):
                    self._shorten(self._unfinished)
                break
            self._pace.note_jump(self._unfinished.generations, self._unfinished.seconds, quick)
            cells, self._unfinished = later, None
            done += self._owed
        return cells, done

    def step(self, cells: Root, generations: int, stop: Stop) -> tuple[Root, int]:
        """`attempt`, but with one generation at least unless it is interrupted."""
        # One generation of a large tree may outlast the caller's whole slice of time. The jump
        # then gets as long as that took, or it would never catch up.
        patient = stop.not_within(self._single_generation_seconds)
        cells, done = self.attempt(cells, generations, patient)
        if done or stop.now or not generations:
            self._single_generation_seconds = 0.0
            return cells, done

        # This leaves the unfinished jump as good as it was, for it ends in the same future.
        started = time.perf_counter()
        later = self._single_generation(cells, stop)
        if not later:
            return cells, 0
        self._single_generation_seconds = time.perf_counter() - started
        self._owed -= 1
        if not self._owed:
            self._unfinished = None
        return later, 1

    def _shorten(self, jump: Jump) -> None:
        """Replaces a jump that has run into something hard, such as a distant collision. A shorter
        one from the same start finds the results that it has stored, so its work is not lost."""
        shorter, done_beside = shortened(jump.generations), jump.generations - self._owed
        if shorter > max(done_beside, FIRST_LENGTH):
            self._unfinished = None
            self._pace.note_failure(jump.generations)
            with suppress(StoreFullError):
                self._unfinished = self._jump(jump.start, shorter)
                self._owed = shorter - done_beside

    def _single_generation(self, cells: Root, stop: Stop) -> Root | None:
        try:
            return self._jump(cells, 1).run(lambda: stop.now)
        except StoreFullError:
            self._give_up_for_lack_of_memory()
        return self._jump(cells, 1).run(lambda: stop.now)

    def _jump(self, cells: Root, generations: int) -> Jump:
        return Jump(cells, self._grid, generations, self._base_case)

    def _give_up_for_lack_of_memory(self) -> None:
        self._unfinished = None
        self._pace.note_failure(self._owed)


def _quick_jump_seconds(allowed: float) -> float:
    """A caller with little time will soon call again, and so finish a jump that was cut short.
    One with much time may not, and then that jump was wasted."""
    return max(min(allowed, 0.25), allowed / 8, 0.01)
