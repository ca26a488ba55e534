"""What is established from an agent's code. Nothing here takes a step, so nothing compiles."""

from textwrap import dedent, indent

import pytest
from fogwalk.agents.q_learning import QLearning

import fogwalk as fw
from fogwalk.learning.starter import starter_agent
from tests.runs import shop_run, world_from

FILE = """\
import numpy as np
from fogwalk.agents.q_learning import QLearning
from fogwalk.learning import *
def wipe(table):
    table[:] = 0.0
class Changes:
{}
class Mine(Changes, QLearning):
    def setup(self, task):
        super().setup(task)
        self.other = task.table("observation", "action")
        self.traced = TracedTable(task)
        self.notes = {{}}
        self.n = self.m = 0
"""
ACT, LEARN, BEGIN = "def act(self, seen, rng):", "def learn(self, step):", "def begin(self, seen):"
RULE = "@property\ndef exploration_rule(self):"
DRAW = "epsilon_greedy(self.q[seen.obs], self.epsilon, rng)"
ENTRY = "self.q[step.seen.obs, step.action]"
ON_TRACED = "def policy(self): return epsilon_greedy_policy(self.traced.values(), 0.1)\n" + ACT
MIX = """\
def act(self, seen, rng):
    if rng.random() < self.{chance}:
        return softmax(self.q[seen.obs], 1, rng)
    return softmax(self.q[seen.obs], 2, rng)
def policy(self):
    chance = self.{chance}
    return chance * softmax_policy(self.q, 1) + (1 - chance) * softmax_policy(self.q, 2)
"""

# P: `policy()` is the next action's. F: learning can be frozen. X: exact. G: greedy is scored.
CASES = {
    "pass": "PFXG",
    f"{ACT} return super().act(seen, rng)": "PFXG",
    f"{ACT} self.n += 1; action = {DRAW}; self.m = action; return action": "PFXG",
    f"{ACT} return self.pick(seen, rng)\ndef pick(self, seen, rng): return {DRAW}": "PFXG",
    f"{ACT} return epsilon_greedy(self.q[seen.obs], rng=rng, epsilon=self.epsilon)": "PFXG",
    f"{ACT} return softmax(self.q[seen.obs] + self.other[seen.obs], 2, rng)\n"
    "def policy(self): return softmax_policy(self.q + self.other, 2)": "PFXG",
    f"{LEARN} {ENTRY} += self.alpha * (np.max(self.q[step.next.obs]) - {ENTRY})": "PFXG",
    f"{LEARN} {ENTRY} = (1 - self.alpha) * {ENTRY} + self.alpha * step.reward": "PFXG",
    f"{LEARN} super().learn(step); self.notes[step.action] = 1": "PFXG",
    f"{ACT} self.n = self.epsilon; return epsilon_greedy(self.q[seen.obs], self.n, rng)": "PFXG",
    MIX.format(chance="epsilon"): "PFXG",
    MIX.format(chance="actions"): "FG",  # 4 is no chance
    f"{ACT}\n  self.n = self.epsilon; self.n += 1\n"
    "  return epsilon_greedy(self.q[seen.obs], self.n, rng)": "FG",
    f"{ACT} name_terms(value=self.q[seen.obs]); return {DRAW}": "PFXG",
    f"{RULE} return Softmax(temperature=2)": "PFXG",
    f"{RULE} return Roulette() if self.n else Softmax(self.alpha)": "PFXG",
    f"{ACT} rule = EpsilonGreedy(self.epsilon); return rule.sample(self.q[seen.obs], rng)": "PFXG",
    f"{ACT} return Softmax(self.epsilon).sample(self.q[seen.obs], rng)": "FG",
    f"{RULE} return Softmax(self.n + 1)\n{LEARN} self.n = step.action": "P",
    # `act` is not what `policy` says.
    f"{ACT} return softmax(self.q[seen.obs], 1.0, rng)": "FG",
    f"{ACT} return epsilon_greedy(self.q[seen.obs], self.epsilon / 2, rng)": "FG",
    f"{ACT} return 0 if rng.random() < 0.001 else {DRAW}": "FG",
    f"{ACT} return int(np.argmax(self.q[seen.obs]))": "FG",
    f"{ACT} return epsilon_greedy(self.other[seen.obs], self.epsilon, rng)": "F",
    f"{ACT} self.epsilon *= 0.99; return {DRAW}": "FG",
    f"{ACT} self.q[seen.obs, 0] = 9; return {DRAW}": "FG",
    "def policy(self): return None": "FG",
    "def policy(self): return epsilon_greedy_policy(self.q, 0.0)": "FG",
    # Exploration decays.
    f"{BEGIN} self.epsilon *= 0.9": "PFG",
    f"{LEARN} super().learn(step); self.n += 1; self.epsilon = max(0.01, 1 / self.n)": "PG",
    f"{LEARN} super().learn(step); self.epsilon_half_life += 1": "PG",
    f"{BEGIN}\n  if self.alpha: self.epsilon *= 0.9": "PFG",
    f"{BEGIN}\n  if self.alpha_half_life: pass\n  else: self.epsilon *= 0.9": "PFG",
    # What `act` reads is a memory.
    "has_memory = True": "P",
    f"{BEGIN} self.q[:] = self.other[seen.obs]": "P",
    f"{BEGIN} self.q[1, seen.obs] = 1": "P",
    f"{BEGIN} wipe(self.q)": "P",
    f"{BEGIN} self.q.fill(0)": "P",
    f"{BEGIN} np.exp(self.other, self.q)": "P",
    f"{BEGIN} np.exp(self.other, out=self.q)": "P",
    f"{BEGIN} setattr(self, 'epsilon', seen.obs)": "P",
    f"{BEGIN} self.__dict__['epsilon'] = seen.obs": "P",
    f"{BEGIN} self.row()[0] = seen.obs\ndef row(self): return self.q[1]": "P",
    f"{BEGIN}\n  for row in self.q: row[0] = 0": "P",
    f"{BEGIN}\n  for at in range(2):\n    if at: row[0] = 0\n    row = self.q[at]": "P",
    f"{BEGIN}\n  row = self.other[0]\n  if seen.obs: row = self.q[0]\n  row[0] = 1": "P",
    f"{BEGIN} a, b = self.q, self.other; a[0, 0] = seen.obs": "P",
    "def cut_short(self, seen): self.q[:] = 0": "P",
    f"{LEARN} self.q[step.next.obs, 0] = step.action": "P",
    f"{LEARN} self.epsilon = step.reward": "P",
    f"{LEARN}\n  if step.reward: self.epsilon *= 0.5": "P",
    f"{LEARN}\n  if step.reward: return\n  self.epsilon *= 0.5": "P",
    f"{LEARN} self.epsilon = self.n; self.n = step.action": "P",
    f"{LEARN} self.n = step.action\n{ACT} return self.n or {DRAW}": "",
    f"{ACT} self.n, self.m = seen.obs, self.n; return epsilon_greedy(self.q[self.m], 0, rng)": "",
    f"{LEARN} self.traced.add_trace(step.seen.obs, 0, 1)\n"
    f"{ON_TRACED} return int(self.traced.trace(seen.obs, 0) > 0)": "",
    # It may be learning or a memory, so it goes on during a trial.
    f"{LEARN} {ENTRY} -= 1": "PG",
    f"{LEARN} self.q += self.alpha * self.other": "PG",
}


def established(moment):
    facts = {
        "P": moment.policy_is_behaviour,
        "F": moment.behaviour.can_be_frozen,
        "X": moment.can_be_scored_exactly,
        "G": not moment.greedy_refusal,
    }
    return "".join(letter for letter, holds in facts.items() if holds)


@pytest.mark.parametrize(("changes", "expected"), CASES.items(), ids=range(len(CASES)))
def test_changes_to_q_learning(write, changes, expected):
    path = write("mine.py", FILE.format(indent(changes, "    ")))
    assert established(fw.Run(world_from("S..G"), path).moment()) == expected, changes


@pytest.mark.parametrize(
    "agent",
    ["q-learning", "sarsa", "onps", "lvps", "fvps", "actor-critic", "random", "symbol-importance"],
)
def test_the_bundled_memoryless_agents_are_exact(agent):
    assert established(shop_run(agent).moment()) == "PFXG"


@pytest.mark.parametrize("agent", ["symbol-transfer", "symbol-planner"])
def test_the_bundled_agents_with_memory_still_give_exact_chances(agent):
    assert established(shop_run(agent).moment()) == "P"


@pytest.mark.parametrize("agent", ["q-learning", "sarsa"])
def test_only_a_decaying_epsilon_stops_exact_scores(agent):
    run = shop_run(agent, alpha_half_life=5)
    assert established(run.moment()) == "PFXG"
    run.set_params(epsilon_half_life=5)
    assert established(run.moment()) == "PFG"


def test_the_starter_is_exact_until_act_and_policy_part(write):
    text, world = starter_agent("mine"), world_from("S..G")
    assert fw.Run(world, write("mine.py", text)).score().is_exact
    text = text.replace("self.exploration_rule.sample", "EpsilonGreedy(0.5).sample")
    assert not fw.Run(world, write("mine.py", text)).moment().policy_is_behaviour


def test_a_name_is_not_taken_for_the_toolkit_function(write):
    text = starter_agent("mine") + dedent("""
        class EpsilonGreedy(EpsilonGreedy):
            def sample(self, values, rng):
                return 0
        """)
    assert not fw.Run(world_from("S..G"), write("mine.py", text)).moment().policy_is_behaviour


def test_source_that_is_not_the_running_code_shows_nothing(write):
    text = dedent("""\
        class Mine(QLearning):
            def act(self, seen, rng):
                return {}
        """)
    path, names = write("mine.py", text.format("super().act(seen, rng)")), {"QLearning": QLearning}
    for running, expected in (("super().act(seen, rng)", True), ("0", False)):
        exec(compile(text.format(running), str(path), "exec"), names)
        assert fw.Run(world_from("S..G"), names["Mine"]).moment().policy_is_behaviour is expected
