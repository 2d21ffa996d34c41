"""A strict stand-in for the little of CuPy that gpulife uses. It runs the real .cu text on the CPU.

With the folder above this one on PYTHONPATH, a subprocess gets it as `cupy`.
"""

import ctypes
import functools
import hashlib
import os
import re
import subprocess
import tempfile
import threading
import weakref
from pathlib import Path
from types import SimpleNamespace

import numpy as np

MULTIPROCESSORS = 1
MEMORY = 4 << 30

_HEADER = Path(__file__).parents[1] / "cuda.h"
_GUARD, _SENTINEL, _GARBAGE = 256, 0xA5, 0xCD
_SCALARS = {"int": np.int32, "Word": np.uint32, "Index": np.int64}
_ELEMENTS = {
    "uint4": (np.uint32, np.uint64),
    "Word": (np.uint32,),
    "Index": (np.int64,),
    "unsigned char": (np.uint8, np.bool_),
    "unsigned long long": (np.uint64,),
}
_launching = threading.Lock()
live_arrays = weakref.WeakSet()


class ndarray:
    """Memory between two guards. It has no arithmetic, and NumPy cannot read it by accident."""

    def __init__(self, shape, dtype):
        self.dtype, self.size = np.dtype(dtype), int(np.prod(shape))
        self.nbytes = self.size * self.dtype.itemsize
        if self.nbytes > _free_memory():
            raise MemoryError("out of emulated device memory")
        self._block = np.full(self.nbytes + 2 * _GUARD, _SENTINEL, np.uint8)
        self._bytes = self._block[_GUARD:-_GUARD]
        self._bytes[:] = _GARBAGE
        self._values = self._bytes.view(dtype).reshape(shape)
        self.shape, self.ndim = self._values.shape, self._values.ndim
        live_arrays.add(self)

    @property
    def data(self):
        def memset_async(value, size, /):
            assert size <= self.nbytes
            self._bytes[:size] = value

        return SimpleNamespace(memset_async=memset_async)

    @property
    def __cuda_array_interface__(self):
        return self._values.__array_interface__

    def __array__(self, *_, **__):
        raise TypeError("a device array reaches the host only through .get()")

    def __getitem__(self, index):
        return asarray(self._values[index])

    def get(self):
        return self._values.copy()

    def astype(self, dtype, order="K", copy=True):
        assert order == "C", "a raw kernel ignores strides"
        return asarray(self._values.astype(dtype))

    def _guards_are_whole(self):
        guards = self._block[:_GUARD].tobytes() + self._block[-_GUARD:].tobytes()
        return guards == bytes([_SENTINEL]) * 2 * _GUARD


def _free_memory():
    return MEMORY - sum(array.nbytes for array in list(live_arrays))


empty = ndarray


def zeros(shape, dtype):
    array = ndarray(shape, dtype)
    array._bytes[:] = 0
    return array


def asarray(values):
    assert isinstance(values, np.ndarray)
    array = ndarray(values.shape, values.dtype)
    array._values[...] = values
    return array


class RawModule:
    def __init__(self, *, code, options):
        assert isinstance(options, tuple)
        self._kernels = _compile(code, options)

    def get_function(self, name):
        return self._kernels[name]


@functools.cache
def _compile(code, options):
    kernels = re.findall(
        r"__global__ void\s+(__launch_bounds__\(.*?\))?\s*(\w+)\((.*?)\)", code, re.S
    )
    text = _HEADER.read_text() + code
    for _, name, _ in kernels:
        text += f"""
            extern "C" const char* launch_{name}(unsigned blocks, unsigned threads, void** args) {{
                return emulation::launch({name}, blocks, threads, args);
            }}"""
    folder = Path(tempfile.gettempdir(), f"gpulife-emulation-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    path = folder / f"{hashlib.sha256(text.encode()).hexdigest()}.so"
    if not path.exists():
        draft = path.with_suffix(f".{os.getpid()}")
        flags = ["-O2", "-shared", "-fPIC", "-U_FORTIFY_SOURCE", "-fcf-protection=none"]
        flags += ["-fno-strict-aliasing", "-Wl,-Bsymbolic", "-fno-gnu-unique", *options]
        subprocess.run(
            ["g++", *flags, "-xc++", "-", "-o", draft], input=text, text=True, check=True
        )
        draft.replace(path)
    library = ctypes.CDLL(str(path))
    return {
        name: _Kernel(library[f"launch_{name}"], parameters.split(","), 32 if bounds else 1024)
        for bounds, name, parameters in kernels
    }


class _Kernel:
    def __init__(self, launch, parameters, most_threads):
        self._launch, self._most_threads = launch, most_threads
        self._launch.restype = ctypes.c_char_p
        self._parameters = [parameter.replace("const ", "").strip() for parameter in parameters]

    def __call__(self, grid, block, arguments):
        assert all(type(each) is tuple for each in (grid, block, arguments))
        (blocks,), (threads,) = grid, block
        assert 1 <= blocks < 2**31
        assert 1 <= threads <= self._most_threads
        assert threads % 32 == 0
        values = np.zeros(len(arguments), np.int64)
        for at, (parameter, argument) in enumerate(zip(self._parameters, arguments, strict=True)):
            if "*" in parameter:
                assert type(argument) is ndarray, parameter
                assert argument.dtype.type in _ELEMENTS[parameter.partition("*")[0]], parameter
                values[at] = argument._bytes.ctypes.data
            else:
                assert type(argument) is _SCALARS[parameter.split()[0]], parameter
                values[at] = argument
        pointers = values.ctypes.data + 8 * np.arange(len(values))
        with _launching:
            failure = self._launch(int(blocks), threads, ctypes.c_void_p(pointers.ctypes.data))
        assert failure is None, failure
        assert all(each._guards_are_whole() for each in arguments if type(each) is ndarray)


class _Device:
    def __init__(self, index=0):
        assert index == 0
        self.id, self.attributes = index, {"MultiProcessorCount": MULTIPROCESSORS}

    @property
    def mem_info(self):
        return _free_memory(), MEMORY

    def use(self):
        pass

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass


class CUDARuntimeError(RuntimeError):
    pass


class CUDADriverError(RuntimeError):
    pass


def get_default_memory_pool():
    return SimpleNamespace(free_all_blocks=lambda: None)


cuda = SimpleNamespace(
    Device=_Device,
    get_current_stream=lambda: SimpleNamespace(synchronize=lambda: None),
    runtime=SimpleNamespace(
        CUDARuntimeError=CUDARuntimeError,
        getDeviceCount=lambda: 1,
        getDeviceProperties=lambda index: {"name": b"emulated GPU"},
    ),
    driver=SimpleNamespace(CUDADriverError=CUDADriverError),
)
