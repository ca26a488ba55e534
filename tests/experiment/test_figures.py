import io
import re

from PIL import Image

AWKWARD = """
name = "<script>alert(1)</script>"
runs = 2
episodes = 5
points = 3
tasks = [{ name = "=精肉 $x^$", world = "store-a" }]
agents = [
    { name = "$\\\\nope$ 学習", agent = "q-learning", sweep = { alpha = [0.1, 0.5] } },
    { name = "Q", agent = "q-learning" },
]
figures = [
    { name = "曲線", log_x = true, log_y = true, measures = ["mean_steps"] },
    { name = "bars", kind = "bars" },
    { name = "sweep", kind = "sweep" },
    { name = "maps", kind = "maps" },
    { name = "heat", kind = "heat", agents = ["Q"], table = "q", at_steps = [0, 99] },
]
"""


def test_every_kind_is_drawn_and_names_stay_text(run):
    report = run(AWKWARD)
    for figure in report.results.plan.figures:
        stem = report.folder / figure.name
        assert stem.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
        assert b"<svg" in stem.with_suffix(".svg").read_bytes()
        picture = Image.open(io.BytesIO(stem.with_suffix(".png").read_bytes()))
        assert picture.width > 1000
        assert len(picture.getcolors(2**24)) > 100
    assert b"IPAex" in (report.folder / "曲線.pdf").read_bytes()

    page = report.page.read_text(encoding="utf-8")
    assert "<script>" not in page
    assert all(link.startswith(("#", "data:")) for link in re.findall('(?:src|href)="(.*?)"', page))
    assert page.count("<img") == 5
    assert "\n'=精肉" in (report.folder / "results.csv").read_text(encoding="utf-8-sig")
