"""Things the user can do, each said once: its button, menu item, shortcut and line of help."""

from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from imgui_bundle import imgui

from fogwalk.window.ui import widgets
from fogwalk.window.ui.keys import is_pressed, native
from fogwalk.window.ui.style import px


@dataclass(frozen=True)
class Command:
    title: str
    symbol: str  # an icon's name
    keys: str  # such as "Ctrl+Shift+S", "Space" or "→"; or empty
    run: Callable[[], object]
    tip: str = ""
    enabled: Callable[[], object] = lambda: True
    repeats: bool = False  # while its key is held
    also: tuple[str, ...] = ()  # other keys that do the same
    anywhere: bool = False  # its keys work even in a field, a list or a dialog

    def button(
        self, emphasis: widgets.Emphasis = "plain", *, compact: bool = False, width: float = 0
    ) -> None:
        if widgets.button(
            self.title,
            self.tip,
            symbol=self.symbol,
            keys=self.keys,
            emphasis=emphasis,
            enabled=bool(self.enabled()),
            width=width,
            compact=compact,
        ):
            self.run()

    def menu_item(self, ticked: bool = False) -> None:
        clicked, _ = imgui.menu_item(self.title, native(self.keys), ticked, bool(self.enabled()))
        widgets.tooltip(self.tip)
        if clicked:
            self.run()


held = partial(Command, repeats=True)


def zoom_commands(zoom: Callable[[float], None], fit: Callable[[], None]) -> list[Command]:
    return [
        held("Zoom out", "magnifying-glass-minus", "-", partial(zoom, 0.8)),
        held("Zoom in", "magnifying-glass-plus", "+", partial(zoom, 1.25)),
        Command("Fit the map", "expand", "F", fit),
    ]


def draw_row(
    commands: Iterable[Command], chosen: Container[str] = (), gap: float = 1, compact: bool = True
) -> None:
    """Buttons side by side. Those with a `chosen` title are lit."""
    for command in commands:
        command.button("chosen" if command.title in chosen else "quiet", compact=compact)
        imgui.same_line(0, px(gap))


def yielding(commands: Iterable[Command], first: Iterable[Command]) -> Iterator[Command]:
    """Each of `commands` with the keys that are left to it, once those of `first` are taken."""
    taken = {keys for command in first for keys in (command.keys, *command.also)}
    for command in commands:
        if left := [keys for keys in (command.keys, *command.also) if keys not in taken]:
            yield replace(command, keys=left[0], also=tuple(left[1:]))


def obey_keys(commands: Iterable[Command]) -> None:
    """Run the command whose shortcut was just pressed, unless a field or pop-up has the keys."""
    is_typing = imgui.get_io().want_text_input
    are_taken = is_typing or imgui.is_popup_open("", imgui.PopupFlags_.any_popup)
    for command in commands:
        if (command.anywhere or not are_taken) and _pressed(command) and command.enabled():
            command.run()
            return


def _pressed(command: Command) -> bool:
    return any(is_pressed(keys, command.repeats) for keys in (command.keys, *command.also) if keys)
