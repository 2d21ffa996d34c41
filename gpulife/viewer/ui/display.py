"""A GLFW window with its OpenGL context and the system's clipboard."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import moderngl

from gpulife.errors import GpulifeError

glfw: Any = import_module("glfw")  # untyped, since its stubs disagree with its functions

SIZE = (1280, 800)
_SMALLEST = (800, 480)
_SOFTWARE = ("llvmpipe", "softpipe", "swrast", "swiftshader", "software", "basic render")


class _Loader:
    """moderngl's own loader needs the -dev packages, and does not know Wayland."""

    def load_opengl_function(self, name: str) -> int:
        return int(glfw.get_proc_address(name) or 0)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        pass

    def release(self) -> None:
        pass


class Display:
    def __init__(self, handle: Any) -> None:
        self.handle = handle
        glfw.make_context_current(handle)
        moderngl.init_context(_Loader())
        self.context = moderngl.get_context()
        self.renderer: str = self.context.info["GL_RENDERER"]
        self.is_software = any(name in self.renderer.lower() for name in _SOFTWARE)

    @property
    def description(self) -> str:
        major, minor = divmod(self.context.version_code // 10, 10)
        return f"{self.renderer}, OpenGL {major}.{minor}"

    @property
    def pixels(self) -> tuple[int, int]:
        width, height = glfw.get_framebuffer_size(self.handle)
        return width, height

    @property
    def density(self) -> float:
        """Pixels to a unit. Everything is laid out in units, so it keeps its size on any screen."""
        return float(glfw.get_window_content_scale(self.handle)[0]) or 1.0

    @property
    def size(self) -> tuple[float, float]:
        (width, height), density = self.pixels, self.density
        return width / density, height / density

    def to_units(self, x: float, y: float) -> tuple[float, float]:
        """GLFW gives the pointer in pixels on X11 and Windows, but in units on macOS."""
        factor = self.size[0] / max(glfw.get_window_size(self.handle)[0], 1)
        return x * factor, y * factor

    @property
    def hidden(self) -> bool:
        return bool(glfw.get_window_attrib(self.handle, glfw.ICONIFIED)) or 0 in self.pixels

    @property
    def text(self) -> str:
        """The clipboard's."""
        data: bytes = glfw.get_clipboard_string(None) or b""
        return data.decode("utf-8", "replace")

    @text.setter
    def text(self, text: str) -> None:
        glfw.set_clipboard_string(None, text)

    def reveal(self) -> None:
        smallest = glfw.get_window_size(self.handle)[0] / self.size[0]
        limits = (round(side * smallest) for side in _SMALLEST)
        glfw.set_window_size_limits(self.handle, *limits, glfw.DONT_CARE, glfw.DONT_CARE)
        glfw.show_window(self.handle)
        glfw.swap_interval(1)


@contextmanager
def open_display() -> Iterator[Display]:
    """The window starts hidden."""
    errors: list[str] = []
    previous = glfw.set_error_callback(
        lambda _, text: errors.__setitem__(slice(None), [text.decode("utf-8", "replace")])
    )
    try:
        if not glfw.init():
            raise GpulifeError(f"{_no_display(errors)} `gpulife run` needs no window.")
        handle = _create_window()
        if not handle:
            raise GpulifeError(
                f"the display gave no OpenGL 3.3 window ({'; '.join(errors)}). Update the graphics "
                "driver; on Debian and Ubuntu: apt install libgl1 libglx-mesa0 libgl1-mesa-dri. "
                "`gpulife run` needs no window."
            )
        yield Display(handle)
    finally:
        glfw.terminate()
        glfw.set_error_callback(previous)


def _no_display(errors: list[str]) -> str:
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY"))):
        return "there is no display: neither DISPLAY nor WAYLAND_DISPLAY is set."
    return f"no display could be opened ({'; '.join(errors)})."


def _create_window() -> Any:
    hints = {
        glfw.CONTEXT_VERSION_MAJOR: 3,
        glfw.CONTEXT_VERSION_MINOR: 3,
        glfw.OPENGL_PROFILE: glfw.OPENGL_CORE_PROFILE,
        glfw.OPENGL_FORWARD_COMPAT: True,
        glfw.DEPTH_BITS: 0,
        glfw.STENCIL_BITS: 0,
        glfw.ALPHA_BITS: 0,
        glfw.SCALE_TO_MONITOR: True,
        glfw.VISIBLE: False,
    }
    for hint, value in hints.items():
        glfw.window_hint(hint, value)
    handle = glfw.create_window(*SIZE, "gpulife", None, None)
    if handle and (monitor := glfw.get_primary_monitor()):
        room, size = glfw.get_monitor_workarea(monitor)[2:], glfw.get_window_size(handle)
        if min(room) > 0:
            glfw.set_window_size(handle, min(size[0], room[0]), min(size[1], room[1]))
    return handle
