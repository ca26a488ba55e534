"""Fresh POMDPs, as .pomdp text, to measure the solver on models that it was not tuned to."""

import itertools
import math
from collections import Counter

import numpy as np

COMPASS = ((0, -1), (1, 0), (0, 1), (-1, 0))


def text(states, actions, starts, moves, shows, pays, discount=0.95):
    """`moves(s, a)` and `shows(a, s)` give (what, chance) pairs, and `pays(s, a)` a reward."""
    number, signals, lines = {state: index for index, state in enumerate(states)}, {}, []
    for action, state in itertools.product(range(actions), states):
        after, seen = Counter(), Counter()
        for other, chance in moves(state, action):
            after[number[other]] += float(chance)
        for signal, chance in shows(action, state):
            seen[signals.setdefault(signal, len(signals))] += float(chance)
        row = f"{action} : {number[state]}"
        lines += [f"T: {row} : {other} {chance:.12f}" for other, chance in after.items() if chance]
        lines += [f"O: {row} : {signal} {chance:.12f}" for signal, chance in seen.items() if chance]
        if reward := pays(state, action):
            lines.append(f"R: {row} : * : * {reward:.6f}")
    head = [f"discount: {discount}", "values: reward", f"states: {len(states)}"]
    head += [f"actions: {actions}", f"observations: {len(signals)}"]
    head += ["start: " + " ".join(f"{(each in starts) / len(starts):.12f}" for each in states)]
    return "\n".join([*head, *sorted(lines, key=lambda line: "TOR".index(line[0])), ""])


def rocks(rng, side=6, count=6):
    """A rover samples rocks whose worth it can sense from afar, and leaves to the east."""
    cells = list(itertools.product(range(side), repeat=2))
    places = [cells[index] for index in rng.choice(len(cells), count, replace=False)]
    states = [*itertools.product(cells, range(2**count)), "gone"]

    def moves(state, action):
        if state == "gone" or action > 4:
            return [(state, 1)]
        (x, y), good = state
        if action == 4:
            return [
                (((x, y), good & ~(1 << places.index((x, y))) if (x, y) in places else good), 1)
            ]
        cell = x + COMPASS[action][0], y + COMPASS[action][1]
        return [("gone" if cell[0] == side else (cell, good) if cell in cells else state, 1)]

    def shows(action, state):
        if state == "gone" or action < 5:
            return [(0, 1)]
        right = (1 + 2 ** (-math.dist(state[0], places[action - 5]) / 4)) / 2
        is_good = state[1] >> (action - 5) & 1
        return [(is_good, right), (1 - is_good, 1 - right)]

    def pays(state, action):
        if state != "gone" and action == 4 and state[0] in places:
            return 10 if state[1] >> places.index(state[0]) & 1 else -10
        return 10 * (state != "gone" and action == 1 and state[0][0] == side - 1)

    starts = {((0, side // 2), good) for good in range(2**count)}
    return text(states, 5 + count, starts, moves, shows, pays)


def maze(rng, side=13):
    """A robot with four unreliable wall sensors must find one cell and say that it is there."""
    cells = [cell for cell in itertools.product(range(side), repeat=2) if rng.random() > 0.25]
    goal = cells[len(cells) // 2]

    def toward(cell, way):
        other = cell[0] + COMPASS[way % 4][0], cell[1] + COMPASS[way % 4][1]
        return other if other in cells else cell

    def moves(cell, action):
        if cell == "done" or action == 4:
            return [("done", 1)]
        return [(toward(cell, action + turn), 0.1 if turn else 0.8) for turn in (-1, 0, 1)]

    def shows(_, cell):
        walls = [cell == "done" or toward(cell, way) == cell for way in range(4)]
        for seen in itertools.product((False, True), repeat=4):
            yield seen, np.where(np.equal(seen, walls), 0.9, 0.1).prod()

    def pays(cell, action):
        return (cell != "done" and action == 4) * (10 if cell == goal else -10)

    return text([*cells, "done"], 5, set(cells), moves, shows, pays)


def machines(rng, parts=4, levels=3):
    """Parts wear unseen. Produce, inspect one, or replace them all."""
    wear = rng.uniform(0.03, 0.1, parts)
    states = list(itertools.product(range(levels), repeat=parts))

    def moves(state, action):
        if action:
            yield states[0] if action == 1 else state, 1
            return
        for worn in itertools.product((0, 1), repeat=parts):
            after = tuple(np.minimum(np.add(state, worn), levels - 1).tolist())
            yield after, np.where(worn, wear, 1 - wear).prod()

    def quality(state):
        return math.prod(1 - 0.2 * level for level in state)

    def shows(action, state):
        fine = quality(state) if action < 2 else 0.95 - 0.9 * state[action - 2] / (levels - 1)
        return [("fine", fine), ("faulty", 1 - fine)]

    def pays(state, action):
        return quality(state) if action == 0 else -3 if action == 1 else 0.4

    return text(states, 2 + parts, {states[0]}, moves, shows, pays, discount=0.98)


def chase(rng, side=5):
    """A hunter who knows its own cell hears roughly how far away its wandering prey is."""
    cells = [cell for cell in itertools.product(range(side), repeat=2) if rng.random() > 0.1]
    states = [*itertools.product(cells, repeat=2), "caught"]

    def toward(cell, way):
        other = cell[0] + COMPASS[way][0], cell[1] + COMPASS[way][1]
        return other if other in cells else cell

    def moves(state, action):
        if state == "caught" or (action == 4 and state[0] == state[1]):
            return [("caught", 1)]
        hunter = state[0] if action == 4 else toward(state[0], action)
        flees = [((hunter, toward(state[1], way)), 0.1) for way in range(4)]
        return [((hunter, state[1]), 0.6), *flees]

    def shows(_, state):
        if state == "caught":
            return [(state, 1)]
        heard = 0.9 * 0.5 ** math.dist(*state)
        return [((state[0], True), heard), ((state[0], False), 1 - heard)]

    def pays(state, action):
        return 0 if state == "caught" else -1 if action < 4 else 10 if len(set(state)) == 1 else -5

    starts = {(cells[0], prey) for prey in cells}
    return text(states, 5, starts, moves, shows, pays)


def unstructured(rng, states=40, actions=4, signals=6):
    """Random tables."""

    def some(count, among):
        return zip(rng.choice(among, count, False), rng.dirichlet(np.ones(count)), strict=True)

    return text(
        range(states),
        actions,
        range(states),
        lambda *_: some(3, states),
        lambda *_: some(3, signals),
        lambda *_: rng.normal(),
    )


FAMILIES = (rocks, maze, machines, chase, unstructured)
