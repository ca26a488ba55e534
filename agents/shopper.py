"""Mapping a store, and searching first where its departments say that the goal is."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from fogwalk.arrays import Floats
from fogwalk.learning import (
    UNSEEN,
    Agent,
    AgentParams,
    Equation,
    Family,
    Field,
    Percept,
    Rng,
    Step,
    Task,
    Term,
    at_start,
    name_terms,
    named_terms,
)
from fogwalk.learning.relations import Relations

from . import _shopper_mind as mind
from ._guess import Guess
from ._moves import ACTION, HEADING, STEPS, Effects, Search, X, Y
from ._store_map import FINISH, HAZARD, PAGE, SAFE, UNTRIED, StoreMap

SEARCHING, SURVEYING, GOING, SHORTENING, COMBING, TRYING = range(6)
PHASES = (
    "looking for the goal",
    "mapping the store",
    "going to the goal",
    "trying a short cut",
    "visiting every cell",
    "trying out its actions",
)
MOST_FRONTIERS = 12  # compared in one search, which keeps its cost from growing with the store
MOST_DETOUR = 16  # steps beyond the nearest frontier
RAY = (1, 2, 3, 4, 5, 7, 10, 15)  # how far behind a frontier the unseen cells are sampled
BESIDE_SHELF, ALONG_SHELF = 0.1, 0.5  # shelves are long, so little is new beside a known one
HEAD_START = 6.0  # in steps; a frontier's worth falls as the cube of its distance plus this
HOPE = 2  # steps by which the goal may reach nearer than it has been seen to


class Shopper(Agent):
    """Maps what it sees, and looks first where other stores suggest that the goal is.

    A *frontier* is an unseen cell beside one that it can walk to.
    """

    title = "Shopper"
    family = Family.STORES
    needs_symbols = needs_sight = needs_cell = has_memory = True
    gives_handover = takes_handover = Relations.kind

    class Params(AgentParams):
        survey: bool = Field(
            False,
            description="Map the whole store before going to the goal",
            json_schema_extra=at_start,
        )
        trust: float = Field(
            1.2,
            ge=0,
            le=5,
            description="How strongly the relations guide it",
            json_schema_extra=at_start,
        )

    def setup(self, task: Task) -> None:
        self.knows_goal = False
        self.poses_searched = task.table(1)  # for each step, up to the first goal
        self._store = StoreMap(task)
        self._guess = Guess(task)
        self._effects = Effects(task)
        self._search = Search(task, self._store)
        self._combed = task.table(self._store.places, dtype=bool)
        self._phase = SURVEYING if self.survey else SEARCHING
        self._target_x = self._target_y = 0
        self._is_short_sighted = task.view_size < 5  # so it never sees past a symbol
        self._last_action = 0
        self._steps = self._searched = 0

    def begin(self, seen: Percept) -> None:
        x, y = seen.cell
        self._guess.enter(x, y, self._store)
        if self._phase != GOING:
            self._search.drop_plan()
        self._look(seen)
        self._last_action = self.rng.below(self.actions)

    def act(self, seen: Percept, rng: Rng) -> int:
        action = self._decide(seen)
        return action if action >= 0 else rng.below(self.actions)

    def learn(self, step: Step) -> None:
        self._feel(step)
        self._look(step.next)
        self._last_action = step.action
        self._steps += 1
        if step.reached_goal and not self.knows_goal:
            self.knows_goal, self.poses_searched[0] = True, self._searched / self._steps
            self._search.drop_plan()

    def _feel(self, step: Step) -> None:
        """Learn from the move what sight cannot tell: slips, pits, and floor that is barred."""
        store, effects = self._store, self._effects
        (x, y), (new_x, new_y) = step.seen.cell, step.next.cell
        meant_x, meant_y, _ = effects.result(step.action, x, y, step.seen.heading)
        meant, moved = store.own_place(meant_x, meant_y), abs(new_x - x) + abs(new_y - y)
        if moved <= 1:
            effects.record(step.action, new_x - x, new_y - y, step.seen.heading, step.next.heading)
        elif meant >= 0 and store.outcome[meant] == UNTRIED:  # it was sent back to the start
            store.note_outcome(meant_x, meant_y, HAZARD)
            self._search.drop_plan()
        has_missed = (meant_x != x or meant_y != y) and (meant_x != new_x or meant_y != new_y)
        if has_missed and meant >= 0:
            store.note_bump(meant)
            if self._is_barred(meant, self._is_short_sighted):
                self._search.drop_plan()
        if moved:
            outcome = FINISH if step.reached_goal else HAZARD if step.terminated else SAFE
            if outcome == HAZARD or store.is_finish(new_x, new_y) != step.reached_goal:
                self._search.drop_plan()
            store.note_outcome(new_x, new_y, outcome)

    def _look(self, seen: Percept) -> None:
        store, (x, y) = self._store, seen.cell
        cells_seen = store.cells_seen
        has_news = store.take_in(seen)
        has_news |= self._guess.revise(store)
        self._combed[store.place(x, y)] = True
        if self._phase == COMBING:
            has_news |= bool(self._combed[store.place(self._target_x, self._target_y)])
        elif self._phase == GOING:
            has_news |= store.cells_seen > cells_seen
        else:
            has_news |= store.at(self._target_x, self._target_y) != UNSEEN
        if has_news:
            self._search.drop_plan()

    def _decide(self, seen: Percept) -> int:
        """The planned action, or a negative number if it has to try one at random."""
        for action in range(self.actions):
            if self._effects.untried[action] > 0:
                self._phase = TRYING
                return -1
        (x, y), search = seen.cell, self._search
        pose = search.pose(self._store.place(x, y), seen.heading)
        if search.advised(pose) < 0:
            if self._phase != GOING:
                search.drop_plan()
            search.start(pose, x, y, seen.heading, self._last_action)
            if not self._plan():
                self._comb()
            self._searched += search.length
        return search.advised(pose)

    def _plan(self) -> bool:
        """Search outwards for the goal and for frontiers, and take the way to the best of them."""
        store, search, queue = self._store, self._search, self._search.queue
        wants_goal = (self.knows_goal or store.goal_cells > 0) and not self.survey
        is_bold = self.knows_goal and self._is_short_sighted
        finish = frontier = finish_action = frontier_action = -1
        frontiers = nearest = entry = 0
        best = -np.inf
        while entry < search.length:
            steps = int(queue[entry, STEPS])
            if wants_goal:
                if finish >= 0:
                    break
            elif frontiers >= MOST_FRONTIERS or (frontiers and steps > nearest + MOST_DETOUR):
                break
            x, y, heading = int(queue[entry, X]), int(queue[entry, Y]), int(queue[entry, HEADING])
            for turn in range(self.actions):  # straight on comes first, as it shows the most
                action = (int(queue[entry, ACTION]) + turn) % self.actions
                new_x, new_y, new_heading = self._effects.result(action, x, y, heading)
                place, has_moved = store.place(new_x, new_y), new_x != x or new_y != y
                if has_moved and self._is_barred(place, is_bold):
                    continue
                if store.content[place] == UNSEEN:
                    nearest = nearest if frontiers else steps
                    frontiers += 1
                    worth = self._worth(x, y, new_x, new_y, steps)
                    if worth > best:
                        best, frontier, frontier_action = worth, entry, action
                elif has_moved and store.is_finish(new_x, new_y):
                    if finish < 0:
                        finish, finish_action = entry, action
                else:
                    pose = search.pose(place, new_heading)
                    search.add(pose, new_x, new_y, new_heading, entry, action)
            entry += 1
        if finish >= 0 and not self.survey:
            is_short_cut = self.knows_goal and -best < int(queue[finish, STEPS]) + 1
            frontier = frontier if is_short_cut else -1
        if frontier >= 0:
            phase = SURVEYING if self.survey else SHORTENING if self.knows_goal else SEARCHING
            self._take(frontier, frontier_action, phase)
        elif finish >= 0:
            self._take(finish, finish_action, GOING)
        return frontier >= 0 or finish >= 0

    def _worth(self, x: int, y: int, new_x: int, new_y: int, steps: int) -> float:
        """Of the frontier (new_x, new_y), which is entered from (x, y) after this many steps."""
        store = self._store
        if self.knows_goal and not self.survey:  # minus the shortest route that could pass it
            return -float(steps + 1 + max(store.steps_to_goal_box(new_x, new_y) - 1 - HOPE, 0))
        dx, dy = new_x - x, new_y - y
        chance = self._weight(new_x, new_y) + self._behind(new_x, new_y, dx, dy)
        for side in (-1, 1):
            side_x, side_y = side * dy, side * dx
            chance += self._behind(new_x, new_y, dx + side_x, dy + side_y)
            chance += self._behind(new_x, new_y, side_x, side_y) / 2
        if self._is_flanked(new_x, new_y, dy, dx):
            chance *= BESIDE_SHELF
        if self._is_flanked(x, y, dy, dx):
            chance *= ALONG_SHELF
        cost = steps + HEAD_START
        worth = chance / (cost * cost * cost)
        name_terms(frontier=(new_x, new_y), worth=(worth, chance, steps))
        return worth

    def _behind(self, x: int, y: int, dx: int, dy: int) -> float:
        """The guess, summed along a ray until it meets a cell that has been seen."""
        total = 0.0
        for distance in RAY:
            if self._store.at(x + distance * dx, y + distance * dy) != UNSEEN:
                break
            total += self._weight(x + distance * dx, y + distance * dy)
        return total

    def _weight(self, x: int, y: int) -> float:
        return 1.0 if self.survey else self._guess.weight(x, y, self.trust)

    def _is_flanked(self, x: int, y: int, dx: int, dy: int) -> bool:
        store = self._store
        return store.is_solid(store.at(x + dx, y + dy)) or store.is_solid(store.at(x - dx, y - dy))

    def _is_barred(self, place: int, is_bold: bool) -> bool:
        """When bold, it tries symbols that it has never seen to block anything."""
        store = self._store
        content, outcome = int(store.content[place]), int(store.outcome[place])
        if outcome == HAZARD or store.bumps[place] >= (12 if self._effects.has_slipped else 3):
            return True
        if outcome != UNTRIED or (is_bold and content >= 0 and store.clearness[content] == 0):
            return False
        return store.is_solid(content)

    def _comb(self) -> None:
        """With nothing left to see and no goal, walk to the nearest cell not yet stood on."""
        store, search, queue = self._store, self._search, self._search.queue
        search.length, entry = 1, 0
        while entry < search.length:
            x, y, heading = int(queue[entry, X]), int(queue[entry, Y]), int(queue[entry, HEADING])
            for turn in range(self.actions):
                action = (int(queue[entry, ACTION]) + turn) % self.actions
                new_x, new_y, new_heading = self._effects.result(action, x, y, heading)
                place = store.place(new_x, new_y)
                if self._is_barred(place, True):
                    continue
                if not self._combed[place]:
                    self._take(entry, action, COMBING)
                    return
                search.add(
                    search.pose(place, new_heading), new_x, new_y, new_heading, entry, action
                )
            entry += 1
        # It has been everywhere, so one of the obstacles that it has met may be a mistake.
        self._phase = COMBING
        for place in range(PAGE**2 * (store.pages + 1)):
            self._combed[place], store.bumps[place] = False, 0
            if store.outcome[place] == HAZARD:
                store.outcome[place] = UNTRIED

    def _take(self, entry: int, action: int, phase: int) -> None:
        search, queue = self._search, self._search.queue
        if phase != self._phase:
            search.drop_plan()
        search.follow(entry, action)
        x, y, heading = int(queue[entry, X]), int(queue[entry, Y]), int(queue[entry, HEADING])
        self._target_x, self._target_y, _ = self._effects.result(action, x, y, heading)
        self._phase = phase

    def action_probabilities(self, seen: Percept) -> Floats:
        if (action := self._decide(seen)) < 0:
            return np.full(self.actions, 1 / self.actions)
        return np.array([float(each == action) for each in range(self.actions)])

    def status(self) -> dict[str, str]:
        return {"Phase": PHASES[self._phase], **mind.status(self.task, self._guess)}

    def pictures(self) -> Mapping[str, Any]:
        return mind.pictures(self.task, self._store, self._guess, self.trust)

    def explain(self, step: Step, before: Self) -> list[str | Equation]:
        target = self._target_x, self._target_y
        is_same = (target, self._phase) == ((before._target_x, before._target_y), before._phase)
        aim = f"It was {PHASES[self._phase]}"
        if self._phase != TRYING:
            aim += ", and kept to its way to" if is_same else ", and set out for"
            aim += f" {target[0]},{target[1]}"
        lines: list[str | Equation] = [aim]
        if weighed := [terms for at, terms in named_terms("frontier", "worth") if at == target]:
            worth, chance, steps = max(weighed)
            lines.append(
                Equation(
                    "worth(f) = G / (d + h)³",
                    Term("G", "weight of the unseen cells behind it", chance),
                    Term("d", "steps to get there", steps),
                    Term("h", "head start", HEAD_START),
                    result=worth,
                    name="worth of the best frontier",
                    at=f"{target[0]},{target[1]}",
                )
            )
        return [
            *lines,
            *mind.news(self.task, self._store, self._guess, before._store, before._guess),
        ]

    def hand_over(self) -> Relations | None:
        cells, places = self._store.seen_cells()
        content, names = self._store.confirmed[places], self.task.symbol_names
        symbols = {names[each]: cells[content == each] for each in np.unique(content[content >= 0])}
        earlier: Relations | None = self.task.handover
        if not symbols:
            return earlier
        entrance = np.array([[self._guess.entrance_x, self._guess.entrance_y]])
        here = Relations.of_map(symbols, entrance, cells)
        return earlier + here if earlier else here

    def inherit(self, earlier: Self) -> None:
        # Its map is of the world as it was. The relations come with the handover.
        if not self.task.has_world_of(earlier.task):
            self.setup(self.task)
