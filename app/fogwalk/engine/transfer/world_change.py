"""Carrying a run's state into a changed world.

Observations keep their numbers, so as a rule the agent goes on exactly as it was. Where that
cannot be shown to be right, it is carried as `tables_from` would, which says what was lost.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fogwalk.arrays import Floats, Ints
from fogwalk.engine.program import Program
from fogwalk.engine.replay.moment import Moment
from fogwalk.engine.simulator import Kernel, Simulator
from fogwalk.engine.state.curve import new_log
from fogwalk.engine.state.mute import muted
from fogwalk.engine.step.loop import StepOptions
from fogwalk.engine.step.remembering import RememberingEnv
from fogwalk.engine.transfer import warm_start
from fogwalk.engine.transfer.numbering import renumbering
from fogwalk.engine.transfer.same_agent import Refitting, differences
from fogwalk.world import Model, World
from fogwalk.world.numbering import keeps_numbers, numbered_as, numbers_among

_TRIAL_STEPS = 200


@dataclass(frozen=True)
class Carrier:
    """Nothing here depends on whether it is given kernels, which only make its trial quick."""

    look: Callable[[Simulator], Moment]
    kernel_of: Callable[[Program], Kernel | None]
    log: Floats

    def carry(self, old: Simulator, world: World) -> Simulator:
        """The state in `world`. `old` is left as it was."""
        old, program = old.copy(), old.program.followed_by(world, old.steps)
        before, after = old.program.world.model, program.world.model
        states = numbers_among(before.state_names, after.state_names)
        if (place := place_in(program.world, old)) is None:
            old.cut_episode(self.log)
        is_unbegun = not old.number("episode_steps")
        starts_again = place is None or (is_unbegun and not _start_alike(before, after, states))

        new = _with_env_of(old, program, states, place or 0)
        notices = self._carry_agent(old, new, states)
        program.notices = notices or []
        if starts_again:
            new.begin_episode()
        else:
            _look_around(old, new, states, must_begin=notices is not None)
        return new

    def _carry_agent(self, old: Simulator, new: Simulator, states: Ints) -> list[str] | None:
        """None if it goes on as it was. Otherwise it needs `begin`, and has lost these things."""
        program, params = new.program, self.look(old).params
        has_same_states = np.array_equal(states, np.arange(program.world.model.states))
        knows_states = program.agent.cls.given_model
        if has_same_states or not knows_states:
            old = self._with_room(old, program) or old
            if _mean_the_same(self.look(old), self.look(new)):
                refitted = Refitting(old, program)
                if not refitted.resized:
                    _install(refitted, new)
                    return None
        blank = self.look(new.copy())
        with new.editing() as state:
            vars(state.agent).update(params)
            if knows_states and not has_same_states:
                name = program.agent.name
                return [f"{name} is given the model, whose states changed, so it was set up again."]
            return warm_start.carry_tables(
                warm_start.Earlier(self.look(old)), blank, state.agent, ()
            )

    def _with_room(self, old: Simulator, new: Program) -> Simulator | None:
        """Still in its old world, but with rows for the observations or histories that are new."""
        known, rows = old.program.task.observations, new.task.observations
        if rows <= known or not keeps_numbers(new.world, old.program.world):
            return None
        world = numbered_as(old.program.world, new.world.model.observation_names)
        program = Program(old.program.spec, world, old.program, rows_of=new)
        roomy = _with_env_of(
            old, program, np.arange(program.world.model.states), old.number("state")
        )
        refitted = Refitting(old, program)
        if any(after < before for before, after in refitted.resized):
            return None
        _install(refitted, roomy)
        if self._behave_alike(old, roomy):
            return roomy
        # They also part if the agent draws among all its rows, as Dyna may. That does no harm.
        has_only_new_rows = refitted.resized <= {(known, rows)}
        return roomy if has_only_new_rows and warm_start.is_understood(self.look(old)) else None

    def _behave_alike(self, one: Simulator, other: Simulator) -> bool:
        """Whether some steps bring out no difference that was not there before them."""

        def found(first: Simulator, second: Simulator) -> set[str]:
            return set(differences(first.copy().view(), second.copy().view(), one.program.agent))

        played = [self._played(each, self.kernel_of(each.program)) for each in (one, other)]
        if played[0] is None or played[1] is None:
            return False
        return found(played[0], played[1]) <= found(one, other)

    def _played(self, simulator: Simulator, kernel: Kernel | None) -> Simulator | None:
        copy = simulator.copy()
        try:
            with muted():
                copy.take_steps(StepOptions(copy.steps + _TRIAL_STEPS), new_log(), None, kernel)
        except (Exception, SystemExit):
            return self._played(simulator, None) if kernel else None
        return copy


def place_in(world: World, old: Simulator) -> int | None:
    """The agent's state, if its episode can go on. It keeps its cell even if not its load."""
    state, before, grid = old.number("state"), old.program.world.grid, world.grid
    name, model = old.program.world.model.state_names[state], world.model
    if name in model.state_names:
        place = model.state_names.index(name)
    elif before and grid and not grid.cell_fault(*before.position(state)):
        x, y = before.position(state)
        first = grid.first_states[grid.items.load_of(name) | grid.items.least_load[y, x], y, x]
        place = int(first + before.state_facing[state] * (grid.state_count[y, x] > 1))
    else:
        return None
    return None if model.terminal[place] and not old.program.world.model.terminal[state] else place


def _with_env_of(old: Simulator, program: Program, states: Ints, place: int) -> Simulator:
    """With the counts and the random stream of `old`, and an agent that is only set up."""
    new, env, kept = Simulator(program), old.view().env, states >= 0
    with new.editing() as state:
        vars(state.env).update({k: v for k, v in vars(env).items() if isinstance(v, int | float)})
        vars(state.env.rng).update(vars(env.rng))
        state.env.state = place
        state.env.visits[states[kept]] = env.visits[kept]
        if program.sightings.root.errs and not old.program.sightings.root.errs:
            state.env.sight_key = int(state.env.rng.bits() >> 12)
    new.interpret_like(old)
    return new


def _install(refitted: Refitting, new: Simulator) -> None:
    with new.editing() as state:
        vars(refitted.agent.rng).update(vars(state.env.rng))
        state.agent, state.env.rng = refitted.agent, refitted.agent.rng


def _mean_the_same(old: Moment, new: Moment) -> bool:
    """Whether the goal and every number that the agent may have stored are what they were."""
    changed = renumbering(old, new).keys()
    if changed - {"instance"} or old.world.goal != new.world.goal:
        return False
    return not changed or _same_instances(old, new) or warm_start.ignores(old, "instance")


def _same_instances(old: Moment, new: Moment) -> bool:
    """A shelf that was made longer, or a noise symbol that gave way to a wall, is still itself."""
    one, other = old.world, new.world
    if not (one.grid and one.symbols and other.grid and other.symbols):
        return False
    if not np.array_equal(one.symbols.instance_symbol, other.symbols.instance_symbol):
        return False
    both = np.s_[: min(one.grid.height, other.grid.height), : min(one.grid.width, other.grid.width)]
    before, after = one.grid.instance_at[both], other.grid.instance_at[both]
    return bool(np.isin(np.arange(one.grid.instance_at.max() + 1), before[before == after]).all())


def _start_alike(before: Model, after: Model, states: Ints) -> bool:
    starts = np.flatnonzero(before.start)
    return bool((states[starts] >= 0).all()) and np.allclose(
        before.start[starts], after.start[states[starts]]
    )


def _look_around(old: Simulator, new: Simulator, states: Ints, *, must_begin: bool) -> None:
    """The episode goes on. The agent observes its place again if it now looks different."""
    program, histories, place = new.program, new.program.histories, new.number("state")
    world, sightings = program.dynamics.root, program.sightings.root
    looked = _readings(old.program.world.model, old.number("state"))
    is_stale = must_begin or looked != _readings(program.world.model, place)
    with new.editing() as state:
        env = state.env
        if histories and isinstance(env, RememberingEnv):
            is_stale = is_stale or env.history not in histories.rows_in(place)
            if (
                not must_begin
                and (latest := getattr(old.view().env, "latest_rows", None)) is not None
            ):
                env.latest_rows[states[states >= 0]] = latest[states >= 0]
        if is_stale:
            env.observation = world.sensor.draw(int(world.start_sensor_row[place]), env.rng)
            row = env.forget(world)
            if must_begin:
                state.agent.begin(sightings.percept(place, row, env.observation, env.glance()))


def _readings(model: Model, state: int) -> set[tuple[int, float]]:
    """All that may be observed in a state, and how likely each is."""
    outcomes, sensor = model.outcomes, model.sensor
    rows = {model.start_sensor_row[state], *outcomes.sensor_row[outcomes.next_state == state]}
    return {
        (sensor.observation[at], sensor.probability[at])
        for row in rows
        for at in range(sensor.first[row], sensor.first[row + 1])
    }
