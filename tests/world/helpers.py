"""Dense, plain readings of a model, to check the sparse one against."""

import numpy as np
import pytest

from fogwalk.world import InvalidFile, WorldSource, world_from_source


def world_of(text, format="toml", **options):
    return world_from_source(WorldSource(text=text, format=format, **options))


def error_of(text, format="toml", **options):
    with pytest.raises(InvalidFile) as caught:
        world_of(text, format, **options)
    return caught.value


def grid_text(*rows, keys="", tables=""):
    return keys + "\nmap = '''\n" + "\n".join(rows) + "\n'''\n" + tables


def outcomes_of(world, state, action):
    """{(next state's name, reward, ends): probability}"""
    model, found = world.model, {}
    row = model.state_names.index(state) * model.actions + model.action_names.index(action)
    o = model.outcomes
    for i in range(o.first[row], o.first[row + 1]):
        key = (model.state_names[o.next_state[i]], o.reward[i], bool(o.ends[i]))
        found[key] = found.get(key, 0) + o.probability[i]
    return found


def rows_of(first):
    return np.repeat(np.arange(len(first) - 1), np.diff(first))


def dense_transitions(model):
    table = np.zeros((model.states * model.actions, model.states))
    o = model.outcomes
    np.add.at(table, (rows_of(o.first), o.next_state), o.probability)
    return table.reshape(model.states, model.actions, model.states)


def dense_sensor(model):
    table = np.zeros((len(model.sensor.first) - 1, model.observations))
    s = model.sensor
    np.add.at(table, (rows_of(s.first), s.observation), s.probability)
    return table


def iterated_value(model, steps, choose):
    """The start's value when `choose` turns action values into state values."""
    o, rows, value = model.outcomes, rows_of(model.outcomes.first), np.zeros(model.states)
    for _ in range(steps):
        worth = o.probability * (o.reward + model.discount * ~o.ends * value[o.next_state])
        value = choose(np.bincount(rows, worth).reshape(model.states, -1), axis=1)
    return model.start @ value


def assert_sound(world):
    """What the model's docstrings promise."""
    model, o = world.model, world.model.outcomes
    assert len(o.first) == model.states * model.actions + 1
    for table in (o, model.sensor):
        assert (np.diff(table.first) > 0).all() and (table.probability > 0).all()
        assert np.allclose(np.add.reduceat(table.probability, table.first[:-1]), 1, atol=1e-12)
    assert model.start.sum() == pytest.approx(1) and np.isfinite(o.reward).all()
    assert 0 <= o.next_state.min() <= o.next_state.max() < model.states
    assert max(o.sensor_row.max(), model.start_sensor_row.max()) < len(model.sensor.first) - 1
    assert model.sensor.observation.max() < model.observations
    assert o.kind.max() < len(o.kind_names) and not (o.reaches_goal & ~o.ends).any()
    state = rows_of(o.first) // model.actions
    resting = model.terminal[state]
    assert (o.next_state == state)[resting].all() and o.ends[resting].all()
    assert not o.reward[resting].any() and not o.reaches_goal[resting].any()
    for names in (model.state_names, model.action_names, model.observation_names):
        assert len(set(names)) == len(names)
