"""One place's entries in every table, how they came about, and what can be done there."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from imgui_bundle import imgui

from fogwalk.engine import Moment
from fogwalk.formatting import counted, figure
from fogwalk.learning.display_names import display_name
from fogwalk.scene.overlay.places import (
    Place,
    appearance,
    carrying,
    load_of,
    place_at,
    place_of,
    row_at,
)
from fogwalk.scene.overlay.registry import BY_ACTION, axes_of, table_of
from fogwalk.window.debugger.breakpoints import Breakpoints
from fogwalk.window.debugger.containers import draw_entries, entries_at, has_dict
from fogwalk.window.debugger.entry_plot import EntryHistory
from fogwalk.window.debugger.jumps import Jumps
from fogwalk.window.session.run_view import RunView
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.style import px
from fogwalk.window.workbench import Workbench
from fogwalk.world import Grid, World

if TYPE_CHECKING:
    from fogwalk.analysis.histories import Histories

_LIVE_POLICY = 20_000  # observations; a larger policy is worked out only while paused
_MOST_ENTRIES = 64
_MOST_OBSERVATIONS = 200


class Inspector:
    def __init__(self, bench: Workbench, breakpoints: Breakpoints, jumps: Jumps) -> None:
        self._bench, self._breakpoints, self._jumps = bench, breakpoints, jumps
        self._history = EntryHistory(bench)
        self.place: Place | None = None
        self.entry: tuple[str, tuple[int, ...]] | None = None
        self._state = 0
        self._rows: dict[str, int] = {}  # by axis, the row of each table that belongs to the place

    def show_place(self, place: Place | None, moment: Moment) -> None:
        self.place, self._rows = place, {}
        grid, symbols = moment.world.grid, moment.world.symbols
        if place and place.cell and grid and symbols:
            x, y = place.cell
            fixed = len(symbols.instance_symbol) - symbols.noise_count
            noise = fixed + np.flatnonzero(moment.noise_cells == y * grid.width + x)
            if (instance := max([int(grid.instance_at[y, x]), *noise.tolist()])) >= 0:
                self._rows = {
                    "instance": instance,
                    "symbol": int(symbols.instance_symbol[instance]),
                }
        if place and place.states:
            states = carrying(moment.world, place.states, load_of(moment.world, moment.state))
            self._face(moment.state if moment.state in states else states[0], moment)
        self._choose_entry(moment)

    def show_entry(self, table: str, index: tuple[int, ...], moment: Moment) -> None:
        """Select a place that the entry belongs to: the agent's own, if there is a choice."""
        axis = axes_of(moment)[table][0]
        self.show_place(_home_of(axis, index[0], moment), moment)
        self._rows[axis] = index[0]
        if self.place and axis == "observation":
            showing = _states_with(index[0], moment)
            here = _all_states(self.place, moment.world)
            self._state = next((s for s in (self._state, *here) if s in showing), self._state)
        self._bench.selected, self.entry = self.place, (table, index)

    def draw(self, view: RunView) -> None:
        moment = view.moment
        if self.place is None and self.entry is None:
            what = "cell" if moment.world.grid else "node"
            advice = "See its entries in every table, plot them, and find when they changed."
            widgets.placeholder("arrow-pointer", f"Click a {what} on the map", advice)
            return
        if self.place:
            self._draw_place(self.place, moment)
        for table, index in self._table_rows(moment):
            self._draw_entries(table, index, moment)
        self._draw_dicts(moment)
        self._draw_policy(moment)
        if self.entry and self.entry[0] in moment.axes:
            self._draw_entry(*self.entry, view)

    def _face(self, state: int, moment: Moment) -> None:
        self._state = state
        if not moment.world.model.terminal[state]:
            self._rows["observation"] = row_at(moment, state)

    def _table_rows(self, moment: Moment) -> list[tuple[str, int]]:
        found = ((table, self._rows.get(axes[0])) for table, axes in axes_of(moment).items())
        return [(table, row) for table, row in found if row is not None]

    def _choose_entry(self, moment: Moment) -> None:
        """The largest entry here, in the table that was being looked at if it has one."""
        rows = {table: row for table, row in self._table_rows(moment) if table in moment.axes}
        wishes = [self.entry and self.entry[0], moment.main_table, *rows]
        self.entry = None
        if table := next((wish for wish in wishes if wish in rows), None):
            row = np.asarray(moment.tables[table][rows[table]])
            self.entry = table, (rows[table], *map(int, np.unravel_index(row.argmax(), row.shape)))

    def _draw_place(self, place: Place, moment: Moment) -> None:
        world, grid = moment.world, moment.world.grid
        widgets.text(place.name, face="bold", size=style.LARGE)
        facts = []
        if grid and place.cell:
            facts.append(grid.tile_name(grid.tile_at[place.cell[::-1]]))
        symbol = moment.labels("symbol")[self._rows["symbol"]] if "symbol" in self._rows else None
        if symbol and symbol not in facts:
            facts.append(symbol)
        is_ending = bool(place.states) and bool(world.model.terminal[place.states[0]])
        if is_ending:
            facts.append("ends the episode")
        elif place.states:
            visits = int(moment.visits[_all_states(place, world)].sum())
            facts.append(counted(visits, "visit"))
        widgets.note(" · ".join(facts))
        width = widgets.share_of_row(2)
        if place.states:
            tip = "End this episode now, and start the next one here. You can undo this."
            if widgets.button(
                "Move agent here", tip, symbol="location-dot", enabled=not is_ending, width=width
            ):
                state = self._state
                self._bench.session.intervene(lambda run: run.move(state))
            imgui.same_line()
            self._breakpoints.switch("Break on entry", f"enter {place.name}", width, keys="F9")
            self._draw_choices(place, moment, is_ending)
        elif symbol:
            self._breakpoints.switch("Break on sight", f"sight {symbol}", width)

    def _draw_choices(self, place: Place, moment: Moment, is_ending: bool) -> None:
        model = moment.world.model
        if len(place.states) > 1:
            widgets.field("Facing", width=64)
            facing = carrying(moment.world, place.states, load_of(moment.world, self._state))
            ways = dict(zip(facing, ("up", "right", "down", "left"), strict=True))
            if (state := widgets.choice("Facing", self._state, ways, ways)) != self._state:
                self._face(state, moment)
                self._choose_entry(moment)
        if (grid := moment.world.grid) and grid.items and not is_ending:
            self._draw_loads(grid, moment)
        if is_ending or (shown := self._rows.get("observation")) is None:
            return
        if histories := moment.program.histories:
            self._draw_histories(shown, histories, moment)
            return
        chances = dict(appearance(moment.world).seen_in(self._state)[:_MOST_OBSERVATIONS])
        if len(chances) > 1:
            widgets.field(
                "Seen as", "A table has a row for each observation, and several can occur here", 64
            )
            titles = {at: f"{model.observation_names[at]}  ({p:.1%})" for at, p in chances.items()}
            titles.setdefault(shown, model.observation_names[shown])
            if (chosen := widgets.choice("Seen as", shown, chances, titles)) != shown:
                self._rows["observation"] = chosen
                self._choose_entry(moment)
        elif model.observation_names[shown] != model.state_names[self._state]:
            showing = appearance(moment.world).states_showing(shown).tolist()
            others = [model.state_names[state] for state in showing[:6] if state != self._state]
            shared = f", like {'; '.join(others)}{' …' * (len(showing) > 6)}" if others else ""
            widgets.text(f"Seen as “{model.observation_names[shown]}”{shared}.")

    def _draw_loads(self, grid: Grid, moment: Moment) -> None:
        load = int(grid.state_load[self._state])
        needed = int(grid.items.least_load.flat[grid.state_cell[self._state]])
        widgets.field("Carrying", "This cell has a state for each set of things carried", 64)
        with widgets.dropdown("Carrying", grid.items.in_words(load)) as is_open:
            for bit, name in enumerate(grid.items.names) if is_open else ():
                imgui.begin_disabled(bool(needed >> bit & 1))
                if imgui.checkbox(widgets.literal(name), bool(load >> bit & 1))[0]:
                    self._face(carrying(moment.world, [self._state], load ^ 1 << bit)[0], moment)
                    self._choose_entry(moment)
                imgui.end_disabled()

    def _draw_histories(self, shown: int, histories: "Histories", moment: Moment) -> None:
        names, latest = histories.names, row_at(moment, self._state)
        possible = histories.rows_in(self._state)
        widgets.field("History", "A table has a row for each history that can occur here", 64)
        count = f"{len(possible):,}"
        with widgets.dropdown("Row", names[shown], f"{count} can occur here") as is_open:
            listed = [latest, shown, *possible[:_MOST_OBSERVATIONS].tolist()] if is_open else ()
            for row in dict.fromkeys(listed):
                if widgets.option(names[row], row == shown):
                    self._rows["observation"] = row
                    self._choose_entry(moment)
            if is_open and len(possible) > _MOST_OBSERVATIONS:
                widgets.note(f"The Tables tab has all {count}.")
        with style.font(size=style.SMALL):
            widgets.text(names[shown])
        if not moment.visits[self._state]:
            widgets.note("The agent has not been here yet.")
        elif widgets.button(
            "Show the latest" if shown != latest else "This is the latest",
            "The history that the agent last had here, which the map shows",
            enabled=shown != latest,
            width=-imgui.FLT_MIN,
        ):
            self._rows["observation"] = latest
            self._choose_entry(moment)

    def _draw_entries(self, table: str, row: int, moment: Moment) -> None:
        values = np.asarray(table_of(moment, table)[row])
        indices = [(row, *index) for index in np.ndindex(values.shape)][:_MOST_ENTRIES]
        names = column_names(moment, table)[: len(indices)]
        texts = [
            f"{name}  {figure(value)}" for name, value in zip(names, values.flat, strict=False)
        ]
        is_entry = table in moment.axes  # or else a view, which is only shown
        for at, draw in enumerate(_tiles(table, display_name(table, moment.agent.cls), texts)):
            name = moment.entry_name(table, indices[at]) if is_entry else ""
            tip = f"{name} = {float(values.flat[at])!r}" if is_entry else "For display only"
            is_chosen = self.entry == (table, indices[at])
            if draw(tip, "chosen" if is_chosen else "plain" if is_entry else "quiet") and is_entry:
                self.entry = table, indices[at]

    def _draw_dicts(self, moment: Moment) -> None:
        if (obs := self._rows.get("observation")) is not None and has_dict(moment):
            entries = entries_at(moment, obs)
            widgets.heading("Its dicts")
            widgets.note(f"Here, seen.obs is {obs}." + " No dict has it as a key." * (not entries))
            draw_entries(entries[:_MOST_ENTRIES])

    def _draw_policy(self, moment: Moment) -> None:
        row = self._rows.get("observation")
        is_costly = (
            self._bench.session.is_racing and moment.program.task.observations > _LIVE_POLICY
        )
        if row is None or is_costly or (policy := moment.policy()) is None:
            return
        title = "Policy π" + ", if learning stopped now" * moment.policy_is_frozen_view
        if not moment.policy_is_behaviour:
            title = "Stated policy; it may act differently"
        pairs = zip(moment.world.model.action_marks, policy[row][:_MOST_ENTRIES], strict=False)
        for draw in _tiles("policy", title, [f"{mark}  {chance:.1%}" for mark, chance in pairs]):
            draw("", "quiet")

    def _draw_entry(self, table: str, index: tuple[int, ...], view: RunView) -> None:
        moment = view.moment
        name = moment.entry_name(table, index)
        imgui.separator()
        widgets.text(f"{name} = {figure(moment.tables[table][index])}", face="bold")
        self._draw_search("When did this last change?", f"{name} changes")
        if table == moment.main_table:
            seen = moment.labels("observation")[index[0]]
            self._draw_search("When did the best action change?", f"greedy {seen} changes")
        self._history.draw(view, table, index, column_names(moment, table))

    def _draw_search(self, question: str, condition: str) -> None:
        side = imgui.get_frame_height() + px(4)
        width = imgui.get_content_region_avail().x - 2 * (side + imgui.get_style().item_spacing.x)
        imgui.push_id(question)
        with style.font(size=style.SMALL + 1):
            if widgets.button(
                question, f"Go back to the last earlier step at which {condition}", width=width
            ):
                self._jumps.search([condition], backwards=True)
            imgui.same_line()
            tip = f"Go on to the next step at which {condition}"
            if widgets.button("Next change", tip, symbol="forward-step", compact=True, width=side):
                self._jumps.search([condition], backwards=False)
            imgui.same_line()
            self._breakpoints.switch("Break on change", condition, side, compact=True)
        imgui.pop_id()


def column_names(moment: Moment, table: str) -> Sequence[str]:
    """What the entries of one row of a table are called."""
    axes, shape = axes_of(moment)[table], table_of(moment, table).shape
    if axes[1:] == BY_ACTION[1:]:
        return moment.world.model.action_marks
    if axes[1:] == ("symbol",):
        return moment.labels("symbol")
    count = min(math.prod(shape[1:]), _MOST_ENTRIES)
    return (
        [",".join(map(str, np.unravel_index(i, shape[1:]))) for i in range(count)]
        if shape[1:]
        else [""]
    )


def _all_states(place: Place, world: World) -> list[int]:
    """Whatever the agent carries."""
    is_cell = place.cell and place.states
    return list(map(int, world.states_at(place.name) if is_cell else place.states))


def _states_with(row: int, moment: Moment) -> list[int]:
    if histories := moment.program.histories:
        return list(map(int, histories.states_with(row)))
    return list(map(int, appearance(moment.world).states_showing(row)))


def _home_of(axis: str, row: int, moment: Moment) -> Place | None:
    world = moment.world
    if axis == "observation":
        states = _states_with(row, moment)
        nearby = [*(step.state for step in moment.last(1)), moment.state]
        state = next((state for state in [*nearby, *states[:1]] if state in states), None)
        return None if state is None else place_of(world, state)
    if axis not in ("symbol", "instance") or not (world.grid and world.symbols):
        return None
    kinds = world.symbols.instance_symbol
    instance = row if axis == "instance" else int((kinds == row).argmax())
    noise = instance - len(kinds) + world.symbols.noise_count
    cell = (
        moment.noise_cells[noise] if noise >= 0 else (world.grid.instance_at == instance).argmax()
    )
    return place_at(world, *divmod(int(cell), world.grid.width)[::-1])


def _tiles(
    name: str, title: str, texts: Sequence[str]
) -> Iterator[Callable[[str, widgets.Emphasis], bool]]:
    """Lay out a button for each text, in even rows, and yield the function that draws it."""
    widgets.text(title, style.theme.muted, "bold", style.SMALL)  # not a heading: its case matters
    with style.font(size=style.SMALL):
        widest = max((imgui.calc_text_size(words).x for words in texts), default=0) + px(12)
        across = max(1, min(len(texts), 5, int(imgui.get_content_region_avail().x // widest)))
        across = math.ceil(len(texts) / math.ceil(len(texts) / across)) if texts else 1
        width = widgets.share_of_row(across)
        for at, words in enumerate(texts):
            if at % across:
                imgui.same_line()
            yield partial(_tile, f"{name} {at}", words, width)


def _tile(name: str, words: str, width: float, tip: str, emphasis: widgets.Emphasis) -> bool:
    imgui.push_id(name)
    imgui.push_style_var(imgui.StyleVar_.frame_padding, (px(2), px(5)))
    clicked = widgets.button(
        widgets.shortened(words.strip(), width), tip, emphasis=emphasis, width=width
    )
    imgui.pop_style_var()
    imgui.pop_id()
    return clicked
