"""What a reader of the printed figure or table would take from it."""

import itertools
import re

import numpy as np
import pytest
from scipy import stats

from fogwalk import FogwalkError
from fogwalk.experiment.plan.check_figures import figure_with, main_figure
from fogwalk.experiment.report.latex import latex_tables
from fogwalk.experiment.report.lettering import TICK, inches, wrapped
from fogwalk.experiment.report.result_tables import result_tables
from fogwalk.experiment.report.wording import Wording
from tests.experiment.test_figure_keys import drawn, filled

PAIR = 'agents = [{ name = "New", agent = "sarsa" }, { name = "Old", agent = "q-learning" }]'


def study(tasks, agents=PAIR, episodes=50):
    head = f'runs = 4\nepisodes = {episodes}\npoints = 5\nmeasure = "total_steps"'
    return f"{head}\ntasks = [{tasks}]\n{agents}\n"


def by_seed(_, seed):
    return 100 + seed


def titles(figure):
    return [axes.get_title("left").replace("\n", " ") for axes in figure.axes]


def ticks(axes):
    return [label.get_text() for label in axes.get_xticklabels()]


def test_an_interval_allows_no_negative_number_of_steps(plan):
    runs = {"New": [10, 10, 10, 900], "Old": [900, 10, 10, 10]}
    results = filled(plan(study('{ world = "maze" }')), lambda arm, s: runs[arm.variant.name][s])
    low, high = stats.t.interval(0.95, 3, np.mean(runs["New"]), stats.sem(runs["New"]))
    (table,) = result_tables(results, figure_with(results.plan, "table", {}))
    new, _, change = (cell.estimate for cell in table.rows[0][1])
    assert low < 0
    assert (new.low, new.high) == (0, pytest.approx(high))
    assert change.low == -1  # nobody saves more than all the steps
    (table,) = result_tables(results, figure_with(results.plan, "table", {"measures": ["value"]}))
    assert table.rows[0][1][0].estimate.low == pytest.approx(low)


def test_stores_are_names_in_the_order_of_their_sequence(plan):
    text = study('{ stores = [7, 300, 2], goals = ["meat"], in_sequence = true }')
    results = filled(plan(text), lambda arm, _: 10 + arm.task.place)
    (axes,) = drawn(results, kind="sweep", x="store").axes
    assert ticks(axes) == ["7", "300", "2"]
    assert axes.lines[0].get_xydata().tolist() == [[0, 10], [1, 11], [2, 12]]
    assert titles(drawn(results, kind="bars", facet=["store"])) == [
        "Store 7",
        "Store 300",
        "Store 2",
    ]


def test_a_sequence_opens_with_the_task_that_something_is_carried_into(plan):
    tasks = '{ name = "A", world = "maze" }, { name = "B", world = "maze", after = "A" }'
    assert main_figure(plan(study(tasks))).tasks == ["B"]


def test_swept_worlds_have_no_file_ending_and_can_be_renamed(plan, write):
    for name in ("near.toml", "far.toml"):
        write('map = "S..G"', name)
    text = study('{ sweep = { world = ["near.toml", "far.toml"] } }')
    results = filled(plan(text), by_seed)
    assert titles(drawn(results, "learning")) == ["World = near", "World = far"]
    assert ticks(drawn(results, "sweep", labels={"far.toml": "Away"}).axes[0]) == ["near", "Away"]


def test_a_swept_world_is_not_flattened_by_another_and_has_its_own_yardstick(plan, monkeypatch):
    text = study('{ sweep = { world = ["cliff", "maze"] } }')
    results = filled(plan(text), lambda arm, _: 900 if arm.task.swept["world"] == "maze" else 10)
    left, right = drawn(results, kind="bars").axes
    assert left.get_xlim()[1] < 20 < 900 < right.get_xlim()[1]
    shortest = {"cliff": 13, "maze": 14}
    monkeypatch.setattr(
        results, "levels", lambda task, *_: {"shortest path": shortest[task.swept["world"]]}
    )
    heights = drawn(results, "sweep").axes[0].lines[-1].get_ydata()
    assert set(heights[np.isfinite(heights)]) == {13, 14}
    assert not np.nansum(np.abs(np.diff(heights)))  # it does not slope from one to the other


def test_a_store_size_is_not_written_like_a_number_and_tells_maps_apart(plan):
    sweep = '{ store_size = [[40, 30], [100, 100]], "sight.radius" = [2, 3] }'
    results = filled(plan(study(f"{{ stores = [1], sweep = {sweep} }}")), by_seed)
    assert ticks(drawn(results, "grid").axes[0]) == ["40×30", "100×100"]
    assert titles(drawn(results, kind="maps")) == ["Store 1, 40×30", "Store 1, 100×100"]


@pytest.mark.parametrize(
    ("values", "words"),
    [
        (np.logspace(-2, 0, 4), "0.01 0.0464 0.215 1"),
        ([0.123456, 0.9999999], "0.123456 0.9999999"),
        ([1 / 3, 1 / 3 + 1e-4], "0.3333 0.3334"),
        ([1 - 10**-3.5], "0.9997"),
    ],
)
def test_a_calculated_value_has_only_the_digits_that_tell_it_apart(plan, values, words):
    agents = f'agents = [{{ agent = "sarsa", sweep = {{ alpha = {[*map(float, values)]} }} }}]'
    results = filled(plan(study('{ world = "maze" }', agents)), by_seed)
    (table,) = result_tables(results, figure_with(results.plan, "table", {}))
    assert [name.split(" = ")[1] for name in table.columns] == words.split()


def test_where_chooses_among_the_values_that_an_agent_sweeps(plan):
    agents = """agents = [
        { name = "S", agent = "sarsa", sweep = { alpha = [0.1, 0.5], memory = [0, 1, 2] } },
        { name = "Q", agent = "q-learning" },
    ]"""
    text = study('{ world = "maze", sweep = { discount = [0.5, 0.9] } }', agents)

    def steps(arm, _):
        swept = arm.variant.swept | arm.task.swept
        return 100 * swept.get("alpha", 9) + 10 * swept["discount"] + swept.get("memory", 0)

    results = filled(plan(text), steps)
    (axes,) = drawn(results, kind="sweep", where={"alpha": 0.5, "discount": 0.9}, x="memory").axes
    assert [list(line.get_ydata()) for line in axes.lines] == [[59, 60, 61], [909, 909]]
    with pytest.raises(FogwalkError, match=r"'alpha' is never 0.2 here. Its values are 0.1, 0.5"):
        drawn(results, where={"alpha": 0.2})
    with pytest.raises(FogwalkError, match="discount, alpha, memory"):
        drawn(results, where={"alfa": 0.1})
    with pytest.raises(FogwalkError, match=r"'S alpha=0\.1 memory=0'"):
        plan(text + 'claims = [{ text = "t", expect = ["Q > 1"], where = { alpha = 0.1 } }]')


@pytest.mark.parametrize(("kind", "axis"), [("curves", "y"), ("paired", "y"), ("bars", "x")])
def test_a_negative_measure_does_not_take_the_log_axis_from_another(plan, kind, axis):
    results = filled(plan(study('{ world = "cliff" }')), by_seed)
    for arm in results.plan.arms.values():
        results.curves(arm, "value", "training")[:] = -5
        results.final(arm, "value")[:] = -5
    figure = drawn(results, kind=kind, measures=["value", "mean_steps"], **{f"log_{axis}": True})
    scales = [getattr(axes, f"get_{axis}scale")() for axes in figure.axes]
    assert scales[:: len(scales) // 2] == ["linear", "log"]


def test_a_curve_of_one_episode_shows_its_interval_and_no_half_episodes(plan):
    results = filled(plan(study('{ world = "maze" }', episodes=1)), by_seed)
    (axes,) = drawn(results, "learning", agents=["New"]).axes
    interval = stats.t.interval(0.95, 3, 101.5, stats.sem(range(4)))
    np.testing.assert_allclose(axes.collections[-1].get_segments()[0][:, 1], interval)
    assert list(filter(None, ticks(axes))) == ["0", "1", "2"]


def test_bars_on_one_scale_have_the_same_decimals(plan):
    text = study('{ world = "maze", sweep = { discount = [0.5, 0.9] } }')
    results = filled(plan(text), lambda arm, s: 5.123 + s * 0.1 ** (5 * arm.task.swept["discount"]))
    for arm in list(results.plan.arms.values())[:1]:
        results.final(arm, "total_steps")[:] = [3.1, 5, 6, 7]
    numbers = [text.get_text() for axes in drawn(results, kind="bars").axes for text in axes.texts]
    assert len({len(number) for number in numbers}) == 1


def test_hatching_shows_on_the_darkest_cell(plan):
    text = study('{ world = "maze", sweep = { discount = [0.5, 0.9], step_limit = [50, 60] } }')
    runs = {"New": [100, 200, 100, 240], "Old": [200, 100, 200, 100]}
    results = filled(plan(text), lambda arm, seed: runs[arm.variant.name][seed])
    gain = drawn(results, "grid").axes[2]
    mesh, hatch = gain.collections[0], gain.patches[0]
    fill, (*ink, alpha) = np.mean(mesh.to_rgba(mesh.get_array()[0, 0])[:3]), hatch.get_edgecolor()
    assert fill < 0.2
    assert alpha * abs(np.mean(ink) - fill) > 0.15


def test_titles_side_by_side_do_not_read_as_one(plan, monkeypatch):
    sweep = '{ world = ["cliff", "windy"], discount = [0.8, 0.85, 0.9, 0.95] }'
    results = filled(plan(study(f"{{ sweep = {sweep} }}")), by_seed)
    monkeypatch.setattr(results, "levels", lambda *_: {"uniform policy": 101})
    for width in (6.6, 6.8, 7.0):
        figure = drawn(results, "learning", size=(width, 3), columns=4)
        for left, right in itertools.pairwise(figure.axes[4:]):
            pitch = (right.get_position().x0 - left.get_position().x0) * width
            assert inches(left.get_title("left"), 8) < pitch - 0.1


def test_a_line_does_not_end_with_an_equals_sign(plan):
    assert wrapped("long memory = 10", inches("long memory =", TICK), TICK) == "long\nmemory = 10"
    assert wrapped("memory = 10", inches("memory =", TICK), TICK) == "memory\n= 10"
    agents = 'agents = [{ agent = "sarsa", sweep = { memory = [0, 1] } }]'
    results = filled(plan(study('{ world = "maze" }', agents)), by_seed)
    spec = figure_with(results.plan, "table", {})
    assert r"sarsa,\\ memory = 1" in latex_tables(result_tables(results, spec), spec, "").decode()


def test_latex_ends_a_caption_and_indents_the_rest_of_a_long_row_name(plan):
    name = "The maze with a name that is too long for one line"
    results = filled(plan(study(f'{{ name = "{name}", world = "maze" }}')), by_seed)
    spec = figure_with(results.plan, "table", {"caption": "Our results", "agents": ["New"]})
    text = latex_tables(result_tables(results, spec), spec, "").decode()
    assert r"\caption{Our results. Total steps." in text
    assert re.search(r"\[t\].*The maze.*\\\\ \\quad \w", text)


def test_a_yardsticks_name_stays_inside_its_bar_chart(plan, monkeypatch):
    results = filled(plan(study('{ world = "maze" }')), by_seed)
    monkeypatch.setattr(results, "levels", lambda *_: {"best memoryless": 36})
    (axes,) = drawn(results, kind="bars", size="one-column").axes
    (name,) = (text for text in axes.texts if text.get_text().startswith("best"))
    assert name.get_window_extent().x0 > axes.bbox.x0


def test_bars_are_named_in_every_row_of_a_column_or_in_none(plan):
    tasks = ", ".join(f'{{ name = "{name}", world = "maze" }}' for name in "ABCD")
    agents = PAIR.replace('"sarsa"', '"sarsa", tasks = ["A", "C", "D"]')
    figure = drawn(filled(plan(study(tasks, agents)), by_seed), kind="bars", columns=2)
    assert [len(axes.get_yticklabels()) for axes in figure.axes] == [2, 1, 2, 2]


def test_an_agent_whose_table_is_a_dict_is_told_what_can_be_measured(plan, write):
    code = """
from fogwalk.learning import Agent
class Mine(Agent):
    def setup(self, task):
        self.q = {}
    def act(self, seen, rng):
        return 0
"""
    write(code, "mine.py")
    text = study('{ world = "maze" }', 'agents = [{ agent = "mine.py" }]')
    with pytest.raises(FogwalkError, match=r"'q' is a dict.*task\.table"):
        plan(text + 'record = ["agent.q[0,2, up]"]')


def test_the_caption_of_a_paired_figure_says_what_its_dots_are(plan):
    planned = plan(study('{ world = "maze" }'))
    assert "black" in Wording(planned, figure_with(planned, "paired", {})).method()
