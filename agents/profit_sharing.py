"""Profit sharing: actions earn preference from the rewards that follow them.

From Matsui, Inuzuka and Seki, "Applying Action-Preference Learning Algorithms to POMDPs".
"""

from typing import ClassVar, Literal, Self

from fogwalk.arrays import Floats
from fogwalk.learning import (
    Agent,
    AgentParams,
    Equation,
    Family,
    Field,
    Percept,
    Rng,
    Roulette,
    Step,
    Task,
    Term,
    TracedTable,
    at_start,
    figure,
    name_terms,
    named_terms,
)


class OnPS(Agent):
    """Online profit sharing: every visit to a pair earns a share of later rewards."""

    title = "Online profit sharing"
    family = Family.PROFIT_SHARING
    name = "onps"
    display_names: ClassVar = {"preference": "Preferences P", "preference_trace": "Credits c"}
    needs_rewards_of_zero_or_more = True

    class Params(AgentParams):
        initial: float = Field(
            1.0,
            gt=0,
            title="Initial preference",
            description="Starting preference",
            json_schema_extra=at_start,
        )

    def setup(self, task: Task) -> None:
        self.preference = TracedTable(task, fill=self.initial)

    def begin(self, seen: Percept) -> None:
        self.preference.clear_traces()

    def act(self, seen: Percept, rng: Rng) -> int:
        return Roulette().sample(self.preference[seen.obs], rng)

    def learn(self, step: Step) -> None:
        self.visit(step.seen.obs, step.action)
        self.share(step)
        self.preference.decay(self.gamma)

    def visit(self, obs: int, action: int) -> None:
        self.preference.add_trace(obs, action, 1.0)

    def share(self, step: Step) -> None:
        name_terms(credit=self.preference.trace(step.seen.obs, step.action))
        if step.reward != 0:
            self.preference.reinforce(step.reward)

    def policy(self) -> Floats:
        return Roulette().probabilities(self.preference.values())

    def views(self, steps: int) -> dict[str, Floats]:
        return {"preference_per_step": self.preference.values() / max(steps, 1)}

    def explain(self, step: Step, before: Self) -> list[str | Equation]:
        if not (credits := named_terms("credit")):
            return []
        pair = step.seen.obs, step.action
        name, credit = self.task.pair(*pair), credits[0][0]
        was = figure(before.preference.trace(*pair))
        lines: list[str | Equation] = [
            f"Credit c({name}): {was} becomes {figure(credit)}",
            Equation(
                "P(O, A) ← P(O, A) + R × c(O, A)",
                Term("P(O, A)", "old preference", before.preference[pair], ("preference", *pair)),
                Term("R", "reward", step.reward),
                Term("c(O, A)", "credit", credit),
                result=self.preference[pair],
                name="new preference",
                at=name,
            ),
        ]
        if step.reward == 0:
            return [*lines, "No reward, so no preference changes."]
        return [*lines, f"Every other P += {figure(step.reward)} × its credit"]


class LVPS(OnPS):
    """Last-visit profit sharing: only a pair's latest visit earns a share."""

    title = "Last-visit profit sharing"
    family = Family.PROFIT_SHARING

    def visit(self, obs: int, action: int) -> None:
        self.preference.replace_trace(obs, action)


class FVPS(OnPS):
    """First-visit profit sharing: only a pair's first visit in the episode earns a share."""

    title = "First-visit profit sharing"
    family = Family.PROFIT_SHARING

    class Params(OnPS.Params):
        credit: Literal["order", "elapsed"] = Field(
            "order", description="A share shrinks with each new pair since, or with each step"
        )

    def setup(self, task: Task) -> None:
        super().setup(task)
        self._episode = 0
        self._visited_in = task.table("observation", "action")

    def begin(self, seen: Percept) -> None:
        super().begin(seen)
        self._episode += 1

    def learn(self, step: Step) -> None:
        obs, action = step.seen.obs, step.action
        is_first_visit = self._visited_in[obs, action] != self._episode
        if is_first_visit or self.credit == "elapsed":
            self.preference.decay(self.gamma)
        if is_first_visit:
            self._visited_in[obs, action] = self._episode
            self.preference.replace_trace(obs, action)
        self.share(step)
