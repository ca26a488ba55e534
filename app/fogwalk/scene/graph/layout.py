"""Where a graph's nodes stand, and which arrows leave each."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fogwalk.arrays import Bools, Floats, Ints
from fogwalk.engine import Moment
from fogwalk.formatting import figure, signed
from fogwalk.scene.draw import glyphs
from fogwalk.scene.draw.shapes import Point
from fogwalk.scene.draw.text import shorten
from fogwalk.scene.draw.theme import Colour, Theme
from fogwalk.scene.graph.bearings import compass_places, named_bearings
from fogwalk.scene.legend import Key
from fogwalk.scene.overlay.fill import Fill
from fogwalk.scene.overlay.options import DrawOptions
from fogwalk.scene.overlay.places import Place, place_of
from fogwalk.scene.painter import WorldLayout, clockwise, paid_on_ending
from fogwalk.world import World
from fogwalk.world.core.sparse import owners

_MOST_ARROWS = 36  # past this, links are faint lines but for those of the node in focus
_MOST_LABELLED = 16  # past this, only the arrows of the node in focus are labelled
_LONG_LABEL = 12
_MOST_FROM_ONE = 10
_MOST_LINES = 4000
_FRACTIONS = {0.5: "½", 0.25: "¼", 0.75: "¾"}


@dataclass(frozen=True)
class Link:
    tail: int
    head: int
    chances: Floats  # by action
    label: str


class GraphLayout(WorldLayout):
    def __init__(self, world: World) -> None:
        assert world.graph is not None
        self.world, self.model = world, world.model
        self.is_small = self.model.states <= 24 and len(world.graph.edges[0]) <= _MOST_ARROWS
        self.radius = 0.23 if self.is_small else 0.3
        self.bearings = named_bearings(self.model.action_names)
        self.largest_unit = 230 if self.is_small else 120
        self._links: dict[int, list[Link]] = {}
        places = None if world.graph.is_given else compass_places(self.model, self.bearings)
        if places is None:
            places = world.graph.positions
            places = _spaced(places if self.is_small else _compact(places))
        margin = np.array([0.6, 0.6])
        self.labels_all = self.is_small and len(self.all_links) <= _MOST_LABELLED
        if self.is_small:
            links = self.all_links
            if any(len(link.label) > _LONG_LABEL for link in links):
                places *= 1.5
            margin[:] = (0.6, 0.9) if any(link.tail == link.head for link in links) else (0.5, 0.4)
        self.places: Floats = places - places.min(axis=0) + margin
        width, height = self.places.max(axis=0) + margin
        self.extent = float(width), float(height)

    def position(self, state: int) -> tuple[float, float]:
        x, y = self.places[state].tolist()
        return x, y

    def place(self, point: Point) -> Place | None:
        away = np.hypot(*(self.places - np.array(point)).T)
        nearest = int(away.argmin())
        return place_of(self.world, nearest) if away[nearest] < self.radius * 1.4 else None

    @cached_property
    def goals(self) -> Bools:
        """By state, whether it is an ending that counts as the goal."""
        outcomes = self.model.outcomes
        reached = np.zeros(self.model.states, bool)
        reached[outcomes.next_state[outcomes.reaches_goal]] = True
        return reached & self.model.terminal

    @cached_property
    def paying_exits(self) -> Bools:
        """By state, whether it is an ending that is not a goal, but always pays more than 0."""
        least, _ = paid_on_ending(self.model, np.arange(self.model.states), self.model.states)
        return self.model.terminal & ~self.goals & (least > 0)

    @cached_property
    def starts(self) -> Ints:
        """The states an episode may start in, unless that is too many to be worth marking."""
        starts = np.flatnonzero(self.model.start > 0)
        return starts if len(starts) <= max(4, self.model.states // 4) else starts[:0]

    @cached_property
    def lines(self) -> tuple[Ints, Ints]:
        """The links that give the graph its shape: the likely ones, and of those the shortest."""
        model, outcomes = self.model, self.model.outcomes
        tails = owners(outcomes.first[:: model.actions]).astype(np.int64)
        likely = (outcomes.probability >= 0.15) & ~model.terminal[tails]
        ends = np.sort([tails[likely], outcomes.next_state[likely]], axis=0)
        low, high = np.divmod(np.unique(ends[0] * model.states + ends[1]), model.states)
        length = np.hypot(*(self.places[low] - self.places[high]).T)
        order = np.argsort(length)[(length == 0).sum() :][: min(_MOST_LINES, 4 * model.states)]
        return low[order], high[order]

    @cached_property
    def all_links(self) -> list[Link]:
        return [link for state in range(self.model.states) for link in self.links(state)]

    def links(self, state: int) -> list[Link]:
        """The likeliest arrows out of a state."""
        if state not in self._links:
            self._links[state] = [] if self.model.terminal[state] else self._find_links(state)
        return self._links[state]

    def _find_links(self, state: int) -> list[Link]:
        model, outcomes = self.model, self.model.outcomes
        first = outcomes.first[state * model.actions : (state + 1) * model.actions + 1]
        each = slice(first[0], first[-1])
        heads, which = np.unique(outcomes.next_state[each], return_inverse=True)
        chances, rewards = np.zeros((2, len(heads), model.actions))
        np.add.at(chances, (which, owners(first)), outcomes.probability[each])
        np.add.at(
            rewards, (which, owners(first)), outcomes.probability[each] * outcomes.reward[each]
        )
        likeliest = np.argsort(-chances.max(axis=1), kind="stable")[:_MOST_FROM_ONE]
        return [
            Link(state, int(heads[i]), chances[i], self._label(chances[i], rewards[i]))
            for i in likeliest
        ]

    def _label(self, chances: Floats, rewards: Floats) -> str:
        """Such as "a, b ½ +2": the actions that lead this way, how surely, and for what reward."""
        alike: dict[str, list[str]] = {}
        for action in np.argsort(-chances, kind="stable")[: np.count_nonzero(chances)].tolist():
            chance, reward = round(chances[action], 9), rewards[action] / chances[action]
            words = [] if chance == 1 else [_FRACTIONS.get(chance) or figure(chance, 2)]
            words += [signed(reward)] if reward else []
            name = shorten(self.model.action_marks[action], 14)
            alike.setdefault(" ".join(words), []).append(name)
        lines = []
        for detail, names in alike.items():
            is_all = len(names) == self.model.actions > 2
            lines.append(f"{'any' if is_all else shorten(', '.join(names), 26)}  {detail}".strip())
        return "\n".join(lines if len(lines) <= 3 else [*lines[:2], "…"])

    def action_colours(self, theme: Theme) -> list[Colour]:
        return theme.action_colours(self.model.actions)

    def fill_hint(self, fill: Fill) -> str:
        names = [self.model.action_names[action] for action in self.wedge_order]
        return clockwise(names) if fill.by_action else ""

    @cached_property
    def wedge_order(self) -> list[int]:
        """The actions, clockwise from the top. Where they are directions, each lies its own way."""
        ways = [4 if way is None else way for way in self.bearings or ()]
        return np.argsort(ways, kind="stable").tolist() or list(range(self.model.actions))

    def arrow_keys(self, theme: Theme, size: int) -> list[Key]:
        if self.bearings:
            return [
                Key(glyphs.policy_arrow(size, way, glyphs.ARROW_SIZES, theme.text), shorten(a, 20))
                for a, way in zip(self.model.action_names, self.bearings, strict=True)
            ]
        pairs = zip(self.model.action_names[:16], self.action_colours(theme), strict=False)
        rings = [Key(glyphs.halo(size // 2 + 1, size / 4, c), shorten(a, 20)) for a, c in pairs]
        return [Key(None, "clockwise round each node:"), *rings]

    def keys(
        self, moment: Moment | None, options: DrawOptions, theme: Theme, size: int
    ) -> list[Key]:
        radius = size // 2
        keys = [Key(glyphs.agent(radius, theme), "agent")] if moment else []
        if len(self.starts):
            keys.append(Key(glyphs.start(radius + 1, theme), "start"))
        if self.goals.any():
            keys.append(Key(glyphs.goal(radius + 1, theme), "goal"))
        if self.paying_exits.any():
            keys.append(Key(glyphs.paying_exit(radius, theme), "pays and ends the episode"))
        if (self.model.terminal & ~self.goals & ~self.paying_exits).any():
            keys.append(Key(glyphs.ending(radius, theme), "ends the episode"))
        if options.changes is not None and moment and moment.axes:
            keys.append(Key(glyphs.halo(radius + 1, size / 7, theme.changed), "just learned"))
        whose = "arrows" if self.labels_all else "from the agent or the node pointed at"
        return [*keys, Key(None, f"{whose}: action, chance, reward")]


def _compact(places: Floats) -> Floats:
    """Draw stray nodes in, then turn and stretch the layout to fill a screen's shape."""
    places = places - np.median(places, axis=0)
    away = np.hypot(*places.T)[:, None]
    limit = 1.25 * np.quantile(away, 0.9)
    places = places * np.minimum(1, limit / np.maximum(away, 1e-9))
    turns = np.exp(1j * np.radians(np.arange(-45, 45, 5)))
    turned = min(
        (places @ [1, 1j] * turn for turn in turns),
        key=lambda at: np.ptp(at.real) * np.ptp(at.imag),
    )
    stretch = np.clip(1.5 * np.ptp(turned.imag) / (np.ptp(turned.real) or 1), 1, 1.5)
    return np.column_stack([turned.real * stretch, turned.imag])


def _spaced(places: Floats) -> Floats:
    """Scale a layout so that neighbours are about a unit apart, and part the nodes that touch."""
    from scipy.spatial import KDTree

    count = len(places)
    if count < 2:
        return places
    nearest = KDTree(places).query(places, k=[2])[0]
    places = places / max(
        float(np.median(nearest)), float(np.ptp(places)) / (1.6 * math.sqrt(count) + 2), 1e-9
    )
    for round_ in range(min(200, 600_000 // count)):
        one, other = KDTree(places).query_pairs(0.8, output_type="ndarray")[: 20 * count].T
        if not len(one):
            break
        # The nudge parts nodes that lie exactly on each other.
        turn = one + round_
        apart = places[one] - places[other] + 1e-3 * np.column_stack([np.cos(turn), np.sin(turn)])
        distance = np.hypot(*apart.T)[:, None]
        push = apart / distance * (0.9 - distance) * 0.4
        np.add.at(places, one, push)
        np.add.at(places, other, -push)
    return places
