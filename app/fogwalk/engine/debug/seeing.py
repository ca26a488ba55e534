"""What the agent saw, in words, and where its sight erred."""

from fogwalk.engine.replay.moment import Moment
from fogwalk.formatting import figure
from fogwalk.learning import Percept
from fogwalk.world import World
from fogwalk.world.grid.line_of_sight import ALL_ROUND


def what_it_saw(world: World, observation: str, state: str) -> str:
    """A sentence, from the names of the observation and of the true state."""
    grid, is_true = world.grid, observation == state
    if grid and grid.items and grid.tells_cell and not grid.observes_load:
        untold = f"It was not told what it carried. Its true state was {state}."
        return f"The cell {observation}{', and what lay in view' * grid.has_sight}. {untold}"
    if not (grid and grid.has_sight):
        return (
            f"Its true place, {state}."
            if is_true
            else f"“{observation}”, while it was really at {state}."
        )
    reach = "1 cell" if grid.sight_radius == 1 else f"{figure(grid.sight_radius)} cells"
    cone = f", in a cone of {figure(grid.sight_angle)}°" * (grid.sight_angle < ALL_ROUND)
    view = f"what lay within {reach}{cone}"
    if grid.observes_view:
        held = ", and what it carried" * (bool(grid.items) and grid.observes_load)
        return f"Only {view}{held}. It was not told that it was at {state}."
    if is_true:
        return f"Its cell, {state}, and {view}."
    return f"“{observation}”, and {view}. It was at {state}."


def errors_of_sight(moment: Moment, state: int, seen: Percept) -> list[str]:
    """Such as "missed fish" and "took meat for rice", for a percept from `state`."""
    grid, symbols = moment.world.grid, moment.world.symbols
    if not (grid and symbols and symbols.errs):
        return []
    cells, shown = grid.view_on_map(state, seen.view)
    there = grid.things(moment.noise_cells, grid.state_load[state]).ravel()[cells]
    seen_as = dict(zip(there[there >= 0].tolist(), shown[there >= 0].tolist(), strict=True))
    errors = []
    for instance, symbol in sorted(seen_as.items()):
        name = symbols.names[symbols.instance_symbol[instance]]
        if symbol < 0:
            errors.append(f"missed {name}")
        elif symbols.names[symbol] != name:
            errors.append(f"took {name} for {symbols.names[symbol]}")
    return errors
