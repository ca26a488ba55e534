"""Agents learn what they learned in the first release, and its saves of them go on working.

The fixtures are frozen. That release made each save with `begin`, and `results.json` with `finish`.
"""

import json
import shutil
from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest

import fogwalk as fw
from tests.engine.rounded_runs import rounds_as_the_frozen_saves_did
from tests.runs import shop_run

FOLDER = Path(__file__).parent / "fixtures" / "released"
CASES = {
    **{name: (name, {}) for name in ("random", "q-learning", "onps", "lvps", "actor-critic")},
    **{f"symbol-{job}": (f"symbol-{job}", {}) for job in ("importance", "transfer", "planner")},
    **{f"fvps-{credit}": ("fvps", {"credit": credit}) for credit in ("order", "elapsed")},
    **{
        f"sarsa-{traces}-{rule}": ("sarsa", {"traces": traces, "exploration": rule})
        for traces in ("clearing", "replacing", "accumulating")
        for rule in ("softmax", "epsilon")
    },
    **{
        name: (f"{FOLDER / 'subclasses.py'}:{name}", {})
        for name in (
            *("shaped", "replaying", "cooling-sarsa", "my-critic"),
            *("my-sharing", "my-importance", "my-transfer"),
        )
    },
}


def begin(case):
    agent, params = CASES[case]
    run = shop_run(agent, **params)
    run.advance(steps=300)
    for action in ("up", "left", "right"):
        run.steer(action)
    run.move("2,4")
    if "epsilon" in run.params:
        run.set_params(epsilon=0.25)
    run.advance(steps=207)
    return run


def finish(run):
    """A digest of the tables and the curve, to the precision that all machines share."""
    run.advance(steps=1500)
    arrays = [*run.tables.values(), run.curve.steps, run.curve.returns]
    return sha256(b"".join(np.float32(each).tobytes() for each in arrays)).hexdigest()[:16]


def released(case):
    return json.loads((FOLDER / "results.json").read_text())[case]


@pytest.mark.parametrize("case", CASES)
def test_a_new_run_learns_the_same(case):
    run = begin(case)
    assert finish(run) == released(case)
    assert bool(run.interpreted_because) == (case == "replaying")


@pytest.mark.parametrize("case", CASES)
def test_a_released_save_resumes_rewinds_and_is_saved_over(case, tmp_path):
    path = shutil.copy(FOLDER / f"{case}.fogwalk", tmp_path)
    run = fw.Run.load(path, CASES[case][0])
    assert not run.notices
    assert finish(run) == released(case)
    if not rounds_as_the_frozen_saves_did():
        pytest.skip("its history replays only where the libraries round as they did then")
    run.seek(100)
    assert run.earliest == 0
    assert run.notices == ([run.interpreted_because] if case == "replaying" else [])
    run.save(path, rescue=False)


def test_released_steps_gain_the_discount():
    run = fw.Run.load(FOLDER / "replaying.fogwalk", CASES["replaying"][0])
    again = fw.Run.from_bytes(run.to_bytes(), run.agent)
    assert [step.gamma for step in again.moment().learner.kept] == [0.95] * 4


def test_a_run_with_decay_does_not_replace_a_released_save(tmp_path):
    path = shutil.copy(FOLDER / "cooling-sarsa.fogwalk", tmp_path)
    with pytest.raises(fw.FogwalkError, match="parameters"):
        shop_run(CASES["cooling-sarsa"][0], alpha_half_life=5).save(path, rescue=False)
