"""The first difference between two runs, against comparing them one step at a time."""

import numpy as np
import pytest

import fogwalk as fw
from fogwalk.engine.debug import recorder, side_by_side
from fogwalk.engine.stops import Stops
from fogwalk.learning import Agent, epsilon_greedy
from tests.runs import SHOP, shop_run, world_from


class Student(Agent):
    """Q-learning, written another way, with its own use of the random numbers."""

    def setup(self, task):
        self.values = task.table("observation", "action", fill=1)
        self.count = 0

    def act(self, seen, rng):
        return rng.integers(4) if rng.uniform() < 0.3 else np.argmax(self.values[seen.obs])

    def learn(self, step):
        self.count += 1
        pair, future = (step.seen.obs, step.action), self.values[step.next.obs].max()
        target = step.reward + self.discount(step) * future
        self.values[pair] = 0.7 * self.values[pair] + 0.3 * target

    def discount(self, step):
        return step.discount


class InStep(Student):
    def act(self, seen, rng):
        return epsilon_greedy(self.values[seen.obs], 0.1, rng)


class EndsAtTheLimit(Student):
    def discount(self, step):
        return 0 if step.truncated else step.discount


def student_run(agent, text=SHOP):
    return fw.Run(world_from(text), agent, 1).copy(interpreted=True)


def ours():
    return shop_run("q-learning", alpha=0.3)


def naive(a, b, look, first=1):
    a, b = a.copy(), b.copy()
    for step in range(first, 400):
        a.seek(step), b.seek(step)
        if look(a.moment()) != look(b.moment()):
            return step
    return None


def move(moment):
    names = moment.world.model.state_names
    return [(names[one.state], one.action, names[one.next_state]) for one in moment.last(1)]


@pytest.fixture(params=["short", "threaded"])
def stretches(request, monkeypatch):
    if request.param == "short":
        monkeypatch.setattr(recorder, "_MOST_STEPS", 8)
    else:
        monkeypatch.setattr(side_by_side, "_WORTH_A_THREAD", 1)


@pytest.mark.usefixtures("stretches")
@pytest.mark.parametrize("agent", ["q-learning", "sarsa"])
def test_it_agrees_with_a_naive_search(agent):
    a, b = (fw.Run(world_from(SHOP), agent, 1, {"alpha": alpha}) for alpha in (0.5, 0.1))
    b.advance(steps=30)
    assert fw.first_difference(a, b) == naive(a, b, move) > 1
    found = fw.first_table_difference(a, b)
    assert found.step == naive(a, b, lambda moment: moment.table("q").tolist())
    assert (a.steps, a.furthest, b.steps) == (0, 0, 30)
    a.seek(found.step), b.seek(found.step)
    assert found.values == (a.tables["q"][found.index], b.tables["q"][found.index])
    assert fw.first_difference(a, b, limit=naive(a, b, move) - 1) is None


def test_a_difference_that_leaves_no_mark_is_found():
    class Blinks(InStep):
        def act(self, seen, rng):
            self.values[0, 0] += (self.count == 200) - (self.count == 201)
            return (0, 2)[self.count == 300]  # up or down, into a wall either way

        def learn(self, step):
            self.count += 1

    class Steady(Blinks):
        def act(self, seen, rng):
            return 0

    a, b = student_run(Blinks, "S.G"), student_run(Steady, "S.G")
    assert fw.first_difference(a, b, limit=1000) == 301
    assert fw.first_table_difference(a, b, limit=1000).step == 201
    assert a.world.model.action_names[2] == "down"


def test_twins_part_at_what_is_done_to_one():
    a, b = ours(), ours()
    assert fw.first_difference(a, b) is fw.first_table_difference(a, b) is None
    b.advance(steps=100_000)
    b.move("3,2")
    assert fw.first_difference(a, b) == 100_001
    b.seek(5000)
    b.set_params(alpha=0.3)  # which changes nothing
    b.advance(steps=70)
    b.set_params(epsilon=1.0)
    a.seek(5070), b.seek(5070)
    while move(a.moment()) == move(b.moment()):
        a.advance(steps=1), b.advance(steps=1)
    assert fw.first_difference(a, b) == a.steps


@pytest.mark.usefixtures("stretches")
def test_states_are_compared_by_name_across_worlds_and_their_changes():
    walled = world_from(SHOP.replace("#......#", "#.....##"))  # which renumbers the later states
    a, b = ours(), fw.Run(walled, "q-learning", 1, {"alpha": 0.3})
    assert fw.first_difference(a, b) == naive(a, b, move) > 1
    with pytest.raises(fw.FogwalkError, match="cannot be compared"):
        fw.first_table_difference(a, b)
    b = ours()
    b.advance(steps=2)
    b.change_world(walled)
    assert fw.first_difference(a, b) == naive(a, b, move, first=3)
    b.change_world(world_from(SHOP.replace("#.##.B.#", "#.#..B.#")))  # which adds a row
    with pytest.raises(fw.FogwalkError, match="No entry differs before step 2"):
        fw.first_table_difference(a, b)


def test_a_right_update_passes_whatever_it_does_with_random_numbers():
    mine = student_run(Student)
    assert fw.first_difference(ours(), mine) < 10
    assert fw.first_table_difference(ours(), mine, 1500, same_experience=True) is None
    rounding = fw.first_table_difference(ours(), mine, 1500, same_experience=True, tolerance=0)
    assert 0 < abs(rounding.values[0] - rounding.values[1]) < 1e-15


def test_a_wrong_update_is_caught_at_the_first_step_that_it_matters():
    (run := ours()).until("timeout")
    found = fw.first_table_difference(run, student_run(EndsAtTheLimit), same_experience=True)
    assert (found.step, found.entry) == (run.steps, run.explain().changes[0].label)
    assert str(found).startswith(f"step {run.steps}: {found.entry} is ")
    other_start = shop_run("q-learning", initial=0)
    assert fw.first_table_difference(other_start, student_run(Student)).step == 0


def test_a_failure_is_reported_only_if_nothing_differs_before_it():
    class Fails(InStep):
        def discount(self, step):
            return 1 / (self.count - 20) * 0 + (0.5 if self.count == 15 else step.discount)

    assert fw.first_table_difference(ours(), student_run(Fails)).step == 15
    assert fw.first_table_difference(ours(), student_run(Fails), same_experience=True).step == 15
    with pytest.raises(fw.FogwalkError, match="ZeroDivisionError"):
        fw.first_table_difference(ours(), student_run(Fails), tolerance=0.9)


def test_what_cannot_be_compared_is_refused():
    with pytest.raises(fw.FogwalkError, match="no table in common"):
        fw.first_table_difference(ours(), shop_run("random"))
    (retuned := ours()).advance(steps=9)
    retuned.set_params(alpha=0.1)
    with pytest.raises(fw.FogwalkError, match="changed at step 9"):
        fw.first_table_difference(retuned, student_run(Student), same_experience=True)


def test_the_first_difference_is_one_stop_among_the_others():
    a, b = ours(), ours()
    b.advance(steps=700)
    b.move("3,2")
    stops, conditions, found = Stops([a, b]), ("runs differ", "episode 5", "episode 300"), []
    for backwards in [False] * 3 + [True] * 3:
        hit = stops.until(a, conditions, lambda _: False, backwards=backwards)
        found.append((hit, a.steps == 701))
    before, first, after = ("episode 5", False), ("runs differ", True), ("episode 300", False)
    assert found == [before, first, after, first, before, (None, False)]
    b.undo()
    assert stops.until(a, conditions, lambda _: False) == "episode 300"
