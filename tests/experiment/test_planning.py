import pytest

from fogwalk import FogwalkError
from fogwalk.experiment import list_experiments, starter_text
from fogwalk.experiment.plan.expand import plan_experiment
from fogwalk.world import world_from_source

STORES = """
episodes = 10
[source]
agent = "symbol-importance"
[[tasks]]
stores = [1, 2]
source_stores = [3, 4]
goals = ["meat", "fish"]
[[agents]]
agent = "symbol-transfer"
transfer = "learned"
"""


def test_the_bundled_files_and_the_starter_are_sound(plan):
    counts = {name: plan_experiment(name).run_count for name in list_experiments()}
    assert (counts["profit-sharing"], counts["symbol-transfer"]) == (4 * 5 * 30, 30 * 6 * 50)
    assert [figure.kind for figure in plan(starter_text()).figures] == [
        "sweep",
        "curves",
        "bars",
        "table",
    ]


def test_a_sweep_is_every_combination(plan, small):
    swept = small.replace(
        "params = { alpha = 0.1 }", "sweep = { alpha = [0.1, 1], epsilon = [0, 0.5] }"
    )
    variants = plan(swept).variants[1:]
    assert [variant.name for variant in variants][:2] == [
        "Q alpha=0.1 epsilon=0",
        "Q alpha=0.1 epsilon=0.5",
    ]
    assert len({(variant.params["alpha"], variant.params["epsilon"]) for variant in variants}) == 4


def test_generated_stores_go_in_pairs_with_one_goal(plan):
    tasks = plan(STORES).tasks
    assert [task.detail for task in tasks][1:3] == ["store 1, fish", "store 2, meat"]
    assert all(task.source.world.goal == task.goal for task in tasks)
    assert len({world.text for task in tasks for world in (task.world, task.source.world)}) == 4


def test_paths_are_relative_to_the_file(plan, write, small):
    write("S..G", "hall.txt")
    assert plan(small.replace('"grid-4x3"', '"hall.txt"')).tasks[0].world.text == "S..G"


def test_a_file_saved_on_windows_makes_the_same_runs(plan, write, small):
    keys = [arm.key for arm in plan(small).arms.values()]
    path = write("")
    path.write_bytes(small.replace("\n", " \r\n").encode("utf-8-sig"))
    assert [arm.key for arm in plan_experiment(path).arms.values()] == keys


@pytest.mark.parametrize(
    ("right", "wrong", "line", "words"),
    [
        ("runs = 4", "rums = 4", 2, "Did you mean 'runs'"),
        ("runs = 4", "runs = 0", 2, "greater than or equal to 1"),
        ("runs = 4", "runs = four", 2, "not valid TOML"),
        ("steps = 2000", "steps = 2,000", 3, "like 100_000"),
        ("steps = 2000", "steps = 2e3", 3, "Write it as 2_000"),
        ("[[tasks]]", "[tasks]", 7, "double brackets"),
        ("[score]", "[[score]]", 5, "single brackets"),
        ('"grid-4x3"', '"~nobody-here/a.toml"', 8, "no world or file"),
        ('"grid-4x3"', r'"C:\Users\a.toml"', 8, "single quotes"),
        ("params = { alpha = 0.1 }", "alpha = 0.1", 15, "If it is a parameter"),
        ("params = { alpha = 0.1 }", "runs = 5", 15, "above the first"),
        ("params = { alpha = 0.1 }", "sweep.alpha = [0.1, 0.1]", 15, "listed twice"),
        ("alpha = 0.1", "alpha = [0.1, 0.2]", 15, "use `sweep`"),
        ("steps = 2000", "", 8, "how long a run lasts"),
        ('"grid-4x3"', '"grid-4x4"', 8, "Did you mean 'grid-4x3'"),
        ('"grid-4x3"', '"cliff"', 11, "rewards of 0 or more"),
        ('"onps"', '"onp"', 11, "Did you mean 'onps'"),
        ('"Q"', '"OnPS"', 14, "is taken"),
        ("params =", "param =", 15, "Did you mean 'params'"),
        ("alpha = 0.1", "alpa = 0.1", 15, "Did you mean 'alpha'"),
        ("params = { alpha = 0.1 }", "sweep = { alpha = [0.1, 7] }", 15, "less than or equal to 1"),
        ("params = { alpha = 0.1 }", 'transfer = "learned"', 15, "takes nothing"),
        ('name = "table"', 'name = "../up"', 17, "names a file"),
        ('name = "table"', 'name = "results"', 17, "is taken"),
        ('kind = "table"', 'kind = "heat"', 17, "shows one run"),
        ('kind = "table"', 'agents = ["OnPs"]', 18, "Did you mean 'OnPS'"),
    ],
)
def test_a_mistake_is_reported_at_its_line(plan, small, right, wrong, line, words):
    with pytest.raises(FogwalkError, match=rf"trial.toml:{line}:\d+: .*{words}"):
        plan(small.replace(right, wrong))


@pytest.mark.parametrize(
    ("expectation", "words"),
    [
        ("OnPS beats Q", "must compare"),
        ("OnPS >= Q", "must compare"),
        ("1 > 2", "two numbers"),
        ("OnPS ~ 0", "cannot use 0"),
        ("OnPS > 50%", "plain number"),
        ("OnPS > shortest path", "has no value for"),
        ("OnPS > ", "on each side"),
        ("OnPs > Q", "Did you mean 'OnPS'"),
        ("Q.qq[a, b] > 0", "has no table 'qq'"),
        ("Q.q[up] > 0", r"Write q\[OBSERVATION, ACTION\]"),
    ],
)
def test_a_claim_is_checked_before_anything_runs(plan, small, expectation, words):
    with pytest.raises(FogwalkError, match=words):
        plan(f'{small}[[claims]]\ntext = "t"\nexpect = ["{expectation}"]')


def test_a_vast_experiment_is_refused(plan, small):
    values = [n / 200 for n in range(1, 200)]
    with pytest.raises(FogwalkError, match="the most is 1,000,000"):
        plan(small.replace("params = { alpha = 0.1 }", f"sweep.alpha = {values}"), runs=10_000)


def test_a_task_may_choose_its_start_and_endings(plan, small):
    task = 'map = "S...G"\nstart = "2,0"\nends = ["1,0"]'
    world = world_from_source(plan(small.replace('world = "grid-4x3"', task)).tasks[0].world)
    assert (world.shortest_path, world.model.terminal.sum()) == (2, 2)
