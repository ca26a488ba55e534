"""A place in words, for whoever points at it."""

import numpy as np
from pygame import Rect

from fogwalk.formatting import figure
from fogwalk.learning import CellMap
from fogwalk.scene.grid.known import within
from fogwalk.scene.overlay.places import Place, appearance, carrying
from fogwalk.scene.overlay.senses import has_own_place
from fogwalk.scene.overlay.subject import Subject
from fogwalk.world import World


def is_known(place: Place, world: World, subject: Subject) -> bool:
    if not subject.eyes:
        return True
    return has_own_place(world) and not np.isnan(_value_at(subject.known, place))


def describe(place: Place, world: World, subject: Subject) -> str:
    grid, fill, known = world.grid, subject.fills[0], subject.known
    lines = [place.name]
    if known:
        kind = _value_at(known, place)
        lines[0] += "  " + ("not seen" if np.isnan(kind) else known.names[int(kind)])
    elif grid and place.cell:
        x, y = place.cell
        lines[0] += "  " + ("goal" if grid.goal[y, x] else grid.tile_name(grid.tile_at[y, x]))
        if effects := grid.tile_effects(grid.tile_at[y, x]):
            lines[0] += f" ({', '.join(effects)})" * (not grid.goal[y, x])
        if fill and fill.on_symbols and (instance := grid.instance_at[y, x]) >= 0:
            lines.append(f"{fill.title}: {figure(fill.values(np.array([instance]))[0, 0])}")
    if fill and not np.isnan(value := _value_at(fill.cells, place)):
        lines.append(f"{fill.title}: {figure(value)}")
    for state in carrying(world, place.states, subject.load):
        prefix = f"{world.model.state_names[state]}  " if len(place.states) > 1 else ""
        lines += [prefix + line for line in _about(state, world, subject)]
    return "\n".join(lines)


def _about(state: int, world: World, subject: Subject) -> list[str]:
    model, arrows, lines = world.model, subject.arrows, []
    seen, chance = appearance(world).seen_in(state)[0]
    if model.observation_names[seen] != model.state_names[state]:
        often = "" if chance > 0.9995 else f" ({chance:.0%})"
        lines.append(f"seen as {model.observation_names[seen]}{often}")
    rows = [
        (fill.title, fill.values(np.array([state]))[0], fill.by_action)
        for fill in subject.fills
        if fill and not fill.on_symbols and fill.scale != "groups"
    ]
    if arrows and (chances := arrows.chances(np.array([state]))[0]).any():
        rows.append((arrows.title, chances, True))
    for title, values, by_action in rows:
        marks = [f"{mark} " for mark in model.action_marks] if by_action else [""]
        pairs = zip(marks, values, strict=True)
        if parts := [mark + figure(value) for mark, value in pairs if not np.isnan(value)]:
            gap = "\n" if by_action else " "  # or a tooltip would wrap in the middle of the row
            lines.append(f"{title}:{gap}{'   '.join(parts[:8])}")
    return lines


def _value_at(picture: CellMap | None, place: Place) -> float:
    if not (picture and place.cell):
        return np.nan
    return float(within(picture, Rect(place.cell, (1, 1)))[0, 0])
