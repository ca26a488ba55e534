from pathlib import Path

import pytest

from fogwalk import load_world
from fogwalk.analysis.solver import kept_bounds
from fogwalk.cli import interrupts


def test_it_prints_the_bounds_and_keeps_them(fogwalk):
    result = fogwalk("solve tiger --work 100000 --json")
    assert (result["lower"], result["upper"]) == pytest.approx((19.371, 19.371), abs=2e-3)
    assert result["seconds"] > 0 and "cuts them after 100 steps" in result["notes"][0]
    assert kept_bounds(load_world("tiger")).lower >= result["lower"]
    assert "lower     −1.95\n" in fogwalk("solve tiger --horizon 2 --work 100000")


def test_the_policy_replaces_only_its_own_earlier_file(fogwalk):
    fogwalk("solve tiger --work 0 --out plan.alpha")
    fogwalk("solve tiger --work 100000 --out plan.alpha")
    tigers = Path("plan.alpha").read_text()
    assert tigers.count("\n\n") == 5
    assert "made from something else" in fogwalk("solve maze --out plan.alpha", fails=True)
    assert Path("plan.alpha").read_text() == tigers
    fogwalk("solve maze --out plan.alpha --force")
    assert Path("plan.alpha").read_text().count("\n\n") == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--out plan.txt", "End the name in .alpha"),
        ("--out plan.alpha --horizon 9", "Solve without a horizon"),
        ("--discount 1", "out of reach"),
    ],
)
def test_it_refuses_before_searching(fogwalk, options, message):
    assert message in fogwalk(f"solve office --seconds 1000 {options}", fails=True)


def test_ctrl_c_gives_the_bounds_and_the_policy_so_far(fogwalk, monkeypatch):
    def interrupted(work, status):
        work(lambda share: share > 1e-5)
        assert status(0.5)[0].startswith("From ")
        raise interrupts.Interrupted(is_at_rest=True)

    monkeypatch.setattr(interrupts, "wait_for", interrupted)
    said = fogwalk("solve office --work 1000000000 --out plan.alpha", fails=True)
    assert "bounds so far" in said and said.endswith("130")
    assert Path("plan.alpha").stat().st_size
