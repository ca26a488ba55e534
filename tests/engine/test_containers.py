"""Compiled dicts, sets, lists, deques and tuples mean what they mean in Python."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

import fogwalk as fw
from fogwalk.engine.state import heap
from fogwalk.engine.state.factories import is_constant
from fogwalk.engine.state.faults import AgentFault
from tests.engine.container_cases import held, juggler

DRAWN = [
    # Lists, with copies that share their cells until one changes
    "self.a.append(i); self.same.insert(i - 3, 7)",
    "if self.a: self.note(self.a.pop(i % len(self.a))); self.a.append(i)",
    "if len(self.a) > 1: self.note(self.a.pop()); del self.a[0]",
    "self.b = self.a[i - 3 :]; self.note(sum(self.a[::-2]))",
    "self.b = list(self.a) if i else [i, 2] + self.b[:3]",
    "if self.b: self.b[-1] = i; self.b.append(9); self.b.reverse()",
    "if i in self.a: self.note(self.a.index(i) + self.a.count(i)); self.a.remove(i)",
    "self.a += self.b[:2]; self.b.sort(); self.note(np.argmax(self.a) if self.a else 0)",
    "for n in self.a:\n    self.note(n)\n    if n == i: self.a.pop()",
    "heapq.heappush(self.pile, (x, i))\nif i > 3: self.note(heapq.heappop(self.pile)[1])",
    "if len(self.a) > 1: self.note(rng.choice(self.a, 2, replace=False)[1])",
    # Deques and tuples
    "self.window.append((i, x)); self.line.append(Move(i, x))",
    "self.window.appendleft((i, x)); self.line.appendleft(Move(i, 1))",
    "while len(self.line) > i: self.note(self.line.popleft().gain)",
    "for n, (_, v) in enumerate(reversed(self.window)): self.note(n * v)",
    "self.past = (self.past + (i % 2,))[-3:]; self.counts[self.past] += 1",
    "self.note(self.counts[i, i] + (self.past == (1, 0)))",
    "if self.last is not None: _, v = self.last; self.note(v)\nself.last = (i, x) if i else None",
    "if self.last and not self.past: self.note(self.last[1] + (self.last == (1, 0.5)))",
    "self.note(4 * (self.last != (i, x)) + any(self.a) + 2 * all(self.b))",
    # Dicts
    "self.d[i, rng.below(5)] = x; self.note(self.d.get((i, 0), 2))",
    "self.note(self.d.pop((i, 1), 0.0)); self.d.setdefault((i, 2), x)",
    "keys = list(self.d)\nif keys: del self.d[keys[0]]; self.d[9, i] = x; self.note(keys[0][0])",
    "if self.d: self.note(list(self.d.items())[rng.below(len(self.d))][1])",
    "if self.d: self.note(max(self.d, key=self.d.get)[1] + sum(self.d.values()))",
    "self.d = {k: v + 1 for k, v in self.d.items() if k[0] != i}",
    "self.odd[x] = i; self.note((True in self.odd) + self.odd.get(i, 0) + (-0.0 in self.odd))",
    "self.rows[i][i % 4] += x; self.rows[i] *= 0.5; self.rows[9] = self.rows[i] + 1",
    "self.groups[i].append(i); self.same = self.groups[i] if x > 2 else self.a",
    "self.note(any(len(self.groups[n]) > 2 for n in range(i + 9))); self.groups.pop(i, None)",
    "self.counts[(i,)] = sum(n for n in range(i)); self.groups[i + 20]",
    # Sets
    "self.s.add((i, x)); self.s.discard((i, 1))\nif len(self.s) > 9: self.note(self.s.pop()[0])",
    "for n, _ in self.s: self.note(n)\nself.note(len({m % 3 for m in self.a}))",
    "if i == 0 and x == 0: self.s.clear(); self.d.clear(); self.a.clear(); self.line.clear()",
]
RAISE = {
    "self.note(self.d[5, 5])": "KeyError",
    "self.note(self.b.pop())": "IndexError",
    "for k in self.odd: self.odd[k + 5] = 1": "changed size",
    "for pair in self.window: self.window.append(pair)": "deque mutated",
    "self.d[1, 1] = np.inf * (x - x)": "self.d now holds NaN",
    "self.rows[0][0] = np.inf * (x - x)": "self.rows now holds NaN",
}
HANDED_TO_PYTHON = "self.a.append(self.a[-1] * 1000 + 1)"
GROWS = "for n in range(500): self.d[len(self.d), 0] = x"


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    def write(name, text):
        (path := tmp_path_factory.mktemp("containers") / name).write_text(text)
        return path

    return juggler(write, DRAWN, [*RAISE, HANDED_TO_PYTHON, GROWS])


@pytest.mark.parametrize("seed", range(4))
def test_random_operations_give_pythons_answer(start, seed):
    run = start(seed=seed)
    python = run.copy(interpreted=True)
    for steps in (1, 20, 300, 1, 4000):
        run.advance(steps), python.advance(steps)
        assert run.interpreted_because is None
        assert held(run) == held(python)


def test_looking_rewinding_and_saving_change_nothing(start):
    run, watched = start(), start()
    for _ in range(40):
        watched.advance(25)
        watched = fw.Run.from_bytes(watched.to_bytes(), watched.agent)
    earlier = watched.digest(), held(watched)
    run.advance(60_000), watched.advance(59_000)
    assert (run.digest(), watched.interpreted_because) == (watched.digest(), None)
    watched.seek(1000)
    assert (watched.digest(), held(watched), watched.notices) == (*earlier, [])


@pytest.mark.parametrize("case", RAISE)
def test_a_mistake_is_reported_as_python_reports_it(start, case):
    with pytest.raises(AgentFault, match=f"(?s)failed at step 1.*line.*{RAISE[case]}"):
        start(case).advance(5)


def test_python_takes_over_for_a_large_whole_number(start):
    run = start(HANDED_TO_PYTHON)
    run.advance(9)
    assert run.moment().learner.a[-1] == int("1" + "001" * 9)
    assert "from step 5" in run.interpreted_because


def test_a_dict_grows_far_within_one_chunk(start):
    run = start(GROWS)
    run.advance(200)
    assert list(run.moment().learner.d) == [(n, 0) for n in range(100_001)]
    assert run.interpreted_because is None


def test_a_run_stops_whole_when_its_containers_are_too_large(start, monkeypatch):
    monkeypatch.setattr(heap, "MOST_BYTES", 2**20)
    run = start(GROWS)
    with pytest.raises(AgentFault, match=r"stopped at step .*self\.d.*maxlen"):
        run.advance(3000)
    reached = run.steps
    assert len(run.moment().learner.d) == 1 + 500 * reached
    run.seek(0), run.seek(reached)
    assert run.steps == reached


@pytest.mark.parametrize(
    ("setup", "case", "reason"),
    [
        ("", "row = [i]; self.groups[0] = row; row.append(1)", "must be new"),
        ("", "row = [i]\nfor n in range(2): self.groups[n] = row", "must be new"),
        ("", "self.rows[0] = self.rows[1].copy(); self.a.append((i, i))", "self.a holds values"),
        ("self.names = {'up': 1}", "self.note(len(self.names))", "self.names holds a str"),
        ("self.both = ['a', self.a]", "self.a.append(i)", "holds a container that another"),
    ],
)
def test_what_could_differ_is_interpreted(write, setup, case, reason):
    run = juggler(write, [case], setup=setup)()
    run.advance(2)
    assert re.search(reason, run.interpreted_because)


def test_act_may_read_what_only_learn_puts_in(write):
    text = """
        from fogwalk.learning import Agent
        class Mine(Agent):
            def setup(self, task): self.model, self.copied, self.total = {}, [], 0
            def act(self, seen, rng):
                keys = list(self.model)
                if keys:
                    self.copied.append(keys[-1])
                    obs, action = self.copied[-1]
                    self.total += action
                return 1
            def learn(self, step): self.model[step.seen.obs, step.action] = step.reward
        """
    run = fw.Run("maze", write("mine.py", text))
    run.advance(5)
    assert (run.interpreted_because, run.moment().learner.total) == (None, 4)


def test_only_a_factory_that_always_gives_the_same_is_copied():
    size, made, rng = 4, [], np.random.default_rng(0)
    assert is_constant(lambda: np.full(size, 0.5))
    assert is_constant(lambda: defaultdict(lambda: [0.0 for _ in range(size)]))
    assert not is_constant(lambda: made)
    assert not is_constant(lambda: len(made))
    assert not is_constant(lambda: rng.random())
    assert not is_constant(lambda: defaultdict(lambda: rng.random()))


def test_a_save_from_when_containers_were_interpreted_replays():
    fixtures = Path(__file__).parent / "fixtures"
    run = fw.Run.load(fixtures / "interpreted-dict.fogwalk", agent=fixtures / "interpreted_dict.py")
    saved = run.digest()
    run.seek(100)
    run.seek(400)
    assert (run.digest(), len(run.moment().learner.episode)) == (saved, 400)
    assert "the version that saved this run" in run.interpreted_because
