import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def test_the_manuals_examples_make_one_experiment(run):
    pages = [(DOCS / name).read_text("utf-8") for name in ("experiment-file.md", "claims.md")]
    text = "".join(re.findall(r"```toml\n(.*?)```", "".join(pages), re.DOTALL))
    report = run(text, runs=2)
    assert (report.results.done, report.results.failures) == (4 * 4 * 2, {})
    assert [len(claim.findings) for claim in report.claims] == [2, 1]
    assert (report.folder / "meat.svg").exists()
