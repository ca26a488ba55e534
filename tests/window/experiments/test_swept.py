"""Opening a run of a swept task from the Experiments tab."""

SWEPT = """
runs = 2
episodes = 3
tasks = [{ world = "maze", sweep = { discount = [0.5, 0.75] } }]
agents = [{ agent = "q-learning" }]
figures = [{ name = "table", kind = "table" }]
"""


def test_a_run_opens_in_the_world_of_its_setting(open_app, tmp_path):
    window = open_app("maze", steps=1)
    (path := tmp_path / "swept.toml").write_text(SWEPT)
    window.drop(path)
    window.wait_for(lambda: window.shows("4 runs in all"))
    window.click("Start")
    window.wait_for(lambda: window.app.bench.modes[-1].view.background.report)
    window.choose("Task", "maze discount=0.75")
    window.click("Seed 1")
    window.wait_for(lambda: window.app.bench.mode == "Watch")
    assert window.ask(lambda run: (run.world.model.discount, run.episodes)) == (0.75, 3)
