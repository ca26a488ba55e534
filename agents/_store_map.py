"""The shopper's own map: what it has seen in each cell, and what happened when it went there."""

import numpy as np

from fogwalk.arrays import Ints
from fogwalk.learning import FLOOR, UNSEEN, WALL, Component, Percept, Task
from fogwalk.world.core.limits import MAP_SIDE

AHEAD_X, AHEAD_Y = (0, 1, 0, -1), (-1, 0, 1, 0)  # by heading: up, right, down, left
UNTRIED, SAFE, FINISH, HAZARD = range(4)  # what entering a cell has done
NO_SYMBOL = min(UNSEEN, FLOOR, WALL) - 1
PAGE = 8  # cells are stored in square pages of this side, which are handed out when first needed
MARGIN = 32  # off the edge of the largest map, as far as the shopper ever asks about
PAGES_ACROSS = (MAP_SIDE + 2 * MARGIN) // PAGE
MOST_VOTES = 6


class StoreMap(Component):
    """It grows in any direction. A cell's *place* is its index in the arrays.

    Sight can err, so each look at a cell is a vote, and `content` is the one in the lead. A symbol
    is *located* at the mean of the cells that are confirmed to hold it.
    """

    def __init__(self, task: Task) -> None:
        # The number of observations only bounds the memory: even a corridor fits in this.
        self.places = PAGE**2 * min(task.observations // 4 + 32, PAGES_ACROSS**2 + 1)
        self.page_at = task.table(PAGES_ACROSS, PAGES_ACROSS, dtype=np.int16)
        self.pages = 0  # page 0 stands for all that have not been handed out
        self.content = task.table(self.places, fill=UNSEEN, dtype=np.int16)
        self.votes = task.table(self.places, dtype=np.int8)
        self.confirmed = task.table(self.places, fill=NO_SYMBOL, dtype=np.int16)
        self.outcome = task.table(self.places, dtype=np.int8)
        self.bumps = task.table(self.places, dtype=np.int8)
        self.cells_seen = 0
        self.has_erred = False
        self.cells_of = task.table("symbol", dtype=np.int64)
        self.sum_x = task.table("symbol", dtype=np.int64)
        self.sum_y = task.table("symbol", dtype=np.int64)
        self.clearness = task.table("symbol", dtype=np.int64)  # above 0 if it blocks nothing
        names = task.symbol_names
        self.goal = names.index(task.goal) if task.goal in names else NO_SYMBOL
        self.goal_cells = 0  # confirmed or not
        self.goal_box = np.array([MAP_SIDE, MAP_SIDE, -1, -1])  # left, top, right, bottom

    def place(self, x: int, y: int) -> int:
        """For reading only."""
        page = int(self.page_at[(y + MARGIN) >> 3, (x + MARGIN) >> 3])
        return page << 6 | (y & 7) << 3 | x & 7

    def own_place(self, x: int, y: int) -> int:
        """For writing. It is -1 if the memory is full."""
        if self.place(x, y) < PAGE**2:
            if (self.pages + 2) * PAGE**2 > self.places:
                return -1
            self.pages += 1
            self.page_at[(y + MARGIN) >> 3, (x + MARGIN) >> 3] = self.pages
        return self.place(x, y)

    def at(self, x: int, y: int) -> int:
        return int(self.content[self.place(x, y)])

    def is_solid(self, content: int) -> bool:
        return content == WALL or (content >= 0 and int(self.clearness[content]) <= 0)

    def is_finish(self, x: int, y: int) -> bool:
        """Whether entering this cell is known, or expected, to reach the goal."""
        outcome = int(self.outcome[self.place(x, y)])
        if outcome != UNTRIED or self.goal_cells == 0:
            return outcome == FINISH
        if self.is_solid(self.goal):
            for way in range(4):
                if self.at(x + AHEAD_X[way], y + AHEAD_Y[way]) == self.goal:
                    return True
        return self.at(x, y) == self.goal

    def steps_to_goal_box(self, x: int, y: int) -> int:
        box = self.goal_box
        return int(max(box[0] - x, 0, x - box[2]) + max(box[1] - y, 0, y - box[3]))

    def note_outcome(self, x: int, y: int, outcome: int) -> None:
        place = self.own_place(x, y)
        if place >= 0:
            self.outcome[place], self.bumps[place] = outcome, 0
        if outcome == FINISH:
            self._widen_goal_box(x, y)

    def note_bump(self, place: int) -> None:
        """A move that was meant to enter this place did not."""
        self.bumps[place] = min(int(self.bumps[place]) + 1, 100)
        symbol = int(self.content[place])
        if symbol >= 0 and self.clearness[symbol] == 0:
            self.clearness[symbol] = -1

    def take_in(self, seen: Percept) -> bool:
        """Returns whether what was seen calls for a new plan."""
        view, (x, y), heading = seen.view, seen.cell, seen.heading
        radius, ahead_x, ahead_y = len(view) // 2, AHEAD_X[heading], AHEAD_Y[heading]
        has_news = False
        for row in range(len(view)):
            for column in range(len(view)):
                content = int(view[row, column])
                if content != UNSEEN:
                    ahead, right = radius - row, column - radius
                    there_x = x + ahead * ahead_x - right * ahead_y
                    there_y = y + ahead * ahead_y + right * ahead_x
                    place = self.place(there_x, there_y)
                    if self.content[place] != content or self.votes[place] < MOST_VOTES:
                        has_news |= self._vote(there_x, there_y, content)
        return self._see_through(view) or has_news

    def _vote(self, x: int, y: int, content: int) -> bool:
        place = self.own_place(x, y)
        if place < 0:
            return False
        held, votes = int(self.content[place]), int(self.votes[place])
        self.cells_seen += int(held == UNSEEN)
        self.has_erred |= held not in (UNSEEN, content)
        is_replaced = held != content and votes <= 1
        if is_replaced:
            self.content[place], votes = content, 1
            self.goal_cells += int(content == self.goal) - int(held == self.goal)
        else:
            votes += 1 if held == content else -1
        self.votes[place] = votes
        if is_replaced or self.confirmed[place] != self.content[place]:
            is_sure = votes > 1 or not self.has_erred
            self._confirm(x, y, int(self.content[place]) if is_sure else NO_SYMBOL)
        return is_replaced and (held != UNSEEN or content == self.goal)

    def _confirm(self, x: int, y: int, content: int) -> None:
        place = self.place(x, y)
        for symbol, sign in ((int(self.confirmed[place]), -1), (content, 1)):
            if symbol >= 0:
                self.cells_of[symbol] += sign
                self.sum_x[symbol] += sign * x
                self.sum_y[symbol] += sign * y
        self.confirmed[place] = content
        if content == self.goal and content >= 0:
            self._widen_goal_box(x, y)

    def _widen_goal_box(self, x: int, y: int) -> None:
        box = self.goal_box
        box[0], box[1] = min(int(box[0]), x), min(int(box[1]), y)
        box[2], box[3] = max(int(box[2]), x), max(int(box[3]), y)

    def _see_through(self, view: Ints) -> bool:
        """A symbol that the shopper can stand on, or see straight past, is no obstacle."""
        radius, has_news = len(view) // 2, False
        for way in range(4):
            for distance in range(int(way > 0), max(radius, 1)):
                row, column = radius + distance * AHEAD_Y[way], radius + distance * AHEAD_X[way]
                symbol = int(view[row, column])
                if symbol >= 0:
                    clear = (
                        distance == 0 or view[row + AHEAD_Y[way], column + AHEAD_X[way]] != UNSEEN
                    )
                    was_solid = self.is_solid(symbol)
                    self.clearness[symbol] += 1 if clear else -1
                    has_news |= was_solid != self.is_solid(symbol)
        return has_news

    def seen_cells(self) -> tuple[Ints, Ints]:
        """The (x, y) of every cell that has been seen, and its place. This is not compiled."""
        rows, columns = np.nonzero(self.page_at)
        down, across = np.divmod(np.arange(PAGE**2), PAGE)
        places = self.page_at[rows, columns, None].astype(np.int64) * PAGE**2 + np.arange(PAGE**2)
        cells = np.stack([columns[:, None] * PAGE + across, rows[:, None] * PAGE + down], axis=-1)
        is_seen = self.content[places] != UNSEEN
        return cells[is_seen] - MARGIN, places[is_seen]
