"""Finds a back end that works, and refuses a grid that it cannot hold."""

import errno
import logging
from bisect import bisect_right
from importlib import import_module

from gpulife.backends.base import Backend, Device
from gpulife.errors import BackendError, InvalidValueError, TooLargeError, in_bytes, quoted

NAMES = ("cuda", "gl", "cpu")
_HEADROOM = 1 << 27  # for the pieces of grid in transit, and for pictures

_log = logging.getLogger(__name__)


def probe(name: str) -> tuple[type[Backend], Device]:
    """The back end of this name, tried for real. `auto` gives the fastest that works."""
    if name == "auto":
        return _fastest()
    if name not in NAMES:
        raise InvalidValueError(
            f"there is no back end called {quoted(str(name))}. Choose auto, cuda, gl or cpu."
        )
    try:
        kind: type[Backend] = getattr(import_module(f"{__name__}.{name}"), f"{name.title()}Backend")
    except ImportError as error:
        raise BackendError(f"{error}. Reinstall gpulife with its dependencies.") from error
    return kind, kind.probe()


def _fastest() -> tuple[type[Backend], Device]:
    from gpulife.backends.cuda.driver import driver_version

    try:
        return probe("cuda")
    except BackendError as error:
        _log.log(
            logging.WARNING if driver_version() else logging.DEBUG, "Not using CUDA: %s", error
        )
    try:
        kind, device = probe("gl")
        if device.is_gpu:  # the CPU back end is twenty times as fast as a software renderer
            return kind, device
    except BackendError as error:
        _log.debug("Not using OpenGL: %s", error)
    return probe("cpu")


def create(name: str, width: int, height: int, sleep: bool) -> tuple[Backend, Device]:
    try:
        kind, device = probe(name)
    except BackendError as error:
        raise BackendError(f"the {name} back end cannot run: {error}") from error
    _log.debug("Using the %s back end on %s.", kind.name, device.name)
    _require_room(kind, device, width, height)
    try:
        return kind(width, height, sleep), device
    except (MemoryError, OSError) as error:
        if isinstance(error, OSError) and error.errno != errno.ENOMEM:
            raise
        raise TooLargeError(
            f"{device.name} could not allocate {in_bytes(kind.bytes_needed(width, height))} "
            f"for a {width:,} x {height:,} grid. Use a smaller one."
        ) from None


def largest_square(kind: type[Backend], device: Device) -> int:
    """The side of the largest square grid that fits, rounded down so that it will still fit."""
    room = _room(device) * 0.98
    side = bisect_right(range(1, 1 << 24), room, key=lambda side: kind.bytes_needed(side, side))
    return side - side % 1024 if side > 1024 else side


def _require_room(kind: type[Backend], device: Device, width: int, height: int) -> None:
    needed = kind.bytes_needed(width, height)
    if needed > _room(device):
        holder = f"the {device.name}" if device.is_gpu else "this machine"
        raise TooLargeError(
            f"a {width:,} x {height:,} grid needs {in_bytes(needed)}, but {holder} has "
            f"{in_bytes(_room(device))} to spare.\n"
            f"The largest square that fits is --size {largest_square(kind, device)}."
        )
    if width > kind.longest[0] or height > kind.longest[1]:
        raise TooLargeError(
            f"the {kind.name} back end takes grids up to {kind.longest[0]:,} wide and "
            f"{kind.longest[1]:,} high. The cpu back end has no such limit."
        )


def _room(device: Device) -> int:
    return max(device.free_bytes - _HEADROOM, device.free_bytes // 2)
