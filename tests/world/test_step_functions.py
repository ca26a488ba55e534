"""Worlds from step functions, and the .tables file that holds them."""

import json
import os
import pickle
import subprocess
import sys
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fogwalk as fw
from fogwalk.world.core import limits
from fogwalk.world.edit.document import Document
from fogwalk.world.state_names import distinct_names, text_of

MOVES = {"up": (0, -1), "right": (1, 0), "down": (0, 1), "left": (-1, 0)}
FROZEN = Path(__file__).parent / "fixtures" / "format-1.tables"


def windy(moves=MOVES, **options):
    def step(cell, action):
        (x, y), (dx, dy) = cell, moves[action]
        y += dy - (0, 0, 0, 1, 1, 1, 2, 2, 1, 0)[x]
        after = min(max(x + dx, 0), 9), min(max(y, 0), 6)
        return [(1, after, -1, after == (7, 3) and "goal")]

    return fw.build_world((0, 3), list(moves), step, place=lambda cell: cell, **options)


def tiger():
    def step(side, action):
        if action == "listen":
            return [(1, side, -1, False)]
        return [(0.5, new, -100 if action == side else 10, False) for new in ("left", "right")]

    def observe(side):
        return {f"roar {at}": 0.85 if at == side else 0.15 for at in ("left", "right")}

    start = {"left": 0.5, "right": 0.5}
    return fw.build_world(start, ["listen", "left", "right"], step, observe, step_limit=500)


def once(*outcomes, **options):
    return fw.build_world(0, ["go"], lambda state, action: list(outcomes), **options)


def test_the_windy_gridworld_has_the_textbooks_shortest_paths():
    kings = {f"{x} {y}": (x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y}
    assert (windy().shortest_path, windy(kings).shortest_path) == (15, 7)


def test_a_policy_that_heeds_noisy_observations_has_its_hand_worked_value():
    world = tiger()
    assert world.model.observation_names == ["roar left", "roar right"]
    away_from_the_roar = [[0, 0, 1], [0, 1, 0]]
    assert fw.evaluate(world, away_from_the_roar).value == pytest.approx((8.5 - 15) / 0.05)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_values_match_a_recursion_on_the_function_itself(seed):
    def step(state, action):
        dice = np.random.default_rng([seed, state, len(action)])
        chances = np.append(dice.dirichlet(np.ones(2)), 0)
        return [(p, int(dice.integers(6)), dice.normal(), dice.random() < 0.3) for p in chances]

    values = np.zeros(6)
    outcomes = [step(state, "a") + step(state, "bb") for state in range(6)]
    for _ in range(40):
        values = [
            sum(p / 2 * (reward + (0 if ends else values[to] / 2)) for p, to, reward, ends in row)
            for row in outcomes
        ]
    world = fw.build_world({0: 0.25, 1: 0.75}, ["a", "bb"], step, discount=0.5)
    assert fw.evaluate(world).value == pytest.approx(0.25 * values[0] + 0.75 * values[1])


def test_it_asks_once_about_each_state_that_is_acted_in_and_about_no_other():
    asked = []

    def step(state, action):
        asked.append(state)
        yield 0, "impossible", 0, False
        yield 0.5, 2, 1, True  # 2 is ended in before it is known to be acted in too
        yield (0.5, state + 1, 0, False) if state < 2 else (0.5, None, 0, True)

    model = fw.build_world(0, ["go"], step).model
    assert asked == [0, 1, 2]
    assert model.state_names == ["0", "1", "2", "None"]
    assert model.terminal.tolist() == [False, False, False, True]
    assert model.outcomes.next_state.tolist() == [2, 1, 2, 2, 2, 3, 3]


def test_a_state_that_ends_on_the_way_out_is_still_acted_in():
    world = fw.build_world(0, ["go"], lambda state, _: [(1, 1, 0, state == 1)])
    assert not world.model.terminal.any()


class Side(Enum):
    LEFT = 1


class Spot(NamedTuple):
    x: int
    y: int


@dataclass(frozen=True)
class Robot:
    at: Spot
    keys: frozenset


class Plain:
    pass


def test_states_have_readable_and_distinct_names():
    robot = Robot(Spot(1, 2), frozenset("cab"))
    states = [(3, np.int64(4)), ((1, 2), Side.LEFT), robot, 1, "1", "1#2", " a\nb", "", "x" * 999]
    assert distinct_names(map(text_of, states)) == [
        *("3,4", "(1,2),LEFT", "at=(x=1,y=2),keys={a,b,c}", "1", "1#2", "1#2#2", "a b", "''"),
        "x" * 190 + "…",
    ]
    assert "0x" not in text_of(Plain())


def test_another_process_builds_the_same_text():
    program = (
        "import fogwalk as fw; print(fw.build_world(frozenset(), list('abc'),"
        "lambda held, item: [(1, held | {item}, 0, False)]).source.text)"
    )
    texts = {
        subprocess.check_output(
            [sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(texts) == 1


@pytest.mark.parametrize(
    ("start", "grow", "said"),
    [
        (0, lambda n: n + 1, "over 30,000 states. The latest state is 30000"),
        ("", lambda text: text + "x" * 10, "too large"),
        (2, lambda n: n * n, "too large"),
        ((), lambda nest: (nest,), "too large"),
        (0, lambda _: Plain(), "No two Plain objects are equal"),
    ],
)
def test_a_function_that_never_stops_is_refused(start, grow, said, monkeypatch):
    monkeypatch.setattr(limits, "NAMED_THINGS", 30_000)
    with pytest.raises(fw.FogwalkError, match=said):
        fw.build_world(start, ["go"], lambda state, _: [(1, grow(state), 0, False)])


@pytest.mark.parametrize(
    ("returned", "said"),
    [
        (None, "returned None"),
        ([], r"returned \[\]"),
        ((1, 0, 0, False), "Return a list of outcomes"),
        ([(1, 0, 0)], "Return a list of outcomes"),
        ([(0.5, 0, 0, False)], "sum to 0.5"),
        ([(0, 0, 0, False)], "no outcome with a chance above 0"),
        ([(1.5, 0, 0, False), (-0.5, 0, 0, False)], "the chance must"),
        ([(1, 0, float("nan"), False)], "the reward must"),
        ([(1, 0, False, -1)], "ends must"),
        ([(1, [0], 0, False)], "not hashable"),
    ],
)
def test_a_wrong_step_is_named_with_its_state_and_action(returned, said):
    with pytest.raises(fw.FogwalkError, match=rf"step\(0, 'go'\).*{said}"):
        fw.build_world(0, ["go"], lambda *_: returned)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"observe": lambda _: None}, r"observe\(0\) returned None"),
        ({"observe": lambda _: {"a": 0.3}}, r"observe\(0\).*sum to 1"),
        ({"place": lambda _: 3}, r"place\(0\) returned 3"),
        ({"place": lambda _: None}, r"place\(0\) returned None"),
        ({"place": lambda n: 1 / n}, r"test_step_functions.py:\d+: place\(0\) raised ZeroDivision"),
        ({"discount": 1.5}, "discount"),
        ({"step_limit": 0}, "step_limit"),
    ],
)
def test_other_mistakes(options, said):
    with pytest.raises(fw.FogwalkError, match=said):
        once((1, 0, 0, False), **options)


def test_a_run_travels_with_the_tables_and_without_the_function(tmp_path):
    run = fw.Run(windy(), "q-learning", memory=1)  # a local function, which cannot be pickled
    run.advance(3000)
    run.save(tmp_path / "windy.fogwalk")
    twins = [pickle.loads(pickle.dumps(run)), fw.Run.load(tmp_path / "windy.fogwalk")]
    for each in run, *twins:
        each.advance(500)
    assert {each.digest() for each in twins} == {run.digest()}


def test_options_apply_to_the_file_and_are_kept_when_it_is_written_again(tmp_path):
    windy().save(tmp_path / "windy.tables")
    world = fw.load_world(tmp_path / "windy.tables", start=(1, 3), goal="2,1", discount=0.5)
    world.save(tmp_path / "short.tables")
    for each in world, fw.load_world(tmp_path / "short.tables"):
        assert (each.shortest_path, each.goal, each.model.discount) == (3, "2,1", 0.5)
        outcomes = each.model.outcomes
        assert each.model.terminal.sum() == 2
        assert np.array_equal(outcomes.ends, each.model.terminal[outcomes.next_state])
        assert fw.solve(each, gap=1e-9).lower == pytest.approx(-1.75)
    with pytest.raises(fw.FogwalkError, match="was kept"):
        tiger().save(tmp_path / "short.tables")


def test_a_pomdp_file_has_the_same_value(tmp_path):
    windy().save(tmp_path / "windy.pomdp")
    assert fw.evaluate(tmp_path / "windy.pomdp").value == pytest.approx(fw.evaluate(windy()).value)


def test_the_first_format_still_opens():
    world = fw.load_world(FROZEN)
    assert fw.evaluate(world, [[0, 0, 1], [0, 1, 0]]).value == pytest.approx(-130)


@pytest.mark.parametrize("junk", [None, [], [-1], [10**6], [0] * 50, [[0, 0.5]], "x", 1e99])
def test_a_damaged_file_is_refused_or_is_a_sound_world(junk, write):
    whole = json.loads(FROZEN.read_text())
    refused = 0
    for key in [*whole, "places", "goal", "ends"]:
        try:
            model = fw.load_world(write("bad.tables", json.dumps(whole | {key: junk}))).model
        except fw.FogwalkError:
            refused += 1
        else:
            assert model.outcomes.next_state.max() < model.states
            assert model.start.sum() == pytest.approx(1)
    assert refused >= 10


def test_other_texts_are_named_for_what_they_are(write):
    text = FROZEN.read_text()
    for name, changed, said in [
        ("a.tables", text.replace('tables": 1', 'tables": 2'), "Upgrade Fogwalk"),
        ("b.tables", text[:-30], "damaged"),
        ("c.tables", "{}", "not a file that `world.save` wrote"),
        ("d.json", text, r"End its name in \.tables"),
    ]:
        with pytest.raises(fw.FogwalkError, match=said):
            fw.load_world(write(name, changed))


def test_the_editor_says_that_it_has_no_map():
    with pytest.raises(fw.FogwalkError, match="map"):
        Document(tiger().source)
