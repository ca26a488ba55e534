"""Maps as vector drawings: the worlds themselves, and a table's heat on them over time."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from fogwalk.arrays import Bools
from fogwalk.experiment.plan.figure_spec import WIDTHS, FigureSpec
from fogwalk.experiment.plan.model import Plan
from fogwalk.experiment.plan.runs import world_of
from fogwalk.experiment.report.heat_frames import Replay, arm_shown
from fogwalk.experiment.report.lettering import LABEL, inches, wrapped
from fogwalk.experiment.report.sheet import LONE_WIDTH, add_heading
from fogwalk.formatting import figure
from fogwalk.learning.display_names import display_name
from fogwalk.scene.draw.theme import key_colour, load_theme, symbol_colour
from fogwalk.world import Grid, World
from fogwalk.world.core.spec import STANDARD_TILES

_MOST_MAPS = 12
_MOST_LABELS = 80


def draw_maps(fig: Figure, plan: Plan, spec: FigureSpec) -> None:
    """Each different map among the tasks and their sources, with its own default goal."""
    sources = []
    for task in plan.select(spec):
        sources += [task.source.world, task.world] if task.source else [task.world]
    distinct = dict.fromkeys(source.model_copy(update={"goal": None}) for source in sources)
    maps: dict[object, tuple[World, str]] = {}  # a sweep may change a world and not its map
    for world in map(world_of, distinct):
        if len(maps) < _MOST_MAPS and (grid := world.grid):
            size = f"{grid.width}×{grid.height}"
            drawing = grid.tile_at.tobytes(), grid.start.tobytes(), grid.goal.tobytes()
            steps = tuple(step for step, _ in world.changes)
            maps.setdefault((world.name, size, drawing, steps), (world, size))
    titles = {}
    for first, size in maps.values():
        has_twin = any(each.name == first.name and own != size for each, own in maps.values())
        titles[first] = name = first.name + f", {size}" * has_twin
        titles |= {world: f"{name}, after step {step:,}" for step, world in first.changes}
    worlds = list(titles)[:_MOST_MAPS]
    grids = {world: world.grid for world in worlds if world.grid}
    panels = _panels(fig, spec, len(grids), 2, next(iter(grids.values())))
    keys: dict[str, str] = {}
    for axes, (world, grid) in zip(panels, grids.items(), strict=True):
        axes.set_title(titles[world])
        keys |= _colour_tiles(axes, world, grid)
        _draw_walls_and_labels(axes, grid, label_size=6)
    if keys:
        widest = 0.55 + max(inches(key, LABEL) for key in keys)
        columns = max(1, min(len(keys), int(fig.get_figwidth() / widest)))
        patches = [Patch(color=colour) for colour in keys.values()]
        fig.legend(patches, keys, loc="outside lower center", ncols=columns)
        fig.set_figheight(fig.get_figheight() + 0.1 + 0.17 * math.ceil(len(keys) / columns))


def draw_heat(fig: Figure, plan: Plan, spec: FigureSpec, replay: Replay) -> None:
    if replay.failure:
        fig.text(0.5, 0.5, f"The run to show failed:\n{replay.failure}", ha="center", wrap=True)
        return
    arm = arm_shown(plan, spec)
    world = world_of(arm.task.world)
    assert world.grid and spec.table
    panels = _panels(fig, spec, len(replay.frames), 3, world.grid)
    for axes, frame in zip(panels, replay.frames, strict=True):
        heat, grid = np.array(frame.heat), world.at(frame.step).grid or world.grid
        title = f"Step {frame.step:,}, episode {frame.episode:,}"
        # Values grow a hundredfold along a run, so one scale would leave the early maps blank.
        known = heat[np.isfinite(heat)]
        low, top = (known.min(), known.max()) if len(known) else (math.nan, math.nan)
        size = max(abs(low), abs(top)) or 1  # divided out first, or the differences could overflow
        scaled = (heat / size - low / size) / (top / size - low / size or 1)
        extent = 0, grid.width, grid.height, 0
        image = axes.imshow(scaled, "YlOrRd", vmin=0, vmax=1, extent=extent, interpolation="none")
        axes.set_title(f"{title}\n{figure(low, 2)} to {figure(top, 2)}", fontsize=7)
        _fill(axes, grid.solid & (grid.symbol_at >= 0), load_theme("light").raised.hex)
        _draw_walls_and_labels(axes, grid, label_size=4.6)
    bar = fig.colorbar(image, ax=panels, location="bottom", shrink=0.45, aspect=45, pad=0.02)
    bar.set_ticks([0, 1], labels=["the map's lowest", "the map's highest"])
    table = display_name(spec.table, arm.variant.agent.open().cls)
    label = f"{table}, highest at each cell: {arm.variant.name}, seed {plan.seeds[0]}"
    bar.set_label(wrapped(label, 0.9 * fig.get_figwidth(), LABEL))
    rows = panels[0].get_gridspec().nrows  # type: ignore[union-attr]
    fig.set_figheight(fig.get_figheight() + 0.6 + 0.12 * rows)


def _panels(fig: Figure, spec: FigureSpec, count: int, columns: int, grid: Grid) -> list[Axes]:
    width = spec.size[0] or WIDTHS["two-column"] * (1 if count > 1 else 0.6)
    columns = min(count, spec.columns or (columns if width >= LONE_WIDTH else 1))
    rows = math.ceil(count / columns)
    shape = min(max(grid.height / grid.width, 0.2), 1.5)
    fig.set_size_inches(width, rows * (shape * width / columns + 0.24))
    fig.set_figheight(fig.get_figheight() + add_heading(fig, spec.title or ""))
    return [fig.add_subplot(rows, columns, number + 1) for number in range(count)]


def _colour_tiles(axes: Axes, world: World, grid: Grid) -> dict[str, str]:
    """Returns the colours that need a legend, by what they stand for."""
    theme, keys = load_theme("light"), {}
    _fill(axes, ~grid.solid, theme.floor.hex)
    for index in grid.tiles_used:
        tile, cells = grid.tiles[index], (grid.tile_at == index) & ~grid.goal & ~grid.solid
        effects = grid.tile_effects(index) + ["ends"] * tile.ends
        if (effects or tile.water or tile.key or tile.door) and cells.any():
            label = grid.tile_name(index) + f" ({', '.join(effects)})" * bool(effects)
            colour = theme.department(index - len(STANDARD_TILES), tile.colour)
            if key := tile.key or tile.door:
                colour = key_colour(grid, key, theme)
            keys[label] = colour.hex
            _fill(axes, cells, keys[label])
    if not grid.symbol_names:
        _fill(axes, grid.goal, theme.goal.hex)
    for number, name in enumerate(grid.symbol_names):
        _fill(axes, grid.symbol_at == number, symbol_colour(world, name, theme).hex)
    return keys


def _draw_walls_and_labels(axes: Axes, grid: Grid, label_size: float) -> None:
    wall = load_theme("light").wall.hex
    _fill(axes, grid.solid & (grid.symbol_at < 0), wall)
    edge = Rectangle((0, 0), grid.width, grid.height, fill=False, color=wall, clip_on=False)
    axes.add_patch(edge)
    for instance in range(min(int(grid.instance_at.max()) + 1, _MOST_LABELS)):
        y, x = np.nonzero(grid.instance_at == instance)
        name = grid.symbol_names[grid.symbol_at[y[0], x[0]]]
        # The longest rows or columns, since the middle of an L-shaped shelf is on the floor.
        by_row, by_column = np.bincount(y), np.bincount(x)
        upright = by_column.max() > by_row.max()
        arm = by_column[x] == by_column.max() if upright else by_row[y] == by_row.max()
        _write(axes, x[arm].mean(), y[arm].mean(), name, label_size, rotation=90 * upright)
    marks = {"S": grid.start} if grid.symbol_names else {"S": grid.start, "G": grid.goal}
    for letter, mask in marks.items():
        for y, x in np.argwhere(mask)[:_MOST_LABELS]:
            _write(axes, x, y, letter, label_size + 1.5, weight="bold")
    axes.set(xlim=(0, grid.width), ylim=(grid.height, 0), aspect="equal")
    axes.set_axis_off()


def _write(axes: Axes, x: float, y: float, text: str, size: float, **style: Any) -> None:
    centred: dict[str, Any] = {"ha": "center", "va": "center_baseline", "rotation_mode": "anchor"}
    axes.text(x + 0.5, y + 0.5, text, fontsize=size, color="#10161f", **centred, **style)


def _fill(axes: Axes, mask: Bools, colour: str) -> None:
    """One rectangle for each run of cells along a row."""
    rows, edges = np.nonzero(np.diff(mask, axis=1, prepend=False, append=False))
    rectangles = [
        [(left, y), (right, y), (right, y + 1), (left, y + 1)]
        for y, left, right in zip(rows[::2], edges[::2], edges[1::2], strict=True)
    ]
    # A hairline of the same colour hides the seams that viewers draw between rectangles.
    axes.add_collection(PolyCollection(rectangles, color=colour, linewidth=0.3))
