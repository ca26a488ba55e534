"""The colours of the scene and the window, read from the bundled theme files."""

import tomllib
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from fogwalk import paths
from fogwalk.errors import FogwalkError, suggest

if TYPE_CHECKING:
    from fogwalk.world import Grid, World

THEME_NAMES = ("dark", "light")
# A key that is named after a colour has that colour.
_KEY_COLOURS = {
    "red": "#e5534b", "orange": "#f0883e", "yellow": "#f0e442", "gold": "#e6b422",
    "green": "#46b26b", "blue": "#4c8fe8", "purple": "#a371f7", "pink": "#ee8fc0",
    "brown": "#a9744a", "silver": "#b8c0cc", "grey": "#8b949e", "gray": "#8b949e",
    "white": "#f4f4f4", "black": "#30343b",
}  # fmt: skip


class Colour(NamedTuple):
    red: int
    green: int
    blue: int

    @staticmethod
    def from_hex(text: str) -> "Colour":
        return Colour(*bytes.fromhex(text.removeprefix("#")))

    @property
    def hex(self) -> str:
        return f"#{bytes(self).hex()}"

    @property
    def is_bright(self) -> bool:
        return 0.299 * self.red + 0.587 * self.green + 0.114 * self.blue > 135

    @property
    def ink(self) -> "Colour":
        """What is legible when written on this colour."""
        return Colour(16, 22, 33) if self.is_bright else Colour(250, 251, 253)

    def mix(self, other: "Colour", share: float) -> "Colour":
        return Colour(*(round(a + (b - a) * share) for a, b in zip(self, other, strict=True)))

    def floats(self, alpha: float = 1.0) -> tuple[float, float, float, float]:
        return self.red / 255, self.green / 255, self.blue / 255, alpha


@dataclass(frozen=True, eq=False)
class Theme:
    name: str
    is_dark: bool

    background: Colour
    panel: Colour
    raised: Colour
    hover: Colour
    border: Colour
    text: Colour
    muted: Colour
    accent: Colour
    on_accent: Colour
    good: Colour
    warning: Colour
    bad: Colour
    series: tuple[Colour, ...]

    floor: Colour
    floor_line: Colour
    wall: Colour
    light: Colour
    fog: Colour
    unseen: Colour
    agent: Colour
    agent_edge: Colour
    trail: Colour
    goal: Colour
    noise: Colour
    changed: Colour
    heat: tuple[Colour, ...]
    signed_heat: tuple[Colour, ...]
    departments: tuple[Colour, ...]

    def department(self, index: int, colour: str | None = None) -> Colour:
        """The colour of a department, unless its world file gives one."""
        if colour:
            return Colour.from_hex(colour)
        return self.departments[index % len(self.departments)]

    def action_colours(self, count: int) -> list[Colour]:
        colours = self.series if count <= len(self.series) else self.departments
        return [colours[action % len(colours)] for action in range(count)]


def symbol_colour(world: "World", name: str, theme: Theme) -> Colour:
    """A department's colour goes by its place in the legend, so painting does not shuffle it."""
    tiles = [tile for tile in world.grid.tiles if tile.symbol] if world.grid else []
    names = list(dict.fromkeys(tile.symbol for tile in tiles))
    if name not in names:
        return theme.noise
    given = next((tile.colour for tile in tiles if tile.symbol == name and tile.colour), None)
    return theme.department(names.index(name), given)


def key_colour(grid: "Grid", key: str, theme: Theme) -> Colour:
    """A key and its doors share one."""
    tiles = [tile for tile in grid.tiles if tile.key or tile.door]
    names = list(dict.fromkeys(name for t in tiles for name in (t.key, t.door) if name))
    given = next((t.colour for t in tiles if t.colour and key == (t.key or t.door)), None)
    return theme.department(names.index(key), given or _KEY_COLOURS.get(key.lower()))


@cache
def load_theme(name: str) -> Theme:
    if name not in THEME_NAMES:
        raise FogwalkError(f"There is no theme '{name}'. {suggest(name, THEME_NAMES)}")
    text = (paths.bundled("assets") / f"theme-{name}.toml").read_text(encoding="utf-8")
    return Theme(name=name, **{key: _parse(value) for key, value in tomllib.loads(text).items()})


def _parse(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(Colour.from_hex, value))
    return Colour.from_hex(value) if isinstance(value, str) else value
