"""Everything about a world that is not drawn: its rules, motion, sensors and sight."""

from imgui_bundle import imgui

from fogwalk.config.validation import TomlTable
from fogwalk.errors import FogwalkError
from fogwalk.window.editor.fields import Fields, parse_number
from fogwalk.window.editor.preview import Preview
from fogwalk.window.ui import widgets
from fogwalk.window.ui.style import px
from fogwalk.window.workbench import Workbench
from fogwalk.world.core import limits
from fogwalk.world.core.spec import (
    AROUND,
    COMPASS,
    Astray,
    Common,
    GridSpec,
    Motion,
    Sensors,
    SightSpec,
)

_SIDES: tuple[Astray, ...] = ("left", "right", "back", "stay")


def _tip(table: type[TomlTable], key: str) -> str:
    return table.model_fields[key].description or ""


class Properties:
    def __init__(self, bench: Workbench, preview: Preview) -> None:
        self._bench, self._preview, self._document = bench, preview, preview.document
        self._fields = Fields(bench, preview.document)

    def draw(self) -> None:
        for title, draw in (
            ("World", self._draw_world),
            ("Motion", self._draw_motion),
            ("Sensors", self._draw_sensors),
            ("Sight", self._draw_sight),
        ):
            widgets.heading(title)
            draw(self._document.spec)

    def _draw_world(self, spec: GridSpec) -> None:
        fields = self._fields
        if (name := fields.entry("Name", spec.name, _tip(Common, "name"))) is not None:
            fields.set(("name",), name or None)
        height, width = self._document.cells.shape
        tip = "Cells are added or cut at the right and the bottom"
        if typed := fields.entry("Columns", width, tip):
            self._resize(typed, str(height))
        if typed := fields.entry("Rows", height, tip):
            self._resize(str(width), typed)
        if spec.goal is not None or self._preview.grid.symbol_names:
            fields.label("Goal", _tip(GridSpec, "goal"))
            options = (None, *self._preview.grid.symbol_names)
            goal = widgets.choice("Goal", spec.goal, options, {None: "The goal tiles"})
            if goal != spec.goal:
                fields.set(("goal",), goal)
        for key in ("goal_reward", "step_reward", "discount", "step_limit"):
            label = key.replace("_", " ").capitalize()
            fields.number(label, (key,), getattr(spec, key), _tip(GridSpec, key), "automatic")

    def _resize(self, columns: str, rows: str) -> None:
        width, height = parse_number(columns), parse_number(rows)
        with self._bench.reporting():
            if not (isinstance(width, int) and isinstance(height, int)):
                raise FogwalkError("Give the size as a whole number of cells.")
            self._document.resize(width, height)

    def _draw_motion(self, spec: GridSpec) -> None:
        fields, motion = self._fields, spec.motion
        fields.label("Moves")
        titles = {
            "compass": "By compass",
            "diagonals": "With diagonals",
            "headings": "With a heading",
        }
        tip = "Four ways; eight ways; or forward and turns"
        present = "headings" if motion.headings else "diagonals" if motion.diagonals else "compass"
        if (chosen := widgets.choice("Moves", present, titles, titles, tip)) != present:
            headings = chosen == "headings"
            fields.set(("motion", "diagonals"), chosen == "diagonals" or None)
            fields.set(("motion", "actions"), None)
            if headings != motion.headings:
                fields.set(("motion", "headings"), headings)
                fields.set(("sight", "angle"), None)
            if headings != motion.headings and spec.sensors.walls:
                renamed = dict(zip(*(COMPASS, AROUND)[:: 1 if headings else -1], strict=True))
                fields.set(("sensors", "walls"), [renamed.get(s, s) for s in spec.sensors.walls])
        if not motion.actions:
            self._draw_noise(motion)
        for action, moves in motion.actions.items():
            if imgui.tree_node(f"{widgets.literal(action)}###{action}"):
                for index, move in enumerate(moves):
                    parts = [
                        part for part in (move.move, f"turn {move.turn}") if "none" not in part
                    ]
                    imgui.push_id(index)
                    path = ("motion", "actions", action, index, "chance")
                    outcome = ", ".join(parts) or "stay"
                    fields.number(outcome, path, move.chance, f"The chance of: {outcome}")
                    imgui.pop_id()
                imgui.tree_pop()

    def _draw_noise(self, motion: Motion) -> None:
        fields, noise = self._fields, motion.noise
        if not noise:
            fields.slider("Slip", ("motion", "slip"), motion.slip, _tip(Motion, "slip"))
        for side in dict.fromkeys([*_SIDES, *noise]) if noise else ():
            tip = _tip(Motion, "noise")
            fields.slider(side.capitalize(), ("motion", "noise", side), noise.get(side, 0), tip)
        if imgui.checkbox("A chance for each side", bool(noise))[0]:
            sideways = round(noise.get("left", 0) + noise.get("right", 0), 6)
            halves = {"left": motion.slip / 2, "right": motion.slip / 2}
            fields.set(("motion", "slip"), min(sideways, 1.0) if noise else None)
            fields.set(("motion", "noise"), None if noise else halves)

    def _draw_sensors(self, spec: GridSpec) -> None:
        fields, sensors = self._fields, spec.sensors
        sides = AROUND if spec.motion.headings else COMPASS
        fields.label("Observes")
        titles = {"cell": "Its cell", "walls": "Walls beside it", "view": "Its field of view"}
        sense = "walls" if sensors.walls is not None else "view" if sensors.view else "cell"
        tip = "Without its cell, many places look alike"
        if (sensed := widgets.choice("Observes", sense, titles, titles, tip)) != sense:
            for key in Sensors.model_fields.keys() - {"carried"}:
                fields.set(("sensors", key), None)
            if sensed != "cell":
                fields.set(("sensors", sensed), list(sides) if sensed == "walls" else True)
        for side in sides if sense == "walls" else ():
            walls = list(sensors.walls or ())
            if imgui.checkbox(side, side in walls)[0]:
                chosen = [one for one in walls if one != side] if side in walls else [*walls, side]
                fields.set(("sensors", "walls"), chosen)
            if side in sides[::2]:
                imgui.same_line(px(110))
        for key in {"walls": ("miss", "false_alarm"), "cell": ("wrong_cell",)}.get(sense, ()):
            label = key.replace("_", " ").capitalize()
            fields.slider(label, ("sensors", key), getattr(sensors, key), _tip(Sensors, key))
        has_items = any(tile.is_item for tile in spec.legend.values())
        if has_items and imgui.checkbox("It knows what it carries", sensors.carried)[0]:
            fields.set(("sensors", "carried"), not sensors.carried)

    def _draw_sight(self, spec: GridSpec) -> None:
        fields, sight, grid = self._fields, spec.sight, self._preview.grid
        if not (grid.symbol_names or grid.observes_view):  # either gives it sight anyway
            if imgui.checkbox("It sees the map around it", grid.has_sight)[0]:
                if grid.has_sight:
                    fields.set(("sight",), None)
                else:
                    fields.set(("sight", "radius"), sight.radius)
            if not grid.has_sight:
                return
        fields.slider(
            "Radius", ("sight", "radius"), sight.radius, _tip(SightSpec, "radius"), limits.RADIUS
        )
        if spec.motion.headings or "angle" in sight.model_fields_set:
            fields.number("Angle", ("sight", "angle"), sight.angle, _tip(SightSpec, "angle"))
        for label, key in (("Miss symbol", "miss"), ("Mistake it", "mistake")):
            if grid.symbol_names or sight.noise_symbols or getattr(sight, key):
                fields.slider(label, ("sight", key), getattr(sight, key), _tip(SightSpec, key))
        key = "noise_symbols"
        fields.number("Noise symbols", ("sight", key), sight.noise_symbols, _tip(SightSpec, key))
