"""Which part of a world is on screen. One world unit is a cell, or the room a node needs."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from pygame import Rect

from fogwalk.arrays import Floats
from fogwalk.scene.draw.shapes import Point

DETAILED = 6  # pixels to the unit from which cells are drawn one by one, on whole pixels
_NEAREST = 260


@dataclass(frozen=True)
class View:
    """A camera's setting, which can be handed to another camera."""

    centre: tuple[float, float] | None  # None is the middle of the world
    zoom: float  # pixels to the unit
    is_relative: bool = False  # `zoom` is then a multiple of that which fits the world in


class Camera:
    def __init__(self, extent: tuple[float, float]) -> None:
        self.extent = extent
        self.state: View | None = None  # None keeps the whole world in the frame
        self.frame = Rect(0, 0, 640, 480)  # the scene sets this as it draws
        self.largest_fit = 160.0

    @property
    def unit(self) -> float:
        zoom = self._view.zoom
        return math.floor(zoom) if zoom >= DETAILED else zoom

    @property
    def origin(self) -> tuple[int, int]:
        """The pixel of the world's top left corner."""
        (x, y), unit = self._centre, self.unit
        return round(self.frame.centerx - x * unit), round(self.frame.centery - y * unit)

    @property
    def portable(self) -> View | None:
        """The setting in a form that shows as much of the world in a frame of any size."""
        if (state := self.state) is None or state.is_relative:
            return state
        return View(state.centre, state.zoom / self._fitted.zoom, is_relative=True)

    def fit(self) -> None:
        self.state = None

    def centre_on(self, point: Point) -> None:
        """Look at `point`, or as near as leaves some of the world in the frame."""
        x, y = point
        self.state = replace(self.state or self._fitted, centre=(x, y))

    def pan_by(self, dx: float, dy: float) -> None:
        """Drag the world by this many pixels."""
        x, y = self._centre
        self.centre_on((x - dx / self.unit, y - dy / self.unit))

    def zoom_by(self, factor: float, about: Point | None = None) -> None:
        """Zoom, keeping in place what is under the pixel `about`."""
        px, py = self.frame.center if about is None else about
        x, y = self.to_world((px, py))
        self.state = replace(self._view, zoom=self._within_limits(self._view.zoom * factor))
        middle, unit = self.frame.center, self.unit
        self.centre_on((x - (px - middle[0]) / unit, y - (py - middle[1]) / unit))

    def to_world(self, pixel: Point) -> tuple[float, float]:
        (left, top), unit = self.origin, self.unit
        return (pixel[0] - left) / unit, (pixel[1] - top) / unit

    def to_pixels(self, points: ArrayLike) -> Floats:
        return np.asarray(np.multiply(points, self.unit) + self.origin)

    @property
    def _view(self) -> View:
        if (state := self.state) and state.is_relative:
            return View(state.centre, self._within_limits(state.zoom * self._fitted.zoom))
        return state or self._fitted

    @property
    def _centre(self) -> tuple[float, float]:
        (width, height), given = self.extent, self.state and self.state.centre
        x, y = given or (width / 2, height / 2)
        return min(max(x, 0), width), min(max(y, 0), height)

    def _within_limits(self, zoom: float) -> float:
        fitted = self._fitted.zoom
        return min(max(zoom, fitted / 2), max(_NEAREST, 2 * fitted))

    @property
    def _fitted(self) -> View:
        width, height = self.extent
        zoom = min(self.frame.width / width, self.frame.height / height, self.largest_fit)
        return View((width / 2, height / 2), max(zoom, 1e-3))
