import csv
import subprocess
import sys

import numpy as np
import pytest

from fogwalk.analysis.policy_evaluation import evaluate
from fogwalk.errors import FogwalkError
from fogwalk.world import load_world
from tests.world.helpers import (
    assert_sound,
    dense_sensor,
    dense_transitions,
    error_of,
    iterated_value,
    outcomes_of,
    rows_of,
    world_of,
)

HEAD = "discount: 0.5\nvalues: reward\nstates: a b\nactions: go\nobservations: x y\n"
BODY = "T: go uniform\nO: go uniform\n"


def test_public_files_give_their_expected_values(public_data):
    with (public_data / "pomdp/expected.tsv").open() as file:
        table = list(csv.DictReader(file, delimiter="\t"))
    refused = {"paint.pobax.POMDP": "O: paint : TERM' sums to 2", "floatreset.pomdp": "'OO:'"}
    assert len(table) > 30
    for row in table:
        path = public_data / "pomdp" / row["file"]
        if row["file"] in refused:
            with pytest.raises(FogwalkError, match=refused[row["file"]]):
                load_world(path)
        else:
            check_against(row, path)


def check_against(row, path):
    world = load_world(path)
    assert_sound(world)
    model, sensor = world.model, world.model.sensor
    action, state = np.divmod(rows_of(sensor.first), model.states)
    weight = (action + 1) * (state + 1) * (sensor.observation + 1) * (action < model.actions)
    found = {
        "states": lambda: model.states,
        "actions": lambda: model.actions,
        "observations": lambda: (model.observation_names[-1] == "start") * (model.observations - 1),
        "discount": lambda: model.discount,
        "zero_reward_absorbing_states": model.terminal.sum,
        "random_value_renormalised": lambda: evaluate(world).value,
        "random_value_20_steps": lambda: iterated_value(model, 20, np.mean),
        "mdp_optimal_value": lambda: iterated_value(model, int(16 / (1 - model.discount)), np.max),
        "obs_checksum": lambda: weight @ sensor.probability,
    }
    for column, compute in found.items():
        # Other columns take rows as written, where we scale them to sum to 1.
        slack = 1e-6 if column in ("random_value_renormalised", "obs_checksum") else 5e-5
        if row[column] not in ("NA", "missing"):
            assert compute() == pytest.approx(float(row[column]), rel=slack, abs=1e-9), (
                path,
                column,
            )


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("", [0.5, 0.5]),
        ("start: uniform", [0.5, 0.5]),
        ("start: b", [0, 1]),
        ("start: 1", [0, 1]),
        ("start: 1 0", [1, 0]),
        ("start:\n2.5e-1\n.75", [0.25, 0.75]),
        ("start include: 1", [0, 1]),
        ("start exclude: b", [1, 0]),
    ],
)
def test_forms_of_start(start, expected):
    assert world_of(f"{HEAD}{start}\n{BODY}", "pomdp").model.start.tolist() == expected


def test_the_last_write_wins_whatever_its_form():
    entries = (
        "start: b\nT: * identity\nT: go : a : * 0.5\nT: go : b reset\nT:go:b:a 0.25 T:go:b:1\n.75\n"
    )
    model = world_of(HEAD + entries + "O: * : * : x 1\nO: go : b 0 1", "pomdp").model
    assert dense_transitions(model)[:, 0].tolist() == [[0.5, 0.5], [0.25, 0.75]]
    assert dense_sensor(model)[:2].tolist() == [[1, 0, 0], [0, 1, 0]]


def test_reward_rows_and_matrices_and_their_zeros_override():
    rewards = "R: * : * : * : * 9\nR: go : a\n1 2\n0 0\nR: go : b : a -1e1 +4\n"
    world = world_of(HEAD + BODY + rewards, "pomdp")
    assert outcomes_of(world, "a", "go") == {
        ("a", 1, False): 0.25,
        ("a", 2, False): 0.25,
        ("b", 0, False): 0.5,
    }
    assert outcomes_of(world, "b", "go") == {
        ("a", -10, False): 0.25,
        ("a", 4, False): 0.25,
        ("b", 9, False): 0.5,
    }
    seen = dense_sensor(world.model)[world.model.outcomes.sensor_row[:2]]
    assert seen.tolist() == [[1, 0, 0], [0, 1, 0]]  # the reward and what is seen go together


def test_an_mdp_shows_its_state_and_costs_are_negated():
    text = "discount: 1 values: cost states: 2 actions: 1 start: 0 "
    text += "T: 0 0 1 1 0 R: 0 0 3 5 0 R: 0 : 1 7 0"
    world = world_of(text, "pomdp")
    assert outcomes_of(world, "0", "0") == {("1", -3, False): 1}
    assert outcomes_of(world, "1", "0") == {("0", -7, False): 1}
    assert list(world.model.observation_names) == ["0", "1"] and not world.notes


def test_named_goals_keep_their_reward_whether_paid_on_entering_or_leaving(public_data):
    hallway = load_world(public_data / "pomdp/hallway2.POMDP", goal="68,69,70,71")
    assert evaluate(hallway).value == pytest.approx(0.0264849, rel=1e-4)
    grid = load_world(public_data / "pomdp/4x3.95.POMDP", goal="3", ends=["6"])
    assert {key[1:] for key in outcomes_of(grid, "3", "n")} == {(1, True)}
    assert {key[1:] for key in outcomes_of(grid, "6", "n")} == {(-1, True)}
    assert "gives a reward on leaving" in grid.notes[0]
    for world in (hallway, grid):
        assert_sound(world)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (HEAD + "T: og uniform", 6, "no action 'og'"),
        (HEAD + "T: go : 2 uniform", 6, "from 0 to 1"),
        (HEAD + "T: go\n1 0\n1\nO: go uniform", 9, "(4 of 4), but found 'O'"),
        (HEAD + "T: go : a 1 0 0", 6, "more numbers"),
        (HEAD + "T: go : a : a 0,5", 6, "not a comma"),
        (HEAD + "T: go : a : a 1.5", 6, "between 0 and 1"),
        (HEAD + "T: go\n1 0\n.5 .4\nO: go uniform", 8, "'T: go : b' sums to 0.9"),
        (HEAD + "T: go uniform\nO: go identity", 7, "found 'identity'"),
        (HEAD + BODY + "R: go : * : * : * nan", 8, "cannot be a reward"),
        (HEAD + BODY + "start: a", 8, "too late"),
        (HEAD + "start: .5 .4\n" + BODY, 6, "sums to 0.9"),
        ("agents: 2\n" + HEAD, 1, ".dpomdp"),
        (HEAD + "init_state: a", 6, "PyPOMDP"),
        ("<?xml version='1.0'?>", 1, "XML"),
        ("states: a a actions: 1", 1, "twice"),
        ("", 0, "no 'states:'"),
    ],
)
def test_mistakes_are_placed(text, line, words):
    (problem,) = error_of(text, "pomdp").problems
    assert problem.line == line and words in problem.message, problem


def test_several_mistakes_are_reported_together():
    error = error_of(HEAD + "T: og uniform\nO: go uniform\nR: go : c : * : * 1", "pomdp")
    assert [problem.line for problem in error.problems] == [6, 8]


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
def test_vast_models_are_refused_within_two_gigabytes():
    code = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
from fogwalk.world import InvalidFile, WorldSource, world_from_source
for text in sys.argv[1:]:
    try:
        world_from_source(WorldSource(text=text, format="pomdp"))
    except InvalidFile as error:
        print(error.problems[0].message)
"""
    texts = [
        "states: 2000000000 actions: 2",
        "states: 400000 actions: 1000",
        "states: 50000 actions: 4 T: * uniform",
        "states: 50000 actions: 4 T: * : * reset",
        "states: 50000 actions: 4 T: 0 1 0 0",
        "states: 50000 actions: 4 observations: 50000 T: * identity O: * uniform",
        "states: 900 actions: 1 observations: 900 T: * uniform O: * uniform R: *:*:*:0 1",
    ]
    said = subprocess.check_output([sys.executable, "-c", code, *texts], text=True).splitlines()
    assert len(said) == len(texts)
    assert sum("the limit is" in message for message in said) == 5
