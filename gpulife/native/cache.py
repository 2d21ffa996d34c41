"""Numba's cache of compiled code, made so that no fault in it costs more than a compilation."""

import pickle
import zlib
from contextlib import suppress
from typing import Any

from numba.core import caching, serialize


class _WithChecksum(caching.CompileResultCacheImpl):  # type: ignore[misc]
    """Damaged machine code would crash the process, and not raise."""

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        data = serialize.dumps(super().reduce(compiled))
        return zlib.crc32(data), data

    def rebuild(self, context: Any, payload: tuple[int, bytes]) -> Any:
        checksum, data = payload
        if zlib.crc32(data) != checksum:
            raise ValueError("the cached code is damaged")
        return super().rebuild(context, pickle.loads(data))


class ForgivingCache(caching.FunctionCache):  # type: ignore[misc]
    """Numba raises whatever `pickle` does for a damaged file, and OSError for a full disk."""

    _impl_class = _WithChecksum

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):
            return super().load_overload(signature, context)
        with suppress(OSError):
            self.flush()  # a damaged index would keep the new code from being saved
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)
