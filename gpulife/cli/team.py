"""The processes that run this command: one, or with --mpi, every rank."""

import os
import time
from collections.abc import Callable
from typing import Any, TypeVar

from gpulife.errors import BackendError, GpulifeError

Value = TypeVar("Value")

_SIZE_VARIABLES = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE")
_GRACE_SECONDS = 2.0

comm: Any = None


def join() -> None:
    global comm
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        raise BackendError(
            f"--mpi needs mpi4py and an MPI library ({str(error).splitlines()[0]}).\n"
            "Install gpulife's mpi extra. Without a cluster's MPI, also: pip install mpich"
        ) from error
    comm = MPI.COMM_WORLD
    if launched() > 1 and comm.size == 1:
        raise BackendError(
            "mpiexec started several ranks, but each sees only itself: mpi4py has loaded "
            "another MPI library than the one this mpiexec belongs to."
        )


def launched() -> int:
    """How many copies of this command mpiexec has started, by its environment."""
    sizes = (os.environ.get(name, "") for name in _SIZE_VARIABLES)
    return max((int(size) for size in sizes if size.isdecimal()), default=1)


def size() -> int:
    return 1 if comm is None else int(comm.size)


def is_first() -> bool:
    return comm is None or comm.rank == 0


def highest(value: Value) -> Value:
    """The same value for all: the greatest that any rank has."""
    return value if comm is None else max(comm.allgather(value))


def once(task: Callable[[], Value]) -> Value:
    """Runs a task on the first rank alone, and gives every rank its result or its error."""
    if comm is None:
        return task()
    outcome: Any = None
    try:
        outcome = task() if is_first() else None
    except GpulifeError as error:
        outcome = error
    outcome = comm.bcast(outcome)
    if isinstance(outcome, GpulifeError):
        raise outcome
    return outcome  # type: ignore[no-any-return]


def wait_for_first_rank_to_fail() -> None:
    """Most errors strike every rank alike. Then rank 0 reports it and ends the job, so that the
    message shows once."""
    if not is_first():
        time.sleep(_GRACE_SECONDS)


def abort() -> None:
    if size() > 1:
        time.sleep(0.1)  # lets the launcher pass on what was just printed
        comm.Abort(1)
