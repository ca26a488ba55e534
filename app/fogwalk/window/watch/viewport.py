"""The scene, or two side by side, under a bar that chooses what is drawn on them."""

from dataclasses import replace
from functools import partial

from imgui_bundle import imgui

from fogwalk.engine import Moment
from fogwalk.scene.overlay.places import Place
from fogwalk.scene.overlay.registry import Layer, list_overlays, toggle_overlay
from fogwalk.scene.overlay.senses import as_alone, has_own_place
from fogwalk.scene.scene import DrawOptions, Scene
from fogwalk.window.platform import clock
from fogwalk.window.session.run_view import RunView
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.commands import Command, draw_row, zoom_commands
from fogwalk.window.ui.style import px
from fogwalk.window.ui.texture import SceneView
from fogwalk.window.watch.captions import draw_caption, draw_job, tally
from fogwalk.window.workbench import Workbench

_LONGEST_GLIDE = 0.3  # seconds
_FOLLOW = "Follow the agent"
_FOLLOWING_UNIT = 24  # pixels to a cell, at least
_EYES = "The agent's eyes"
_LAYERS: dict[Layer, tuple[str, str]] = {
    "eyes": ("Eyes", "The truth"),
    "fill": ("Colour", "No colouring"),
    "arrows": ("Arrows", "No arrows"),
}


class Viewport:
    def __init__(self, bench: Workbench) -> None:
        self._bench, self._session = bench, bench.session
        self._canvases: list[SceneView] = []
        self._world_name = ""
        self._on = {"Trail": True, "Fog": True, _FOLLOW: False}
        self._last_eyes = "seen"
        tip = "Hide the truth and show only what the agent senses, or reveal it again"
        self._eyes = Command(_EYES, "eye-slash", "E", self._switch_eyes, tip)
        self._switches = [
            Command(title, symbol, keys, partial(self._switch, title), tip)
            for title, symbol, keys, tip in (
                ("Trail", "shoe-prints", "T", "Show where the agent has just been"),
                ("Fog", "smog", "V", "Darken what the agent cannot see"),
                (_FOLLOW, "location-crosshairs", "C", ""),
            )
        ]
        self._zooms = zoom_commands(self._zoom, self._fit)
        self._cycles = {
            "fill": Command("Next colouring", "", "O", partial(self._cycle, "fill")),
            "arrows": Command("Next arrows", "", "P", partial(self._cycle, "arrows")),
            "eyes": Command("Next view through its eyes", "", "Shift+E", self._next_eyes),
        }
        self.commands = (self._eyes, *self._cycles.values(), *self._switches, *self._zooms)

    @property
    def scene(self) -> Scene:
        return self._canvases[0].scene

    def draw(self, focused: RunView) -> None:
        views = self._session.views
        self._match(views)
        self._last_eyes = self._bench.eyes or self._last_eyes
        if imgui.get_content_region_avail().y > px(190):
            height = imgui.get_frame_height() + 2 * px(6)
            with widgets.panel("overlays", (0, height), padding=(10, 6), scrolls=False):
                self._draw_bar(focused.moment)
            widgets.divide("below")
        room = imgui.get_content_region_avail()
        width = max(1, (room.x - len(views) + 1) // len(views))
        for index, view in enumerate(views):
            with widgets.panel(f"run {index}", (width, 0), padding=(0, 0), scrolls=False):
                draw_caption(self._session, index)
                self._draw_scene(index, view, is_focused=view is focused)
                if view is focused:
                    draw_job(self._session, imgui.get_item_rect_min(), width)
            widgets.divide("right")

    def _match(self, views: tuple[RunView, ...]) -> None:
        world = views[0].moment.world
        if world.name != self._world_name:
            self._world_name = world.name
            self._fit()
        while len(self._canvases) < len(views):
            self._canvases.append(SceneView(self._bench.screen, world))
            self._canvases[-1].scene.camera.state = self.scene.camera.state
        for canvas, view in zip(self._canvases, views, strict=False):
            canvas.set_world(view.moment.world)

    def _draw_bar(self, moment: Moment) -> None:
        room, side = imgui.get_content_region_avail().x, imgui.get_frame_height() + px(5)
        eyes, layers = self._bench.eyes, list(_LAYERS)
        layers = layers[1:] if not eyes else layers if has_own_place(moment.world) else layers[:1]
        others = [*self._switches, *self._zooms]
        buttons = [self._eyes, *others[0 if room > px(270 + 110 * len(layers)) else -1 :]]
        widest = (room - len(buttons) * side) / len(layers) - px(8)
        for layer in layers:
            name, nothing = _LAYERS[layer]
            offered = [overlay for overlay in list_overlays(moment) if overlay.layer == layer]
            shown = next((one for one in offered if one.key in self._bench.overlays), None)
            title = shown.title if shown else nothing
            imgui.set_next_item_width(
                min(widest, max(px(132), widgets.button_width(title) + px(20)))
            )
            tip = shown.help if shown else "Choose what to draw on the map"
            keys = self._cycles[layer].keys
            with widgets.dropdown(name, title, tip, keys) as is_open:
                if is_open and widgets.option(nothing, shown is None) and shown:
                    self._toggle(shown.key)
                for overlay in offered if is_open else ():
                    chosen = overlay is shown
                    if widgets.option(overlay.title, chosen, overlay.help) and not chosen:
                        self._toggle(overlay.key)
            imgui.same_line()
        with style.font(size=style.SMALL):
            spare = imgui.get_content_region_avail().x - len(buttons) * side - px(16)
            words = tally(moment, spare) if len(self._session.views) == 1 else ""
            at = imgui.get_cursor_screen_pos() + imgui.ImVec2(px(6), px(6))
            imgui.get_window_draw_list().add_text(at, style.packed(style.theme.muted), words)
        imgui.dummy((0, 0))
        widgets.align_right(len(buttons) * side)
        is_on = {**self._on, _EYES: bool(eyes)}
        draw_row(buttons, [title for title in is_on if is_on[title]])

    def _draw_scene(self, index: int, view: RunView, *, is_focused: bool) -> None:
        bench, canvas, moment = self._bench, self._canvases[index], view.moment
        scene, room = canvas.scene, imgui.get_content_region_avail()
        before = scene.camera.state
        canvas.place(f"Scene {index + 1}", (room.x, room.y))
        if scene.camera.state != before:
            for other in self._canvases:
                other.scene.camera.state = scene.camera.state
        if self._on[_FOLLOW]:
            is_told = bench.eyes and has_own_place(moment.world)
            if is_told or not bench.eyes:
                scene.camera.centre_on(
                    scene.position(
                        as_alone(moment.world, moment.observation) if is_told else moment.state
                    )
                )
        hovered = scene.pick(canvas.mouse) if canvas.mouse else None
        if canvas.clicked:
            again = is_focused and hovered == bench.selected
            bench.selected = None if again else hovered
            self._session.controls.focus = index
        options = self._options(view, hovered, is_focused=is_focused)
        if hovered and imgui.is_item_hovered(imgui.HoveredFlags_.for_tooltip):
            widgets.show_tooltip(scene.describe(hovered, moment, options))
        canvas.paint(moment, options)

    def _options(self, view: RunView, hovered: Place | None, *, is_focused: bool) -> DrawOptions:
        bench, session = self._bench, self._session
        glide = _LONGEST_GLIDE / 2
        if session.controls.playing:
            glide = min(1 / session.controls.speed, _LONGEST_GLIDE)
        progress = 1.0
        if session.stepped_at and glide > 0.02:
            progress = min(1.0, (clock.now() - session.stepped_at) / glide)
        bench.wants_frame |= progress < 1
        explanation = session.explanation if is_focused else None
        return replace(
            bench.overlay_inputs.options(view, bench.overlays),
            progress=progress,
            changes=tuple(explanation.changes) if explanation else (),
            selected=bench.selected,
            hovered=hovered,
            trail=self._on["Trail"],
            fog=self._on["Fog"],
        )

    def _toggle(self, key: str) -> None:
        self._bench.overlays = toggle_overlay(self._bench.overlays, key)

    def _switch_eyes(self) -> None:
        if self._bench.eyes:
            self._bench.reveal()
        elif moment := self._session.moment:
            is_offered = any(one.key == self._last_eyes for one in list_overlays(moment))
            self._toggle(self._last_eyes if is_offered else "seen")

    def _next_eyes(self) -> None:
        """Round and round, so that the truth never shows by accident."""
        if moment := self._session.moment:
            keys = [overlay.key for overlay in list_overlays(moment) if overlay.layer == "eyes"]
            at = keys.index(self._bench.eyes) if self._bench.eyes else -1
            self._toggle(keys[(at + 1) % len(keys)])

    def _cycle(self, layer: str) -> None:
        if moment := self._session.moment:
            keys = [overlay.key for overlay in list_overlays(moment) if overlay.layer == layer]
            keys = [key for key in keys if not key.endswith(f":{moment.main_table}")]  # repeats
            at = next((i for i, key in enumerate(keys) if key in self._bench.overlays), -1)
            if keys:
                self._toggle(keys[min(at + 1, len(keys) - 1)])  # the last again turns it off

    def _switch(self, title: str) -> None:
        self._on[title] = not self._on[title]
        if title == _FOLLOW and self._on[title] and self._canvases:
            self._zoom(max(1.0, px(_FOLLOWING_UNIT) / self.scene.camera.unit))

    def _zoom(self, factor: float) -> None:
        for canvas in self._canvases:
            canvas.scene.camera.zoom_by(factor)

    def _fit(self) -> None:
        self._on[_FOLLOW] = False
        for canvas in self._canvases:
            canvas.scene.camera.fit()
