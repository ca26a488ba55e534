"""Lazy traces against dense ones."""

from copy import copy

import numpy as np
import pytest

from fogwalk.learning import Task, TracedTable, TracedValues
from fogwalk.learning.tables import operate, views_of
from tests.runs import world_from

TASK = Task(world_from("S....G"), None)


@pytest.mark.parametrize("decay", [0, 0.3, 0.855, 1])
def test_lazy_traces_equal_dense_ones(decay):
    dice = np.random.default_rng(0)
    table = TracedTable(TASK, fill=0.5)
    values, traces = np.full((6, 4), 0.5), np.zeros((6, 4))
    for _ in range(1500):
        obs, action, kind = dice.integers(6), dice.integers(4), dice.integers(40)
        if kind < 10:
            table.add_trace(obs, action, -0.5)
            traces[obs, action] -= 0.5
        elif kind < 20:
            table.replace_trace(obs, action)
            traces[obs, action] = 1
        elif kind < 30:
            table.replace_row(obs, action)
            traces[obs] = np.arange(4) == action
        elif kind < 39:
            table[obs, action] += 1
            values[obs, action] += 1
        else:
            table.clear_traces()
            traces[:] = 0
        table.reinforce(error := dice.normal())
        table.decay(decay)
        values += error * traces
        traces *= decay
        np.testing.assert_allclose(table[obs], values[obs], atol=1e-9)
    np.testing.assert_allclose(table.values(), values, atol=1e-9)
    np.testing.assert_allclose(table.traces(), traces, atol=1e-12)


@pytest.mark.parametrize("actions", [1, 4])
def test_whole_rows_leave_the_very_state_that_single_entries_do(actions):
    task = copy(TASK)
    task.actions = actions
    dice, by_row, by_entry = np.random.default_rng(1), TracedTable(task), TracedTable(task)
    for _ in range(200):
        obs, other, taken = dice.integers([6, 6, actions])
        shares, change = dice.dirichlet(np.ones(actions)), dice.normal(size=actions)
        by_row.add_softmax_trace(obs, taken, shares)
        by_row.writable_row(other)[:] += change
        for action in range(actions):
            by_entry.add_trace(obs, action, (action == taken) - shares[action])
        for action in range(actions):
            by_entry[other, action] += change[action]
        error, ends = dice.normal(), dice.random() < 0.1
        for table in (by_row, by_entry):
            table.reinforce(error)
            table.decay(0.3)
        if ends:
            by_row.clear_traces()
            by_entry.decay(0.0)
        np.testing.assert_equal(vars(by_row), vars(by_entry))


def test_traced_values_by_hand():
    values = TracedValues(TASK)
    values.add_trace(1, 1.0)
    values.decay(0.5)
    values.add_trace(2, 3.0)
    values.reinforce(2.0)
    values.add_trace(1, 1.0)
    values.reinforce(1.0)
    assert values.traces().tolist() == [0, 1.5, 3, 0, 0, 0]
    assert values.values().tolist() == [values[obs] for obs in range(6)] == [0, 2.5, 9, 0, 0, 0]


def worn_table():
    """Its entry (2, 1) is 1 + 2·1 + 3·(0.5 + 2), and has a trace of 2.5·0.5."""
    table = TracedTable(TASK, fill=1.0)
    table.replace_trace(2, 1)
    table.reinforce(2.0)
    table.decay(0.5)
    table.add_trace(2, 1, 2.0)
    table.reinforce(3.0)
    table.decay(0.5)
    return table


def test_one_entry_by_hand():
    table = worn_table()
    assert (table[2, 1], table.trace(2, 1), table[2].tolist()) == (10.5, 1.25, [1, 10.5, 1, 1])
    with pytest.raises(ValueError, match="read-only"):
        table[2][0] = 5
    assert not TracedTable(TASK).values().any()


def test_the_formulas_for_breakpoints_give_what_is_shown():
    table, found = worn_table(), {}
    for suffix, view in views_of(table, None).items():
        parts = [np.asarray(getattr(table, name)) for name in view.operands]
        value, *rest = [part[(2, 1)[: part.ndim]] for part in parts]
        for operation, operand in zip(view.operations, rest, strict=True):
            value = operate(operation, value, operand)
        found[suffix] = value, view.values()[2, 1]
    assert found == {"": (10.5, 10.5), "_trace": (1.25, 1.25)}


def test_assigned_values_have_no_traces():
    table, values = worn_table(), np.arange(24.0).reshape(6, 4)
    table.assign(values)
    table.reinforce(1.0)
    assert np.array_equal(table.values(), values)


def test_work_is_kept_to_rows_with_a_trace():
    table = TracedTable(TASK)
    assert table.live_count == 0
    for obs in [*range(6), 0]:
        table.replace_trace(obs, 0)
    table.decay(1e-10)
    table.replace_trace(3, 0)
    assert table.live_count == 6
    table.decay(1e-10)
    assert table.live_count == 1
    assert table.traces()[:, 0] == pytest.approx([0, 0, 0, 1e-10, 0, 0], rel=1e-9, abs=0)
    table.replace_trace(4, 0)
    table.decay(0.5)  # a gentle decay visits no row
    assert (table.fade, table.live_count) == (0.5, 2)
