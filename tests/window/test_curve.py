"""The learning curve is scaled to its data, zooms, and names its yardsticks clear of everything."""

import numpy as np
import pygame
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fogwalk import Run
from fogwalk.analysis.baselines import Band
from fogwalk.analysis.curve_settings import CurveSettings
from fogwalk.engine import Curve
from fogwalk.window.ui.axes import Axis
from fogwalk.window.ui.levels import Levels, kept_apart
from fogwalk.window.ui.plots import Plot
from fogwalk.window.watch.curve_lines import Line, thinned, worth_showing

EPISODES = np.arange(1.0, 2001)


def curve_of(values):
    return Curve(EPISODES, values.cumsum(), values, values, values, values)


def span_of(values, levels=(), logarithmic=False, **more):
    shown = worth_showing([Line(EPISODES, values, values)], levels, logarithmic=logarithmic, **more)
    return shown.min(), shown.max()


def test_the_smoothed_curve_does_not_reach_back_across_a_change_of_world():
    curve = curve_of(np.where(EPISODES <= 1500, 10.0, 50.0))
    episodes, _, smoothed = thinned(curve, "steps", logarithmic=True, changes=[1500])
    assert 1501 in episodes and np.allclose(smoothed, np.where(episodes <= 1500, 10, 50))


def test_zooming_in_shows_single_episodes():
    line = thinned(curve_of(EPISODES), "steps", logarithmic=True, within=[1000.5, 1010.5])
    assert line.episodes.tolist() == line.means.tolist() == list(range(1000, 1012))


def test_the_first_episodes_and_far_yardsticks_do_not_flatten_the_curve():
    values = np.where(EPISODES < 20, -5000.0, -40.0)
    assert span_of(values, [-13, -9000]) == (-80, -13)


def test_a_rise_from_nothing_and_a_late_fall_are_shown_whole():
    assert span_of(np.where(EPISODES < 20, 0, 0.8), [0.9]) == (0, 0.9)
    assert span_of(np.where((EPISODES > 500) & (EPISODES < 600), -900.0, -10.0)) == (-900, -10)


def test_the_fall_after_an_early_change_of_world_is_shown_whole():
    values = np.where((EPISODES > 50) & (EPISODES < 60), -900.0, -10.0)
    assert (span_of(values), span_of(values, changes=[50])) == ((-20, -10), (-900, -10))


def test_a_logarithmic_axis_keeps_the_first_episodes():
    values = np.where(EPISODES < 20, 900.0, 30.0)
    assert span_of(values, [14, 1e6], logarithmic=True) == (14, 900)


def test_a_yardstick_off_the_scale_points_there_and_gives_its_value():
    levels = Levels({"low": -900, "near": 5, "high": 70}, Band(9, 30))
    assert [label.words for label in levels.labels(Axis([0, 10], margin=0))] == [
        "↑ high 70",
        "best possible 9 to 30",
        "near",
        "↓ low −900",
    ]


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.tuples(st.integers(0, 100), st.integers(1, 20)), max_size=5))
def test_labels_keep_their_order_inside_the_margin_and_never_overlap(boxes):
    middles, heights = sorted(at for at, _ in boxes), [height for _, height in boxes]
    tops = kept_apart(middles, heights, 0, 100)
    edges = [edge for top, tall in zip(tops, heights, strict=True) for edge in (top, top + tall)]
    assert [0, *edges, 100] == sorted([0, *edges, 100])


@pytest.mark.parametrize("scale", [1.0, 1.5])
def test_on_the_cliff_sarsa_is_seen_above_q_learning(open_app, monkeypatch, scale):
    heights, draw_line = {}, Plot.line

    def note_height(chart, label, x, y, *args, **named):
        heights[label] = chart.pixel(x[-1], y[-1]).y
        draw_line(chart, label, x, y, *args, **named)

    monkeypatch.setattr(Plot, "line", note_height)
    window = open_app("cliff")
    window.bench.settings.scale = scale
    params = {"alpha": 0.2, "trace_decay": 0, "exploration": "epsilon"}
    window.session.replace(lambda runs: [*runs, Run("cliff", "sarsa", params=params)])
    window.bench.change_curve(shown=True)
    window.settle()
    window.session.seek(30_000)
    window.settle()
    window.wait_for(lambda: window.app.watch.curve.yardsticks)
    window.frame()
    _, top, _, bottom = window.items["Curve"]
    assert top < heights["##bold 1"] < heights["##bold 0"] - (bottom - top) / 6 < bottom


def test_the_wheel_zooms_about_the_mouse_and_the_view_can_be_kept(open_app):
    window = open_app("maze", steps=20_000)
    bench, last = window.bench, window.moment.episodes
    bench.change_curve(log_x=False)
    window.scroll("Curve", 3)
    low, high = bench.curve.x
    assert (low + high) / 2 == pytest.approx(last / 2, rel=0.01)
    assert high - low == pytest.approx(last / 1.25**3, rel=0.02)
    assert CurveSettings.model_validate_json(bench.curve.model_dump_json()) == bench.curve
    window.drag(window.point("Curve"), window.point("Curve", 0.6), pygame.BUTTON_RIGHT)
    assert bench.curve.x[0] < low and window.moment.episodes == last
    window.scroll("Curve", -10)
    assert bench.curve.x is None and bench.curve.y
    window.click("Fit the curve")
    assert bench.curve.y is None
    left, top, _, bottom = window.items["Curve"]
    window.scroll((int(left) - 12, int(top + bottom) // 2), 2)
    assert bench.curve.x is None and bench.curve.y
    window.press("n")
    assert bench.curve.y is None
