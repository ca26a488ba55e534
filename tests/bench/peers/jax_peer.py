"""The workloads in JAX: whole runs under jit, scan and vmap, in float32, tuned to be quick."""

import os

# Lets XLA compile a scan as one native loop, which is several times quicker on a single W2 run.
os.environ.setdefault(
    "XLA_FLAGS", "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=16384"
)

import jax
import jax.numpy as jnp

from tests.bench.peers import workloads as w

BLOCK = 1000  # steps whose random numbers are drawn at once
DECAY = w.GAMMA * w.LAMBDA
MOVES = jnp.array(w.grid_moves())
SUCCESSORS, _emission = w.pomdp()
SUCCESSORS = jnp.array(SUCCESSORS)
EMITTED_SO_FAR, MOVED_SO_FAR = jnp.array(_emission.cumsum(1)), jnp.array(w.CHANCES.cumsum())


def pick(running_totals, chance):
    return jnp.sum(running_totals[:-1] <= chance * running_totals[-1])


def epsilon_greedy(row, chances):
    return pick(jnp.cumsum((row == row.max()) | (chances[0] < w.EPSILON)), chances[1])


def q_learning(carry, chances):
    q, row, cell, age = carry  # with the row carried, XLA updates q in place
    action = epsilon_greedy(row, chances)
    target = MOVES[cell, action]
    won = target == w.GRID_GOAL
    value = jnp.where(won, w.GOAL_REWARD, w.STEP_REWARD + w.GAMMA * q[target].max())
    q = q.at[cell, action].add(w.GRID_ALPHA * (value - row[action]))
    goes_on = ~won & (age + 1 < w.GRID_CAP)
    return (q, q[target * goes_on], target * goes_on, (age + 1) * goes_on), won


def sarsa_pomdp(carry, chances):
    q, trace, state, seen, action, age = carry
    state = SUCCESSORS[state, action, pick(MOVED_SO_FAR, chances[0])]
    won = state >= w.FIRST_GOAL
    goes_on = ~won & (age + 1 < w.POMDP_CAP)
    state = jnp.where(goes_on, state, (chances[3] * w.FIRST_GOAL).astype(int))
    next_seen = pick(EMITTED_SO_FAR[state], chances[1])
    next_action = pick(jnp.cumsum(jnp.exp(q[next_seen] / w.TAU)), chances[2])
    error = jnp.where(goes_on, w.GAMMA * q[next_seen, next_action], won) - q[seen, action]
    trace = trace.at[seen, action].set(1.0)
    q += w.POMDP_ALPHA * error * trace
    return (q, trace * (goes_on * DECAY), state, next_seen, next_action, (age + 1) * goes_on), won


def sarsa_grid(carry, chances):
    q, trace, cell, action, age = carry
    won = MOVES[cell, action] == w.GRID_GOAL
    goes_on = ~won & (age + 1 < w.GRID_CAP)
    target = MOVES[cell, action] * goes_on
    next_action = epsilon_greedy(q[target], chances)
    value = jnp.where(won, w.GOAL_REWARD, w.STEP_REWARD + w.GAMMA * q[target, next_action])
    trace = trace.at[cell, action].set(1.0)
    q += w.GRID_ALPHA * (value - q[cell, action]) * trace
    return (q, trace * (goes_on * DECAY), target, next_action, (age + 1) * goes_on), won


def prepare(workload, seeds):
    """A function that does some of the work, and returns how many steps that was."""
    grid, pomdp = jnp.zeros(MOVES.shape), jnp.zeros((w.OBSERVATIONS, w.ACTIONS))
    zero = jnp.int32(0)
    step, first, draws, blocks = {
        "W1": (q_learning, (grid, grid[0], zero, zero), 2, 1000),
        "W2": (sarsa_pomdp, (pomdp, pomdp, zero, zero, zero, zero), 4, 1000),
        "W3": (sarsa_grid, (grid, grid, zero, zero, zero), 2, 40),
    }[workload]
    blocks = max(blocks // seeds, 1) * 4

    def block(carry, key):
        carry, won = jax.lax.scan(step, carry, jax.random.uniform(key, (BLOCK, draws)))
        return carry, won.sum()

    def run(key):
        carry, wins = jax.lax.scan(block, first, jax.random.split(key, blocks))
        return carry[0], wins

    key = jax.random.key(0) if seeds == 1 else jax.random.split(jax.random.key(0), seeds)
    compiled = jax.jit(run if seeds == 1 else jax.vmap(run)).lower(key).compile()

    def work():
        jax.block_until_ready(compiled(key))
        return seeds * blocks * BLOCK

    return work
