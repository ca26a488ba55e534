"""Learning which symbols lie near a goal in one store, and looking for them in another.

From Tone, Kaneko and Hasegawa, "Transfer Learning of Reinforcement Learning Using Relationships
of Observed Symbols".
"""

from typing import ClassVar, Self

from fogwalk.arrays import Floats
from fogwalk.learning import (
    DecayingAgent,
    Equation,
    Family,
    Field,
    Percept,
    Rng,
    Step,
    Task,
    Term,
    epsilon_greedy,
    epsilon_greedy_policy,
    figure,
    name_terms,
    named_terms,
    portable,
)

from .q_learning import QLearning, q_formulas, q_update

PAPER_EPISODES = 2000
IMPORTANCE_WITHOUT_SOURCE = 0.5
OPTIMISTIC, GOAL_SEARCH, SYMBOL_SEARCH = range(3)
TABLE_NAMES = ("optimistic", "goal_search", "symbol_search")


class SymbolImportance(QLearning):
    """The source task: Q-learning that also learns which symbols are near the goal, and rare."""

    title = "Symbol importance"
    family = Family.STORES
    suggested = True
    needs_symbols = True
    display_names: ClassVar = {"importance": "Importance I"}

    class Params(QLearning.Params):
        decay: float = Field(
            -0.2, ge=-5, le=0, title="Decay λ", description="λ: how fast importance falls off"
        )
        rarity: float = Field(
            1.0, ge=0, le=10, title="Rarity μ", description="μ: the cost of each instance seen"
        )
        rate: float = Field(
            1 / PAPER_EPISODES,
            gt=0,
            le=1,
            title="Weight of an episode w",
            description="Weight of one episode",
        )

    def setup(self, task: Task) -> None:
        super().setup(task)
        self.importance = task.table("symbol")
        self._episodes = 0
        self._clock = 0.0  # steps so far in the episode
        self._last_seen = task.table("symbol")
        self._sightings = task.table("symbol")  # steps after which the symbol was in view
        self._sighting_times = task.table("symbol")  # the sum of the clock over those steps
        self._instances = task.table("symbol")  # N
        self._met = task.table("instance", dtype=bool)

    def begin(self, seen: Percept) -> None:
        super().begin(seen)
        self._clock = 0.0
        for symbol in range(len(self.importance)):
            self._last_seen[symbol] = self._sightings[symbol] = 0.0
            self._sighting_times[symbol] = self._instances[symbol] = 0.0
        self._met[:] = False

    def learn(self, step: Step) -> None:
        super().learn(step)
        self._clock += 1
        self._note(step.next)
        if step.reached_goal:
            self._credit_symbols(step.reward)
        if step.terminated:
            self._episodes += 1

    def cut_short(self, seen: Percept) -> None:
        self._episodes += 1

    def _note(self, seen: Percept) -> None:
        for place in range(len(seen.instances)):
            instance, symbol = seen.instances[place], seen.symbols[place]
            if not self._met[instance]:
                self._met[instance] = True
                self._instances[symbol] += 1
            if self._last_seen[symbol] != self._clock:
                self._last_seen[symbol] = self._clock
                self._sightings[symbol] += 1
                self._sighting_times[symbol] += self._clock

    def _credit_symbols(self, reward: float) -> None:
        """Equation 1."""
        for symbol in range(len(self.importance)):
            if self._sightings[symbol] > 0:
                mean_time = self._sighting_times[symbol] / self._sightings[symbol]
                steps_left = self._clock - mean_time  # τ
                name_terms(symbol=symbol, steps_left=steps_left)
                remoteness = steps_left + self.rarity * self._instances[symbol]
                nearness = portable.exp(self.decay * remoteness)
                self.importance[symbol] += self.rate * reward * nearness

    def importances(self) -> dict[str, float]:
        # The sum grows with every episode, and would soon swamp the goal's own reward.
        scaled = self.importance * PAPER_EPISODES / max(self._episodes, 1)
        return dict(zip(self.task.symbol_names, scaled.tolist(), strict=True))

    def inherit(self, earlier: Self) -> None:
        if earlier.task.goal == self.task.goal:
            self._episodes = earlier._episodes
        else:
            self.importance[:] = 0.0

    def explain(self, step: Step, before: Self) -> list[str | Equation]:
        return super().explain(step, before) + [
            Equation(
                "I(x) ← I(x) + w × R × exp(λ × (τ + μ × N))",
                Term("I(x)", "old importance", before.importance[symbol], ("importance", symbol)),
                Term("w", "weight of an episode", self.rate),
                Term("R", "reward", step.reward),
                Term("λ", "decay", self.decay),
                Term("τ", "mean steps from seeing it to the goal", steps_left),
                Term("μ", "rarity", self.rarity),
                Term("N", "instances seen", self._instances[symbol]),
                result=self.importance[symbol],
                name="new importance",
                at=self.task.symbol_names[symbol],
            )
            for symbol, steps_left in named_terms("symbol", "steps_left")
        ]


class SymbolTransfer(DecayingAgent):
    """The target task: looks for the goal, and when that drags on, for important symbols."""

    title = "Symbol transfer"
    family = Family.STORES
    main_table = "goal_search"
    has_memory = True
    suggested = True
    needs_symbols = True
    takes_importance = True
    display_names: ClassVar = {
        "k": "Counter k",
        "p": "Optimism p",
        "bonus": "Pseudo-reward",
        "goal_search": "Goal search Q",
        "symbol_search": "Symbol search Q",
        "optimistic": "Optimistic Q",
        "importance": "Importance I",
    }

    class Params(QLearning.Params):
        a: float = Field(
            -1.0,
            ge=-10,
            le=10,
            title="Optimism's steepness a",
            description="Steepness of the fall in optimism p",
        )
        b: float = Field(
            5.0, ge=0, le=100, title="Optimism's offset b", description="p is ½ at episode b / c"
        )
        c: float = Field(
            0.1, ge=0, le=10, title="Optimism's rate c", description="p is ½ at episode b / c"
        )
        max_explore_steps: int = Field(
            20,
            ge=0,
            le=10_000,
            title="Steps before symbol search",
            description="Steps of goal search before looking for symbols",
        )
        step_cost: float = Field(0.001, ge=0, le=1, description="Charged on each step but the last")

    def setup(self, task: Task) -> None:
        self.optimistic = task.table("observation", "action", fill=self.initial)
        self.goal_search = task.table("observation", "action")
        self.symbol_search = task.table("observation", "action")
        self.importance = task.table("symbol")
        self._take_importance()
        self.p = 1.0  # the chance that goal search uses the optimistic table
        self.k = 0  # steps of the present goal search
        self.searching_symbols = False
        self.table_in_use = OPTIMISTIC
        self.bonus = 0.0
        self.td_error = 0.0
        self._episode = 0
        self._paid = task.table("instance", dtype=bool)

    def _take_importance(self) -> None:
        source = self.task.handover
        self.importance[:] = [
            source.importance.get(name, 0.0) if source else IMPORTANCE_WITHOUT_SOURCE
            for name in self.task.symbol_names
        ]

    def begin(self, seen: Percept) -> None:
        super().begin(seen)
        # Equations 2 and 3. This form of the logistic function cannot overflow.
        self.p = 0.5 + 0.5 * portable.tanh(self.a * (self.c * self._episode - self.b) / 2)
        self._episode += 1
        self.k = 0
        self.searching_symbols = self.k >= self.max_explore_steps

    def act(self, seen: Percept, rng: Rng) -> int:
        self.searching_symbols = self.k >= self.max_explore_steps
        if self.searching_symbols:
            self.table_in_use, values = SYMBOL_SEARCH, self.symbol_search[seen.obs]
        elif rng.random() < self.p:
            self.table_in_use, values = OPTIMISTIC, self.optimistic[seen.obs]
        else:
            self.table_in_use, values = GOAL_SEARCH, self.goal_search[seen.obs]
        return epsilon_greedy(values, self.epsilon, rng)

    def learn(self, step: Step) -> None:
        self.k += 1
        self.bonus = 0.0
        if self.searching_symbols:
            self._collect_new_symbols(step)
        reward = step.reward if step.reached_goal else step.reward - self.step_cost
        q_update(self.optimistic, step, reward, self.alpha, self.gamma)
        self.td_error = q_update(self.goal_search, step, reward, self.alpha, self.gamma)
        q_update(self.symbol_search, step, reward + self.bonus, self.alpha, self.gamma)

    def _collect_new_symbols(self, step: Step) -> None:
        for place in range(len(step.next.instances)):
            instance = step.next.instances[place]
            if instance not in step.seen.instances:
                self.k = 0
                if not self._paid[instance]:
                    self._paid[instance] = True
                    self.bonus += self.importance[step.next.symbols[place]]

    def policy(self) -> Floats:
        if self.k >= self.max_explore_steps:
            return epsilon_greedy_policy(self.symbol_search, self.epsilon)
        optimistic = epsilon_greedy_policy(self.optimistic, self.epsilon)
        sober = epsilon_greedy_policy(self.goal_search, self.epsilon)
        return self.p * optimistic + (1 - self.p) * sober

    def acted_on(self) -> str:
        return TABLE_NAMES[self.table_in_use]

    def status(self) -> dict[str, str]:
        return {
            "Phase": "symbol search" if self.searching_symbols else "goal search",
            "Table in use": self.acted_on().replace("_", " "),
            "Counter k": str(self.k),
            "Optimism p": f"{self.p:.2f}",
        }

    def inherit(self, earlier: Self) -> None:
        self._take_importance()

    def explain(self, step: Step, before: Self) -> list[str | Equation]:
        relation = "≥" if self.searching_symbols else "<"
        chance = (self.p, 1 - self.p, 1.0)[self.table_in_use]
        phase, table, *_ = self.status().values()
        lines: list[str | Equation] = [
            f"Phase: {phase}, since k = {before.k} {relation} {self.max_explore_steps}",
            f"Table: {table}, chosen with probability {figure(chance)}",
        ]
        if self.searching_symbols and self.k == 0:
            paid = [
                f"{self.task.symbol_names[symbol]} {figure(self.importance[symbol])}"
                for instance, symbol in zip(step.next.instances, step.next.symbols, strict=True)
                if self._paid[instance] and not before._paid[instance]
            ]
            sources = " + ".join(paid) or "already paid"
            lines.append(f"Pseudo-reward: {figure(self.bonus)} ({sources}); k returns to 0")
        return [*lines, *q_formulas(self, "Qopt", "Qgoal", "Qsym", tables=TABLE_NAMES)]
