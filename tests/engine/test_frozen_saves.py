"""Frozen saves of the agents that keep a memory of their own, and of a world with the later tiles.

`known.json` holds what `knowledge` gave for each run when it was saved.
"""

import json
from pathlib import Path

import pytest
from pytest import approx

import fogwalk as fw

FOLDER = Path(__file__).parent / "fixtures" / "with-memory"


def knowledge(run):
    moment = run.moment()
    agent = moment.learner
    match run.agent.name:
        case "qmdp" | "belief-planner":
            return agent.belief().tolist()
        case "recurrent":
            return [*agent.memory_state(), *agent.action_probabilities(moment.seen)]
        case "shopper":
            return [int(agent.hand_over().found.sum()), agent.hand_over().area]
    return run.tables["q"].ravel().tolist()


@pytest.mark.parametrize("name", ["qmdp", "belief-planner", "recurrent", "shopper", "tiles"])
def test_it_opens_whole_and_goes_on(name):
    run = fw.Run.load(FOLDER / f"{name}.fogwalk")
    assert knowledge(run) == approx(json.loads((FOLDER / "known.json").read_text())[name])
    run.advance(steps=100)
    assert (run.steps, run.notices) == (703, [])
