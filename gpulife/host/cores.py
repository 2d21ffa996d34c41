"""How many of the host's cores this process may use."""

import math
import os
from contextlib import suppress

from gpulife.host import cgroups
from gpulife.host.ranks import Rank


def usable_threads(rank: Rank) -> int:
    """One for each core, within the process's affinity, its container's quota and
    NUMBA_NUM_THREADS. The ranks on a machine share its cores and the quota."""
    shared = min([os.cpu_count() or 1, *map(math.ceil, cgroups.cpu_quotas())])
    limits = [shared // rank.on_machine]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    with suppress(KeyError, ValueError):
        limits.append(int(os.environ["NUMBA_NUM_THREADS"]))
    return max(1, min(limits))
