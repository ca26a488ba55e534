"""The recent steps, and the user's interventions: lists whose rows are links through time."""

from imgui_bundle import imgui

from fogwalk.engine import Transition
from fogwalk.formatting import figure, signed
from fogwalk.scene.draw.theme import Colour
from fogwalk.window.debugger import shared_widgets
from fogwalk.window.session.run_view import RunView
from fogwalk.window.session.session import Session
from fogwalk.window.ui import style, widgets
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
            widgets.placeholder("list", "No steps yet", "Each step will be a link to its moment.")
            return
        widgets.note("Newest first. Click a step to go to it.")
        columns = [
            shared_widgets.fitted("step", [f"{self.steps[0].step:,}"]),
            shared_widgets.fitted("at", model.state_names),
            shared_widgets.fitted("took", model.action_names),
            shared_widgets.fitted("to", model.state_names),
            shared_widgets.fitted("", list({_remark(step, model)[0] for step in self.steps})),
        ]
        with shared_widgets.table("Log", columns, scrolls=True) as is_shown:
            for step in shared_widgets.rows(self.steps, is_shown):
                colour = style.theme.muted if step.step > moment.steps else style.theme.text
                with style.colours(text=colour):
                    if shared_widgets.row_link(
                        f"{step.step:,}", _describe(step, model), chosen=step.step == moment.steps
                    ):
                        self._session.seek(step.step)
                names = model.state_names
                action = model.action_names[step.action]
                shared_widgets.cells(
                    names[step.state], action, names[step.next_state], colour=colour
                )
                remark, tone = _remark(step, model)
                shared_widgets.cells(remark, colour=tone)

    def _follow(self, view: RunView) -> None:
        """Going back to a listed step keeps the list, so that the later ones stay a click away."""
        timeline, now = (view.serial, view.interventions), view.moment.steps
        is_listed = bool(self.steps) and self.steps[-1].step <= now <= self.steps[0].step
        if timeline != self._timeline or not is_listed:
            self._timeline = timeline
            self.steps = [step for step in view.moment.recent[::-1] if step.step >= view.earliest]


def _remark(step: Transition, model: Model) -> tuple[str, Colour]:
    theme = style.theme
    reward = signed(step.reward) if step.reward else ""
    if step.terminated or step.truncated:
        ending = "goal" if step.reached_goal else "end" if step.terminated else "time-out"
        return f"{ending} {reward}", theme.good if step.reached_goal else theme.bad
    if step.kind:
        return f"{reward} {model.outcomes.kind_names[step.kind]}".strip(), theme.warning
    return reward, theme.muted


def _describe(step: Transition, model: Model) -> str:
    seen = model.observation_names[step.observation]
    return (
        f"Step {step.episode_step:,} of its episode: saw “{seen}”, "
        f"took {model.action_names[step.action]} ({model.outcomes.kind_names[step.kind]}), "
        f"reward {figure(step.reward)}."
    )


def draw_interventions(session: Session, view: RunView) -> None:
    if not view.interventions:
        advice = "Steer the agent, move it, or change a parameter. Each is recorded and replayed."
        widgets.placeholder("hand", "You have not intervened", advice)
        return
    tip = "Take back the last intervention, and bring back the future that it replaced"
    if widgets.button(
        "Undo the last",
        tip,
        symbol="rotate-left",
        keys="Ctrl+Z",
        enabled=view.can_undo,
        width=-imgui.FLT_MIN,
    ):
        session.undo()
    widgets.note("Intervening in the past replaces what came after.")
    newest_first = view.interventions[::-1]
    with shared_widgets.table(
        "Interventions", [("after step", 1), ("you", 2.6)], scrolls=True
    ) as is_shown:
        for index in shared_widgets.rows(range(len(newest_first)), is_shown):
            done = newest_first[index]
            words = done.describe(view.moment.world)
            if shared_widgets.row_link(
                f"{done.step:,}", f"{words}. Click to go there.", name=str(index)
            ):
                session.seek(done.step)
            shared_widgets.cells(
                words, colour=style.theme.muted if done.step > view.moment.steps else None
            )
