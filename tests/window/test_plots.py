"""No numbers can freeze or break a plot, or anything else that shows them."""

import math
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fogwalk.window
from fogwalk.scene.draw.theme import load_theme
from fogwalk.scene.overlay.registry import list_overlays
from fogwalk.scene.overlay.values import Fill
from fogwalk.window.ui import style
from fogwalk.window.ui.axes import Axis
from fogwalk.window.ui.levels import Levels
from fogwalk.window.ui.plots import plot

HUGE, TINY = sys.float_info.max, math.ulp(0)
SPANS = [
    [-HUGE, HUGE],
    [HUGE, HUGE],
    [0, 1e308],
    [TINY, HUGE],
    [0, TINY],
    [TINY, 3 * TINY],
    [1, math.nextafter(1, 2)],
    [1e17, 1e17 + 16],
    [1e11, 1e11 + 1],
    [0, 0],
    [-math.inf, math.inf],
    [math.nan, 5],
    [math.nan, math.nan],
]
pytestmark = pytest.mark.filterwarnings(r"error::RuntimeWarning:fogwalk\.(window|scene).*")


def read(label):
    powers = {"k": "e3", "M": "e6", "G": "e9", "−": "-"}
    return float(Decimal(label.translate(str.maketrans(powers))))


def test_ticks_are_round_numbers_in_their_places():
    assert Axis([0, 2000], margin=0).ticks(4) == pytest.approx(
        {"0": 0, "500": 0.25, "1k": 0.5, "1.5k": 0.75, "2k": 1}
    )
    assert Axis([1, 1000], margin=0, logarithmic=True).ticks(4) == pytest.approx(
        {"1": 0, "10": 1 / 3, "100": 2 / 3, "1k": 1}
    )
    assert list(Axis([-1e308, 1e308], margin=0.1).ticks(3)) == ["−1e308", "0", "1e308"]
    assert list(Axis([0, 2], margin=0, counts=True).ticks(10)) == ["0", "1", "2"]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.floats(), max_size=3) | st.sampled_from(SPANS), st.booleans())
def test_an_axis_holds_any_numbers_in_order_and_labels_them_truly(values, logarithmic):
    axis = Axis(values, margin=0.05, logarithmic=logarithmic)
    shares = axis.shares(sorted(filter(math.isfinite, values)))
    assert ((shares > 0) & (shares < 1)).all() and (np.diff(shares) >= 0).all()
    ticks = axis.ticks(6)
    assert 1 <= len(ticks) <= 9
    assert axis.shares([read(label) for label in ticks]).tolist() == list(ticks.values())
    assert all(math.isfinite(axis.value_at(share)) for share in (-1, 0, 0.5, 1, 2))


def test_only_one_module_hands_numbers_to_implot():
    files = Path(fogwalk.window.__file__).parent.rglob("*.py")
    users = {file.name for file in files if "implot" in file.read_text("utf-8")}
    assert users == {"plots.py", "style.py"}


def test_any_span_is_drawn_and_the_mouse_cannot_move_the_axes(open_app):
    window, seen = open_app("maze"), []

    def draw():
        axis = Axis(span, margin=0.05, logarithmic=logarithmic)
        with plot("Any", axis, axis, Levels({"low": span[0], "high": span[1]}, span)) as chart:
            chart.line("line", span, span, style.theme.text)
            chart.band("band", span, span, span[::-1], style.theme.text)
            chart.draw_levels()
            seen.append(chart.mouse)

    window.app.watch.draw = draw
    for span in SPANS:  # noqa: B007
        for logarithmic in (False, True):  # noqa: B007
            middle = window.move("Any")
            window.frame()
            before = seen[-1]
            window.scroll(middle, 1e6)
            window.drag(middle, (5, 700))
            window.move(middle)
            assert seen[-1] == before and np.isfinite(before).all()


@pytest.mark.parametrize("span", [[-HUGE, HUGE], [0, HUGE], [0, TINY], [-2, 1e-310]], ids=str)
def test_an_overlay_gives_the_ends_of_any_span_the_ends_of_its_palette(span):
    fill, theme = Fill("q", "", None, *span), load_theme("dark")
    assert fill.colours(np.array(span), theme).tolist() == fill.palette(theme)[[0, -1]].tolist()


WILD = """
import numpy as np

from fogwalk.learning import Agent, AgentParams


class Wild(Agent):
    class Params(AgentParams):
        huge: float = 1e308
        tiny: float = 5e-324
        many: int = 10**30

    def setup(self, task):
        self.q = task.table("observation", "action")
        self.q_trace = task.table("observation", "action")
        self.rating = task.table("symbol")
        self.level = 0.0
        self.turns = {{"taken": 0}}  # it holds text, so that it runs interpreted

    def act(self, seen, rng):
        return 1

    def learn(self, step):
        self.turns["taken"] += 1
        span = np.roll(np.array({span}, float), self.turns["taken"])
        for table in (self.q, self.q_trace, self.rating):
            table.flat[:] = span
        self.level = float(span[0])

    def views(self):
        return {{"undefined": np.full(self.q.shape, np.nan)}}
"""


@pytest.mark.parametrize("span", [SPANS[at] for at in (0, 1, 4, 6, 10)], ids=str)
def test_a_diverging_agent_can_be_looked_at_in_every_way(open_app, write, span):
    shop = write("shop.toml", "map = '''\nS..M\n...G\n'''\nlegend.M.symbol = 'meat'")
    agent = write("wild.py", WILD.format(span=[str(number) for number in span]))
    window = open_app(shop, agent, steps=6, size=(1400, 1000))
    assert window.moment, window.bench.messages.banners
    for overlay in list_overlays(window.moment):
        window.bench.overlays = (overlay.key,)
        window.move("Scene 1", 0.4, 0.4)
    window.click("Scene 1", 0.4, 0.4)
    assert "History" in window.items
    for tab in ("Why", "Tables", "Log"):
        window.click(tab)
    window.click("Parameters")
    window.fill("huge", "-2e307")
    window.fill("many", str(10**30 + 1))
    wanted = {"huge": -2e307, "tiny": TINY, "many": 10**30 + 1}
    assert window.moment.params == wanted
    assert not [toast for toast in window.bench.messages.toasts if toast.tone == "bad"]


def test_a_goal_rate_is_ticked_in_percent_as_in_reports():
    assert Axis([0, 1], margin=0, measure="goal_rate").ticks(3) == {"0%": 0, "50%": 0.5, "100%": 1}
