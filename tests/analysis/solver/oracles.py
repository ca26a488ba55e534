"""Random small models, and slow, plain ways to know their values."""

import numpy as np

from fogwalk.world.core.model import Model, Outcomes, Sensor
from fogwalk.world.core.sparse import firsts, owners


def random_model(seed, discount, observed=False, scale=1.0):
    """It has endings, sensors that depend on the move, and an informative first observation."""
    rng = np.random.default_rng(seed)
    states, actions, observations = rng.integers(2, 7), rng.integers(1, 4), rng.integers(1, 4)
    counts = rng.integers(1, 4, states * actions)
    moves, rows = counts.sum(), states if observed else 5
    next_state = rng.integers(states, size=moves)
    widths = np.ones(rows, int) if observed else rng.integers(1, observations + 1, rows)
    shown = np.concatenate([rng.choice(observations, width, False) for width in widths])
    start = rng.random(states) * (np.arange(states) <= rng.integers(states))

    def chances(counts):
        return np.concatenate([rng.dirichlet(np.ones(count)) for count in counts])

    return Model(
        state_names=[f"s{each}" for each in range(states)],
        action_names=tuple("abc"[:actions]),
        action_marks=tuple("abc"[:actions]),
        observation_names=[f"o{each}" for each in range(states if observed else observations)],
        discount=discount,
        start=start / start.sum(),
        start_sensor_row=np.arange(states) if observed else rng.integers(rows, size=states),
        terminal=np.zeros(states, bool),
        outcomes=Outcomes(
            first=firsts(counts),
            probability=chances(counts),
            next_state=next_state,
            reward=scale * (rng.normal(size=moves) + rng.choice([-2, 0, 2])),
            ends=rng.random(moves) < rng.choice([0, 0.2]),
            reaches_goal=np.zeros(moves, bool),
            sensor_row=next_state if observed else rng.integers(rows, size=moves),
            kind=np.zeros(moves, int),
            kind_names=("as meant",),
        ),
        sensor=Sensor(firsts(widths), np.arange(rows) if observed else shown, chances(widths)),
    )


def dense(model):
    """First beliefs [o, s], rewards [a, s], and discounted moves [a, o, s, s']."""
    each, sensor = model.outcomes, model.sensor_matrix().toarray()
    reward = np.zeros((model.actions, model.states))
    moves = np.zeros((model.actions, model.observations, model.states, model.states))
    for move, row in enumerate(owners(each.first)):
        state, action = divmod(row, model.actions)
        reward[action, state] += each.probability[move] * each.reward[move]
        weight = model.discount * each.probability[move] * (not each.ends[move])
        moves[action, :, state, each.next_state[move]] += weight * sensor[each.sensor_row[move]]
    return sensor[model.start_sensor_row].T * model.start, reward, moves


def brute_force(model, steps):
    """The best return in so many steps, by trying every action after every history."""
    first, reward, moves = dense(model)

    def value(beliefs, steps):
        worth = beliefs @ reward.T
        if steps > 1:
            after = np.einsum("bs,aost->baot", beliefs, moves)
            later = value(after.reshape(-1, model.states), steps - 1)
            worth += later.reshape(after.shape[:3]).sum(axis=2)
        return worth.max(axis=1)

    return value(first, steps).sum()


def greedy_return(model, policy, steps):
    """What acting on the vectors earns in so many steps. Equal beliefs are merged on the way."""
    beliefs, reward, moves = dense(model)
    total = 0.0
    for _ in range(steps):
        beliefs = beliefs[beliefs.sum(axis=1) > 0]
        shapes = (beliefs / beliefs.sum(axis=1, keepdims=True)).round(12)
        kinds, kind = np.unique(shapes, axis=0, return_inverse=True)
        beliefs, apart = np.zeros(kinds.shape), beliefs
        np.add.at(beliefs, kind.ravel(), apart)
        actions = policy.actions[(beliefs @ policy.vectors.T).argmax(axis=1)]
        total += (beliefs * reward[actions]).sum()
        beliefs = np.einsum("bs,bost->bot", beliefs, moves[actions]).reshape(-1, model.states)
    return total


def tail(model, steps):
    """The most that all later steps can add or take away."""
    return model.discount**steps * np.abs(model.outcomes.reward).max() / (1 - model.discount)


def promised(model, policy):
    return sum(policy.value(belief) for belief in dense(model)[0])


def worst_shortfall(model, policy, steps=300, seed=0):
    """Along random histories, by how much a belief's promise exceeds what its action delivers."""
    rng, (first, reward, moves), worst = np.random.default_rng(seed), dense(model), 0.0
    beliefs = first
    for _ in range(steps):
        if not beliefs.any() or rng.random() < 0.05:
            beliefs = first
        belief = rng.choice(beliefs, p=beliefs.sum(axis=1) / beliefs.sum())
        belief /= belief.sum()
        action = policy.action(belief)
        delivered = belief @ reward[action] + sum(map(policy.value, belief @ moves[action]))
        worst = max(worst, policy.value(belief) - delivered)
        beliefs = belief @ moves[action if rng.random() < 0.8 else rng.integers(model.actions)]
    return worst
