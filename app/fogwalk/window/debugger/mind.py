"""What the agent has in mind: its own pictures, its belief and its memory."""

from dataclasses import replace
from functools import partial

from imgui_bundle import imgui

from fogwalk.learning import CellMap
from fogwalk.scene.charts import chart_height, draw_chart
from fogwalk.scene.overlay.registry import BELIEF, Overlay, own_overlays, toggle_overlay
from fogwalk.window.session.run_view import RunView
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.texture import Picture, SceneView
from fogwalk.window.workbench import Workbench

_SMALLER = 0.85  # than the lettering of the main map


class Mind:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._maps: dict[int, SceneView] = {}  # by position, so that changing titles cost nothing
        self._charts: dict[int, Picture] = {}

    def draw(self, view: RunView) -> None:
        own = own_overlays(view.moment)
        if not own:
            widgets.note("All that this agent shows of its mind is under Tables.")
        can_be_lost = not self._bench.is_told_its_state
        shown = own + [BELIEF] * (can_be_lost and all(one.key != "memory" for one in own))
        if self._bench.hides_truth:  # the others are drawn on the true map
            shown = [one for one in shown if ":" in one.key]
        base = next((one.key for one in own if one.layer == "eyes"), self._bench.eyes)
        for index, overlay in enumerate(shown):
            imgui.push_id(index)
            self._draw_heading(overlay)
            if overlay.layer == "chart":
                self._draw_chart(index, overlay, view)
            else:
                is_on_cells = overlay.key.startswith("picture:") and base
                self._draw_map(index, (overlay.key, *[base] * bool(is_on_cells)), view)
            imgui.pop_id()
        if len(shown) < len(own):
            widgets.note("What is drawn on the true map will be back when you reveal the truth.")

    def _draw_heading(self, overlay: Overlay) -> None:
        bench, side = self._bench, widgets.button_width("Enlarge", "expand")
        title = "The ideal belief" if overlay is BELIEF else overlay.title
        imgui.align_text_to_frame_padding()
        with style.font("bold"):
            imgui.text_unformatted(
                widgets.shortened(title, imgui.get_content_region_avail().x - side)
            )
        widgets.tooltip(overlay.help)
        widgets.align_right(side)
        is_on = overlay.key in bench.overlays
        tip = (
            "Take this off the main view" if is_on else "Show this in the main view, and in exports"
        )
        if widgets.button("Enlarge", tip, symbol="expand", emphasis="chosen" if is_on else "quiet"):
            bench.overlays = toggle_overlay(bench.overlays, overlay.key)

    def _draw_map(self, index: int, overlays: tuple[str, ...], view: RunView) -> None:
        moment, density = view.moment, self._bench.screen.density
        if index not in self._maps:
            self._maps[index] = SceneView(self._bench.screen, moment.world, _SMALLER)
        canvas, width = self._maps[index], imgui.get_content_region_avail().x
        canvas.set_world(moment.world)
        across, down = canvas.scene.camera.extent
        height = (width * min(max(down / across, 0.3), 1) + style.px(26)) * (
            1 + ("memory" in overlays)
        )
        if canvas.reserve((width, height)):
            options = self._bench.overlay_inputs.options(view, overlays)
            canvas.paint(moment, replace(options, legend=False, fog=False, trail=False))
            if imgui.is_item_hovered(imgui.HoveredFlags_.for_tooltip):
                at = (imgui.get_mouse_pos() - imgui.get_item_rect_min()) * density
                if place := canvas.scene.pick((at.x, at.y)):
                    widgets.show_tooltip(canvas.scene.describe(place, moment, options))

    def _draw_chart(self, index: int, overlay: Overlay, view: RunView) -> None:
        chart, screen = view.moment.pictures[overlay.title], self._bench.screen
        assert not isinstance(chart, CellMap)
        width, scale = imgui.get_content_region_avail().x, style.scale * _SMALLER
        size = width, chart_height(chart, round(width), style.theme, scale)
        corner = imgui.get_cursor_screen_pos()
        imgui.dummy(size)
        if imgui.is_item_visible():
            draw = partial(
                draw_chart,
                title="",
                chart=chart,
                actions=view.moment.world.model.action_names,
                theme=style.theme,
                scale=scale * screen.density,
            )
            picture = self._charts.setdefault(index, Picture(screen))
            picture.paint(corner, size, (chart, style.theme, scale), draw)
