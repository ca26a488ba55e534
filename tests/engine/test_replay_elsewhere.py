"""A save's history replays on another computer, and an earlier release's where it did before.

The fixtures are frozen, and came from `rounded_runs`. For `native`, that was before there was
portable arithmetic, so `features.py` then took its functions from `math`.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array

import fogwalk as fw
from fogwalk import arithmetic
from fogwalk.learning import find_agent
from tests.engine import replay_saves
from tests.engine.rounded_runs import FEATURES, FOLDER, rounds_as_the_frozen_saves_did

PORTABLE = sorted(FOLDER.glob("portable/*.fogwalk"))
NATIVE = sorted([*FOLDER.glob("native/*.fogwalk"), *FOLDER.parent.glob("with-memory/*.fogwalk")])
_EXTENSIONS = np.show_config("dicts")["SIMD Extensions"].get("found", [])
OLD_LIBRARIES = {
    "NPY_DISABLE_CPU_FEATURES": " ".join(_EXTENSIONS),
    "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA,-FMA4",
    "OPENBLAS_CORETYPE": "Nehalem",
}
needs_same_rounding = pytest.mark.skipif(
    not rounds_as_the_frozen_saves_did(), reason="this computer's libraries round otherwise"
)


def short(path):
    return f"{path.parent.name}/{path.stem}"


def lost_histories(paths, **switches):
    command = [sys.executable, replay_saves.__file__, *paths]
    return subprocess.check_output(command, env=os.environ | switches, text=True).strip()


@pytest.mark.parametrize("path", PORTABLE, ids=short)
def test_a_portable_save_replays(path):
    assert replay_saves.replays(path)


def test_and_with_the_libraries_of_an_old_processor():
    # These would be compiled again, for the other table of native exponentials.
    slow = ("actor-critic", "features", "recurrent")
    assert lost_histories([p for p in PORTABLE if p.stem not in slow], **OLD_LIBRARIES) == "[]"


def test_and_compiled_for_an_old_processor():
    saves = [FOLDER / "portable" / "features.fogwalk"]
    assert lost_histories(saves, NUMBA_CPU_NAME="generic", **OLD_LIBRARIES) == "[]"


def test_the_functions_are_the_same_compiled_and_interpreted():
    compiled = fw.Run.load(FOLDER / "portable" / "features.fogwalk", FEATURES)
    runs = compiled, compiled.copy(interpreted=True)
    for run in runs:
        run.advance(steps=500)
    np.testing.assert_array_equal(*(run.moment().learner.results[:, :8] for run in runs))


def test_no_bundled_agent_calls_the_systems_functions():
    theirs = re.compile(r"\b(math|np)\.(exp|log|pow|a?(rc)?(sin|cos|tan)|hypot|erf|linalg|dot)")
    folder = Path(find_agent("sarsa").cls.act.__code__.co_filename).parent
    callers = [path.name for path in folder.glob("*.py") if theirs.search(path.read_text("utf-8"))]
    assert callers == ["_shopper_mind.py"]  # which only draws pictures


def test_a_plan_is_the_same_where_scipy_fuses(monkeypatch):
    rng = np.random.default_rng(0)
    matrix, vector = rng.normal(size=(9, 30)) * (rng.random((9, 30)) < 0.5), rng.normal(size=30)
    matrix[-1] = 0
    in_order = np.cumsum(matrix * vector, axis=1)[:, -1]
    np.testing.assert_array_equal(arithmetic.multiplier(csr_array(matrix))(vector), in_order)
    monkeypatch.setattr(arithmetic, "_fuses", lambda _: True)
    np.testing.assert_array_equal(arithmetic.multiplier(csr_array(matrix))(vector), in_order)


@needs_same_rounding
@pytest.mark.parametrize("path", NATIVE, ids=short)
def test_an_earlier_save_replays(path):
    assert replay_saves.replays(path)


@needs_same_rounding
def test_an_earlier_run_keeps_its_arithmetic_and_a_new_one_does_not_inherit_it():
    run = fw.Run.load(FOLDER / "native" / "features.fogwalk", FEATURES)
    run.advance(steps=100)
    again = fw.Run.from_bytes(run.to_bytes(), run.agent)
    again.seek(0)
    assert again.earliest == 0

    new = fw.Run.from_spec(run.spec)
    frozen = fw.Run.load(FOLDER / "portable" / "features.fogwalk", FEATURES)
    for each in (new, frozen, run):
        each.seek(400)
    assert new.digest() == frozen.digest() != run.digest()
