import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


def test_the_manuals_examples_make_one_experiment(run):
    pages = [(DOCS / name).read_text("utf-8") for name in ("experiment-file.md", "claims.md")]
    text = "".join(re.findall(r"```toml\n(.*?)```", "".join(pages), re.DOTALL))
    report = run(text, runs=2)
    assert (report.results.done, report.results.failures) == (4 * 4 * 2, {})
    assert [len(claim.findings) for claim in report.claims] == [2, 1]
    assert (report.folder / "meat.svg").exists()


@pytest.mark.parametrize("page", ["sweeps.md", "guesses.md"])
def test_the_examples_of_sweeps_and_guesses_run(run, page):
    for text in re.findall(r"```toml\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL):
        table = '[[figures]]\nname = "table"\nkind = "table"\n'
        report = run(text + table, guesses="[[guesses]]" in text)
        assert {claim.verdict for claim in report.claims} == {"holds"}
