"""Everything about how the runs are shown, read from the window and put back."""

from contextlib import suppress

from fogwalk.errors import FogwalkError
from fogwalk.lesson.runs import place_named
from fogwalk.lesson.view import FULL, MapSettings, View, steps_a_second
from fogwalk.scene.overlay.registry import default_overlays
from fogwalk.window.session.driver import FULL_SPEED
from fogwalk.window.watch import WatchMode
from fogwalk.window.workbench import Workbench


def capture_view(bench: Workbench, watch: WatchMode) -> View:
    """Autosave calls this on the worker's thread, so it only reads, and never refuses."""
    controls, selected = bench.session.controls, bench.selected
    breakpoints = watch.debugger.breakpoints.settings
    speed = controls.speed
    return View.model_construct(
        **dict(watch.viewport.settings),
        overlays=list(bench.overlays),
        selected=selected.name if selected else None,
        focus=controls.focus,
        speed=FULL if speed == FULL_SPEED else int(speed) if speed % 1 == 0 else speed,
        panels=watch.panels,
        tab=watch.debugger.tab,
        curve=bench.curve,
        breakpoints=[condition for condition, is_on in breakpoints.items() if is_on],
        breakpoints_off=[condition for condition, is_on in breakpoints.items() if not is_on],
        bookmarks=bench.bookmarks,
    )


def apply_view(bench: Workbench, watch: WatchMode, view: View) -> None:
    """To runs that have just arrived."""
    session = bench.session
    session.controls.focus = min(view.focus, len(session.views) - 1)
    shown = session.views[session.controls.focus]
    moment = shown.moment
    bench.overlays = default_overlays(moment) if view.overlays is None else tuple(view.overlays)
    bench.selected = None
    with suppress(FogwalkError):  # a save's may be a place that its world no longer has
        if view.selected is not None:
            bench.selected = place_named(moment.world, view.selected)
    bench.curve, bench.bookmarks = view.curve, dict(view.bookmarks)
    watch.viewport.settings = MapSettings.model_construct(
        **{name: getattr(view, name) for name in MapSettings.model_fields}
    )
    watch.playback.set_speed(steps_a_second(view.speed))
    if view.panels is not None:
        watch.panels = view.panels
    watch.debugger.breakpoints.settings = {
        **dict.fromkeys(view.breakpoints, True),
        **dict.fromkeys(view.breakpoints_off, False),
    }
    watch.debugger.keep_up(shown)  # now, so that the new selection does not change the tab later
    watch.debugger.tab = view.tab
