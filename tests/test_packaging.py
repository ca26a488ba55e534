"""An editable install hides what a wheel would leave out."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_a_wheel_holds_every_folder_of_the_source():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    files = (ROOT / "app" / "fogwalk").rglob("*.py")
    found = {".".join(file.parent.relative_to(ROOT / "app").parts) for file in files}
    assert found - set(project["tool"]["setuptools"]["packages"]) == set()
