"""Where to draw the states of a world that has no map."""

from functools import cached_property

import numpy as np

from fogwalk.arrays import Floats, Ints
from fogwalk.world.core.model import Model
from fogwalk.world.core.sparse import distinct, owners

_PIVOTS = 50
_MOST_RELAXED = 1000  # relaxing looks at every pair of states
_RELAXING_PAIRS = 30_000_000


class Graph:
    def __init__(self, model: Model, given: Floats | None = None) -> None:
        self._model = model
        self._given = given

    @property
    def is_given(self) -> bool:
        """Whether the world itself says where its states are."""
        return self._given is not None

    @cached_property
    def edges(self) -> tuple[Ints, Ints]:
        """(from, to) for each pair of different states that some action links."""
        model = self._model
        before = owners(model.outcomes.first[:: model.actions]).astype(np.int64)
        tails, heads = np.divmod(
            distinct(before * model.states + model.outcomes.next_state), model.states
        )
        return tails[tails != heads], heads[tails != heads]

    @cached_property
    def positions(self) -> Floats:
        """[state, (x, y)], with y downwards. The longer side spans 0 to 1."""
        places = self._lay_out() if self._given is None else self._given
        places = places - places.min(axis=0)
        scaled: Floats = places / (places.max() or 1.0)
        return scaled

    def _lay_out(self) -> Floats:
        """Make distances on the page follow the number of steps between states."""
        from scipy.sparse import csgraph, csr_array

        states = self._model.states
        if states < 3:
            return np.column_stack([np.arange(states), np.zeros(states)])
        tails, heads = self.edges
        # A state linked to very many, such as one that restarts, would pull them all together.
        degree = np.bincount(np.concatenate([tails, heads]), minlength=states)
        length = np.maximum(1, np.maximum(degree[tails], degree[heads]) / (2 * degree.mean() + 1))
        links = csr_array((length, (tails, heads)), shape=(states, states))
        relax = states <= _MOST_RELAXED
        pivots = np.linspace(0, states - 1, states if relax else _PIVOTS).astype(int)
        apart = csgraph.dijkstra(links, directed=False, indices=pivots)
        apart[np.isinf(apart)] = apart[np.isfinite(apart)].max() + 1
        places = _project(apart[:: max(1, len(pivots) // _PIVOTS)])
        # States with the same neighbours would otherwise sit on one spot.
        places += np.random.default_rng(0).normal(0, 0.02 * places.std() + 1e-9, places.shape)
        return _widest_way(_relax(places, apart) if relax else places)


def _project(apart: Floats) -> Floats:
    """Brandes and Pich's pivot scaling, from the distances [pivot, state]."""
    centred = apart**2
    centred = centred - centred.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    _, axes = np.linalg.eigh(centred @ centred.T)
    places: Floats = centred.T @ axes[:, -2:]
    return places


def _relax(places: Floats, apart: Floats) -> Floats:
    """Stress majorisation: each state moves to where the others would have it, near ones most."""
    from scipy.spatial.distance import cdist

    pull = np.divide(1, apart, out=np.zeros_like(apart), where=apart > 0)
    weight = pull**2
    total = weight.sum(axis=1, keepdims=True)
    places = places * float(apart.mean() / cdist(places, places).mean())
    for _ in range(min(300, _RELAXING_PAIRS // apart.size)):
        push = pull / np.maximum(cdist(places, places), 1e-9)
        places = (
            weight @ places + push.sum(axis=1, keepdims=True) * places - push @ places
        ) / total
    return places


def _widest_way(places: Floats) -> Floats:
    """Turn the drawing so that it is wider than tall, like a screen."""
    _, axes = np.linalg.eigh(np.cov(places.T))
    turned: Floats = places @ axes[:, ::-1]
    return turned
