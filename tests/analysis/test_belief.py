from collections import Counter

import numpy as np
import pytest
from pytest import approx

from fogwalk import Run, load_world
from fogwalk.analysis.belief import BeliefFilter
from tests.runs import world_from
from tests.world.helpers import dense_sensor

FOGGY = """
step_limit = 400
map = '''
M.....M
..$.O..
F....#G
'''
[legend]
M = { symbol = "meat" }
F = { symbol = "fish" }
O = { ends = true }
"$" = { reward = 0.1 }
[sight]
radius = 1.5
noise_symbols = 2
[motion]
slip = 0.3
[sensors]
walls = ["up"]
miss = 0.2
false_alarm = 0.1
"""


def believed(run, observer=None):
    states, chances = (observer or BeliefFilter(run.world)).after(run.episode_so_far())
    names = run.world.model.state_names
    return {names[state]: chance for state, chance in zip(states, chances, strict=True)}


def by_listing_every_path(run, by_hand):
    now, model, outcomes = run.moment(), run.world.model, run.world.model.outcomes
    first, instances = run.world.symbols.sightings(now.noise_cells)
    views = [instances[first[s] : first[s + 1]].tolist() for s in range(model.states)]
    sensor, moves = dense_sensor(model), now.last(now.episode_steps)
    began, seen = (moves[0].state, moves[0].observation) if moves else (now.state, now.observation)
    prior = ~model.terminal if by_hand else model.start
    paths = [
        (state, prior[state] * sensor[state, seen])
        for state in range(model.states)
        if views[state] == views[began]
    ]
    for move in moves:
        paths = [
            (there, chance * outcomes.probability[each] * sensor[there, move.next_observation])
            for state, chance in paths
            for each in range(*outcomes.first[state * model.actions + move.action :][:2])
            if views[there := outcomes.next_state[each]] == views[move.next_state]
            if outcomes.reward[each] == move.reward and not outcomes.ends[each]
        ]
    total = Counter()
    for state, chance in paths:
        total[model.state_names[state]] += chance
    return {name: chance / total.total() for name, chance in total.items() if chance}


@pytest.mark.parametrize("radius", ["1.5", "0"])
def test_the_belief_is_the_posterior_over_all_paths(radius):
    world = world_from(FOGGY.replace("400", "6").replace("1.5", radius))
    observer, unsure = BeliefFilter(world), 0
    for seed in range(4):  # one observer, though each run has its noise symbols elsewhere
        run = Run(world, "random", seed)
        for _ in range(40):
            belief = believed(run, observer)
            assert belief == approx(by_listing_every_path(run, by_hand=False))
            unsure += len(belief) > 1
            run.advance(steps=1)
    assert unsure > 20


def test_a_move_by_hand_could_have_been_to_anywhere():
    run = Run(world_from("map = 'S...G'\n[sensors]\nwalls = ['up']"), "random")
    observer = BeliefFilter(run.world)
    assert believed(run, observer) == {"0,0": 1}
    run.move((2, 0))  # it looks just like the start
    assert believed(run, observer) == dict.fromkeys(["0,0", "1,0", "2,0", "3,0"], 0.25)
    run.steer("right")  # from 3,0 this would have ended the episode
    assert believed(run, observer) == approx(dict.fromkeys(["1,0", "2,0", "3,0"], 1 / 3))
    run.steer("right")
    assert believed(run, observer) == {"0,0": 1}


def test_following_and_rewinding_a_long_episode_agree_with_starting_afresh():
    world = world_from(FOGGY.replace("O = { ends = true }", "O = {}").replace("#G", "#."))
    run, observer = Run(world, "random", seed=3), BeliefFilter(world)
    for step in (0, 1, 5, 128, 129, 390, 389, 256, 130, 12, 405, 300):
        run.seek(step)
        assert believed(run, observer) == believed(run)
        assert world.model.state_names[run.moment().state] in believed(run, observer)
    assert observer.after(run.moment().episode()) is None


def test_an_agent_that_observes_its_cell_needs_no_replay():
    run = Run("store-a", "random")
    run.advance(steps=600)
    now = run.moment()
    assert not now.episode().is_whole
    assert np.array_equal(BeliefFilter(run.world).after(now.episode()), [[now.state], [1]])


def test_beliefs_are_calibrated():
    """The chance given to the true state averages the sum of squared chances, if they are right."""
    world = load_world("office", step_limit=8)
    run, following, gaps = Run(world, "random"), BeliefFilter(world), []
    for _ in range(1500):
        run.advance(steps=1)
        states, chances = following.after(run.episode_so_far())
        gaps.append(chances[states == run.moment().state].sum() - chances @ chances)
    assert np.mean(gaps) == approx(0, abs=0.008)
