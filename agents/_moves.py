"""What the shopper's actions do, and the search for a way through its map."""

import numpy as np

from fogwalk.learning import Component, Task
from fogwalk.learning.component import Scratch

from ._store_map import AHEAD_X, AHEAD_Y, StoreMap

STAY = 4  # a move is one of the four ways relative to the heading, or this
NOTHING = 4 * STAY  # an effect is 4 × its move + its quarter turns
USUAL_EFFECTS = {"up": 0, "right": 4, "down": 8, "left": 12, "forward": 0}
USUAL_EFFECTS |= {"turn right": NOTHING + 1, "turn left": NOTHING + 3}
TRIES = 8  # of an action whose name says nothing
NAME_WORTH = 100  # in tries: more than one odd place, such as a cliff beside the start, can give
X, Y, HEADING, STEPS, PARENT, ACTION, POSE = range(7)  # the columns of a search


class Effects(Component):
    """Each action is taken to do what it has most often done, when it has done anything."""

    def __init__(self, task: Task) -> None:
        self.effect = task.table("action", fill=NOTHING, dtype=np.int64)
        self.count = task.table("action", NOTHING + 4, dtype=np.int64)
        self.untried = task.table("action", fill=TRIES, dtype=np.int64)
        self.has_slipped = False
        for action, name in enumerate(task.action_names):
            if name in USUAL_EFFECTS:
                self.effect[action], self.untried[action] = USUAL_EFFECTS[name], 0
                self.count[action, USUAL_EFFECTS[name]] = NAME_WORTH

    def record(self, action: int, dx: int, dy: int, heading: int, new_heading: int) -> None:
        move = STAY
        for way in range(4):
            if dx == AHEAD_X[way] and dy == AHEAD_Y[way]:
                move = (way - heading) & 3
        effect, usual = 4 * move + ((new_heading - heading) & 3), int(self.effect[action])
        self.untried[action] = max(int(self.untried[action]) - 1, 0)
        if effect != NOTHING:
            self.has_slipped |= usual not in (effect, NOTHING)
            self.count[action, effect] += 1
            if self.count[action, effect] > self.count[action, usual]:
                self.effect[action] = effect

    def result(self, action: int, x: int, y: int, heading: int) -> tuple[int, int, int]:
        move, turn = int(self.effect[action]) >> 2, int(self.effect[action]) & 3
        if move != STAY:
            x, y = x + AHEAD_X[(heading + move) & 3], y + AHEAD_Y[(heading + move) & 3]
        return x, y, (heading + turn) & 3


class Search(Component):
    """The queue of a breadth-first search over *poses*, which are cells with a heading.

    A way that is chosen from it is kept as an action for each pose on it. So the shopper needs no
    new search until it has news, or slips off every way that it has planned since.
    """

    def __init__(self, task: Task, store: StoreMap) -> None:
        self.headings = 4 if task.has_headings else 1
        poses = store.places * self.headings
        self.queue = task.table(poses, POSE + 1, dtype=np.int32).view(Scratch)
        self.entry_of = task.table(poses, dtype=np.int32).view(Scratch)
        self.length = 0
        self.advice = task.table(poses, dtype=np.int64)  # plan × actions + action
        self.actions = task.actions
        self.plan = 1

    def pose(self, place: int, heading: int) -> int:
        return place * self.headings + heading

    def start(self, pose: int, x: int, y: int, heading: int, last_action: int) -> None:
        self.length = 0
        self.add(pose, x, y, heading, self.length - 1, last_action)

    def add(self, pose: int, x: int, y: int, heading: int, parent: int, action: int) -> None:
        """Unless the pose is in the queue already. The first one has the parent -1."""
        entry = int(self.entry_of[pose])  # it may be left over from any earlier search
        if entry < self.length and self.queue[entry, POSE] == pose:
            return
        entry, queue = self.length, self.queue
        self.entry_of[pose], queue[entry, POSE] = entry, pose
        queue[entry, X], queue[entry, Y], queue[entry, HEADING] = x, y, heading
        queue[entry, PARENT], queue[entry, ACTION] = parent, action
        queue[entry, STEPS] = int(queue[parent, STEPS]) + 1 if parent >= 0 else 0
        self.length += 1

    def follow(self, entry: int, last_action: int) -> None:
        """Take the way to this entry, and then one action more."""
        action = last_action
        while entry >= 0:
            self.advice[self.queue[entry, POSE]] = self.plan * self.actions + action
            entry, action = int(self.queue[entry, PARENT]), int(self.queue[entry, ACTION])

    def advised(self, pose: int) -> int:
        """The planned action, or a negative number if there is none."""
        return int(self.advice[pose]) - self.plan * self.actions

    def drop_plan(self) -> None:
        self.plan += 1
