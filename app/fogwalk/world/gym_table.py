"""Worlds from Gymnasium environments that have a table `P`. Gymnasium itself is not imported."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

from fogwalk.arguments import shown
from fogwalk.errors import FogwalkError
from fogwalk.world.step_function import Explorer, checked_settings, world_of_tables
from fogwalk.world.world import World

_DISCOUNT = 0.95
_RESETS = 1000
# Gymnasium's wrappers that leave the actions, observations and rewards as they are.
_HARMLESS = {
    "HumanRendering",
    "OrderEnforcing",
    "PassiveEnvChecker",
    "RecordEpisodeStatistics",
    "RecordVideo",
    "RenderCollection",
    "TimeLimit",
}
_SAY_START = "Give start= a state or {state: chance}, or set its `initial_state_distrib`."


@dataclass(frozen=True)
class _Meaning:
    """What a table does not say, for Gymnasium's own environments."""

    actions: Sequence[str] | None = None
    place: Callable[[int], tuple[int, int]] | None = None
    is_goal: Callable[[int], bool] = lambda _: False
    state_name: Callable[[int], str] | None = None


def is_environment(thing: object) -> bool:
    return not isinstance(thing, type) and (hasattr(thing, "unwrapped") or hasattr(thing, "P"))


def environment_world(env: Any, discount: float | None, start: Any = None) -> World:
    """States and actions keep their numbers. `start` is a key of `P`, or {key: chance}."""
    inner = getattr(env, "unwrapped", env)
    name = getattr(getattr(env, "spec", None), "id", None) or type(inner).__name__
    if hasattr(inner, "num_envs"):
        raise FogwalkError(f"This is a vector of {name}. Give one, from `gymnasium.make`.")
    step_limit = time_limit(env, name)
    settings = checked_settings(name, _DISCOUNT if discount is None else discount, step_limit)
    table: Any = getattr(inner, "P", None)
    if not (states := _keys(table)) or not (actions := _keys(table[states[0]])):
        raise FogwalkError(
            f"{name} has no table P[state][action] of outcomes, so its rules cannot be known. "
            "Write them as a step function for `build_world`."
        )
    if getattr(getattr(inner, "observation_space", None), "n", len(states)) < len(states):
        raise FogwalkError(
            f"{name} has fewer observations than states, and P does not say what is observed. "
            "Use `build_world` with `observe`."
        )
    meaning, known = _meaning_of(inner, name), set(states)
    notes = []
    if start is None:
        start = _declared_start(inner, states)
    if start is None:
        start = _only_start(inner, name)
        notes.append(f"The start is taken to be {start}, which {_RESETS:,} resets all gave.")

    def step(state: Any, action: Any) -> list[Any]:
        if len(table[state]) != len(actions):
            raise LookupError(f"every state needs the same {len(actions)} actions")
        outcomes = table[state][action]
        if strays := [
            to for chance, to, _, ends in outcomes if chance and not ends and to not in known
        ]:
            raise LookupError(f"it leads to {shown(strays[0])}, which is not in P")
        return [
            (chance, to, reward, "goal" if ends and to != state and meaning.is_goal(to) else ends)
            for chance, to, reward, ends in outcomes
        ]

    for state in start if isinstance(start, Mapping) else [start]:
        if not isinstance(state, Hashable) or state not in known:
            raise FogwalkError(f"{name} has no state {shown(state)} to start in.")
    explorer = Explorer(actions, step, states, called="P[{}][{}]")
    tables = explorer.tables(start)
    if meaning.actions and meaning.place:
        tables |= {"actions": meaning.actions, "places": [*map(meaning.place, explorer.states)]}
    if meaning.state_name:
        tables["states"] = [*map(meaning.state_name, explorer.states)]
    return world_of_tables(settings | tables | {"notes": notes})


def time_limit(env: Any, name: str) -> int | None:
    """The limit that its wrappers set. One that may change more than that is refused."""
    limits = []
    while env is not getattr(env, "unwrapped", env):
        kind = type(env)
        if kind.__name__ not in _HARMLESS or not kind.__module__.startswith("gym"):
            raise FogwalkError(
                f"{name} is wrapped in {kind.__name__}, which its table P knows nothing of. To "
                "load it without its wrappers, give `env.unwrapped`."
            )
        limits += [env._max_episode_steps] if kind.__name__ == "TimeLimit" else []
        env = env.env
    return min(limits, default=None)


def _keys(table: Any) -> list[Any]:
    if isinstance(table, Mapping):
        return sorted(table) if all(isinstance(k, int | np.integer) for k in table) else list(table)
    return list(range(len(table))) if isinstance(table, list | tuple) else []


def _declared_start(env: Any, states: list[Any]) -> dict[Any, float] | None:
    for attribute in "initial_state_distrib", "isd":
        if np.shape(chances := getattr(env, attribute, ())) == (len(states),):
            return dict(zip(states, np.asarray(chances).tolist(), strict=True))
    return None


def _only_start(env: Any, name: str) -> Any:
    try:
        twin = deepcopy(env, {id(env.P): env.P})  # so that the caller's episode goes on
        twin.render_mode = None
        starts = {twin.reset(seed=seed)[0] for seed in range(_RESETS)}
    except Exception as error:
        raise FogwalkError(f"{name} does not say where episodes start. {_SAY_START}") from error
    if len(starts) > 1:
        raise FogwalkError(f"{name} starts at random, with chances that it hides. {_SAY_START}")
    return starts.pop()


def _meaning_of(env: Any, name: str) -> _Meaning:
    if getattr(env, "fickle_passenger", False):
        raise FogwalkError(f"{name}'s table P leaves out the fickle passenger. Turn that off.")
    # A subclass may have other rules, so only the very class is recognised.
    match type(env).__name__ if ".envs.toy_text." in type(env).__module__ else None:
        case "FrozenLakeEnv":
            return _Meaning(
                ("left", "down", "right", "up"),
                lambda state: (state % env.ncol, state // env.ncol),
                lambda state: env.desc.flat[state] == b"G",
            )
        case "CliffWalkingEnv":
            return _Meaning(
                ("up", "right", "down", "left"),
                lambda state: (state % env.shape[1], state // env.shape[1]),
                lambda _: True,
            )
        case "TaxiEnv":
            return _Meaning(
                ("south", "north", "east", "west", "pickup", "dropoff"),
                lambda state: tuple(env.decode(state))[1::-1],
                lambda _: True,
                lambda state: _taxi_state(*env.decode(state)),
            )
    return _Meaning()


def _taxi_state(row: int, column: int, passenger: int, destination: int) -> str:
    return f"{column},{row},{(*'RGYB', 'taxi')[passenger]},{'RGYB'[destination]}"
