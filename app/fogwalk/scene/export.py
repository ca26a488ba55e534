"""The scene as a file: a picture at print size, or an episode as an animation."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

import pygame
from PIL import GifImagePlugin, Image, ImageChops
from pygame import Surface

from fogwalk.arguments import checked
from fogwalk.engine import Episode, Moment, Run
from fogwalk.engine.evaluation.recall import Recall
from fogwalk.errors import FogwalkError
from fogwalk.files import check_writable
from fogwalk.overwrite_guard import Kept, exporting, is_recorded, objection
from fogwalk.scene.draw.theme import load_theme
from fogwalk.scene.overlay.options import DrawOptions
from fogwalk.scene.overlay.registry import (
    check_overlays,
    chosen_overlays,
    default_overlays,
    needs_episode,
)
from fogwalk.scene.overlay.truth import truth_for
from fogwalk.scene.scene import Scene
from fogwalk.world import World

WIDTHS = range(200, 6001)
MOST_FRAMES = 600
_NATURAL_WIDTH = 900  # at which lettering has its size on screen
_DOTS_PER_INCH = 300
_CLEAR = 255  # the palette entry that lets the frame before show through
_FRAME_MS, _PAUSE_MS = 50, 1500


def check_picture(path: Path, world: World, width: int, force: bool) -> None:
    """Refuse before drawing, unless the file that is there may prove to be this very picture."""
    check_writable(path)
    if force or not (why := objection(path, world.name)):
        return
    with suppress(OSError, Image.DecompressionBombError), Image.open(path) as image:
        if image.width == width and not is_recorded(path):
            return
    raise Kept(path, why)


def export_png(
    path: Path,
    world: World,
    moment: Moment | None = None,
    *,
    overlays: Sequence[str] = (),
    theme: str = "light",
    width: int = 3000,
    episode: Episode | None = None,
    recall: Recall | None = None,
    force: bool = False,
) -> None:
    """Write a picture. For a run, `export_present` finds the `episode` and the `recall`."""
    image = _drawn(world, moment, overlays, theme, width, episode, recall)
    with exporting(Path(path), world.name, force, costly=True) as file:
        image.save(file, "PNG", dpi=(_DOTS_PER_INCH, _DOTS_PER_INCH))


def export_present(path: Path, run: Run, *, overlays: Sequence[str] = (), **look: Any) -> None:
    """`export_png` of a run's present step, with all that its overlays need."""
    moment, episode, recall = _present(run, overlays)
    export_png(path, run.world, moment, overlays=overlays, episode=episode, recall=recall, **look)


@checked
def picture(
    subject: Run | World,
    overlays: Sequence[str] | None = None,
    *,
    theme: str = "light",
    width: int = _NATURAL_WIDTH,
) -> Image.Image:
    """A world, or a run's present step, as a Pillow image. A run has default overlays."""
    overlays = [overlays] if isinstance(overlays, str) else overlays
    if isinstance(subject, World):
        return _drawn(subject, None, overlays or (), theme, int(width), None, None)
    if overlays is None:
        now = subject.moment()
        overlays = list(chosen_overlays(default_overlays(now), now).values())
    moment, episode, recall = _present(subject, overlays)
    return _drawn(subject.world, moment, overlays, theme, int(width), episode, recall)


def _present(run: Run, overlays: Sequence[str]) -> tuple[Moment, Episode | None, Recall | None]:
    check_overlays(overlays, moment := run.moment())
    episode = run.episode_so_far() if needs_episode(overlays) else None
    return moment, episode, run.recall() if "memory" in overlays else None


def _drawn(
    world: World,
    moment: Moment | None,
    overlays: Sequence[str],
    theme: str,
    width: int,
    episode: Episode | None,
    recall: Recall | None,
) -> Image.Image:
    check_overlays(overlays, moment)
    scene = _scene(world, theme, width)
    truth = truth_for(overlays, moment) if moment else None
    options = DrawOptions(tuple(overlays), episode=episode, recall=recall, truth=truth)
    surface = Surface((width, scene.height_for(width, moment, options)), 0, 32)
    scene.draw(surface, moment, options)
    return _image(surface)


def export_gif(
    path: Path,
    run: Run,
    *,
    overlays: Sequence[str] = (),
    theme: str = "light",
    width: int = 900,
    progress: Callable[[float], bool | None] | None = None,
    force: bool = False,
) -> bool:
    """Play a copy of the run from the start of its present episode to that episode's end.

    Each frame is written as it is drawn. A long episode skips steps to stay within MOST_FRAMES.
    `progress` gets the share done and may return True to give up, which writes nothing and
    returns False.
    """
    check_overlays(overlays, run.moment())
    scene = _scene(run.world, theme, width)

    def check(share: float) -> None:
        if progress and progress(share):
            raise _GivenUp

    try:
        with exporting(Path(path), run.world.name, force, costly=True) as file:
            shown: Image.Image | None = None
            for image, share in _frames(scene, run.copy(), tuple(overlays), width, check):
                check(share)
                file.writelines(_encoded(image, shown, _PAUSE_MS if share == 1 else _FRAME_MS))
                shown = image
            file.write(b";")
    except _GivenUp:
        return False
    return True


class _GivenUp(Exception):
    """Leaves `exporting` without putting the draft in place."""


def _frames(
    scene: Scene, run: Run, overlays: tuple[str, ...], width: int, check: Callable[[float], None]
) -> Iterator[tuple[Image.Image, float]]:
    """Each picture, and how far through the episode it is."""
    share = 0.0

    def keep_asking(_: int) -> None:
        check(share)

    first = max(run.earliest, run.steps - run.moment().episode_steps)
    episode = run.episodes + 1
    recall = run.recall(keep_asking) if "memory" in overlays else None
    run.seek_episode(episode, keep_asking)
    length = run.steps - first
    stride = -(-length // MOST_FRAMES)
    tweens = max(1, min(6, MOST_FRAMES // 3 // length))
    surface, so_far, truth = None, None, None
    for done in [0, *range(stride, length, stride), length]:
        run.seek(first + done, keep_asking)
        moment = run.moment()
        if moment.world is not scene.world:
            scene.set_world(moment.world)
        caption = f"{run.agent.labelled()} in {run.world.name}: episode {episode:,}, step {done:,}"
        if needs_episode(overlays) and done < length:  # by then, the next episode has begun
            so_far = run.episode_so_far()
        truth = truth_for(overlays, moment, truth)
        framed = DrawOptions(overlays, caption=caption, episode=so_far, recall=recall, truth=truth)
        surface = surface or Surface((width, scene.height_for(width, moment, framed)), 0, 32)
        for tween in range(1, tweens + 1) if done else [tweens]:
            # Just short of 1, the agent stands where its step ended, not at the next start.
            walked = min(tween / tweens, 0.999) if done else 1
            scene.draw(surface, moment, replace(framed, progress=walked, trail=done > 0))
            share = max(0, (done - 1 + tween / tweens) / length)
            yield _image(surface), share


def _scene(world: World, theme: str, width: int) -> Scene:
    if width not in WIDTHS:
        limits = f"{WIDTHS[0]} to {WIDTHS[-1]}"
        raise FogwalkError(f"A picture cannot be {width} pixels wide. Choose from {limits}.")
    return Scene(world, load_theme(theme), scale=max(0.75, width / _NATURAL_WIDTH))


def _image(surface: Surface) -> Image.Image:
    return Image.frombytes("RGB", surface.size, pygame.image.tobytes(surface, "RGB"))


def _encoded(image: Image.Image, shown: Image.Image | None, duration: int) -> list[bytes]:
    """One frame of a GIF: only the pixels that differ from `shown`, with a palette of their own."""
    changed = Image.new("L", image.size, 255)
    if shown:
        changed = reduce(ImageChops.lighter, ImageChops.difference(shown, image).split())
    box = changed.getbbox() or (0, 0, 1, 1)
    patch = image.crop(box).quantize(_CLEAR, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
    palette = bytes(patch.getpalette() or ())
    patch.putpalette(palette.ljust(3 * 256, b"\0"))
    header = [] if shown else GifImagePlugin.getheader(patch, info={"loop": 0})[0]
    patch.paste(_CLEAR, mask=changed.crop(box).point(lambda level: 0 if level else 255))
    return header + GifImagePlugin.getdata(
        patch, box[:2], duration=duration, disposal=1, transparency=_CLEAR, include_color_table=True
    )
