"""The one step loop. The same source runs compiled and interpreted."""

from typing import NamedTuple

from fogwalk.arrays import Floats
from fogwalk.engine.dynamics import ENDS, REACHES_GOAL, Dynamics, Sightings
from fogwalk.engine.sampler import index
from fogwalk.engine.walk import State
from fogwalk.engine.watch import Watch
from fogwalk.learning import Step

NEVER = 2**62
UNSTEERED = -1


class Orders(NamedTuple):
    until_step: int
    until_episode: int = NEVER
    steered: int = UNSTEERED  # the action to take, whatever the agent chooses
    linger: bool = False  # stay in an episode that has ended, for a look at how it ended
    begins: bool = False  # start with a new episode
    learns: bool = True  # call `learn` and `cut_short`
    horizon: int = 0  # in place of the world's step limit


def take_steps(
    state: State,
    world: Dynamics,
    sightings: Sightings,
    watch: Watch,
    orders: Orders,
    log: Floats,
    memory: Floats,
) -> None:
    walk, agent, rng = state.walk, state.agent, state.walk.rng
    if orders.begins:
        begin_episode(state, world, sightings, world.starts.draw(0, rng))
    step_limit = orders.horizon if orders.horizon else world.step_limit
    watching = watch.arm(memory)
    here, observation = index(walk.state), index(walk.observation)
    while walk.steps < orders.until_step and walk.episodes < orders.until_episode:
        seen = sightings.percept(here, observation)
        # `|` refuses anything but a whole number.
        walk.chosen = action = int(agent.act(seen, rng) | 0)
        if not 0 <= action < world.actions:
            raise ValueError("`act` returned an action that does not exist")
        if orders.steered != UNSTEERED:
            action = orders.steered

        outcome = world.outcomes.draw(here * world.actions + action, rng)
        there, reward = int(world.next_state[outcome]), float(world.reward[outcome])
        observation = world.sensor.draw(int(world.sensor_row[outcome]), rng)
        walk.move(outcome, there, observation, reward, world.discount)

        flags = int(world.flags[outcome])
        terminated, reached_goal = flags & ENDS != 0, flags & REACHES_GOAL != 0
        truncated = not terminated and walk.episode_steps >= step_limit
        after = sightings.percept(there, observation)
        step = Step(seen, action, reward, after, terminated, truncated, reached_goal)
        if orders.learns:
            agent.learn(step)

        origin, here = here, there
        if terminated or truncated:
            if truncated and orders.learns:
                agent.cut_short(after)
            walk.end_episode(reached_goal, log)
            if orders.linger:
                return
            begin_episode(state, world, sightings, world.starts.draw(0, rng))
            here, observation = index(walk.state), index(walk.observation)
        if watching and watch.stops_at(step, origin, there, walk, memory):
            return


def begin_episode(state: State, world: Dynamics, sightings: Sightings, start: int) -> None:
    observation = world.sensor.draw(int(world.start_sensor_row[start]), state.walk.rng)
    state.walk.place(start, observation)
    state.agent.begin(sightings.percept(start, observation))
