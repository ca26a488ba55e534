import os
from pathlib import Path
from textwrap import dedent

import pytest

os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
# Kernels are keyed by their sources, so sharing them between test runs is safe, and quick.
os.environ.setdefault("FOGWALK_CACHE", str(Path(__file__).parents[1] / ".kernel_cache"))


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test gets empty user folders of its own."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("FOGWALK_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def public_data():
    """Other people's files with known answers, which are not ours to ship."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public test files are absent")
    return folder


@pytest.fixture
def write(tmp_path):
    """Writes dedented text to a file in a scratch folder, and gives its path."""

    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text).lstrip("\n"), "utf-8")
        return path

    return write
