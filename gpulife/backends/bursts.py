"""`BurstTimer`: how much work to queue on a GPU before waiting for it.

Work that is queued cannot be called back, so a burst must end in time for a deadline or Ctrl-C.
Its speed differs a thousandfold with the device, the rule and the grid's shape, so it is measured.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from gpulife.host.stopping import Stop

LONGEST_BURST = 0.05  # seconds: long enough that the device is hardly ever left idle


class BurstTimer:
    """Work may be counted in any unit."""

    def __init__(self) -> None:
        self._work_a_second = 0.0
        self.seconds = 0.0
        """That the last burst took."""

    def affordable(self, stop: Stop) -> int:
        """At the speed of the last burst. It is 0 before the first, and past the deadline."""
        seconds = min(LONGEST_BURST, stop.deadline - time.perf_counter())
        return max(0, int(self._work_a_second * seconds))

    @contextmanager
    def timing(self, work: int) -> Iterator[None]:
        """Goes round a burst and the wait for it."""
        began = time.perf_counter()
        yield
        self.seconds = time.perf_counter() - began
        self._work_a_second = work / self.seconds
