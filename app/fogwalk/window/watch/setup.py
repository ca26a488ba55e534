"""The left panel: which world, goal, agent, seed and parameters."""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from imgui_bundle import imgui

from fogwalk.engine import Moment, Run, RunSpec
from fogwalk.engine.run_spec import LARGEST, LONGEST_MEMORY
from fogwalk.learning import AgentSpec
from fogwalk.window.experiments.repeat import repeat_command
from fogwalk.window.session.restart import alter_focused, restart, spec_of, switch_world
from fogwalk.window.session.run_view import RunView
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.commands import Command
from fogwalk.window.ui.style import px
from fogwalk.window.watch.agent_menu import agent_title
from fogwalk.window.watch.captions import run_names
from fogwalk.window.watch.learning_curve import usual_measure
from fogwalk.window.watch.manual_control import ManualControl
from fogwalk.window.watch.parameters import Parameters
from fogwalk.window.watch.pickers import Pickers
from fogwalk.window.watch.transfer import Transfer
from fogwalk.window.watch.world_sliders import WorldSliders
from fogwalk.window.workbench import Workbench
from fogwalk.world import World, world_from_source

_MEMORIES = {0: "none", 1: "last step"} | {
    n: f"last {n} steps" for n in range(2, LONGEST_MEMORY + 1)
}


class Setup:
    def __init__(self, bench: Workbench) -> None:
        self._bench, self._session = bench, bench.session
        self._pickers = Pickers(bench)
        self._parameters = Parameters()
        self._world_sliders = WorldSliders(bench)
        self._manual_control = ManualControl(bench.session)
        self._transfer = Transfer(bench, self._pickers)
        self._new_seed = Command("Another seed", "dice", "N", self._reseed_at_random)

    def commands(self) -> Sequence[Command]:
        return [*self._manual_control.commands(), self._new_seed]

    def draw(self, view: RunView) -> None:
        moment = view.moment
        widgets.heading("World")
        self._draw_world(moment.world)
        self._draw_seed(moment.seed)
        widgets.heading("Agent")
        self._draw_agents(view)
        self._transfer.draw(view)
        widgets.heading("Steer by hand")
        self._manual_control.draw()
        views = self._session.views
        whose = run_names(views)[views.index(view)] if len(views) > 1 else ""
        tip = "The agent's step size, exploration and other settings"
        if moment.params and self._is_unfolded("Parameters", tip, whose):
            self._retune(moment, self._parameters.draw(moment.agent, moment.params))
        if self._is_unfolded("Rules of the world", "The discount and the world's other numbers"):
            self._world_sliders.draw(moment.world)

    def _is_unfolded(self, title: str, tip: str, detail: str = "") -> bool:
        settings = self._bench.settings
        if widgets.fold(title, title in settings.unfolded, tip, detail):
            settings.change(unfolded=tuple({title}.symmetric_difference(settings.unfolded)))
        return title in settings.unfolded

    def _draw_world(self, world: World) -> None:
        imgui.set_next_item_width(-imgui.FLT_MIN)
        with widgets.dropdown("World", world.name, world.description) as is_open:
            if is_open:
                self._pickers.draw_worlds(world)
        if world.goals:
            widgets.field("Goal", width=44)
            tip = "The department to find. What the agent has learned is carried over"
            goal = widgets.choice("Goal", world.goal or "", world.goals, tip=tip)
            if goal != (world.goal or ""):
                switch_world(self._bench, partial(_with_goal, world, goal), carry=True)

    def _draw_seed(self, seed: int) -> None:
        widgets.field("Seed", width=44)
        imgui.set_next_item_width(-imgui.get_frame_height() - px(8))
        flags = imgui.InputTextFlags_.enter_returns_true | imgui.InputTextFlags_.auto_select_all
        entered, typed = imgui.input_text("##Seed", str(seed), flags)
        widgets.tooltip("The same seed always gives the same run", "Type a number, then Enter")
        if entered and typed.strip().isdecimal() and int(typed[:30]) <= LARGEST:
            self._reseed(int(typed[:30]))
        elif entered:
            self._bench.messages.toast("A seed is a whole number from 0 to 2**62.", "warning")
        imgui.same_line(0, px(4))
        self._new_seed.button(compact=True)

    def _draw_agents(self, focused: RunView) -> None:
        views, side = self._session.views, imgui.get_frame_height() + px(8)
        for index, view in enumerate(views):
            agent = view.moment.agent
            if len(views) > 1:
                with style.colours(check_mark=style.theme.series[index]):
                    if imgui.radio_button(f"##Focus {index + 1}", view is focused):
                        self._session.controls.focus = index
                widgets.tooltip("Give this run the panels and the lead")
                imgui.same_line(0, px(4))
            imgui.set_next_item_width(-side if len(views) > 1 else -imgui.FLT_MIN)
            name = "Second agent" if index else "Agent"
            title = agent_title(agent)
            with widgets.dropdown(name, title, f"{title}\n{agent.summary}") as is_open:
                if is_open and (other := self._pickers.choose_agent(view.moment.world, agent)):
                    self._session.controls.focus = index
                    alter_focused(self._bench, partial(RunSpec.with_agent, agent=other))
            if len(views) > 1:
                imgui.same_line(0, px(4))
                tip = "Close this run and go on with the other"
                if widgets.button(f"Close run {index + 1}", tip, symbol="xmark", compact=True):
                    self._close(index)
            if not agent.cls.given_model:
                self._draw_memory(view.moment, index)
        if len(views) == 1:
            self._draw_compare(focused)
        else:
            measure = self._bench.curve.measure or usual_measure(focused.moment.world)
            repeat_command(self._bench, run_names(views), measure).button(width=-imgui.FLT_MIN)

    def _draw_memory(self, moment: Moment, index: int) -> None:
        tip = (
            "The agent also sees this many of its last observations and actions, and its tables "
            f"have a row for each history: now {moment.program.task.observations:,}. "
            "A change restarts the run."
        )
        widgets.field("Memory", tip, 64)
        name = "Second memory" if index else "Memory"
        memory = widgets.choice(name, moment.memory, _MEMORIES, _MEMORIES, tip)
        if memory != moment.memory:
            self._session.controls.focus = index
            alter_focused(self._bench, partial(replace, memory=memory))

    def _draw_compare(self, view: RunView) -> None:
        tip = "Put a second agent, or this one with other settings, beside this run"
        width = imgui.get_content_region_avail().x
        pressed = widgets.button("Compare with…", tip, symbol="table-columns", width=width)
        with widgets.popup("compare", pressed, width, grows=True) as is_open:
            if is_open and (agent := self._pickers.choose_agent(view.moment.world, None)):
                self._compare(view, agent)

    def _compare(self, view: RunView, agent: AgentSpec) -> None:
        spec = spec_of(view)
        # The same agent starts as a twin, to be retuned; but without any transfer, as its control.
        twin = agent.name == spec.agent.name
        other = replace(spec if twin else spec.with_agent(agent), handover=None)

        def make(runs: Sequence[Run]) -> list[Run]:
            second = Run.from_spec(replace(other, world=runs[0].spec.world))
            second.expect_changes_of(runs[0])
            return [runs[0], second]

        self._session.replace(make)

    def _close(self, index: int) -> None:
        self._session.replace(
            lambda runs: [run for i, run in enumerate(runs) if i != index] or runs
        )

    def _retune(self, moment: Moment, changes: dict[str, Any]) -> None:
        if not changes:
            return
        params = moment.agent.checked_params({**moment.params, **changes})
        if any(map(moment.agent.matters_only_at_start, changes)):
            alter_focused(self._bench, partial(replace, params=params))
        else:
            retune = partial(Run.set_params, **changes)
            self._session.intervene(retune, everywhere=False, pause=False)

    def _reseed(self, seed: int) -> None:
        restart(self._bench, lambda specs: [replace(spec, seed=seed) for spec in specs])

    def _reseed_at_random(self) -> None:
        if self._session.views:
            self._reseed(random.randrange(10_000))


def _with_goal(world: World, goal: str) -> World:
    return replace(
        world_from_source(world.source.model_copy(update={"goal": goal})), path=world.path
    )
