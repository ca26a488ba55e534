"""Learn in one store, then transfer to another."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from imgui_bundle import imgui

from fogwalk.engine import Run
from fogwalk.learning import AgentSpec, suggested_agent
from fogwalk.window.session.restart import SOURCE_EPISODES, taught_in
from fogwalk.window.session.run_view import RunView
from fogwalk.window.ui import widgets
from fogwalk.window.ui.style import px
from fogwalk.window.watch.pickers import Pickers
from fogwalk.window.workbench import Workbench
from fogwalk.world import load_world


class Transfer:
    def __init__(self, bench: Workbench, pickers: Pickers) -> None:
        self._bench, self._pickers = bench, pickers
        self._with_control = False

    def draw(self, view: RunView) -> None:
        if not view.moment.world.symbols:
            return
        tip = "Take what was learned about the symbols here to another store with the same goal"
        pressed = widgets.button("Transfer to…", tip, symbol="right-left", width=-imgui.FLT_MIN)
        with widgets.popup("transfer", pressed, px(320), grows=True) as is_open:
            if is_open:
                self._draw_targets(view)

    def _draw_targets(self, view: RunView) -> None:
        moment, world = view.moment, view.moment.world
        if not moment.agent.gives:
            widgets.note(
                f"{moment.agent.title} hands nothing over, so an agent that does will first "
                f"learn {world.name} for {SOURCE_EPISODES:,} episodes."
            )
        elif moment.goals:
            widgets.note(f"Hands over the {moment.agent.gives} that it has at this step.")
        else:
            widgets.note("This run has not reached its goal yet, so it may have nothing to give.")
        label = "Also show a run without transfer"
        _, self._with_control = imgui.checkbox(label, self._with_control)
        self._pickers.refresh_on_opening()
        takers = [agent for agent in self._pickers.agents if agent.takes]
        if moment.agent.gives:
            takers = [agent for agent in takers if agent.takes == moment.agent.gives]
        usual = suggested_agent(world, transferring=True)
        takers.sort(key=lambda agent: agent.name != usual.name)
        stores = [
            listed
            for listed in self._pickers.worlds
            if listed.world and world.goal in listed.world.goals
            if listed.path.name != world.source.file_name
        ]
        for store in stores:
            imgui.push_id(str(store.path))
            for agent in takers:
                label = f"{store.title}, with {agent.title}"
                if widgets.option(label, tip=agent.summary, name=f"{store.title}, {agent.name}"):
                    self._transfer(view, store.path, agent)
            imgui.pop_id()
        if takers and not stores:
            widgets.text(f"No other world that you have opened has “{world.goal}” in it.")

    def _transfer(self, view: RunView, path: Path, agent: AgentSpec) -> None:
        session, moment, with_control = self._bench.session, view.moment, self._with_control
        index = session.views.index(view)

        def make(runs: Sequence[Run]) -> list[Run]:
            world = load_world(path, goal=moment.world.goal)
            target = replace(view.spec, world=world, handover=None).with_agent(agent)
            if moment.agent.gives:
                taught = replace(target, handover=runs[index].handover())
            else:
                taught = taught_in(moment.world, target)
            return list(map(Run.from_spec, [taught, target] if with_control else [taught]))

        session.replace(make, partial(self._begin, agent, moment.world.name), label="Transferring")

    def _begin(self, agent: AgentSpec, source: str) -> None:
        self._bench.messages.toast(f"Starting with the {agent.takes} learned in {source}.", "good")
        self._bench.session.play()
