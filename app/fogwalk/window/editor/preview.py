"""A document as it looks now, and what is known so far about whether it works."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from fogwalk.arrays import Ints
from fogwalk.window.platform import clock
from fogwalk.window.session.ui_queue import Latest, UiQueue
from fogwalk.world import Grid, InvalidFile, Symbols, World, WorldSource, world_from_source
from fogwalk.world.edit.document import Document
from fogwalk.world.edit.draft import Draft
from fogwalk.world.edit.reachability import Survey, survey

_CELLS_SURVEYED_A_SECOND = 2e6  # during a stroke, so that a large map leaves time for frames
_MOST_REDRAWN_LIVE = 400  # instances of symbols


class Preview:
    def __init__(self, document: Document, ui_queue: UiQueue) -> None:
        self.document = document
        # A half-drawn map has no model. One that pays nothing leaves the drawing to the grid.
        self.world: World = world_from_source(WorldSource(text='map = "SG"\ngoal_reward = 0'))
        self.grid = self.document.grid()
        self._next_survey = 0.0
        self._drawn_cells = document.cells
        self._drawn: Draft | None = None
        self._survey = Latest[Grid, Survey](ui_queue)
        self._check = Latest[Draft, Sequence[str]](ui_queue)
        self.refresh(is_at_rest=True)

    @property
    def survey(self) -> Survey | None:
        """It may be a moment behind the brush."""
        surveyed = self._survey.key
        fits = surveyed is not None and surveyed.solid.shape == self.grid.solid.shape
        return self._survey.answer if fits else None

    @property
    def problems(self) -> Sequence[str]:
        """Why the world could not be run, when it was last checked."""
        return self._check.answer or ()

    @property
    def is_checked(self) -> bool:
        return self._check.key == self.document.draft and self._survey.key is self.grid

    def undrawn_cells(self) -> Ints:
        """The (x, y) cells of a stroke that `world` will show only when the stroke ends."""
        cells = self.document.cells
        if self.document.draft == self._drawn or cells.shape != self._drawn_cells.shape:
            return np.empty((0, 2), int)
        return np.argwhere(cells != self._drawn_cells)[:, ::-1]

    def refresh(self, *, is_at_rest: bool) -> None:
        """Follow the document. The full check is slow, so it waits for the end of a stroke."""
        document = self.document
        shown = self.world.symbols
        is_slow_to_draw = shown is not None and len(shown.instance_symbol) > _MOST_REDRAWN_LIVE
        if document.draft != self._drawn and (is_at_rest or not is_slow_to_draw):
            self._drawn, self.grid = document.draft, document.grid()
            self._drawn_cells = document.cells.copy()
            symbols = Symbols(self.grid, 0) if self.grid.symbol_names else None
            goal = document.spec.goal if isinstance(document.spec.goal, str) else None
            self.world = replace(self.world, grid=self.grid, symbols=symbols, goal=goal)
        if is_at_rest or clock.now() > self._next_survey:
            self._next_survey = clock.now() + self.grid.solid.size / _CELLS_SURVEYED_A_SECOND
            self._survey.want(self.grid, partial(survey, self.grid))
        if is_at_rest:
            self._check.want(document.draft, partial(self._find_problems, document.draft))

    def _find_problems(self, draft: Draft) -> Sequence[str]:
        try:
            world_from_source(self.document.source(draft))
        except InvalidFile as error:
            return [problem.message for problem in error.problems]
        return ()
