import numpy as np
import pytest
from scipy.sparse import block_diag, csr_array, diags_array, eye_array, kron, random_array
from scipy.sparse.linalg import spsolve

import fogwalk as fw
from fogwalk.analysis import dissection, infinite_horizon


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(dissection, "_SMALLEST_PART", 6)
    monkeypatch.setattr(dissection, "_LARGEST_ROOM", 40)
    monkeypatch.setattr(dissection, "_WIDEST_FRONT", 150)
    monkeypatch.setattr(infinite_horizon, "_DISSECT_ABOVE", 0)


def one_way_streets(side, rng):
    line = diags_array([np.ones(side - 1)] * 2, offsets=[-1, 1])
    moves = csr_array(kron(line, eye_array(side)) + kron(eye_array(side), line))
    moves.data *= rng.random(moves.nnz) * (rng.random(moves.nnz) < 0.7) / 4
    moves.eliminate_zeros()
    return eye_array(side**2) - moves


@pytest.mark.parametrize("seed", range(5))
def test_it_solves_maps_with_islands_and_one_way_streets(seed):
    rng = np.random.default_rng(seed)
    system = csr_array(block_diag([one_way_streets(side, rng) for side in (21, 3, 9)]))
    truth = rng.normal(size=system.shape[0])
    found = dissection.solve_by_dissection(system, system @ truth, spsolve)
    assert found == pytest.approx(truth, abs=1e-11)


def test_a_system_that_is_no_map_is_factorised_whole():
    system = csr_array(eye_array(600) - random_array((600, 600), density=0.01, rng=0) / 20)
    with pytest.raises(dissection.NoNarrowCut):
        dissection.solve_by_dissection(system, np.ones(600), spsolve)
    assert system @ infinite_horizon.factorised(system, np.ones(600)) == pytest.approx(1)


def test_a_random_walk_along_a_corridor_takes_the_known_time(tmp_path):
    (path := tmp_path / "corridor.txt").write_text("S" + "." * 99 + "G")
    # n(n + 1) steps with a wall behind, and twice that since half the moves are sideways.
    assert fw.evaluate(path).mean_steps == pytest.approx(2 * 100 * 101)
