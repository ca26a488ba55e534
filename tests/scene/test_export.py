import numpy as np
import pytest
from PIL import Image, ImageSequence

from fogwalk import FogwalkError, Run, load_world
from fogwalk.scene import export
from fogwalk.scene.export import export_gif, export_png


def test_a_png_is_at_print_size(tmp_path):
    run = Run("grid-4x3", "q-learning")
    export_png(tmp_path / "a.png", run.world, run.moment(), overlays=["wedges:q", "policy"])
    with Image.open(tmp_path / "a.png") as image:
        assert image.width == 3000
        assert round(image.info["dpi"][0]) == 300
        assert image.getpixel((0, 0)) == (255, 255, 255)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"overlays": ["alising"]}, "Did you mean 'aliasing'"),
        ({"overlays": ["policy"]}, "a world without an agent"),
        ({"width": 10**6}, "cannot be 1000000 pixels wide"),
        ({"theme": "drak"}, "Did you mean 'dark'"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(tmp_path, options, message):
    with pytest.raises(FogwalkError, match=message):
        export_png(tmp_path / "a.png", load_world("cliff"), **options)
    assert not list(tmp_path.iterdir())


def test_a_gif_shows_the_frames_that_were_drawn_and_leaves_the_run_alone(tmp_path, monkeypatch):
    run = Run("grid-4x3", "q-learning")
    run.advance(steps=200)
    digest, drawn, convert = run.digest(), [], export._image
    monkeypatch.setattr(
        export, "_image", lambda surface: drawn.append(convert(surface)) or drawn[-1]
    )
    assert export_gif(tmp_path / "a.gif", run, overlays=["heat"], width=400)
    with Image.open(tmp_path / "a.gif") as image:
        frames = [np.asarray(frame.convert("RGB"), int) for frame in ImageSequence.Iterator(image)]
    assert len(frames) == len(drawn) > 3
    for frame, original in zip(frames, drawn, strict=True):
        assert np.abs(frame - np.asarray(original)).mean() < 2
    assert run.digest() == digest


def test_a_long_episode_skips_steps(tmp_path, monkeypatch):
    monkeypatch.setattr(export, "MOST_FRAMES", 20)
    shares = []
    export_gif(tmp_path / "a.gif", Run("store-a", "q-learning"), width=300, progress=shares.append)
    with Image.open(tmp_path / "a.gif") as image:
        assert 10 < image.n_frames <= 21
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_giving_up_keeps_the_earlier_file(tmp_path):
    (path := tmp_path / "a.gif").write_bytes(b"earlier")
    assert not export_gif(path, Run("cliff", "q-learning"), progress=lambda share: share > 0)
    assert path.read_bytes() == b"earlier"
    assert list(tmp_path.iterdir()) == [path]
