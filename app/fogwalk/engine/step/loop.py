"""The one step loop. The same source runs compiled and interpreted."""

import math
from typing import NamedTuple

from fogwalk.arrays import Floats
from fogwalk.engine.state.env_state import DEVIATE_UNIT, RunState
from fogwalk.engine.step.alias_sampler import index
from fogwalk.engine.step.dynamics import ENDS, REACHES_GOAL, Dynamics
from fogwalk.engine.step.sightings import Sightings
from fogwalk.engine.step.watchpoints import Watchpoints
from fogwalk.learning import Step
from fogwalk.learning.hints import rarely

NEVER = 2**62
UNSTEERED = -1


class StepOptions(NamedTuple):
    until_step: int
    until_episode: int = NEVER
    steered: int = UNSTEERED  # the action to take, whatever the agent chooses
    stops_at_end: bool = False  # stop when an episode ends, and do not begin the next
    begins: bool = False  # start with a new episode
    learns: bool = True  # call `learn` and `cut_short`
    horizon: int = 0  # in place of the world's step limit


def take_steps(
    state: RunState,
    world: Dynamics,
    sightings: Sightings,
    watch: Watchpoints,
    options: StepOptions,
    log: Floats,
    memory: Floats,
) -> None:
    env, agent, rng = state.env, state.agent, state.env.rng
    if options.begins:
        begin_episode(state, world, sightings, world.starts.draw(0, rng))
    step_limit = options.horizon if options.horizon else world.step_limit
    watching = watch.arm(env, options.steered != UNSTEERED, memory)
    here, row = index(env.state), index(env.row())
    while env.steps < options.until_step and env.episodes < options.until_episode:
        seen = sightings.percept(here, row, env.observation, env.glance())
        # `|` refuses anything but a whole number.
        env.chosen = action = int(agent.act(seen, rng) | 0)
        if not 0 <= action < world.actions:
            raise ValueError("`act` returned an action that does not exist")
        if rarely(options.steered != UNSTEERED):
            action = options.steered
            if not 0 <= action < world.actions:  # so that no table need check an action again
                raise ValueError("the steered action does not exist")

        pair = here * world.actions + action
        outcome, sensor_row = world.outcomes.draw_with(pair, rng, world.sensor_rows)
        there, reward = int(world.next_state[outcome]), float(world.reward[outcome])
        observation = world.sensor.draw(sensor_row, rng)
        deviate = 0
        if world.draws_rewards and world.reward_sd[outcome] > 0:
            deviate = math.floor(rng.standard_normal() / DEVIATE_UNIT + 0.5)
            reward += float(world.reward_sd[outcome]) * (deviate * DEVIATE_UNIT)
        env.move(outcome, there, observation, reward, world.discount)
        if world.draws_rewards:
            env.record_deviate(deviate)
        row = env.remember(world, action, observation)

        flags = int(world.flags[outcome])
        terminated, reached_goal = flags & ENDS != 0, flags & REACHES_GOAL != 0
        truncated = not terminated and env.episode_steps >= step_limit
        after = sightings.percept(there, row, observation, env.glance())
        step = Step(
            seen, action, reward, after, terminated, truncated, reached_goal, gamma=world.discount
        )
        if options.learns:
            agent.learn(step)

        origin, here = here, there
        if rarely(terminated or truncated):
            if truncated and options.learns:
                agent.cut_short(after)
            env.end_episode(reached_goal, log)
            if options.stops_at_end:
                return
            begin_episode(state, world, sightings, world.starts.draw(0, rng))
            here, row = index(env.state), index(env.row())
        if rarely(watching) and watch.stops_at(
            step, origin, outcome, there, observation, env, memory
        ):
            return


def begin_episode(state: RunState, world: Dynamics, sightings: Sightings, start: int) -> None:
    env = state.env
    observation = world.sensor.draw(int(world.start_sensor_row[start]), env.rng)
    if sightings.errs and env.steps == 0:  # a trial for a score also counts its steps from 0
        env.sight_key = int(env.rng.bits() >> 12)
    env.place(start, observation)
    state.agent.begin(sightings.percept(start, env.forget(world), observation, env.glance()))
