"""The scene, or two to compare, under a bar that chooses what is drawn on them."""

from dataclasses import replace
from functools import partial

from imgui_bundle import imgui
from pygame import Rect

from fogwalk.engine import Moment
from fogwalk.lesson.view import MapSettings
from fogwalk.scene.comparison import Arrangement, Shown, arrange, on_one_scale
from fogwalk.scene.draw.camera import View
from fogwalk.scene.overlay.registry import (
    TRUTHS,
    Layer,
    chosen_overlays,
    list_overlays,
    toggle_overlay,
    without_layer,
)
from fogwalk.scene.overlay.senses import as_alone, has_own_place
from fogwalk.scene.overlay.truth import refusal
from fogwalk.scene.scene import DrawOptions, Scene
from fogwalk.window.platform import clock
from fogwalk.window.session.run_view import RunView
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.commands import Command, draw_row, zoom_commands
from fogwalk.window.ui.style import px
from fogwalk.window.ui.texture import Picture, SceneView
from fogwalk.window.watch.captions import caption_height, draw_caption, draw_job, tally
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
        self._legend = Picture(bench.screen)  # of two compared runs
        self._arranged: dict[tuple[int, int], tuple[object, Arrangement]] = {}  # by the room
        self._wanted: MapSettings | None = None  # until the runs that it is for are drawn
        self._world_name = ""
        self._on = {"Trail": True, "Fog": True, _FOLLOW: False}
        self._last_eyes = "seen"
        self._pointer_at: object = None
        self._pointed_at: object = None  # what was on show when the pointer last moved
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

    @property
    def settings(self) -> MapSettings:
        if wanted := self._wanted:
            return wanted
        view = self.scene.camera.portable if self._canvases else None
        return MapSettings(
            trail=self._on["Trail"],
            fog=self._on["Fog"],
            follow=self._on[_FOLLOW],
            zoom=min(max(round(view.zoom, 3), 0.01), 1e6) if view else None,
            centre=[round(part, 2) for part in view.centre] if view and view.centre else None,
        )

    @settings.setter
    def settings(self, settings: MapSettings) -> None:
        self._wanted = settings

    def cell_size(self, room: tuple[float, float]) -> float:
        """The pixels that a cell would have if the maps and their legend had this room."""
        views = self._session.views
        self._match(views)
        return self._arrangement(self._runs(views), room).unit / self._bench.screen.density

    def draw(self, focused: RunView) -> None:
        views = self._session.views
        self._match(views)
        self._last_eyes = self._bench.eyes or self._last_eyes
        if imgui.get_content_region_avail().y > px(190) and not self._bench.is_presenting:
            height = imgui.get_frame_height() + 2 * px(6)
            with widgets.panel("overlays", (0, height), padding=(10, 6), scrolls=False):
                self._draw_bar(focused.moment)
            widgets.divide("below")
        room, corner = imgui.get_content_region_avail(), imgui.get_cursor_screen_pos()
        runs, areas = self._runs(views), [Rect(0, 0, max(1, room.x), max(1, room.y))]
        if len(views) > 1:
            arranged = self._arrangement(runs, (room.x, room.y))
            areas = list(map(self._in_points, arranged.areas))
            area = self._in_points(arranged.legend_area)
            at = corner + imgui.ImVec2(*area.topleft)
            self._legend.paint(at, area.size, arranged, arranged.legend.draw)
        for index, (view, run, area) in enumerate(zip(views, runs, areas, strict=True)):
            imgui.set_cursor_screen_pos(corner + imgui.ImVec2(*area.topleft))
            with widgets.panel(f"run {index}", area.size, padding=(0, 0), scrolls=False):
                draw_caption(self._session, index)
                self._draw_scene(index, run, is_focused=view is focused)
                if view is focused:
                    draw_job(self._session, imgui.get_item_rect_min(), area.width)

    def _runs(self, views: tuple[RunView, ...]) -> list[Shown]:
        runs = [
            Shown(canvas.scene, view.moment, self._options(view))
            for canvas, view in zip(self._canvases, views, strict=False)
        ]
        return on_one_scale(runs) if len(runs) > 1 else runs

    def _arrangement(self, runs: list[Shown], room: tuple[float, float]) -> Arrangement:
        """In the scene's pixels. It is kept while only the agent and the pointer move."""
        density = self._bench.screen.density
        size = max(2, int(room[0] * density)), max(2, int(room[1] * density))
        key = [
            (run.scene.subject(run.moment, run.options), run.scene.theme, run.scene.scale)
            for run in runs
        ]
        if size not in self._arranged or self._arranged[size][0] != key:

            def heading(width: int) -> float:
                return caption_height(self._session, width / density) * density

            kept = dict(list(self._arranged.items())[-3:])
            self._arranged = kept | {size: (key, arrange(runs, Rect((0, 0), size), heading))}
        return self._arranged[size][1]

    def _in_points(self, pixels: Rect) -> Rect:
        left, top, width, height = (int(part / self._bench.screen.density) for part in pixels)
        return Rect(left, top, max(1, width), max(1, height))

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
            canvas.follow_style()
        if wanted := self._wanted:
            self._on = {"Trail": wanted.trail, "Fog": wanted.fog, _FOLLOW: wanted.follow}
            centre = (wanted.centre[0], wanted.centre[1]) if wanted.centre else None
            framing = View(centre, wanted.zoom or 1, is_relative=True)
            for canvas in self._canvases:
                canvas.scene.camera.state = framing if centre or wanted.zoom else None
            self._wanted = None

    def _draw_bar(self, moment: Moment) -> None:
        room, side = imgui.get_content_region_avail().x, imgui.get_frame_height() + px(5)
        eyes, layers = self._bench.eyes, list(_LAYERS)
        layers = layers[1:] if not eyes else layers if has_own_place(moment.world) else layers[:1]
        others = [*self._switches, *self._zooms]
        buttons = [self._eyes, *others[0 if room > px(270 + 110 * len(layers)) else -1 :]]
        widest = (room - len(buttons) * side) / len(layers) - px(8)
        listed, chosen = list_overlays(moment), chosen_overlays(self._bench.overlays, moment)
        for layer in layers:
            name, nothing = _LAYERS[layer]
            offered = [overlay for overlay in listed if overlay.layer == layer]
            shown = next((one for one in offered if one.key == chosen.get(layer)), None)
            title = shown.title if shown else nothing
            imgui.set_next_item_width(
                min(widest, max(px(132), widgets.button_width(title) + px(20)))
            )
            tip = shown.help if shown else "Choose what to draw on the map"
            keys = self._cycles[layer].keys
            with widgets.dropdown(name, title, tip, keys) as is_open:
                if is_open and widgets.option(nothing, shown is None) and shown:
                    self._bench.overlays = without_layer(self._bench.overlays, layer)
                for overlay in offered if is_open else ():
                    is_chosen = overlay is shown
                    if widgets.option(overlay.title, is_chosen, overlay.help) and not is_chosen:
                        self._toggle(overlay.key)
                for overlay in TRUTHS.values() if is_open else ():
                    if overlay.layer == layer and (reason := refusal(overlay.key, moment)):
                        widgets.option(overlay.title, tip=reason, enabled=False)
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

    def _draw_scene(self, index: int, run: Shown, *, is_focused: bool) -> None:
        bench, canvas, moment = self._bench, self._canvases[index], run.moment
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
        is_pointing = self._is_pointing() or canvas.clicked
        hovered = scene.pick(canvas.mouse) if canvas.mouse and is_pointing else None
        if canvas.clicked:
            again = is_focused and hovered == bench.selected
            bench.selected = None if again else hovered
            self._session.controls.focus = index
        options = replace(run.options, selected=bench.selected, hovered=hovered)
        if hovered and imgui.is_item_hovered(imgui.HoveredFlags_.for_tooltip):
            widgets.show_tooltip(scene.describe(hovered, moment, options))
        canvas.paint(moment, options)

    def _is_pointing(self) -> bool:
        """In a presentation, a pointer that was left on the map must not cover what comes next."""
        is_presenting, at = self._bench.is_presenting, tuple(imgui.get_mouse_pos())
        on_show = is_presenting, [(view.serial, view.moment.steps) for view in self._session.views]
        if at != self._pointer_at:
            self._pointer_at, self._pointed_at = at, on_show
        elif on_show != self._pointed_at:
            self._pointed_at = None
        return not is_presenting or self._pointed_at is not None

    def _options(self, view: RunView) -> DrawOptions:
        bench, session = self._bench, self._session
        glide = _LONGEST_GLIDE / 2
        if session.controls.playing:
            glide = min(1 / session.controls.speed, _LONGEST_GLIDE)
        progress = 1.0
        if session.stepped_at and glide > 0.02:
            progress = min(1.0, (clock.now() - session.stepped_at) / glide)
        bench.wants_frame |= progress < 1
        explanation = session.explanation if view is session.view else None
        return replace(
            bench.overlay_inputs.options(view, bench.overlays),
            progress=progress,
            changes=tuple(explanation.changes) if explanation else (),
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

    def _cycle(self, layer: Layer) -> None:
        if moment := self._session.moment:
            keys = [overlay.key for overlay in list_overlays(moment) if overlay.layer == layer]
            shown = chosen_overlays(self._bench.overlays, moment).get(layer, "")
            after = keys[keys.index(shown) + 1 :] if shown else keys
            others = without_layer(self._bench.overlays, layer)
            self._bench.overlays = (*others, *after[:1])  # after the last comes none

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
