import csv
import webbrowser
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from fogwalk import Run, load_world
from fogwalk.window.experiments import background_run, curve_plot
from fogwalk.window.platform import clock

TRIAL = """
name = "Trial"
runs = 3
episodes = 40
points = 4
measure = "total_steps"
tasks = [{ world = "maze" }]
agents = [
    { name = "Bold", agent = "q-learning", params = { alpha = 0.9 } },
    { name = "Shy", agent = "q-learning", params = { alpha = 0.1 } },
]
figures = [{ name = "bars", kind = "bars" }]
claims = [{ text = "Bold steps learn sooner", expect = ["Bold < Shy"] }]
"""
SCORED = """
runs = 2
steps = 50
points = 1
score = { policies = ["stochastic"], trials = 20 }
tasks = [{ world = "grid-4x3", step_limit = 30 }]
agents = [{ agent = "q-learning" }, { agent = "mute.py" }]
"""
MUTE = """
from fogwalk.agents.q_learning import QLearning


class Mute(QLearning):
    def act(self, seen, rng):
        return int(str(seen.obs % 4))
"""


@pytest.fixture
def opened(open_app, tmp_path):
    def opened(text):
        window = open_app("maze", steps=1)
        (path := tmp_path / "trial.toml").write_text(text)
        window.drop(path)
        return window, window.app.bench.modes[-1]

    return opened


def test_from_start_to_the_worst_seed_in_the_debugger(opened, monkeypatch, tmp_path):
    window, mode = opened(TRIAL)
    window.fill("Runs", "4")
    window.wait_for(lambda: window.shows("8 runs in all"))
    window.click("Start")
    window.wait_for(lambda: window.shows("Bold steps learn sooner"))
    report = mode.view.background.report

    shown = []
    monkeypatch.setattr(webbrowser, "open", lambda address: shown.append(address) or True)
    window.click("Report")
    window.wait_for(lambda: shown)
    assert shown == [report.page.as_uri()]
    uploads = window.app.bench.screen.uploads
    window.click("Figures")
    window.wait_for(lambda: window.app.bench.screen.uploads > uploads)
    window.click("Export…")
    window.fill("File name", "mine.svg")
    assert (tmp_path / "mine.svg").read_bytes() == (report.folder / "bars.svg").read_bytes()

    window.click("Curves")
    window.click("Shy")
    with (report.folder / "runs.csv").open(encoding="utf-8-sig") as file:
        shy = [row for row in csv.DictReader(file) if row["agent"] == "Shy"]
    seeds = [int(row["seed"]) for row in sorted(shy, key=lambda row: -int(row["total_steps"]))]
    assert sorted(seeds, key=lambda seed: window.point(f"Seed {seed}")[1]) == seeds
    window.click(f"Seed {seeds[0]}")
    window.wait_for(lambda: window.app.bench.mode == "Watch")
    by_hand = Run(load_world("maze"), "q-learning", seeds[0], {"alpha": 0.1})
    by_hand.advance(episodes=40)
    assert window.ask(Run.digest) == by_hand.digest()

    # Down the plot at its first point, until the mouse is on a single run.
    window.press("ctrl+4")
    for down in range(4, 100, 4):
        window.move("Bands", 0.01, down / 100)
        if window.shows("Shy, seed"):
            break
    window.click("Bands", 0.01, down / 100)
    window.wait_for(lambda: window.app.bench.mode == "Watch")
    assert (window.moment.episodes, window.moment.params["alpha"]) == (10, 0.1)
    assert window.moment.furthest > window.moment.steps

    # A figure that was retouched is set aside when a new one takes its place.
    (report.folder / "bars.svg").write_text("retouched")
    window.press("ctrl+4")
    window.fill("Runs", "3")
    window.click("Start")
    window.wait_for(lambda: window.shows("bars.svg"))
    assert (report.folder / "kept" / "bars.svg").read_text() == "retouched"

    # Another day, with no Start.
    window, mode = opened(TRIAL.replace("runs = 3", "runs = 5"))
    assert window.shows("8 of 10 runs finished earlier")
    window.click("Shy")
    assert sorted(seeds, key=lambda seed: window.point(f"Seed {seed}")[1]) == seeds


def test_it_says_which_scores_are_exact_and_which_were_played(opened, write):
    write("mute.py", MUTE)
    window, _ = opened(SCORED)
    window.click("Run this code")
    window.click("Start")
    window.wait_for(lambda: window.shows("has finished"))
    assert window.shows("Exact scores: q-learning") and window.shows("Scores (20 trials): mute")


def test_cancelling_does_not_wait_for_a_long_run(opened, monkeypatch):
    def carry_out_aside(results, folder, workers, progress, carry_out=background_run.carry_out):
        """It would never end its turn, so it goes on by itself while Cancel is pressed."""

        def tell(stage, *counts):
            progress(stage, *counts)
            if stage == "Runs":
                begun.set()

        begun = Event()
        with ThreadPoolExecutor(1) as pool:
            outcome = pool.submit(carry_out, results, folder, workers, tell)
            outcome.add_done_callback(lambda _: begun.set())
            begun.wait()
            clock.wait(mode.view.background._stop, None)
            return outcome.result()

    monkeypatch.setattr(background_run, "carry_out", carry_out_aside)
    window, mode = opened(TRIAL.replace("episodes = 40", "steps = 1_000_000_000_000"))
    window.press("ctrl+return")
    window.wait_for(lambda: mode.view.background.stage == "Runs")
    window.click("Cancel")
    window.wait_for(lambda: window.shows("Cancelled after 0 of 6 runs"))


def test_a_broken_file_is_shown_and_read_again_when_saved(opened, tmp_path):
    window, _ = opened(TRIAL.replace("runs =", "rums ="))
    assert window.shows("Did you mean 'runs'")
    (tmp_path / "trial.toml").write_text(TRIAL)
    window.wait_for(lambda: window.shows("6 runs in all"))


def test_a_new_file_can_be_started_at_once(open_app, home):
    window = open_app("maze", steps=1)
    window.click("Experiments")
    window.wait_for(lambda: window.shows("600 runs in all"))
    window.click("New")
    window.click("Save")
    window.wait_for(lambda: window.shows("120 runs in all"))
    assert (home / "experiments" / "my-experiment.toml").is_file()


def test_saving_a_changed_figure_redraws_it_and_runs_nothing(opened, monkeypatch, tmp_path):
    text = TRIAL.replace('name = "bars", kind = "bars"', 'name = "numbers", kind = "table"')
    window, mode = opened(text)
    window.click("Start")
    window.wait_for(lambda: window.shows("Bold steps learn sooner"))
    table = mode.view.background.folder / "numbers.tex"

    monkeypatch.delattr(background_run, "carry_out")
    (tmp_path / "trial.toml").write_text(text.replace('"table"', '"table", caption = "Edited"'))
    window.wait_for(lambda: window.shows("These are the runs that finished"))
    assert r"\caption{Edited" in table.read_text("utf-8")


def test_a_far_yardstick_does_not_flatten_the_curves(opened):
    window, _ = opened(
        'runs = 2\nsteps = 40_000\npoints = 4\nmeasure = "total_reward"\n'
        'tasks = [{ world = "cliff" }]\nagents = [{ agent = "q-learning" }]'
    )
    axes, real = [], curve_plot.plot
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(curve_plot, "plot", lambda *args: axes.append(args[2:]) or real(*args))
        window.click("Start")
        window.wait_for(lambda: axes and axes[-1][1].lines)
    y, levels = axes[-1]
    assert min(levels.values) < -9000 < -1000 < y.value_at(0) < max(levels.values) < y.value_at(1)
