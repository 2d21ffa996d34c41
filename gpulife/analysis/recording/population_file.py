"""`PopulationFile`: generation and population as CSV, written as the run goes."""

import math
import re
import time
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from gpulife.analysis.population_log import Point
from gpulife.errors import FileError
from gpulife.host.files import replacing, reporting

HEADER = "generation,population"
_ROW = re.compile(r"([0-9]{1,1000}),([0-9]{1,1000})")
_SECONDS_BETWEEN_TRIES = 1.0
_MOST_WAITING_BYTES = 1 << 26


class PopulationFile:
    """Starts the file again, with these rows.

    If the file cannot grow, as on a full disk, the run is not disturbed: there is one warning, and
    the rows wait in memory until they can be written. The file never ends in half a row.
    """

    def __init__(self, path: Path, rows: Iterable[Point] = ()) -> None:
        self.some_rows: list[Point] = []
        """The 1st, 2nd, 4th, 8th... and the latest: enough to tell this file from another run's."""
        self._count = 0
        with replacing(path) as file:
            file.write(f"{HEADER}\n".encode())
            file.writelines(map(self._line, rows))
        self._path = path
        self._waiting = bytearray()
        self._next_try = -math.inf
        self._warned = False
        self._dropped = 0

    def _line(self, row: Point) -> bytes:
        if self._count.bit_count() > 1:  # the one before was kept only for being the latest
            self.some_rows.pop()
        self.some_rows.append(row)
        self._count += 1
        return "{},{}\n".format(*row).encode()

    def add(self, row: Point) -> None:
        if len(self._waiting) < _MOST_WAITING_BYTES:
            self._waiting += self._line(row)
        else:
            self._dropped += 1
        if time.monotonic() >= self._next_try:
            self._catch_up()

    def _catch_up(self) -> None:
        try:
            self._append()
        except FileError as error:
            self._next_try = time.monotonic() + _SECONDS_BETWEEN_TRIES
            if not self._warned:
                self._warned = True
                warnings.warn(f"{error} The run goes on, and will try again.", stacklevel=2)

    def require_whole(self) -> None:
        try:
            self._append()
        except FileError as error:
            missing = self._waiting.count(b"\n") + self._dropped
            raise FileError(f"{error} It lacks {missing:,} of its rows.") from error
        if self._dropped:
            raise FileError(
                f"{self._path} lacks {self._dropped:,} rows from while it could not be written."
            )

    def _append(self) -> None:
        if not self._waiting:
            return
        with reporting("write", self._path), self._path.open("ab", buffering=0) as file:
            length, written = file.tell(), 0
            try:
                while written < len(self._waiting):
                    written += file.write(self._waiting[written:])
            except OSError:
                file.truncate(length)
                raise
        self._waiting.clear()


def read_rows(path: Path) -> Iterator[Point]:
    with reporting("read", path), path.open(encoding="utf-8-sig", errors="replace") as file:
        if file.readline().strip() not in (HEADER, ""):
            raise FileError(f"{path} is not this run's population file: its header differs.")
        for number, line in enumerate(file, 2):
            if not line.endswith("\n") or not line.strip():  # the end of a killed run
                continue
            if not (row := _ROW.fullmatch(line.strip())):
                raise FileError(f"{path}, line {number}: expected {HEADER}.")
            yield int(row[1]), int(row[2])
