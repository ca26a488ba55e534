import re
from pathlib import Path


def test_the_manuals_file_runs(run):
    manual = (Path(__file__).parents[2] / "docs" / "experiments.md").read_text(encoding="utf-8")
    text = re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1]
    report = run(f'{text}[[figures]]\nname = "table"\nkind = "table"', runs=2)
    assert (report.results.done, report.results.failures) == (4 * 4 * 2, {})
    assert [len(claim.findings) for claim in report.claims] == [2]
