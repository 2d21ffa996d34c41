"""`Work`: which file a universe belongs to, and whether that file is up to date."""

from pathlib import Path

from gpulife import formats
from gpulife.errors import FileError
from gpulife.patterns import overwriting
from gpulife.viewer.simulation.timeline import Timeline


class Work:
    """It lasts through edits, runs and new grids. Clear, Random and Open each begin another."""

    def __init__(self) -> None:
        self.path: Path | None = None
        self._saved: tuple[Timeline, int] | None = None

    def matches(self, path: Path, timeline: Timeline, generation: int) -> None:
        """Notes that a file has just been opened or saved."""
        self.path, self._saved = path, (timeline, generation)

    def can_replace_its_file(self, generation: int) -> bool:
        """With that generation. Any other than the file's own would lose what the file holds."""
        if not (self.path and self._saved and self._saved[1] == generation):
            return False
        try:
            overwriting.require_no_checkpoint(self.path)
            overwriting.require_all_to_be_kept(self.path)
        except FileError:
            return False
        return can_be_written(self.path)

    def is_saved(self, timeline: Timeline, generation: int) -> bool:
        return self._saved == (timeline, generation)

    def has_unsaved_drawing(self, timeline: Timeline) -> bool:
        saved = self._saved[0].drawing if self._saved else None
        return timeline.drawing not in (None, saved)


def can_be_written(path: Path) -> bool:
    return path.suffix.lower() == ".npz" or formats.writer_for(path) is not None
