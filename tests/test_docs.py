"""The manual's examples, run in order as a reader would."""

import re
import shlex
import sys
from pathlib import Path

import pytest

from fogwalk import window
from fogwalk.cli import main
from fogwalk.experiment import list_experiments

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:as\s`([\w.]+)`:\n\n)?^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def needs_more_than_this_test_has(words):
    """Other people's files, or a whole paper's worth of runs: both have tests of their own."""
    is_paper = words[1:2] == ["experiment"] and words[2] in list_experiments()
    return is_paper or "hallway2.POMDP" in words or "arena.map" in words


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if "```" in page.read_text("utf-8") and page.stem != "experiments"],
    ids=lambda page: page.stem,
)
def test_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(window, "open_window", lambda start=None, **_: callable(start) and start())
    names = {}
    for file_name, language, text in BLOCK.findall(page.read_text("utf-8")):
        if file_name:
            Path(file_name).write_text(text, "utf-8")
        elif language == "python":
            exec(text, names)
        for line in re.findall(r"^(?:\$ )?(fogwalk\b.*)", text, re.MULTILINE):
            words = shlex.split(line, comments=True)
            if not needs_more_than_this_test_has(words):
                monkeypatch.setattr(sys, "argv", words)
                with pytest.raises(SystemExit) as stop:
                    main()
                assert not stop.value.code, line
        if text.startswith("$ "):  # the lines after the command quote its output
            printed = "".join(capsys.readouterr())
            for quoted in text.splitlines()[1:]:
                assert quoted.strip(". ") in printed
    if page.stem == "own-agent":
        assert list(Path("fading-results").glob("*.svg"))


def test_the_readme_lists_every_page():
    listed = re.findall(r"\(docs/([\w-]+\.md)\)", PAGES[0].read_text("utf-8"))
    assert set(listed) == {page.name for page in PAGES[1:]}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r'(?:\]\(|src=")([\w./-]*)(?:#([\w-]+))?[)"]', page.read_text("utf-8")
    ):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
