"""Every world as a Gymnasium environment. Importing this registers them.

gymnasium.make("fogwalk.gym:fogwalk/office-v0")
gymnasium.make("fogwalk.gym:fogwalk/world-v0", world="my-shop.toml", goal="fish")
"""

import re
from dataclasses import replace
from inspect import signature
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from numpy.typing import NDArray

from fogwalk.arguments import is_whole, refuse, shown
from fogwalk.arrays import Floats
from fogwalk.engine.external_env import SteppedEnv
from fogwalk.errors import FogwalkError, suggest
from fogwalk.learning import FLOOR, UNSEEN
from fogwalk.world import Model, World, list_worlds, load_world
from fogwalk.world.load import is_bundled

if TYPE_CHECKING:
    from fogwalk.scene.scene import Scene

_FRAME_WIDTH = 640
Table = dict[int, dict[int, list[tuple[float, int, float, bool]]]]


class WorldEnv(gymnasium.Env[Any, int]):
    """With `observe="view"` the observation is `seen.view`, and otherwise `seen.obs`.

    `info["state"]` is the true state, and `info["symbols"]` counts the instances in view of each
    of `world.symbols.names`.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 8}  # noqa: RUF012

    def __init__(
        self,
        world: World | str | Path,
        render_mode: str | None = None,
        observe: Literal["number", "view"] = "number",
        **options: Any,
    ) -> None:
        if options and isinstance(world, World):
            raise FogwalkError(f"This world is already loaded. Give {min(options)}= to load_world.")
        if unknown := options.keys() - signature(load_world).parameters.keys():
            advice = suggest(min(unknown), list(signature(load_world).parameters)[1:])
            raise FogwalkError(f"A world has no option '{min(unknown)}'. {advice}")
        if render_mode is not None and not (
            isinstance(render_mode, str) and render_mode == "rgb_array"
        ):
            refuse("render_mode", "'rgb_array' or None", render_mode)
        self._first_world = world if isinstance(world, World) else load_world(world, **options)
        self._env: SteppedEnv | None = None
        self._table: tuple[World, Table] | None = None
        self.render_mode = render_mode
        self.observation_space: Any = _space(self.world, observe)
        self._observes_view = observe == "view"
        self.action_space: Any = gymnasium.spaces.Discrete(self.world.model.actions)
        self._scene: Scene | None = None
        self._is_over = True
        self._spec: EnvSpec | None = None
        self._seeded_from: np.random.Generator | None = None

    def __getstate__(self) -> dict[str, Any]:
        # Both are only caches, and surfaces cannot be copied.
        return vars(self) | {"_table": None, "_scene": None}

    @property
    def world(self) -> World:
        """As it is now, if it has `[[changes]]`."""
        return self._env.world if self._env else self._first_world

    @property
    def spec(self) -> EnvSpec | None:
        """It gives the world's step limit, which an id that takes any world cannot register."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        self._spec = spec and replace(spec, max_episode_steps=_longest_episode(self._first_world))

    @property
    def P(self) -> Table:
        """By true state and action: (chance, next state, mean reward, terminated)."""
        if not self._table or self._table[0] is not self.world:
            self._table = self.world, _table_of(self.world.model)
        return self._table[1]

    @property
    def initial_state_distrib(self) -> Floats:
        return self.world.model.start.copy()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """A seed, or a new `np_random`, also scatters the noise symbols afresh."""
        if seed is not None and not (is_whole(seed) and seed >= 0):
            refuse("seed", "a whole number, 0 or more", seed)
        super().reset(seed=seed if seed is None else int(seed))
        if self._env is None or self.np_random is not self._seeded_from:
            self._env = SteppedEnv(self._first_world, self._draw_seed())
        self._env.begin_episode()
        self._is_over = False
        return self._sensed(self._env)

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._env is None or self._is_over:
            raise gymnasium.error.ResetNeeded("No episode is under way. Call `reset` first.")
        if np.ndim(action) or action not in range(self.world.model.actions):
            raise FogwalkError(f"There is no action {shown(action)} in {self.world.name}.")
        if self.np_random is not self._seeded_from:
            self._env.reseed(self._draw_seed())
        reward, terminated, truncated = self._env.step(int(action))
        self._is_over = terminated or truncated
        observation, info = self._sensed(self._env)
        return observation, reward, terminated, truncated, info

    def render(self) -> NDArray[np.uint8] | None:
        if self.render_mode is None:
            return None
        import pygame

        from fogwalk.scene.draw.theme import load_theme
        from fogwalk.scene.overlay.options import DrawOptions
        from fogwalk.scene.scene import Scene

        scene = self._scene = self._scene or Scene(self.world, load_theme("light"), scale=0.8)
        look, moment = DrawOptions(legend=False), self._env.moment() if self._env else None
        if moment and moment.world is not scene.world:  # it has `[[changes]]`
            scene.set_world(moment.world)
        height = scene.height_for(_FRAME_WIDTH, None, look)
        surface = pygame.Surface((_FRAME_WIDTH, height + height % 2), 0, 32)  # even, for video
        scene.draw(surface, moment, look)
        return np.ascontiguousarray(pygame.surfarray.array3d(surface).swapaxes(0, 1), np.uint8)

    def _draw_seed(self) -> int:
        self._seeded_from = self.np_random
        return int(self.np_random.integers(2**62))

    def _sensed(self, env: SteppedEnv) -> tuple[Any, dict[str, Any]]:
        (state, seen), symbols = env.state_and_percept(), env.world.symbols
        info: dict[str, Any] = {"state": state}
        if symbols:
            info["symbols"] = np.bincount(seen.symbols, minlength=len(symbols.names))
        return seen.view if self._observes_view else seen.obs, info


def _table_of(model: Model) -> Table:
    outcomes = model.outcomes
    columns = outcomes.probability, outcomes.next_state, outcomes.reward, outcomes.ends
    listed = list(zip(*(column.tolist() for column in columns), strict=True))
    rows = (listed[begin:end] for begin, end in pairwise(outcomes.first.tolist()))
    return {s: {a: next(rows) for a in range(model.actions)} for s in range(model.states)}


def _stages(world: World) -> list[World]:
    return [world, *(later for _, later in world.changes)]


def _longest_episode(world: World) -> int:
    return max(each.step_limit for each in _stages(world))


def _space(world: World, observe: str) -> gymnasium.Space[Any]:
    if not isinstance(observe, str) or observe not in ("number", "view"):
        refuse("observe", "'number' or 'view'", observe)
    if observe == "number":
        return gymnasium.spaces.Discrete(world.model.observations)
    stages = _stages(world)
    sides = {each.grid.sight.side if each.grid and each.grid.has_sight else 0 for each in stages}
    if 0 in sides:
        raise FogwalkError(
            f"{world.name} has no view to observe. Give a map symbols, or a radius under [sight]."
        )
    if len(sides) > 1:
        raise FogwalkError(
            f"The view in {world.name} changes its size. Keep one radius throughout."
        )
    highest = max(len(each.symbols.names) - 1 if each.symbols else FLOOR for each in stages)
    return gymnasium.spaces.Box(UNSEEN, highest, (max(sides),) * 2, np.int64)


class BundledEnv(WorldEnv):
    """Gymnasium cuts its episodes at the registered limit, so that limit cannot be raised."""

    def __init__(self, world: str, **options: Any) -> None:
        super().__init__(world, **options)
        if _longest_episode(self.world) > _longest_episode(load_world(world)):
            raise FogwalkError(
                f"The id of {world} has a lower step limit than that. "
                f"Use gymnasium.make('fogwalk.gym:fogwalk/world-v0', world='{world}', …)."
            )


def _register() -> None:
    gymnasium.register("fogwalk/world-v0", f"{__name__}:WorldEnv")
    for name, path in list_worlds().items():
        if re.fullmatch(r"[\w.-]+", name) and name != "world":  # all that an id may hold
            # A user's own world is not read yet, since it may be large or have a mistake.
            limit = _longest_episode(load_world(name)) if is_bundled(path) else None
            gymnasium.register(
                f"fogwalk/{name}-v0",
                f"{__name__}:{'BundledEnv' if limit else 'WorldEnv'}",
                max_episode_steps=limit,
                kwargs={"world": name},
            )


_register()
