"""The recent steps, and the user's interventions: lists whose rows are links through time."""

from dataclasses import replace

from imgui_bundle import imgui

from fogwalk.engine import Moment, Transition
from fogwalk.engine.replay.interventions import world_before
from fogwalk.formatting import figure, signed
from fogwalk.scene.draw.theme import Colour
from fogwalk.window.session.run_view import RunView
from fogwalk.window.session.session import Session, undo_command
from fogwalk.window.ui import listing, style, widgets
from fogwalk.world import Model


class Log:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.steps: list[Transition] = []  # newest first
        self._timeline: object = None

    def draw(self, view: RunView) -> None:
        moment, model = view.moment, view.moment.world.model
        self._follow(view)
        if not self.steps:
            widgets.placeholder("list", "No steps yet", "The latest steps will be listed here.")
            return
        widgets.note("Newest first. Click a step to go to it.")
        columns = [
            listing.fitted("step", [f"{self.steps[0].step:,}"]),
            listing.fitted("from", model.state_names),
            listing.fitted("action", model.action_names),
            listing.fitted("to", model.state_names),
            listing.fitted("", list({_remark(step, model)[0] for step in self.steps})),
        ]
        for step in listing.rows("Log", columns, self.steps, scrolls=True):
            colour = style.theme.muted if step.step > moment.steps else style.theme.text
            with style.colours(text=colour):
                if listing.row_link(
                    f"{step.step:,}", _describe(step, moment), chosen=step.step == moment.steps
                ):
                    self._session.seek(step.step)
            names = model.state_names
            action = model.action_names[step.action]
            listing.cells(names[step.state], action, names[step.next_state], colour=colour)
            remark, tone = _remark(step, model)
            listing.cells(remark, colour=tone)

    def _follow(self, view: RunView) -> None:
        """Going back to a listed step keeps the list, so that the later ones stay a click away."""
        timeline, now = (view.serial, view.interventions, view.moment.world), view.moment.steps
        is_listed = bool(self.steps) and self.steps[-1].step <= now <= self.steps[0].step
        if timeline != self._timeline or not is_listed:
            self._timeline = timeline
            self.steps = [step for step in view.moment.recent[::-1] if step.step >= view.earliest]


def _remark(step: Transition, model: Model) -> tuple[str, Colour]:
    theme = style.theme
    reward = signed(step.reward) if step.reward else ""
    if step.terminated or step.truncated:
        ending = "goal" if step.reached_goal else "end" if step.terminated else "step limit"
        return f"{ending} {reward}", theme.good if step.reached_goal else theme.bad
    if step.kind:
        return f"{reward} {model.outcomes.kind_names[step.kind]}".strip(), theme.warning
    return reward, theme.muted


def _describe(step: Transition, moment: Moment) -> str:
    model, seen = moment.world.model, moment.labels("observation")[step.row]
    verb = "had the history" if moment.memory else "saw"
    return (
        f"Step {step.episode_step:,} of its episode: {verb} “{seen}”, "
        f"took {model.action_names[step.action]} ({model.outcomes.kind_names[step.kind]}), "
        f"reward {figure(step.reward)}."
    )


def draw_interventions(session: Session, view: RunView) -> None:
    if not view.interventions:
        advice = "Steer or move the agent, or change a parameter or the world. Each is replayed."
        widgets.placeholder("hand", "You have not intervened", advice)
        return
    replace(undo_command(session), title="Undo the last").button(width=-imgui.FLT_MIN)
    widgets.note("An intervention at an earlier step replaces all the steps after it.")
    columns, newest_first = [("after step", 1), ("you", 2.6)], view.interventions[::-1]
    for index in listing.rows("Interventions", columns, range(len(newest_first)), scrolls=True):
        done = newest_first[index]
        world = world_before(view.spec.world, view.interventions, len(newest_first) - 1 - index)
        words, is_ahead = done.describe(world), done.step > view.moment.steps
        if listing.row_link(f"{done.step:,}", f"{words}. Click to go there.", name=str(index)):
            session.seek(done.step)
        listing.cells(words, colour=style.theme.muted if is_ahead else None)
