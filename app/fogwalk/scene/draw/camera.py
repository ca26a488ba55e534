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

    centre: tuple[float, float]
    zoom: float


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
        (x, y), unit = self._view.centre, self.unit
        return round(self.frame.centerx - x * unit), round(self.frame.centery - y * unit)

    def fit(self) -> None:
        self.state = None

    def centre_on(self, point: Point) -> None:
        """Look at `point`, or as near as leaves some of the world in the frame."""
        x, y = (min(max(point[axis], 0), self.extent[axis]) for axis in (0, 1))
        self.state = replace(self._view, centre=(x, y))

    def pan_by(self, dx: float, dy: float) -> None:
        """Drag the world by this many pixels."""
        x, y = self._view.centre
        self.centre_on((x - dx / self.unit, y - dy / self.unit))

    def zoom_by(self, factor: float, about: Point | None = None) -> None:
        """Zoom, keeping in place what is under the pixel `about`."""
        px, py = self.frame.center if about is None else about
        x, y = self.to_world((px, py))
        fitted = self._fitted.zoom
        zoom = min(max(self._view.zoom * factor, fitted / 2), max(_NEAREST, 2 * fitted))
        self.state = replace(self._view, zoom=zoom)
        middle, unit = self.frame.center, self.unit
        self.centre_on((x - (px - middle[0]) / unit, y - (py - middle[1]) / unit))

    def to_world(self, pixel: Point) -> tuple[float, float]:
        (left, top), unit = self.origin, self.unit
        return (pixel[0] - left) / unit, (pixel[1] - top) / unit

    def to_pixels(self, points: ArrayLike) -> Floats:
        return np.asarray(np.multiply(points, self.unit) + self.origin)

    @property
    def _view(self) -> View:
        return self.state or self._fitted

    @property
    def _fitted(self) -> View:
        width, height = self.extent
        zoom = min(self.frame.width / width, self.frame.height / height, self.largest_fit)
        return View((width / 2, height / 2), max(zoom, 1e-3))
