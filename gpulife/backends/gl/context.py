"""The OpenGL context that every `gl` universe in the process shares.

It needs no window. It is current only while a universe uses it, on whichever thread that is, so
it lives beside the window's context and any of the user's own.
"""

import ctypes
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import moderngl

from gpulife.backends.backend import Device
from gpulife.backends.gl.hidden_window import on_lasting_thread
from gpulife.errors import BackendError, TooLargeError
from gpulife.host import gl_contexts
from gpulife.host.memory import free_host_memory
from gpulife.host.ranks import Rank

_SOFTWARE = ("llvmpipe", "softpipe", "swrast", "swiftshader", "software", "basic render")
_MOST_DEVICES = 16
_NO_ERROR, _OUT_OF_MEMORY = "GL_NO_ERROR", "GL_OUT_OF_MEMORY"
_AVAILABLE_VIDEO_MEMORY_NVX, _TEXTURE_FREE_MEMORY_ATI = 0x9049, 0x87FC

_lock = threading.RLock()
_context: moderngl.Context | None = None
_is_current = False
_is_inherited = False
"""This process was forked from one that had started OpenGL."""


@contextmanager
def current(rank: int = 0) -> Iterator[moderngl.Context]:
    """Makes the context current. On the way out it reports any error that OpenGL recorded.
    The first call creates it, on the GPU that falls to this rank of the machine's processes."""
    global _context, _is_current
    if _is_inherited:
        raise BackendError(
            "this process was forked from one that had started OpenGL, whose driver does not "
            'survive a fork. Start workers with multiprocessing.get_context("spawn"), or use the '
            "cpu back end in them."
        )
    with _lock:
        if _context and _is_current:  # calls nest, and garbage may be collected in any of them
            yield _context
            return
        with gl_contexts.set_aside():
            context = _context = _context or _create(rank)
            error = _NO_ERROR
            try:
                with context:
                    try:
                        _is_current = True
                        yield context
                    finally:
                        _is_current = False
                        unbind_target(context)
                        context.gc()  # releases the programs that are no longer used
                        error = context.error
            except moderngl.Error as failure:
                raise_if_failed(error if error == _OUT_OF_MEMORY else str(failure))
    raise_if_failed(error)


def raise_if_failed(error: str) -> None:
    if error == _OUT_OF_MEMORY:
        raise TooLargeError("the OpenGL device ran out of memory. Use a smaller grid.")
    if error != _NO_ERROR:
        raise BackendError(f"the OpenGL device failed ({error}). The cpu back end needs no GPU.")


def wait() -> None:
    """Waits until the device has drawn everything, while other threads run. moderngl would hold
    the GIL all that time, in `finish` and in any read, so this must come before a read too."""
    gl_contexts.library().glFinish()


def unbind_target(context: moderngl.Context) -> None:
    """Binds a framebuffer that is never released. moderngl keeps rebinding the last one used,
    which is an error once that one is gone."""
    context.extra.use()


def device(rank: Rank) -> Device:
    with current(rank.number) as context:
        free = _free_memory(context, free_host_memory() // rank.on_machine)
        return Device(context.info["GL_RENDERER"], free, _is_hardware(context))


def is_inherited() -> bool:
    return _is_inherited


def _after_fork() -> None:
    """A driver's threads are not copied to a forked child, which would wait for them for ever,
    even in a new context. If the lock is taken, one of the parent's threads was making one."""
    global _is_inherited
    if _context is None and _lock.acquire(blocking=False):
        _lock.release()
    else:
        _is_inherited = True


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_after_fork)


def _create(rank: int) -> moderngl.Context:
    if sys.platform in ("darwin", "win32"):
        try:
            return on_lasting_thread(_standalone) if sys.platform == "win32" else _standalone()
        except Exception as error:  # glcontext raises plain Exceptions
            raise BackendError(f"no OpenGL 3.3 ({error}). Update the graphics driver.") from error

    contexts, errors = [], []
    for index in range(_MOST_DEVICES):
        try:
            # Only the -dev packages install the names that glcontext would look for.
            context = _standalone(
                backend="egl", libgl="libGL.so.1", libegl="libEGL.so.1", device_index=index
            )
        except Exception as error:
            errors.append(error)
            if "device index" in str(error) or "not loaded" in str(error):
                break
        else:
            contexts.append(context)
            if sum(map(_is_hardware, contexts)) > rank:
                return context
    if usable := list(filter(_is_hardware, contexts)) or contexts:
        return usable[rank % len(usable)]
    raise BackendError(
        f"no OpenGL 3.3 through EGL ({errors[0]}). Install the graphics driver's EGL library; "
        "on Debian and Ubuntu: apt install libegl1 libgl1 libgl1-mesa-dri"
    )


def _standalone(**settings: Any) -> moderngl.Context:
    context = moderngl.create_context(require=330, standalone=True, **settings)
    try:
        context.extra = context.simple_framebuffer((1, 1))
        _ = context.info, context.extensions, context.error  # the first two are kept for later
    finally:
        gl_contexts.release_current()  # a new context starts out current
    return context


def _is_hardware(context: moderngl.Context) -> bool:
    return not any(name in context.info["GL_RENDERER"].lower() for name in _SOFTWARE)


def _free_memory(context: moderngl.Context, free_on_host: int) -> int:
    """Without an extension that tells, the GPU is taken to share the host's memory."""
    if not _is_hardware(context) or context.info["GL_RENDERER"].endswith("/integrated"):  # Jetson
        return free_on_host
    if "GL_ATI_meminfo" in context.extensions:
        # An AMD APU reserves little video memory, and takes the rest from the host.
        video, _, auxiliary, _ = _kibibytes(_TEXTURE_FREE_MEMORY_ATI)
        return 1024 * video + min(1024 * auxiliary, free_on_host) or free_on_host
    if "GL_NVX_gpu_memory_info" in context.extensions:
        return 1024 * _kibibytes(_AVAILABLE_VIDEO_MEMORY_NVX)[0] or free_on_host
    return free_on_host


def _kibibytes(query: int) -> list[int]:
    answer = (ctypes.c_int * 4)()
    gl_contexts.library().glGetIntegerv(query, answer)
    return list(answer)
