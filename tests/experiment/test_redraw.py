import hashlib
import shutil

import pytest

from fogwalk import FogwalkError, run_experiment
from fogwalk.experiment import gather
from fogwalk.experiment.plan.model import Arm

# Its runs are never reused, because it reads the clock.
AGENT = """
import time

from fogwalk.agents.q_learning import QLearning


class Timed(QLearning):
    def act(self, seen, rng):
        time.time()
        return super().act(seen, rng)
"""
FILE = """
runs = 9
episodes = 3
points = 2
tasks = [{ world = "maze", step_limit = 20 }, { world = "cliff", step_limit = 20 }]
agents = [{ name = "Mine", agent = "timed.py" }, { agent = "q-learning" }]
figures = [{ name = "table", kind = "table" }]
claims = [{ text = "It is no worse", expect = ["Mine > uniform policy"], tasks = ["cliff"] }]
guesses = [{ name = "the step size", values = { "params.alpha" = [0.9] } }]
"""


def test_a_copied_folder_is_drawn_again_without_any_run(run, write, tmp_path, monkeypatch):
    agent = write(AGENT, "timed.py")
    first = run(FILE, runs=3, guesses=True)
    assert "will not be reused" in first.notices[0]
    page = first.page.read_text("utf-8")
    assert hashlib.sha256(agent.read_bytes()).hexdigest() in page
    assert page.index('id="figure-table"') < page.index('id="verdicts"') < page.index('id="claims"')
    shutil.copytree(first.folder, copy := tmp_path / "copy")

    monkeypatch.delattr(Arm, "start")
    monkeypatch.delattr(gather, "yardsticks")
    fewer = FILE.replace('{ world = "maze", step_limit = 20 }, ', "").replace("Mine", "Yours")
    narrow = run_experiment(write(fewer), copy, jobs=1, redraw=True)
    assert narrow.claims[0].findings[0].effect == first.claims[0].findings[0].effect
    assert "Yours" in (copy / "table.tex").read_text("utf-8")

    run_experiment(write(FILE), copy, jobs=1, redraw=True)  # the other world's runs are still there
    for name in ("report.html", "results.csv", "runs.csv", "guesses.csv", "table.tex"):
        assert (copy / name).read_bytes() == (first.folder / name).read_bytes()

    reversed_claim = run_experiment(write(FILE.replace(">", "<")), copy, jobs=1, redraw=True)
    assert first.claims[0].firmness
    assert not reversed_claim.claims[0].firmness

    with pytest.raises(FogwalkError, match="only seeds 0 to 2"):
        run(FILE, runs=4, redraw=True)
    with pytest.raises(FogwalkError, match="no runs of Mine on maze"):
        run(FILE.replace("episodes = 3", "episodes = 4"), redraw=True)
    with pytest.raises(FogwalkError, match="holds no finished experiment"):
        run(FILE, out="nowhere", redraw=True)
    record = first.folder / "last-results.npz"
    record.write_bytes(record.read_bytes()[:-30])
    with pytest.raises(FogwalkError, match="damaged"):
        run(FILE, redraw=True)
