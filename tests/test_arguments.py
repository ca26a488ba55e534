"""Whatever a caller gets wrong, the public API answers with a FogwalkError."""

import inspect
from functools import partial

import numpy as np
import pytest

import fogwalk as fw
from fogwalk.gym import WorldEnv

# No argument may be any of these, apart from a step function's own states and actions.
NONSENSE = [object(), [[None]], np.zeros((2, 2)), 1j, {(): None}, "a\0b"]
NEEDED = {
    "Run": {"world": "cliff", "agent": "sarsa"},
    "advance": {"steps": 1},
    "build_world": {"start": 0, "actions": ["a"], "step": lambda *_: [(1, 0, 0, True)]},
    "change_world": {"world": "cliff"},
    "check_condition": {"condition": "goal"},
    "evaluate": {"world": "cliff"},
    "load_world": {"name_or_path": "cliff"},
    "run_experiment": {"experiment": "absent.toml", "out": "out"},
    "save": {"path": "run.fogwalk"},
    "seek": {"step": 1},
    "seek_episode": {"episodes": 0},
    "solve": {"world": "cliff"},
    "track": {"table": "q", "index": (0, 0)},
    "WorldEnv": {"world": "cliff"},
}
FUNCTIONS = [name for name in fw.__all__ if name != "FogwalkError"]
METHODS = [name for name in dir(fw.Run) if name[0] != "_" and callable(getattr(fw.Run, name))]


@pytest.fixture(scope="module")
def run():
    return fw.Run("cliff", "sarsa")


@pytest.mark.parametrize("name", [*FUNCTIONS, *METHODS, "WorldEnv"])
def test_nonsense_in_each_argument(name, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    function = WorldEnv if name == "WorldEnv" else getattr(run if name in METHODS else fw, name)
    call = partial(function, **NEEDED.get(name, {}))
    call = partial(call, "reward") if name == "until" else call
    for parameter in inspect.signature(function).parameters.values():
        if (name, parameter.name) in [("build_world", "start"), ("build_world", "actions")]:
            continue
        for value in NONSENSE if parameter.kind != parameter.VAR_POSITIONAL else ():
            with pytest.raises(fw.FogwalkError):
                call(**{parameter.name: value})
    with pytest.raises(fw.FogwalkError):
        call(no_such_argument=1)
    assert run.steps == 0


def test_messages_name_the_argument_and_what_it_takes(run):
    for mistake, said in [
        (lambda: run.save("a.fogwalk", force="no"), "`force` must be True or False, not 'no'"),
        (lambda: run.move(2.5), "a whole number, text or a cell"),
        (lambda: run.advance(step=3), "no argument 'step'. Did you mean 'steps'"),
        (lambda: fw.Run("cliff"), "missing 1 required positional argument: 'agent'"),
    ]:
        with pytest.raises(fw.FogwalkError, match=said):
            mistake()


def test_numpy_values_and_floats_that_are_whole_are_taken(run):
    twin = run.copy(interpreted=np.True_)
    twin.advance(steps=1e1)
    twin.steer(np.int64(1))
    twin.move((np.int32(0), 0))
    assert (twin.steps, twin.moment().state) == (11, 0)


def test_a_type_error_in_the_callers_own_function_is_not_disguised(run):
    with pytest.raises(TypeError, match="has no len") as caught:
        run.copy(interpreted=True).advance(10**5, progress=lambda step: len(step))
    assert not isinstance(caught.value, fw.FogwalkError)
