import numpy as np
from pytest import approx

from fogwalk import Run, load_world
from fogwalk.analysis import BeliefFilter


def named(world, belief):
    return {world.model.state_names[state]: chance for state, chance in zip(*belief, strict=True)}


def believe(world, first, *steps):
    seen, do = world.model.observation_names.index, world.model.action_names.index
    actions, observations = [do(a) for a, _ in steps], [seen(o) for _, o in steps]
    return named(
        world, BeliefFilter(world).after(seen(first), np.array(actions), np.array(observations))
    )


def test_a_detour_tells_aliased_states_apart():
    world = load_world("parr-russell")
    assert list(believe(world, "I", ("a", "A")).values()) == approx([0.5, 0.5])
    assert believe(world, "I", ("a", "A"), ("a", "C"), ("a", "A")) == {"A+": 1}


def test_an_agent_put_down_by_hand_is_still_followed():
    assert believe(load_world("parr-russell"), "C", ("a", "A")) == {"A+": 1}


def test_following_and_rewinding_agree_with_starting_afresh():
    world = load_world("office")
    run, following = Run(world, "random", seed=3), BeliefFilter(world)
    for step in (0, 1, 5, 6, 40, 12, 13):
        run.seek(step)
        belief = named(world, following.after(*run.episode_so_far()))
        assert belief == approx(named(world, BeliefFilter(world).after(*run.episode_so_far())))
        assert world.model.state_names[run.moment().state] in belief


def test_beliefs_are_calibrated():
    """The chance given to the true state averages the sum of squared chances, if they are right."""
    world = load_world("office", step_limit=8)
    run, following, gaps = Run(world, "random"), BeliefFilter(world), []
    for _ in range(1500):
        run.advance(steps=1)
        states, chances = following.after(*run.episode_so_far())
        gaps.append(chances[states == run.moment().state].sum() - chances @ chances)
    assert np.mean(gaps) == approx(0, abs=0.008)
