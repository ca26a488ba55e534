"""Taking the agent's actions for it, with keys or buttons."""

from collections.abc import Sequence
from functools import partial

from imgui_bundle import imgui

from fogwalk.window.session.session import Session, undo_command
from fogwalk.window.ui import widgets
from fogwalk.window.ui.commands import Command
from fogwalk.window.ui.style import px

_ARROWS = {
    "up": "↑",
    "right": "→",
    "down": "↓",
    "left": "←",
    "forward": "↑",
    "turn right": "→",
    "turn around": "↓",
    "turn left": "←",
}
_ICONS = {"←": "arrow-left", "↑": "arrow-up", "↓": "arrow-down", "→": "arrow-right"}
_MOST_BUTTONS = 9


class ManualControl:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._undo = undo_command(session)

    def commands(self) -> Sequence[Command]:
        return [*self._actions()[:_MOST_BUTTONS], self._undo]

    def draw(self) -> None:
        actions = self._actions()
        if len(actions) > _MOST_BUTTONS:
            imgui.set_next_item_width(px(140))
            with widgets.dropdown("Steer", "Take an action") as is_open:
                for action in actions if is_open else ():
                    action.menu_item()
            imgui.same_line()
        else:
            order = list(_ICONS.values())
            for action in sorted(actions, key=lambda one: [*order, ""].index(one.symbol)):
                self._draw_button(action)
        if imgui.get_content_region_avail().x < widgets.button_width("Undo", self._undo.symbol):
            imgui.new_line()
        self._undo.button(width=-imgui.FLT_MIN)

    def _draw_button(self, action: Command) -> None:
        name = action.title.removeprefix("Steer ")
        width = px(31) if action.symbol else max(px(31), widgets.button_width(name))
        if imgui.get_content_region_avail().x < width:
            imgui.new_line()
        if action.symbol:
            action.button(compact=True)
        elif widgets.button(name, action.tip, keys=action.keys, width=width):
            action.run()
        imgui.same_line(0, px(4))

    def _actions(self) -> list[Command]:
        moment, commands = self._session.moment, []
        digits = iter("123456789")
        for action, name in enumerate(moment.world.model.action_names if moment else ()):
            keys = _ARROWS.get(name) or next(digits, "")
            tip = f"Take the action “{name}” for the agent, which learns from it"
            steer = partial(self._steer, action)
            symbol = _ICONS.get(keys, "")
            also = (
                (f"Shift+{keys}",) if symbol else ()
            )  # in a presentation, a clicker has the arrows
            commands.append(Command(f"Steer {name}", symbol, keys, steer, tip, also=also))
        return commands

    def _steer(self, action: int) -> None:
        self._session.intervene(lambda run: run.steer(action))
