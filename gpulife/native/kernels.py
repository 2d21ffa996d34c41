"""How functions are compiled by Numba.

Reference counting is off, so compiled code cannot allocate: its caller hands it every array.
Threads would otherwise fight over the arrays' counters.
"""

import gc
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from gpulife.native.cache import ForgivingCache
from gpulife.native.checksum import checksum

Function = TypeVar("Function", bound=Callable[..., Any])


def inner(function: Function) -> Function:
    """Compiles a function that only other compiled code calls."""
    register = register_jitable(_nrt=False, forceinline=True, error_model="numpy")
    return cast(Function, register(function))


def pasted(function: Function) -> Function:
    """`inner` for a function that has one caller, and calls much else. Numba turns each `inner`
    function into machine code along with all that it calls, so deep calls are slow to compile.
    This one is only compiled as a part of its caller."""
    return cast(Function, numba.njit(inline="always")(function))


def kernel(function: Function) -> Function:
    """Compiles a function that Python calls, without the GIL and with a cache on disk. All that
    it calls must lie in its own folder, or in `intrinsics`."""
    # Numba checks only the function's own file, and would miss a change in what it calls.
    function.__qualname__ += f"_{checksum(Path(inspect.getfile(function)).parent)}"
    compiled = numba.njit(_nrt=False, nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # no writable folder: compile on every start
        compiled._cache = ForgivingCache(function)
    return cast(Function, compiled)


@contextmanager
def garbage_collector_paused() -> Iterator[None]:
    """Numba makes millions of objects as it loads or compiles kernels. Python would spend an
    eighth of that time in searching them for garbage."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
