"""Tasks in sequence, with tables or a handover carried from each to the next."""

import pytest

from fogwalk import FogwalkError, Run
from fogwalk.experiment.execute.job import Job
from fogwalk.experiment.plan.model import Variant

MAZES = """
runs = 2
steps = 3000
points = 2
[[tasks]]
name = "First"
world = "maze"
[[tasks]]
name = "Second"
world = "maze"
after = "First"
set = { motion.slip = 0.2 }
[[agents]]
name = "Afresh"
agent = "q-learning"
[[agents]]
name = "Carried"
agent = "q-learning"
carry = "tables"
"""
TABLE = '[[figures]]\nname = "table"\nkind = "table"\n'
SHOPS = 'episodes = 1\n[[agents]]\nagent = "shopper"\ncarry = "handover"\n[[tasks]]\nname = "A"\n'


def test_tables_are_carried_from_the_very_end_of_the_earlier_run(run):
    results = run(MAZES + TABLE).results
    *_, afresh, carried = results.plan.arms.values()
    (first := Run("maze", "q-learning", seed=1)).advance(3000)
    world = carried.start(1).world
    for arm, earlier in ((afresh, None), (carried, first)):
        (by_hand := Run(world, "q-learning", seed=2_000_001, tables_from=earlier)).advance(3000)
        assert results.final(arm, "goals")[1] == by_hand.goals
        assert arm.replay(1, 3000).digest() == by_hand.digest()
    assert (results.final(carried, "goals") > results.final(afresh, "goals")).all()


def test_a_change_to_an_earlier_task_makes_the_carried_runs_again(run):
    run(MAZES + TABLE)
    longer = MAZES.replace('name = "First"', 'name = "First"\nsteps = 4000')
    assert run(longer + TABLE).resumed == 2  # those that start the second task afresh


def test_each_run_of_a_sequence_is_made_once_and_may_also_be_made_alone(plan, monkeypatch):
    text = 'episodes = 3\n[[agents]]\nagent = "q-learning"\ncarry = "tables"\n[[tasks]]\n'
    arms = [
        *plan(
            text + 'world = "maze"\ngoals = ["1,1", "3,4", "5,1"]\nin_sequence = true'
        ).arms.values()
    ]
    (alone,) = Job(arms[-1:], 0)()
    started, spec = [], Variant.spec
    monkeypatch.setattr(Variant, "spec", lambda *args: started.append(args[1]) or spec(*args))
    last = Job(arms, 0)()[-1]
    assert started == [arm.task for arm in arms] and len(arms) > 2
    assert last.outcome.tobytes() == alone.outcome.tobytes()
    assert "relearned" in last.losses[0]


def test_a_handover_goes_from_store_to_store(plan):
    *_, arm = plan(SHOPS + "stores = [1, 2, 3]\nin_sequence = true").arms.values()
    earlier = None
    for place, each in enumerate(arm.sequence):
        earlier = Run(each.task.world_after(0), "shopper", 2_000_000 * place, transfer_from=earlier)
        earlier.advance(episodes=1)
    assert place == 2 and arm.replay(0).digest() == earlier.digest()


def test_tasks_are_paired_by_setting_goal_and_the_place_of_their_store(plan):
    both = 'goals = ["meat", "rice"]\nsweep = { discount = [0.5, 0.9] }\n'
    tasks = plan(
        f'{SHOPS}stores = [1, 2]\n{both}[[tasks]]\nstores = [3, 4]\n{both}after = "A"'
    ).tasks
    assert [task.before for task in tasks] == [None] * 8 + tasks[:8]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('after = "First"', 'after = "Second"', "No task above this one"),
        ('after = "First"', "", "None of this agent's tasks comes after"),
        ('after = "First"', "in_sequence = true", "needs several"),
        ('"First"\nworld', '"First"\nsweep = { discount = [0.1, 0.2] }\nworld', "after 2 of"),
        ('"tables"', '"tables"\ntasks = ["Second"]', "it must run there"),
        ("slip = 0.2", "diagonals = true", "has other actions"),
        ('"tables"', '"handover"', "does not take what it hands over"),
    ],
)
def test_a_sequence_that_is_not_clear_is_refused(plan, old, new, words):
    with pytest.raises(FogwalkError, match=words):
        plan(MAZES.replace(old, new))


def test_what_was_lost_is_told_again_when_runs_are_reused(run):
    text = MAZES.replace("set = { motion.slip = 0.2 }", "goals = ['1,1']")
    first, again = run(text + TABLE), run(text + TABLE)
    assert again.resumed == 8 and again.notices == first.notices
    assert first.notices[0].startswith("Carried in Second. The tables were learned for")
