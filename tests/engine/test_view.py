"""`seen.view`, `seen.cell` and errors of sight, as agents meet them."""

import numpy as np
import pytest

import fogwalk as fw
from fogwalk.analysis.belief import BeliefFilter
from fogwalk.errors import FogwalkError
from fogwalk.learning import FLOOR, UNSEEN, WALL, Agent
from fogwalk.world import WorldSource, world_from_source

SHOP = """
goal = "meat"
step_limit = 40
map = '''
#MM#..FF
#.......
..#.R.#.
S...R...
'''
[legend]
M = { symbol = "meat" }
F = { symbol = "fish" }
R = { symbol = "rug", wall = false }
[motion]
headings = true
slip = 0.2
"""
CONE = "[sight]\nradius = 2.5\nangle = 120\nnoise_symbols = 3\n"
ERRORS = "miss = 0.2\nmistake = 0.3\n"
VIEW = "[sensors]\nview = true\n"


def world(text):
    return world_from_source(WorldSource(text=text))


class Watcher(Agent):
    """Sums all that it is shown, in a way that depends on where each thing is."""

    def setup(self, task):
        self.total = 0
        self.tells_cell = task.tells_cell

    def note(self, seen):
        for row in range(seen.view.shape[0]):
            for column in range(seen.view.shape[1]):
                self.total = (31 * self.total + int(seen.view[row, column]) + 3) % 1_000_003
        for place in range(len(seen.symbols)):
            self.total += int(seen.symbols[place]) + 7 * int(seen.instances[place])
        if self.tells_cell:
            x, y = seen.cell
            self.total += x + 10 * y + 100 * seen.heading

    def act(self, seen, rng):
        self.note(seen)
        return rng.below(self.actions)

    def learn(self, step):
        self.note(step.next)


class Diarist(Agent):
    def setup(self, task):
        self.steps = []

    def act(self, seen, rng):
        return rng.below(self.actions)

    def learn(self, step):
        self.steps.append(step)


class Locator(Agent):
    def act(self, seen, rng):
        return seen.cell[0] % 2


def walk(text, steps, seed=0):
    """The last moment, and the percepts of its last steps with their states."""
    run = fw.Run(world(text), "random", seed)
    pairs = []
    for _ in range(0, steps, 200):
        run.advance(200)
        now = run.moment()
        pairs += [(move.state, now.percepts(move)[0]) for move in now.last(200)]
    return now, pairs


def test_a_view_turns_with_the_heading_and_has_wall_beyond_the_edge():
    shop = world(SHOP + "[sight]\nradius = 1.5\n")
    run, meat, fish = fw.Run(shop, "random"), 0, 1
    run.move("7,1N")
    facing_up = [[fish, fish, UNSEEN], [FLOOR, FLOOR, WALL], [WALL, FLOOR, WALL]]
    assert run.moment().seen.view.tolist() == facing_up
    run.move("7,1E")
    seen = run.moment().seen
    assert seen.view.tolist() == [[UNSEEN, WALL, WALL], [fish, FLOOR, FLOOR], [fish, FLOOR, WALL]]
    assert (seen.cell, seen.heading) == ((7, 1), 1)
    run.move("3,1W")
    assert run.moment().seen.view[0].tolist() == [WALL, FLOOR, meat]


def test_a_view_laid_on_the_map_is_the_map_and_agrees_with_the_list_of_symbols():
    now, pairs = walk(SHOP + CONE, 600)
    grid, noise = now.world.grid, now.world.symbols.names.index("noise")
    truth = np.where(grid.solid, WALL, FLOOR)
    truth.flat[now.noise_cells] = noise
    truth = np.where(grid.symbol_at >= 0, grid.symbol_at, truth).ravel()
    for state, seen in pairs:
        cells, shown = grid.view_on_map(state, seen.view)
        assert sorted(cells) == sorted(grid.seen_from(state))
        assert shown.tolist() == truth[cells].tolist()
        assert set(shown[shown >= 0]) | {noise} == set(seen.symbols) | {noise}
    assert any(noise in seen.view for _, seen in pairs)


@pytest.mark.parametrize("rules", [CONE, CONE + ERRORS, CONE + "miss = 0.2\n" + VIEW])
def test_compiled_and_interpreted_agents_see_the_same(rules):
    run = fw.Run(world(SHOP + rules), Watcher)
    slow = run.copy(interpreted=True)
    for each in (run, slow):
        each.advance(300)
    assert run.interpreted_because is None
    assert run.moment().learner.total == slow.moment().learner.total != 0


def test_only_maps_with_symbols_or_a_sight_section_have_a_view():
    assert fw.Run(fw.load_world("office"), "random").moment().seen.view.tolist() == [[UNSEEN]]
    plain = world('map = "S.G"\n[sight]\nradius = 1')
    assert fw.Run(plain, "random").moment().seen.view[1].tolist() == [WALL, FLOOR, FLOOR]


def test_the_cell_is_the_observed_one_even_with_a_memory():
    blurred = world('map = "S....G"\n[sensors]\nwrong_cell = 0.5')
    run = fw.Run(blurred, "random", memory=1)
    run.advance(100)
    now = run.moment()
    told = [(now.percepts(move)[0].cell[0], move) for move in now.last(100)]
    assert all(x == move.observation for x, move in told)
    assert any(x != move.state for x, move in told)


def test_asking_for_a_cell_that_is_not_observed_says_what_to_do():
    with pytest.raises(FogwalkError, match=r"seen.cell.*tells_cell"):
        fw.Run(fw.load_world("corner-shop"), Locator).advance(5)


@pytest.mark.parametrize(("need", "name"), [("needs_sight", "maze"), ("needs_cell", "corner-shop")])
def test_an_agent_is_refused_a_world_without_what_it_needs(need, name):
    needy = type("Needy", (Locator,), {need: True})
    with pytest.raises(FogwalkError, match="needs"):
        fw.Run(fw.load_world(name), needy)
    fw.Run(fw.load_world("store-a"), needy)


def test_symbols_are_missed_and_mistaken_as_often_as_the_file_says():
    now, pairs = walk(SHOP + CONE + ERRORS, 3000)
    symbols = now.world.symbols
    first, instances = symbols.sightings(now.noise_cells)
    errors = []  # how many symbols further on each was seen as, or -1
    for state, seen in pairs:
        reported = dict(zip(seen.instances, seen.symbols, strict=True))
        for instance in instances[first[state] : first[state + 1]]:
            symbol = reported.pop(instance, None)
            errors.append(
                -1 if symbol is None else (symbol - symbols.instance_symbol[instance]) % 4
            )
        assert not reported
    shares = np.bincount(np.array(errors) + 1) / len(errors)
    assert shares == pytest.approx([0.2, 0.5, 0.1, 0.1, 0.1], abs=0.03)
    for _, seen in pairs[:300]:
        assert set(seen.view[seen.view >= 0]) <= set(seen.symbols)


def test_a_missed_shelf_is_still_a_wall_and_a_missed_rug_is_floor():
    run = fw.Run(world(SHOP + "[sight]\nradius = 1.5\nmiss = 1"), "random")
    run.move("5,1N")
    seen = run.moment().seen
    assert seen.view.tolist() == [[FLOOR, FLOOR, WALL], [FLOOR] * 3, [FLOOR, FLOOR, WALL]]
    assert len(seen.symbols) == 0


def test_kept_percepts_outlive_rewinding_and_saving():
    run = fw.Run(world(SHOP + CONE + ERRORS), Diarist)
    run.advance(90)
    now = run.moment()
    expected = [[each.view.tolist() for each in now.percepts(move)] for move in now.last(90)]
    run.seek(20)
    run = fw.Run.from_bytes(run.to_bytes(), Diarist)
    run.seek(90)
    steps = run.moment().learner.steps
    assert [[step.seen.view.tolist(), step.next.view.tolist()] for step in steps] == expected
    assert steps[0].seen._replace(obs=0).cell == (0, 3)


class Gambler(Agent):
    """Goes to the goal only if it notices the sign at once."""

    has_memory = True

    def act(self, seen, rng):
        return 1 if len(seen.symbols) else 3


def test_each_trial_of_a_score_has_errors_of_its_own():
    legend = '[legend]\nX = { ends = true }\nM = { symbol = "sign" }\n'
    sign = world(f"map = '''\n#M#\nXSG\n'''\n{legend}[sight]\nmiss = 0.3")
    assert fw.Run(sign, Gambler).score(2000).goal_rate == pytest.approx(0.7, abs=0.04)


def test_where_the_view_is_observed_a_percept_tells_nothing_else():
    now, pairs = walk(SHOP + CONE + ERRORS + VIEW, 1000)
    told, states = {}, {}
    for state, seen in pairs:
        whole = seen.view.tobytes(), seen.instances.tobytes(), seen.symbols.tobytes()
        assert told.setdefault(seen.obs, whole) == whole
        assert seen.symbols.tolist() == sorted(set(seen.view[seen.view >= 0]))
        assert now.world.symbols.instance_symbol[seen.instances].tolist() == seen.symbols.tolist()
        states.setdefault(seen.obs, set()).add(state)
    assert len({whole[0] for whole in told.values()}) == len(told)
    assert max(map(len, states.values())) > 1


def test_an_observed_view_is_the_view_that_sight_gives_and_its_noise_stays_put():
    plain = CONE.replace("= 3", "= 0")
    (_, sensed), (_, observed) = (walk(SHOP + plain + more, 200) for more in ("", VIEW))
    for (state, one), (same, other) in zip(sensed, observed, strict=True):
        assert state == same
        assert one.view.tolist() == other.view.tolist()
    noisy = world(SHOP + CONE + VIEW)
    one, other = (fw.Run(noisy, "random", seed).moment().noise_cells for seed in (1, 2))
    assert one.tolist() == other.tolist()


def test_why_says_what_was_missed_and_mistaken():
    sure = "[sight]\nradius = 1.5\n"
    told = {}
    for rules in ("", "miss = 1", "mistake = 1", f"miss = 1\n{VIEW}"):
        run = fw.Run(world(SHOP.replace('"rug"', '"fish"') + sure + rules), "random")
        run.move("5,1N")
        run.advance(1)
        told[rules] = run.explain()
    assert told[""].view == [[FLOOR, FLOOR, 1], [FLOOR] * 3, [1, FLOOR, WALL]]
    assert not told[""].errors_of_sight
    assert told["miss = 1"].errors_of_sight == ["missed fish"] * 2
    assert told[f"miss = 1\n{VIEW}"].errors_of_sight == ["missed fish"] * 2
    assert "took fish for meat" in str(told["mistake = 1"])


def test_the_ideal_observer_allows_for_a_sign_that_was_missed():
    rows = "M#####\nS####S\n.####.\nG####G"
    legend = '[legend]\nM = { symbol = "sign" }\n[sensors]\nwalls = []\n'
    hall = world(f"map = '''\n{rows}\n'''\n{legend}[sight]\nradius = 1\nmiss = 0.5")
    observer, answers = BeliefFilter(hall), set()
    for seed in range(12):
        run, noticed = fw.Run(hall, "random", seed), False
        for looks in (1, 2, 3):
            noticed |= len(run.moment().seen.symbols) > 0
            states, chances = observer.after(run.episode_so_far())
            left = chances[states == 0].sum()
            assert left == pytest.approx(1 if noticed else 0.5**looks / (1 + 0.5**looks))
            answers.add(round(left, 3))
            run.steer("up")
    assert len(answers) == 4


def test_the_ideal_observer_cannot_tell_instances_apart_by_an_observed_view():
    legend = '[legend]\nM = { symbol = "sign" }\n'
    hall = world(f"map = '''\nM#M\nS#S\nG#G\n'''\n{legend}{VIEW}[sight]\nradius = 1")
    _, chances = BeliefFilter(hall).after(fw.Run(hall, "random").episode_so_far())
    assert chances.tolist() == [0.5, 0.5]


class Collector(Agent):
    def setup(self, task):
        self.walls = 0
        self.counts = task.table("symbol")

    def act(self, seen, rng):
        self.walls += int((seen.view == WALL).sum()) + seen.cell[0]
        for thing in seen.view.ravel():
            if thing >= 0:
                self.counts[thing] += 1
        return rng.below(self.actions)


def test_what_an_agent_made_of_its_views_is_carried_into_an_edited_map():
    old = fw.Run(world(SHOP), Collector).copy(interpreted=True)
    old.advance(60)
    new = fw.Run(world(SHOP.replace("#MM#..FF", "#MM...FF")), Collector, tables_from=old)
    assert new.moment().learner.walls == old.moment().learner.walls > 0
    assert new.tables["counts"].tolist() == old.tables["counts"].tolist()
