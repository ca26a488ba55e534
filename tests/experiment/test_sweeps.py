"""Sweeping a task's world and source, giving an experiment as a dict, and untrained agents."""

import numpy as np
import pytest

from fogwalk import FogwalkError, Run, load_world, run_experiment
from fogwalk.experiment.plan.expand import plan_experiment
from fogwalk.experiment.plan.runs import world_of
from fogwalk.window.experiments.consent import NeedsConsent, check_consent

CORRIDOR = 'runs = 2\nepisodes = 300\npoints = 1\n[[tasks]]\nname = "Way"\nmap = "S..G"\n'
GREEDY = '[score]\npolicies = ["greedy"]\n[[agents]]\nname = "Q"\nagent = "q-learning"\n'
TABLE = '[[figures]]\nname = "table"\nkind = "table"\n'
STORES = """
episodes = 5
[source]
agent = "symbol-importance"
[[agents]]
agent = "symbol-transfer"
transfer = "learned"
[[tasks]]
source_stores = [1]
stores = [2]
"""


def claim(where, expect):
    return f'[[claims]]\ntext = "x"\nwhere = {{ {where} }}\nexpect = ["{expect}"]\n'


def test_each_setting_is_its_own_world_and_only_new_ones_are_run(run):
    text = CORRIDOR + "sweep = { discount = [0.5, 0.9], goal_reward = [1, 4] }\n" + GREEDY + TABLE
    text += claim("discount = 0.5, goal_reward = 4", "0.99 < Q < 1.01")
    report = run(text + claim("discount = [0.9]", "2 < Q < 2.05"))
    results = report.results
    for arm in results.plan.arms.values():
        discount, reward = arm.task.swept.values()
        assert results.final(arm, "value") == pytest.approx([reward * discount**2] * 2)
        assert arm.replay(1).world.model.discount == discount
    assert [each.verdict for each in report.claims] == ["holds", "holds"]
    assert run(text.replace("[0.5, 0.9]", "[0.5, 0.7]")).resumed == 2 * 2


def test_a_claim_compares_settings_with_all_else_equal(run):
    text = CORRIDOR + "sweep = { discount = [0.5, 1.0], goal_reward = [1, 4] }\n" + GREEDY + TABLE
    text += claim("", "Q at discount=1 ~ 4 * Q at discount=.5") + "within = 0.001\n"
    text += claim("", "Q at discount=1 goal_reward=1 > greedy Q at goal_reward=4, discount=0.5")
    text += claim("", "0.2 < Q at goal_reward=1 < Q at goal_reward=4") + "share_of_tasks = 1.0\n"
    four_times, level, each = run(text).claims
    assert (four_times.verdict, level.verdict) == ("holds", "does not hold")
    assert (each.verdict, each.findings[0].seen) == ("holds", "2 of 2 tasks")
    with pytest.raises(FogwalkError, match="the same keys after every agent"):
        run(text + claim("", "Q at discount=1 > Q"))


def test_a_world_key_reaches_the_source_unless_that_has_its_own(plan):
    sweep = (
        'sweep = { sight.radius = [1, 4], "source.params.decay" = [-1], store_size = [[40, 30]] }'
    )
    tasks = plan(f"{STORES}{sweep}\nset = {{ source.discount = 0.5, source.steps = 9 }}").tasks
    assert tasks[1].group == "stores sight.radius=4 source.params.decay=-1 store_size=40,30"
    for task, radius in zip(tasks, (1, 4), strict=True):
        target, source = world_of(task.world), world_of(task.source.world)
        assert target.grid.sight.side == source.grid.sight.side == 2 * radius + 1
        assert (target.model.discount, source.model.discount) == (0.95, 0.5)
        assert (target.grid.width, target.grid.height) == (40, 30)
        assert (task.source.params["decay"], task.source.unit) == (-1, "steps")


def test_runs_that_differ_only_in_their_source_have_different_ids(plan):
    sweep = 'sweep = { "source.params.decay" = [-1, -2], "source.episodes" = [3, 4] }'
    assert len({arm.run_id(0) for arm in plan(STORES + sweep).arms.values()}) == 4


def test_a_task_is_called_after_its_file_and_answers_to_the_whole_name(plan, write):
    write("S.G", "way.txt")
    text = 'steps = 9\n[[tasks]]\nworld = "way.txt"\n[[agents]]\nagent = "random"\n'
    found = plan(f'{text}tasks = ["way.txt"]\n{TABLE}tasks = ["way.txt"]')
    assert [task.group for task in found.tasks] == ["way"]


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("sweep = { slip = [0.1] }", "Write 'motion.slip'"),
        ("sweep = { motion.slip = [0, 2] }", "with motion.slip = 2: 'slip' cannot"),
        ("sweep = { discount = [0.5, 0.50] }", "listed twice"),
        ("sweep = { discount = 0.5 }", "a list in"),
        ("sweep = { memory = [0, 1] }", r"\[\[agents\]\] entry"),
        ("sweep = { steps = [5, -1] }", "'steps' cannot have this value"),
        ("sweep = { discount = [0.5] }\nset = { discount = 0.9 }", "is swept"),
        ('sweep = { "source.decay" = [1] }', "written 'source.params.decay'"),
        ('source = { agent = "x", sweep = { a = [1] } }', r"Sweep it under \[\[tasks"),
        ('sweep = { "source.episodes" = [1] }', "no source task"),
        ("sweep = { discount = [{ a = 1 }] }", "Each value is"),
    ],
)
def test_a_mistake_in_a_sweep_is_reported_on_its_line(plan, lines, words):
    with pytest.raises(FogwalkError, match=rf"trial.toml:7:\d+: .*{words}"):
        plan(f"{CORRIDOR}{lines}\n{GREEDY}")


def test_a_claim_cannot_ask_for_a_setting_that_is_not_run(plan):
    text = CORRIDOR + "sweep = { discount = [0.5, 0.9] }\n" + GREEDY
    with pytest.raises(FogwalkError, match=r"'discount' is never 0\.6 here"):
        plan(text + claim("discount = [0.5, 0.6]", "Q > 0"))


def test_a_swept_source_agent_needs_consent_too(plan, write):
    file = plan(STORES).file
    swept = type(file)(write(STORES + 'sweep = { source.agent = ["theirs.py"] }'))
    with pytest.raises(NeedsConsent):
        check_consent(swept, [])


def test_a_dict_is_kept_as_a_file_that_gives_the_same_runs(tmp_path, write, monkeypatch):
    monkeypatch.chdir(write("S..G", "way.txt").parent)
    study = {
        "runs": np.int64(2),
        "steps": 50,
        "name": None,
        "tasks": [{"world": "way.txt", "sweep": {"motion.slip": np.linspace(0, 0.5, 2)}}],
        "agents": ({"agent": "q-learning"},),
        "figures": [{"name": "table", "kind": "table"}],
    }
    first = run_experiment(study, "deep/out", jobs=1)
    assert [task.swept for task in first.results.plan.tasks] == [
        {"motion.slip": s} for s in (0, 0.5)
    ]
    monkeypatch.chdir(tmp_path / "deep")
    assert run_experiment("out/experiment.toml", "out", jobs=1).resumed == 4
    assert plan_experiment("out/experiment.toml").run_count == 4


@pytest.mark.parametrize(
    ("task", "words"),
    [
        ({"world": "mazes"}, r"experiment\['tasks'\]\[0\]\['world'\]: There is no world"),
        ({"world": load_world("maze")}, r"\['world'\] cannot be .* Give its name or path"),
    ],
)
def test_a_mistake_in_a_dict_is_named_by_its_keys(tmp_path, task, words):
    with pytest.raises(FogwalkError, match=words):
        run_experiment(
            {"steps": 5, "tasks": [task], "agents": [{"agent": "random"}]}, tmp_path / "o"
        )
    assert not (tmp_path / "o").exists()


def test_an_untrained_agent_is_scored_as_it_starts_however_long_the_run(run):
    text = 'runs = 2\nsteps = 1_000_000_000_000\n[score]\n[[tasks]]\nworld = "maze"\n'
    report = run(f'{text}[[agents]]\nagent = "q-learning"\ntrain = false\n{TABLE}')
    (arm,) = report.results.plan.arms.values()
    expected = Run("maze", "q-learning").score().value
    assert report.results.curves(arm, "value", "stochastic") == pytest.approx(expected)
    assert np.isnan(report.results.final(arm, "total_steps")).all()
    assert arm.replay(0).steps == 0
    with pytest.raises(FogwalkError, match="is only scored"):
        run(f'{text}scored = false\n[[agents]]\nagent = "random"\ntrain = false\n')
