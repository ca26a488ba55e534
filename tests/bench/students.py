"""Agents as students first write them, with Python's own containers."""

import heapq
from collections import Counter, defaultdict, deque, namedtuple

import numpy as np

from fogwalk.learning import Agent, epsilon_greedy

Transition = namedtuple("Transition", "state action reward after done")


class DictDyna(Agent):
    def setup(self, task):
        self.q = task.table("observation", "action")
        self.model = {}

    def act(self, seen, rng):
        return epsilon_greedy(self.q[seen.obs], 0.1, rng)

    def update(self, s, a, r, s2, done):
        target = r if done else r + self.gamma * self.q[s2].max()
        self.q[s, a] += 0.1 * (target - self.q[s, a])

    def learn(self, step):
        s, a = step.seen.obs, step.action
        self.update(s, a, step.reward, step.next.obs, step.terminated)
        self.model[(s, a)] = (step.reward, step.next.obs, step.terminated)
        for _ in range(5):
            s, a = self.rng.choice(list(self.model.keys()))
            r, s2, done = self.model[(s, a)]
            self.update(s, a, r, s2, done)


class PairQ(Agent):
    def setup(self, task):
        self.q = {}

    def act(self, seen, rng):
        if rng.random() < 0.3:
            return rng.integers(self.actions)
        return max(range(self.actions), key=lambda a: self.q.get((seen.obs, a), 0))

    def learn(self, step):
        key = (step.seen.obs, step.action)
        future = max(self.q.get((step.next.obs, a), 0) for a in range(self.actions))
        old = self.q.get(key, 0)
        self.q[key] = old + 0.1 * (step.reward + step.discount * future - old)


class EpisodeList(Agent):
    """First-visit Monte Carlo."""

    def setup(self, task):
        self.q = defaultdict(lambda: np.zeros(task.actions))
        self.returns = defaultdict(list)
        self.episode = []

    def begin(self, seen):
        self.episode = []

    def act(self, seen, rng):
        if rng.random() < 0.5:
            return rng.integers(self.actions)
        return int(np.argmax(self.q[seen.obs]))

    def learn(self, step):
        self.episode.append((step.seen.obs, step.action, step.reward))
        if step.terminated or step.truncated:
            total, first = 0, {}
            for s, a, r in reversed(self.episode):
                total = r + self.gamma * total
                first[s, a] = total
            for (s, a), value in first.items():
                self.returns[s, a].append(value)
                self.q[s][a] = np.mean(self.returns[s, a][-50:])


class NStep(Agent):
    def setup(self, task):
        self.q = defaultdict(lambda: [0.0] * self.actions)
        self.window = deque(maxlen=4)

    def begin(self, seen):
        self.window.clear()

    def act(self, seen, rng):
        return epsilon_greedy(self.q[seen.obs], 0.2, rng)

    def learn(self, step):
        self.window.append((step.seen.obs, step.action, step.reward))
        while len(self.window) == self.window.maxlen or (step.terminated and self.window):
            target = sum(self.gamma**i * r for i, (_, _, r) in enumerate(self.window))
            if not step.terminated:
                target += self.gamma ** len(self.window) * max(self.q[step.next.obs])
            s, a, _ = self.window.popleft()
            self.q[s][a] += 0.1 * (target - self.q[s][a])


class Replay(Agent):
    def setup(self, task):
        self.q = task.table("observation", "action")
        self.buffer = deque(maxlen=10_000)

    def act(self, seen, rng):
        return epsilon_greedy(self.q[seen.obs], 0.2, rng)

    def learn(self, step):
        self.buffer.append(
            Transition(step.seen.obs, step.action, step.reward, step.next.obs, step.terminated)
        )
        batch = [self.buffer[i] for i in self.rng.integers(len(self.buffer), size=4)]
        for old in batch:
            target = old.reward + (0 if old.done else self.gamma * self.q[old.after].max())
            self.q[old.state, old.action] += 0.1 * (target - self.q[old.state, old.action])


class Curious(Agent):
    """Sarsa with a bonus for a first visit, and a history of observations for its state."""

    def setup(self, task):
        self.q = defaultdict(float)
        self.visited, self.tries = set(), Counter()
        self.history = deque(maxlen=2)
        self.previous = None

    def begin(self, seen):
        self.visited = {seen.obs}
        self.history.clear()
        self.history.append(seen.obs)
        self.previous = None

    def act(self, seen, rng):
        state = tuple(self.history)
        values = [self.q[state, a] + 1 / (1 + self.tries[state, a]) for a in range(self.actions)]
        top = max(values)
        return rng.choice([a for a in range(self.actions) if values[a] == top])

    def learn(self, step):
        pair = tuple(self.history), step.action
        self.tries[pair] += 1
        if self.previous is not None:
            before, reward = self.previous
            self.q[before] += 0.1 * (reward + self.gamma * self.q[pair] - self.q[before])
        self.previous = pair, step.reward + (0.0 if step.next.obs in self.visited else 0.01)
        self.visited.add(step.next.obs)
        self.history.append(step.next.obs)


class Sweeping(Agent):
    """Prioritised sweeping, with a dict of dicts for its model."""

    def setup(self, task):
        self.q, self.model, self.queue = {}, {}, []
        self.before = defaultdict(set)

    def row(self, s):
        if s not in self.q:
            self.q[s] = [0] * self.actions
        return self.q[s]

    def act(self, seen, rng):
        return epsilon_greedy(self.row(seen.obs), 0.1, rng)

    def error(self, s, a):
        r, s2, discount = self.model[s][a]
        return r + discount * max(self.row(s2)) - self.row(s)[a]

    def offer(self, s, a):
        priority = abs(self.error(s, a))
        if priority > 1e-4 and not any(x[1:] == (s, a) for x in self.queue[:8]):
            heapq.heappush(self.queue, (-priority, s, a))

    def learn(self, step):
        s, a = step.seen.obs, step.action
        self.model.setdefault(s, {})[a] = step.reward, step.next.obs, step.discount
        self.before[step.next.obs].add((s, a))
        self.offer(s, a)
        for _ in range(5):
            if not self.queue:
                break
            _, s, a = heapq.heappop(self.queue)
            self.q[s][a] += self.error(s, a)
            for earlier, move in self.before[s]:
                self.offer(earlier, move)
