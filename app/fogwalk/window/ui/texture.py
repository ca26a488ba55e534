"""Showing pygame drawings among the widgets."""

from collections.abc import Callable
from dataclasses import replace

import pygame
from imgui_bundle import imgui

from fogwalk.engine import Moment
from fogwalk.scene.scene import DrawOptions, Scene
from fogwalk.window.platform.display import Screen
from fogwalk.window.ui import style
from fogwalk.world import World

_ZOOM_A_NOTCH = 1.2
_DRAG_FROM = 4.0  # a press that moves less far than this is a click


class Picture:
    """A surface that is redrawn and uploaded only when its key or size changes."""

    def __init__(self, screen: Screen) -> None:
        self.surface = pygame.Surface((1, 1), depth=32)
        self._screen = screen
        self._texture: int | None = None
        self._key: object = self

    def paint(
        self,
        corner: imgui.ImVec2,
        size: tuple[float, float],
        key: object,
        draw: Callable[[pygame.Surface], object],
    ) -> None:
        """Put it on screen at `corner`, without moving the cursor."""
        width, height = (max(1, int(length)) for length in size)
        pixels = (round(width * self._screen.density), round(height * self._screen.density))
        if pixels != self.surface.size:
            self.surface, self._key = pygame.Surface(pixels, depth=32), self
        if key != self._key or self._texture is None:
            self._key = key
            draw(self.surface)
            self._texture = self._screen.upload(self.surface, self._texture)
        left, top = round(corner.x), round(corner.y)
        imgui.get_window_draw_list().add_image(
            imgui.ImTextureRef(self._texture), (left, top), (left + width, top + height)
        )

    def release(self) -> None:
        if self._texture is not None:
            self._screen.release(self._texture)
            self._texture = None


class SceneView:
    """A scene that the mouse pans and zooms. Each frame: `place`, read the mouse, then `paint`."""

    def __init__(self, screen: Screen, world: World, lettering: float = 1.0) -> None:
        self._lettering = lettering
        self.scene = Scene(world, style.theme, style.scale * screen.density * lettering)
        self.picture = Picture(screen)
        self.mouse: tuple[float, float] | None = None  # in the scene's pixels, while over it
        self.clicked = False  # by the left button, without dragging
        self._screen, self._world = screen, world
        self._corner, self._size = imgui.ImVec2(0, 0), (1.0, 1.0)

    def set_world(self, world: World) -> None:
        """Show another world through the same camera."""
        if world is not self._world:
            self._world = world
            self.scene.set_world(world)

    def follow_style(self) -> None:
        self.scene.theme = style.theme
        self.scene.scale = style.scale * self._screen.density * self._lettering

    def reserve(self, size: tuple[float, float]) -> bool:
        """`place`, for a scene that the mouse leaves alone. Returns whether any of it shows."""
        self._corner, self._size = imgui.get_cursor_screen_pos(), size
        imgui.dummy(size)
        return imgui.is_item_visible()

    def place(self, name: str, size: tuple[float, float], *, left_pans: bool = True) -> None:
        """Take up `size` at the cursor as one item. The right and middle buttons always pan."""
        io, camera, density = imgui.get_io(), self.scene.camera, self._screen.density
        self._corner = imgui.get_cursor_screen_pos()
        self._size = (max(1.0, size[0]), max(1.0, size[1]))
        imgui.set_next_item_allow_overlap()
        imgui.invisible_button(name, self._size, imgui.ButtonFlags_.mouse_button_mask_)
        hovered, held = imgui.is_item_hovered(), imgui.is_item_active()
        at = io.mouse_pos - self._corner
        self.mouse = (at.x * density, at.y * density) if hovered or held else None
        moved = imgui.get_mouse_drag_delta(0, _DRAG_FROM)
        self.clicked = hovered and imgui.is_item_deactivated() and imgui.is_mouse_released(0)
        self.clicked &= moved.x == moved.y == 0
        panning = (1, 2, 0) if left_pans else (1, 2)
        if held and any(imgui.is_mouse_dragging(button, _DRAG_FROM) for button in panning):
            camera.pan_by(io.mouse_delta.x * density, io.mouse_delta.y * density)
        if hovered and io.mouse_wheel:
            camera.zoom_by(
                _ZOOM_A_NOTCH**io.mouse_wheel, about=self.mouse and self.scene.on_map(self.mouse)
            )

    def paint(
        self, moment: Moment | None, options: DrawOptions, *, options_key: object = None
    ) -> None:
        """`options_key` stands for options that hold arrays, which cannot be compared."""
        scene = self.scene
        self.follow_style()
        key = (
            self._world,
            moment,
            options_key or replace(options, episode=None),
            id(options.episode),
            scene.camera.state,
            style.theme.name,
            scene.scale,
        )
        self.picture.paint(
            self._corner, self._size, key, lambda surface: scene.draw(surface, moment, options)
        )
