"""Sliders for the world's own numbers. Moving one changes the world under the agent."""

from typing import Any

from fogwalk.config.validation import TomlTable
from fogwalk.learning.display_names import display_name
from fogwalk.window.session.live_edit import set_world_number
from fogwalk.window.ui import style, widgets
from fogwalk.window.watch.parameters import LABEL_WIDTH, Parameters
from fogwalk.window.workbench import Workbench
from fogwalk.world import World
from fogwalk.world.core.spec import Common, Motion
from fogwalk.world.settings import settings_of

_CHANCE: dict[str, Any] = {"type": "number", "minimum": 0, "maximum": 1}
_SLIDERS: dict[str, tuple[dict[str, Any], type[TomlTable]]] = {
    "discount": (_CHANCE, Common),
    "slip": (_CHANCE, Motion),
    "step_reward": ({"type": "number", "default": 0.2}, Common),  # which sets the dragging speed
}


class WorldSliders:
    def __init__(self, bench: Workbench) -> None:
        self._bench, self._widgets = bench, Parameters()

    def draw(self, world: World) -> None:
        for name, value in settings_of(world).items():
            schema, table = _SLIDERS[name]
            tip = (
                f"{table.model_fields[name].description}.\nThe file has {world.settings[name]:g}. "
                "The run goes on after a change, which can be undone."
            )
            with style.font(size=style.SMALL):
                widgets.long_field(display_name(name), tip, LABEL_WIDTH)
                chosen = self._widgets.edit(f"world {name}", value, schema, tip)
            if chosen != value:
                set_world_number(self._bench, name, chosen)
