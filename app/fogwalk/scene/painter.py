"""What the scene asks of whoever draws one kind of world, and what those have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from pygame import Surface

from fogwalk.arrays import Floats, Ints
from fogwalk.engine import Moment, Transition
from fogwalk.learning import CellMap
from fogwalk.scene.draw.shapes import NO_BOXES, Point
from fogwalk.scene.draw.theme import Theme
from fogwalk.scene.legend import Key
from fogwalk.scene.overlay.fill import Arrows, Fill
from fogwalk.scene.overlay.options import DrawOptions
from fogwalk.scene.overlay.places import Place
from fogwalk.world.core.model import Model


@dataclass(frozen=True)
class Layer:
    """What the overlays draw at one moment, kept while the agent glides."""

    surface: Surface | None  # the size of the map's area
    fill: Fill | None = None
    has_arrows: bool = False
    chances: tuple[Floats, Floats] | None = None  # to be printed, and the pixel of each
    hides_truth: bool = False  # the surface is then the whole map, and is not see-through
    has_numbers: bool = False
    marks: Ints = field(default_factory=lambda: NO_BOXES)  # rectangles of arrows and numbers


class Painter(ABC):
    """Draws a world in one context, and keeps the layers that do not move."""

    @abstractmethod
    def layer(self, fill: Fill | None, arrows: Arrows | None, known: CellMap | None) -> Layer: ...

    @abstractmethod
    def paint(
        self, surface: Surface, moment: Moment | None, options: DrawOptions, layer: Layer
    ) -> None: ...


class WorldLayout(ABC):
    """Where everything in a world lies, in world units."""

    extent: tuple[float, float]
    largest_unit: float  # in pixels: a small world is not blown up further to fill a window

    @abstractmethod
    def position(self, state: int) -> tuple[float, float]: ...

    @abstractmethod
    def place(self, point: Point) -> Place | None: ...

    @abstractmethod
    def keys(
        self, moment: Moment | None, options: DrawOptions, theme: Theme, size: int
    ) -> list[Key]:
        """The legend for the world's own marks."""

    @abstractmethod
    def fill_hint(self, fill: Fill) -> str:
        """How to read the pieces that a place is cut into."""

    @abstractmethod
    def arrow_keys(self, theme: Theme, size: int) -> list[Key]: ...


def paid_on_ending(model: Model, place_of_state: Ints, places: int) -> tuple[Floats, Floats]:
    """By place, the least and the most that an episode's last step into it pays, or NaN."""
    outcomes, endings = model.outcomes, np.flatnonzero(model.outcomes.ends)
    before = np.searchsorted(outcomes.first[:: model.actions], endings, "right") - 1
    endings = endings[~model.terminal[before]]
    entered, paid = place_of_state[outcomes.next_state[endings]], outcomes.reward[endings]
    low, high = np.full((2, places), np.nan)
    np.fmin.at(low, entered[entered >= 0], paid[entered >= 0])
    np.fmax.at(high, entered[entered >= 0], paid[entered >= 0])
    return low, high


def step_under_way(moment: Moment, options: DrawOptions) -> Transition | None:
    """The last step, while the agent is still to be shown walking it."""
    return next(iter(moment.last(1)), None) if options.progress < 1 else None


def trail_steps(moment: Moment, options: DrawOptions, most: int) -> Sequence[Transition]:
    """The latest steps of the episode on show, leaving out one that is under way."""
    if not options.trail or not (steps := moment.last(most)):
        return ()
    # When an episode has only just ended, its last steps are what the viewer wants to see.
    steps = steps[-steps[-1].episode_step :]
    return steps[:-1] if options.progress < 1 else steps


def eased(progress: float) -> float:
    progress = min(max(progress, 0), 1)
    return progress * progress * (3 - 2 * progress)


def clockwise(actions: Sequence[str]) -> str:
    listed = ", ".join(actions) if len(actions) <= 8 else f"{actions[0]} … {actions[-1]}"
    return f"clockwise from the top: {listed}"
