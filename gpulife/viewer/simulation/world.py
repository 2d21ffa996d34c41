"""The universe in the window, with where it started from and what has been done to it."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

from gpulife.cells.rect import Rect
from gpulife.errors import GpulifeError, InvalidValueError
from gpulife.rules import Rule
from gpulife.universes import internals
from gpulife.universes.space import Space
from gpulife.viewer.shared.region import Cell, Grid, grid_of, require_to_fit
from gpulife.viewer.simulation import drawings, edits, spaces
from gpulife.viewer.simulation.edits import Edit, Erase, Stamp, most_bytes, restoring
from gpulife.viewer.simulation.history import MOST_BYTES, History, Moment
from gpulife.viewer.simulation.recipe import Recipe, is_light
from gpulife.viewer.simulation.run import Run
from gpulife.viewer.simulation.timeline import Change, SetRule, Timeline
from gpulife.viewer.simulation.work import Work

_UNSEEN_SECONDS = 0.3  # going back shows no earlier generation if it takes less than this
_MOST_SET_ASIDE = 8


@dataclass
class Stroke:
    """One drag of the pencil. It erases if it began on a live cell."""

    kind: type[Stamp] | None = None


class World:
    """A method that raises leaves the universe as it was. One that changes the timeline can be
    undone; `go_back` only moves along it."""

    def __init__(self, universe: Space, path: Path | None = None) -> None:
        self._borrowed = universe
        self._settings = internals.settings_of(universe)
        self.run = Run(universe, Timeline(Recipe.of(universe)))
        self.history, self.work = History(), Work()
        self.goal: int | None = None
        """A generation that was gone back to, while it is still being run up to."""
        self.jumps = 0
        """Goes up whenever the universe is replaced as a whole."""
        self.set_aside: list[Moment] = []
        """Universes with unsaved drawing, which something else has replaced."""
        if path:
            self._note_file(path)

    @property
    def universe(self) -> Space:
        return self.run.universe

    @property
    def timeline(self) -> Timeline:
        return self.run.timeline

    @property
    def grid(self) -> Grid:
        return grid_of(self.universe)

    @property
    def is_saved(self) -> bool:
        return self.work.is_saved(self.timeline, self.universe.generation)

    @property
    def has_unsaved_drawing(self) -> bool:
        """Drawing that has died out still counts: going back would show it."""
        is_blank = not self.universe.population and (
            self.universe.generation == self.timeline.start.generation
        )
        return self.work.has_unsaved_drawing(self.timeline) and not is_blank

    @property
    def seconds_to_return(self) -> float:
        """How long Undo would have to step, if the universe were replaced now."""
        if self.is_saved or is_light(self.universe):
            return 0
        return self.run.seconds_to_reach(self.universe.generation)

    # Editing

    def can_patch(self, *changes: Change) -> bool:
        """Whether the history has room for the cells that these would overwrite."""
        population = self.universe.population
        return sum(most_bytes(population, rect) for rect in _rects(changes)) <= MOST_BYTES // 2

    def edit(self, *changes: Edit | SetRule) -> None:
        """As one step of the history."""
        if not changes:
            return
        for rect in _rects(changes):
            require_to_fit(self.grid, rect)
        before = self._moment_before(changes)
        try:
            for change in changes:
                self.run.change(change)
        except (GpulifeError, MemoryError):
            if self.timeline is not before.timeline:  # as when cells were lifted, but cannot land
                self._swap_for(before)
            raise
        self.goal = None
        self.history.record(before)

    def draw(self, stroke: Stroke, start: Cell, end: Cell) -> None:
        if stroke.kind is None:
            stroke.kind = Erase if self.universe.to_numpy(*start, 1, 1).any() else Stamp
            self.edit(edits.stroke(stroke.kind, start, end, self.grid))
            return
        edit, past = edits.stroke(stroke.kind, start, end, self.grid), self.history.past
        if past and past[-1].patch:
            past[-1] = replace(past[-1], patch=restoring(self.universe, edit.rect) + past[-1].patch)
        self.run.change(edit)

    def set_rule(self, rule: Rule) -> None:
        if rule != self.universe.rule:
            self.edit(SetRule(rule))

    # Moving in time

    def go_back(self, generation: int) -> None:
        first = self.timeline.start.generation
        if generation < first:
            raise InvalidValueError(
                f"this universe starts at generation {first:,}, and Life cannot be run backwards."
            )
        self._go_to(replace(self._outline(), generation=generation))

    def reset(self) -> None:
        """Keeps the rule, and what was drawn on the first generation."""
        timeline, rule = self.timeline, self.universe.rule
        first, at_start = timeline.start.generation, timeline.cut(timeline.events_at_start)
        if self.universe.generation == first and at_start is timeline:
            return
        before = self._moment()
        self._go_to(self._start_of(at_start, self.work))
        if rule != self.universe.rule:
            self.run.change(SetRule(rule))
        self.history.record(before)
        if at_start.drawing is not timeline.drawing and self.work.has_unsaved_drawing(timeline):
            self._set_aside(before)

    def undo(self) -> None:
        self.history.undo(self._swap_for)

    def redo(self) -> None:
        self.history.redo(self._swap_for)

    # Replacing the universe

    def begin(self, start: Recipe) -> None:
        """Starts again from something new."""
        self.history.record(self._swap_for(self._start_of(Timeline(start), Work())))

    def bring_back(self) -> None:
        """The latest drawing that was set aside."""
        self.history.record(self._swap_for(self.set_aside[-1]))

    def resize(self, grid: Grid) -> bool:
        """Moves to another grid, and says whether every live cell came along."""
        old = self.universe
        new = spaces.empty(grid, old.rule, self._settings)
        spaces.copy_cells(old, new)
        is_complete = new.population == old.population
        self._move_to(new, self.work, self.timeline.drawing)
        return is_complete

    def open(self, path: Path) -> None:
        new = spaces.opened(path, self._settings)
        if grid_of(new) == self.grid and is_light(new):  # the caller's universe is kept in use
            with new:
                self.begin(Recipe.of(new))
        else:
            self._move_to(new, Work(), None)
        self._note_file(path)

    def save(self, path: Path) -> None:
        self.universe.save(path)
        self._note_file(path)

    def save_drawing(self, path: Path) -> None:
        """As it was when it was made."""
        generation = self.timeline.drawn_at
        if generation == self.universe.generation:
            self.universe.save(path)
        else:
            drawings.save(self._drawing(), path, self._settings)
        self.work.matches(path.absolute(), self.timeline, generation)

    @property
    def unsaved_drawings(self) -> list[Moment]:
        """It does not read the universe, which may have failed."""
        is_unsaved = self.work.has_unsaved_drawing(self.timeline)
        return [*self.set_aside, *[self._drawing()] * is_unsaved]

    def _drawing(self) -> Moment:
        generation = self.timeline.drawn_at
        return Moment(self.work, self.timeline, generation, self.run.checkpoint_before(generation))

    def close(self) -> None:
        if self.universe is not self._borrowed:
            self.universe.close()

    def _note_file(self, path: Path) -> None:
        self.work.matches(path.absolute(), self.timeline, self.universe.generation)

    def _move_to(self, new: Space, work: Work, drawing: object) -> None:
        timeline, before = Timeline(Recipe.of(new), earlier_drawing=drawing), self._moment()
        if work is not self.work and self.has_unsaved_drawing:
            self._set_aside(before)
        self.history.record(before)
        self.close()
        self.run, self.work, self.goal = Run(new, timeline), work, None
        self.jumps += 1

    # Moments

    def _start_of(self, timeline: Timeline, work: Work) -> Moment:
        return Moment(work, timeline, timeline.start.generation, timeline.beginning)

    def _outline(self) -> Moment:
        """The present, as something that can be run again. Nothing is copied."""
        generation = self.universe.generation if self.goal is None else self.goal
        return Moment(self.work, self.timeline, generation, self.run.checkpoint_before(generation))

    def _moment(self) -> Moment:
        """The present, with a copy of its cells if they are few enough."""
        moment = self._outline()
        if moment.checkpoint.generation < moment.generation and is_light(self.universe):
            return replace(moment, checkpoint=self.run.checkpoint())
        return moment

    def _moment_before(self, changes: tuple[Change, ...]) -> Moment:
        universe = self.universe
        if is_light(universe) or self.run.has_events_ahead or not self.can_patch(*changes):
            return self._moment()
        patch: list[Change] = [
            each for rect in _rects(changes) for each in restoring(universe, rect)
        ]
        if any(isinstance(change, SetRule) for change in changes):
            patch.append(SetRule(universe.rule))
        return replace(self._outline(), patch=tuple(patch))

    def _swap_for(self, moment: Moment) -> Moment:
        """Goes to a moment, and returns the one that it left."""
        if moment.patch and moment.generation <= self.universe.generation:
            present = self._moment_before(moment.patch)
            for change in moment.patch:
                self.run.change(change)
            if moment.generation == self.universe.generation:  # it is as if it had never been
                self.run.assume(moment.timeline)
            return present
        present, is_at_risk = self._moment(), self.has_unsaved_drawing
        self._go_to(moment)
        if is_at_risk and moment.work is not present.work:
            self._set_aside(present)
        return present

    def _go_to(self, moment: Moment) -> None:
        universe, start = self.universe, moment.timeline.start
        if start.grid != self.grid:
            universe = spaces.empty(start.grid, start.rule, self._settings)
            self.close()
        self.run.rewind(universe, moment.timeline, moment.generation, moment.checkpoint)
        self.work, self.jumps = moment.work, self.jumps + 1
        drawing = moment.timeline.drawing
        self.set_aside = [each for each in self.set_aside if each.timeline.drawing is not drawing]
        deadline = time.perf_counter() + _UNSEEN_SECONDS
        while universe.generation < moment.generation and time.perf_counter() < deadline:
            self.run.advance(moment.generation - universe.generation, _UNSEEN_SECONDS)
        self.goal = moment.generation if universe.generation < moment.generation else None

    def _set_aside(self, moment: Moment) -> None:
        self.set_aside = [*self.set_aside, moment][-_MOST_SET_ASIDE:]


def _rects(changes: tuple[Change, ...]) -> list[Rect]:
    return list(dict.fromkeys(change.rect for change in changes if isinstance(change, Edit)))
