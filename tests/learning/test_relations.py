"""Relations between symbols, as one run hands them to another."""

import numpy as np
import pytest

from fogwalk.errors import FogwalkError
from fogwalk.learning.handover import payload_from_json
from fogwalk.learning.relations import MOST_SYMBOLS, Relations

EVERYWHERE = np.argwhere(np.ones((40, 30)))
CELLS = {"fish": [[0, 0]], "meat": [[4, 0], [10, 7]], "tea": [[20, 0]], "rice": [[39, 29]]}


def of(cells=CELLS, mirrored=False):
    def placed(points):
        return abs(np.array(points) - [39 * mirrored, 0])

    named = {name: placed(points) for name, points in cells.items()}
    return Relations.of_map(named, placed([[0, 29]]), EVERYWHERE)


def counts(relations, one, other):
    found = relations.found[relations.names.index(one), relations.names.index(other)]
    return {(int(across), int(down)): found[down, across] for down, across in np.argwhere(found)}


def test_pairs_of_cells_are_counted_by_their_bands():
    # 4 across and 0 down; 10 across and 7 down.
    assert counts(of(), "fish", "meat") == {(1, 0): 5000, (3, 2): 5000}
    assert counts(of(), "meat", "fish") == counts(of(), "fish", "meat")
    assert of(mirrored=True) == of()


def test_maps_add_up_by_name():
    both = of() + of({"milk": [[5, 5]], "meat": [[0, 0]], "fish": [[3, 1]]})
    assert (both.maps, both.names) == (2, ("fish", "meat", "tea", "rice", "milk"))
    assert counts(both, "fish", "meat") == {(1, 0): 15000, (3, 2): 5000}
    assert not both.log_odds[both.names.index("tea"), both.names.index("milk")].any()


def test_the_odds_peak_where_the_symbol_lay_and_sharpen_with_more_maps():
    one, three = of().log_odds[0, 2], (of() + of() + of()).log_odds[0, 2]
    assert np.unravel_index(one.argmax(), one.shape) == (0, 6)
    assert three[0, 6] > one[0, 6] > 0 > one[5, 1] > three[5, 1]


def test_the_controls():
    reversed_ = of().controlled("reversed", 0)
    assert counts(reversed_, "fish", "meat") == counts(of(), "fish", "rice")
    assert counts(reversed_, "fish", "tea") == counts(of(), "fish", "tea")
    shuffled = of().controlled("shuffled", 0)
    assert shuffled != of()
    assert (shuffled.found.sum(axis=(0, 1)) == of().found.sum(axis=(0, 1))).all()
    assert not of().controlled("goal-only", 0).log_odds.any()


def test_json_gives_them_back_and_damaged_json_is_refused():
    fields = of().as_json()
    assert payload_from_json(fields) == of()
    fields["data"]["names"].pop()
    with pytest.raises(ValueError, match="shape"):
        payload_from_json(fields)


def test_too_many_symbols_are_refused():
    with pytest.raises(FogwalkError, match="can hold 64 symbols"):
        of({str(number): [[0, 0]] for number in range(MOST_SYMBOLS + 1)})
