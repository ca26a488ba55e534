"""Numbering a changed world's observations so that the numbers an agent has stored still hold.

An observation keeps its number for good. One that can no longer occur leaves its number unused,
and a new one gets the next number.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fogwalk.arrays import Ints
from fogwalk.world.core.sparse import entries_of, firsts
from fogwalk.world.grid.line_of_sight import UNSEEN
from fogwalk.world.world import World


def numbers_among(names: Sequence[str], others: Sequence[str]) -> Ints:
    """Each name's place among `others`, or -1."""
    place = {name: at for at, name in enumerate(others)}
    return np.array([place.get(name, -1) for name in names], np.int64)


def senses_of(world: World) -> object:
    """What its observations' names leave unsaid."""
    grid, names = world.grid, world.model.observation_names
    if grid and grid.sensed_walls is not None:  # "wall left" is also silent on the other sides
        return grid.sensed_walls, grid.has_headings
    if grid and grid.observes_view:
        return grid.sight_radius, grid.sight_angle
    # A file that only counts its things does not say which one was added or removed.
    return len(names) if world.source.format == "pomdp" and names[0] == "0" else None


def names_agree(one: World, other: World) -> bool:
    """Whether an observation's name says the same in both."""
    return senses_of(one) == senses_of(other)


def keeps_numbers(world: World, earlier: World) -> bool:
    """Whether every observation of `earlier` has the same number in `world`."""
    known = list(earlier.model.observation_names)
    return (
        names_agree(world, earlier) and list(world.model.observation_names)[: len(known)] == known
    )


def numbered_like(world: World, earlier: World) -> World:
    """With the numbers that its observations had in `earlier`, if it shares any with that."""
    if not names_agree(world, earlier):
        return world
    own, known = list(world.model.observation_names), list(earlier.model.observation_names)
    if own[: len(known)] == known:
        return world
    names = list(dict.fromkeys(known + own))
    return numbered_as(world, names) if len(names) < len(known) + len(own) else world


def numbered_as(world: World, names: Sequence[str]) -> World:
    """With these as its observations. They must include its own."""
    model, views = world.model, world.views
    numbers = numbers_among(model.observation_names, names)
    if len(names) == len(numbers) and (np.diff(numbers) > 0).all():
        return world
    sensor = replace(model.sensor, observation=numbers[model.sensor.observation].astype(np.int32))
    if views:
        shown = np.full((len(names), views.views.shape[1]), UNSEEN, views.views.dtype)
        counts = np.zeros(len(names), np.int64)
        shown[numbers], counts[numbers] = views.views, np.diff(views.first)
        symbols = views.symbols[entries_of(views.first, np.argsort(numbers))[1]]
        views = replace(
            views,
            sensor=sensor,
            views=shown,
            names=list(names),
            first=firsts(counts),
            symbols=symbols,
        )
    return replace(
        world,
        model=replace(model, observation_names=names, sensor=sensor),
        views=views,
        as_read=world.as_read or world,
        renumbered=numbers if world.renumbered is None else numbers[world.renumbered],
    )
