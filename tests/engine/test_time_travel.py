"""A run is a pure function of its inputs, however it is played."""

import random
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fogwalk as fw
from fogwalk.engine.replay import history, replayer
from fogwalk.engine.state.curve import SINGLE_EPISODES
from tests.runs import BUNDLED, EDITED_SHOPS, shop_run, world_from


@pytest.fixture(autouse=True)
def short_chunks(monkeypatch):
    """Many checkpoints and little room, so that thinning is at work in every test."""
    monkeypatch.setattr(replayer, "_CHUNK_SECONDS", 1e-5)
    monkeypatch.setattr(replayer, "_MOST_OVERHEAD", 20)
    monkeypatch.setattr(history, "BUDGET_BYTES", 200_000)


def intervene(run, dice):
    adjustable = [key for key in ("epsilon", "trace_decay") if key in run.params]
    match dice.randrange(4):
        case 0 if adjustable:
            run.set_params(**{dice.choice(adjustable): dice.random()})
        case 1:
            run.move(dice.choice(["1,4", "6,2", "4,3"]))
        case 2:
            run.change_world(world_from(dice.choice(EDITED_SHOPS)))
        case _:
            run.steer(dice.randrange(4))


def straight(agent, seed, interventions, step):
    run = shop_run(agent, seed)
    for each in interventions:
        if each.step > step or (each.step == step and each.kind == "steer"):
            break
        run.advance(steps=each.step - run.steps)
        if each.kind == "retune":
            run.set_params(**each.params)
        elif each.kind == "world":
            run.change_world(each.world)
        else:
            run.steer(each.action) if each.kind == "steer" else run.move(each.state)
    run.advance(steps=step - run.steps)
    return run


def inspect(run):
    moment = run.moment()
    assert moment.policy() is not None or moment.learner.has_memory
    assert str(run.explain())
    for table in moment.tables.values():
        table[...] = 7  # they are copies
    run.episode_so_far()
    if moment.main_table:
        run.track(moment.main_table, (1, 1), points=4)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("agent", BUNDLED)
def test_any_way_there_gives_the_same_state(agent, seed):
    run, dice = shop_run(agent, seed), random.Random(seed)
    for _ in range(45):
        match dice.randrange(9):
            case 0:
                run.advance(steps=dice.choice([1, 7, 3000]))
            case 1:
                run.advance(episodes=dice.randrange(30))
            case 2:
                run.seek(dice.randrange(run.furthest + 500))
            case 3:
                run.seek_episode(dice.randrange(run.episodes + 5))
            case 4:
                run.until("goal", backwards=dice.random() < 0.5, limit=2000)
            case 5:
                inspect(run)
            case 6 | 7 if seed:
                intervene(run, dice)
            case 8:
                run.undo()
    direct = straight(agent, seed, run.interventions, run.steps)
    assert run.digest() == direct.digest()
    assert run.params == direct.params
    np.testing.assert_array_equal(run.curve.step, direct.curve.step)
    np.testing.assert_array_equal(run.curve.discounted, direct.curve.discounted)


def test_the_digest_tells_runs_apart():
    runs = [shop_run("sarsa", 1), shop_run("sarsa", 2), shop_run("sarsa", 1, alpha=0.02)]
    for run in runs:
        run.advance(steps=500)
    assert len({run.digest() for run in runs}) == 3


def test_intervening_in_the_past_replaces_the_future_until_undone():
    run = shop_run("q-learning")
    run.advance(steps=5000)
    future, curve = run.digest(), run.curve
    run.seek(100)
    run.move("6,2")
    assert run.furthest == 100
    run.seek(5000)
    assert run.digest() != future
    assert run.undo()
    assert (run.steps, run.furthest, run.interventions) == (100, 5000, ())
    np.testing.assert_array_equal(run.moment().curve.step, curve.step)
    run.seek(5000)
    assert run.digest() == future
    assert not run.undo()


def test_dragging_a_slider_is_one_intervention():
    run = shop_run("q-learning")
    run.advance(steps=50)
    for epsilon in (0.2, 0.3, 0.4):
        run.set_params(epsilon=epsilon)
    assert [each.params for each in run.interventions] == [{"epsilon": 0.4}]
    run.undo()
    assert run.params["epsilon"] == 0.1


def test_checkpoints_stay_within_their_budget():
    run = shop_run("q-learning")
    run.advance(steps=300_000)
    kept = run._history._kept
    assert sum(each.snapshot.size for each in kept) <= history.BUDGET_BYTES
    assert max(np.diff([0, *(each.step for each in kept), run.steps])) < 60_000


def test_the_curve_keeps_single_episodes_then_bins_that_add_up(monkeypatch):
    monkeypatch.undo()
    run = shop_run("q-learning")
    run.advance(episodes=100_001)
    curve = run.curve
    sizes = np.diff(curve.episode, prepend=0)
    assert (sizes[:SINGLE_EPISODES] == 1).all()
    assert len(curve) < 25_000
    assert (curve.episode[-1], curve.step[-1]) == (100_001, run.steps)
    assert (sizes * curve.steps).sum() == pytest.approx(run.steps)
    assert (sizes * curve.returns).sum() == pytest.approx(run.goals)
    assert run.first_goal_step == curve.step[np.argmax(curve.goal_rate > 0)]


def test_a_long_episode_is_recalled_whole():
    run = fw.Run("store-a", "random")
    taken = []
    for _ in range(3):
        run.advance(steps=200)
        taken += [move.action for move in run.moment().last(200)]
    actions, _, observations, *_ = run.episode_so_far()
    assert run.world.model.observation_names[observations[0]] == "40,28"
    assert (actions.tolist(), observations[-1]) == (taken, run.moment().observation)


def test_ctrl_c_inside_an_interpreted_step_leaves_a_whole_state(monkeypatch):
    run = shop_run("q-learning").copy(interpreted=True)
    learn, calls = run.agent.cls.learn, []

    def interrupted(self, step):
        learn(self, step)
        calls.append(step)
        if len(calls) == 100:
            raise KeyboardInterrupt

    monkeypatch.setattr(run.agent.cls, "learn", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run.advance(steps=1000)
    run.seek(300)
    direct = shop_run("q-learning").copy(interpreted=True)
    direct.seek(300)
    assert run.digest() == direct.digest()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda run: run.advance(), "how far"),
        (lambda run: run.advance(steps=-1), "whole number"),
        (lambda run: run.seek(1.5), "whole number"),
        (lambda run: run.steer("upp"), "Did you mean 'up'"),
        (lambda run: run.move("0,0"), "0,0"),
        (lambda run: run.move("1,2"), "Episodes end"),
        (lambda run: run.set_params(alpha=7), "less than or equal to 1"),
        (lambda run: run.set_params(alhpa=1), "Did you mean 'alpha'"),
        (lambda run: run.set_params(initial=0), "step 0"),
    ],
)
def test_mistakes_change_nothing(mistake, message):
    run = shop_run("q-learning")
    before = run.digest()
    with pytest.raises(fw.FogwalkError, match=message):
        mistake(run)
    assert (run.digest(), run.interventions) == (before, ())


def test_runs_on_separate_threads_do_not_disturb_each_other():
    def work(seed):
        run = shop_run("sarsa", seed)
        for _ in range(30):
            run.advance(steps=500)
            run.explain()
        return run.digest()

    stdout = sys.stdout
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(4))) == list(map(work, range(4)))
    assert sys.stdout is stdout
