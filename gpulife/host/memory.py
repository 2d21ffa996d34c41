"""How much of the host's memory this process can still take."""

from gpulife.errors import TooLargeError, in_bytes
from gpulife.host import cgroups

_NEVER_CHECKED = 1 << 26


def free_host_memory() -> int:
    """What the system has available, or less where a container or batch job sets a limit."""
    import psutil

    return max(0, min([psutil.virtual_memory().available, *cgroups.free_bytes()]))


def require_host_memory(needed: int, what: str, advice: str) -> None:
    if needed > _NEVER_CHECKED and needed > (free := free_host_memory()):
        raise TooLargeError(
            f"{what} needs {in_bytes(needed)}, but {in_bytes(free)} of memory is free. {advice}"
        )
