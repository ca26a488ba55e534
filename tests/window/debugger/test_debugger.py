"""The debugger's tabs, driven by mouse and keyboard."""

from dataclasses import replace

import numpy as np
import pytest

from fogwalk import Run
from fogwalk.formatting import told_apart
from fogwalk.learning import figure
from fogwalk.learning.display_names import display_name
from fogwalk.scene.overlay.registry import list_overlays
from fogwalk.window.debugger.condition_form import KINDS
from fogwalk.window.debugger.tables import Arrangement, arrange
from fogwalk.window.debugger.why import reason

TALL = (1280, 1000)
TABS = ("Why", "Inspect", "Tables", "Log", "Breaks", "Changes")


def click_on_map(window, place):
    state = int(window.moment.world.states_at(place)[0])
    scene, (left, top, _, _) = window.app.watch.viewport.scene, window.items["Scene 1"]
    x, y = scene.camera.to_pixels(scene.position(state))
    window.click((int(left + x), int(top + y)))


def add_breakpoint(window, kind, **fields):
    window.choose("Kind", KINDS[kind])
    for label, text in fields.items():
        window.fill(label, text)  # Enter adds it
    if not fields:
        window.click("Add breakpoint")


def test_why_tells_the_step_and_links_to_what_changed(open_app):
    window = open_app("parr-russell", "sarsa", steps=500, size=TALL)
    story = window.ask(Run.explain)
    window.wait_for(lambda: window.shows("Step 500"))
    assert window.shows(f"Reward {figure(story.reward)}")
    assert all(window.shows(f"{option.probability:.1%}") for option in story.options)
    assert window.shows(story.rule[0].rpartition(" = ")[2])

    change = story.changes[0]
    window.click(change.label)
    assert window.shows(f"{change.label} = {figure(change.after)}")
    assert window.bench.selected is not None


def test_why_offers_a_pause_while_racing(open_app):
    window = open_app("four-rooms")
    window.press("space")
    window.wait_for(lambda: window.moment.steps > 0)
    window.click("Pause to see why")
    window.wait_for(lambda: window.shows(f"Step {window.moment.steps:,}"))
    assert not window.session.controls.playing


def test_last_change_is_one_click_and_matches_a_plain_search(open_app):
    window = open_app("grid-4x3", steps=300, size=TALL)
    click_on_map(window, "3,2")
    table, index = window.app.watch.debugger.inspector.entry
    twin, values = Run("grid-4x3", "q-learning"), []
    for _ in range(300):
        values.append(twin.tables[table][index])
        twin.advance(steps=1)
    expected = np.flatnonzero(np.diff(values))[-1] + 1

    window.click("When did this last change?")
    assert window.moment.steps == expected
    assert f"Step {expected}" in window.bench.messages.toasts[-1].words


def test_an_entry_that_never_changed_says_so_and_stays(open_app):
    window = open_app("store-a", steps=5, size=TALL)
    click_on_map(window, "3,3")
    window.click("When did this last change?")
    assert window.moment.steps == 5
    assert "No step before 5" in window.bench.messages.toasts[-1].words


def test_the_plot_is_a_way_through_time_and_looking_changes_nothing(open_app):
    window = open_app("parr-russell", "sarsa", steps=2000, size=TALL)
    digest = window.ask(Run.digest)
    click_on_map(window, "A+")
    assert window.shows("Seen as “A”, like A-")
    window.point("History")
    assert window.ask(Run.digest) == digest
    window.click("History", across=0.5, down=0.3)
    assert 600 < window.moment.steps < 1400


def test_moving_the_agent_is_listed_and_undone(open_app):
    window = open_app("four-rooms", steps=50)
    digest = window.ask(Run.digest)
    place = window.moment.world.model.state_names[7]
    click_on_map(window, place)
    window.click("Move agent here")
    assert window.moment.state == 7
    window.click("Changes")
    assert window.shows(f"Moved the agent to {place}")
    window.click("Undo the last")
    assert window.shows("You have not intervened")
    assert window.ask(Run.digest) == digest


def test_tables_sort_and_filter(open_app):
    window = open_app("four-rooms", steps=5000)
    browser, q = window.app.watch.debugger.tables, window.moment.tables["q"]
    window.click("Tables")
    window.wait_for(lambda: len(browser.rows) == len(q))
    left, top, _, _ = window.items[window.moment.labels("observation")[0]]
    window.click((int(left + 110), int(top - 12)))  # the first action's heading
    window.wait_for(lambda: browser.rows.tolist() == np.argsort(q[:, 0], kind="stable").tolist())
    window.fill("Filter", "> 0.8")
    passing = (q > 0.8).any(axis=1).sum()
    assert 0 < passing < len(q)
    window.wait_for(lambda: window.shows(f"{passing} of {len(q)} rows"))
    name = window.moment.labels("observation")[browser.rows[0]]
    window.click(name)
    assert window.bench.selected.name == name


@pytest.mark.parametrize(
    ("wish", "rows"),
    [
        (Arrangement(), [0, 1, 2]),
        (Arrangement("FISH"), [0, 2]),
        (Arrangement("fish >= 3"), [0]),
        (Arrangement("> 1 < 3"), [2]),  # one entry must meet both
        (Arrangement("< −1"), [1]),
        (Arrangement(">"), [0, 1, 2]),  # still being typed
        (Arrangement("nothing"), []),
        (Arrangement("", 2, descending=True), [0, 2, 1]),
    ],
)
def test_arranging_rows(wish, rows):
    values = np.array([[0, 3], [5, -2], [2, 0]])
    assert arrange(values, ["fish", "meat", "Dried fish"], wish).tolist() == rows


def test_the_log_links_back_and_then_forward_again(open_app):
    window = open_app("four-rooms", steps=40)
    window.press("alt+4")
    window.click("31")
    assert window.moment.steps == 31
    window.click("38")
    assert window.moment.steps == 38


def test_breakpoints_run_both_ways_and_stop_playback(open_app):
    window = open_app("grid-4x3")
    twin, goals = Run("grid-4x3", "q-learning"), []
    while len(goals) < 2:
        twin.advance(steps=1)
        goals += [twin.steps] * (twin.goals > len(goals))
    window.press("alt+5")
    add_breakpoint(window, "goal")
    window.click("Run ahead")
    assert window.moment.steps == goals[0]
    window.session.set_speed(1000)
    window.press("space")
    window.wait_for(lambda: not window.session.controls.playing)
    window.settle()
    assert window.moment.steps == goals[1]
    window.press("shift+f8")
    assert window.moment.steps == goals[0]
    window.click("On")
    assert window.session.controls.breakpoints == ()


def test_the_form_writes_a_valid_condition_of_every_kind(open_app):
    window = open_app("store-a", steps=10, size=TALL)
    window.click("Breaks")
    lacking = {"history", "runs differ", "tables differ"}  # it has no memory, and runs alone
    for kind in sorted(KINDS.keys() - {"typed", *lacking}):
        add_breakpoint(window, kind)
    add_breakpoint(window, "typed", When="td_error > 0.5")
    assert len(window.session.controls.breakpoints) == len(KINDS) - len(lacking)


def test_a_wrong_condition_is_refused_with_a_suggestion(open_app):
    window = open_app("grid-4x3")
    window.click("Breaks")
    add_breakpoint(window, "typed", When="td_eror > 1")
    assert window.shows("Did you mean 'td_error'?")
    assert window.session.controls.breakpoints == ()


def test_a_breakpoint_rests_in_a_run_where_it_makes_no_sense(open_app):
    window = open_app("store-a")
    window.click("Breaks")
    add_breakpoint(window, "sight")
    add_breakpoint(window, "timeout")
    window.bench.start(lambda: Run("four-rooms", "q-learning"))
    window.settle()
    window.settle()
    assert window.session.controls.breakpoints == ("timeout",)
    assert window.shows("Cannot break on 'sight")


@pytest.mark.parametrize(
    ("world", "agent", "place"),
    [
        ("office", "onps", "1,1"),
        ("tiger", "q-learning", "tiger-left"),
        ("store-b", "symbol-transfer", "3,29"),
        ("grid-4x3", "random", "3,0"),
    ],
)
def test_every_tab_draws_for_every_kind_of_world(open_app, world, agent, place):
    window = open_app(world, agent, steps=60, size=(800, 500))
    window.press("alt+1")  # at this width the debugger is hidden until asked for
    click_on_map(window, place)
    assert window.bench.selected.name == place
    for tab in TABS:
        window.click(tab)
        assert window.app.watch.debugger.tab == tab
    assert not [toast for toast in window.bench.messages.toasts if toast.tone == "bad"]


def test_a_lead_too_small_to_show_in_the_table_is_put_in_words():
    run = Run("maze", "q-learning", params={"epsilon": 0})
    run.advance(steps=1)
    story = run.explain()
    options = [
        one._replace(value=0.25 + 3e-7 * (one.action == story.action)) for one in story.options
    ]
    assert reason(replace(story, options=options)).endswith(f"by only {figure(3e-7)}.")


def test_a_tiny_change_is_shown_with_enough_digits():
    assert told_apart(0.98123, 0.981234) == ("0.98123", "0.981234")
    assert told_apart(-1, 0.25) == ("−1", "0.25")


ODD_AGENT = '''
import math

from fogwalk.learning import Agent


class Odd(Agent):
    """Has tables of every shape, holds extreme values, and says nothing about its policy."""

    def setup(self, task):
        self.q = task.table("observation", "action")
        self.seen = task.table("observation", dtype=bool)
        self.pairs = task.table("observation", "observation", "action", dtype=int)
        self.by_action = task.table("action")
        self.memory = task.table(3, 2)

    def act(self, seen, rng):
        return 1

    def learn(self, step):
        self.q[step.seen.obs, 0] = -math.inf
        self.q[step.seen.obs, 1] = 1e308
        self.seen[step.seen.obs] = True
        self.pairs[step.seen.obs, step.next.obs, step.action] += 1
        self.by_action[step.action] += 1
        self.memory[1, 1] -= 1
'''


def test_a_users_agent_with_odd_tables_needs_no_debugger_code(open_app, tmp_path):
    (path := tmp_path / "odd.py").write_text(ODD_AGENT)
    window = open_app("grid-4x3", path, steps=3, size=TALL)
    window.wait_for(lambda: window.shows("Step 3"))
    window.click("memory(1 1)")
    assert window.shows("memory(1 1) = −3")
    window.click("When did this last change?")
    assert window.moment.steps == 2
    for table in window.moment.axes:
        window.click("Tables")
        window.choose("Table", display_name(table))
        window.wait_for(lambda: not window.shows("0 of"))
        first = window.moment.labels(window.moment.axes[table][0]) or "0"
        window.click(first[0], across=0.02)
        assert window.shows(f"{table}({first[0]}")
    for overlay in list_overlays(window.moment):
        window.bench.overlays = (overlay.key,)
        window.frame()
    assert not window.bench.messages.banners
