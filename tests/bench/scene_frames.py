"""Milliseconds of CPU time to draw one 1400 × 900 frame of the scene.

"walking" redraws one moment as the agent moves, "learning" draws a new moment every frame, and
"panning" does that while the camera moves too. Taking each moment and its policy, which the
window does on another thread, is not counted.
"""

import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import pygame

from fogwalk.engine import Run
from fogwalk.scene.draw.theme import load_theme
from fogwalk.scene.scene import DrawOptions, Scene
from fogwalk.world import load_world

FRAMES = 15


def scattered_map(folder, side):
    cells = np.where(np.random.default_rng(0).random((side, side)) < 0.12, "#", ".")
    middle = side // 2
    cells[middle], cells[:, -1] = ".", "."
    cells[middle, middle], cells[-1, -1] = "S", "G"
    path = Path(folder) / f"{side}x{side}.txt"
    path.write_text("\n".join(map("".join, cells)))
    return load_world(path)


def frame_ms(run, overlays, unit, activity):
    scene, surface = Scene(run.world, load_theme("dark")), pygame.Surface((1400, 900))
    moment, times = run.moment(), []
    scene.draw(surface, moment, DrawOptions(overlays))
    if unit:
        scene.camera.zoom_by(unit / scene.camera.unit)
    for frame in range(FRAMES):
        if activity != "walking":
            run.advance(steps=100)
            moment = run.moment()
            if "policy" in overlays:
                moment.policy()
        if activity == "panning":
            scene.camera.pan_by(3, 2)
        began = time.process_time()
        scene.draw(surface, moment, DrawOptions(overlays, progress=frame / FRAMES))
        times.append(time.process_time() - began)
    return 1000 * statistics.median(times)


def main():
    with tempfile.TemporaryDirectory() as folder:
        large = [scattered_map(folder, side) for side in (512, 1024)]
    cases = [(load_world(name), None) for name in ("store-a", "office", "parr-russell")]
    cases += [(world, unit) for world in large for unit in (None, 12.5)]
    print(f"{'world':24}{'overlays':16}  walking learning  panning")
    for world, unit in cases:
        run = Run(world, "q-learning")
        run.advance(steps=200_000)
        for overlays in (), ("heat",), ("wedges", "policy"):
            activities = "walking", "learning", "panning"
            times = "".join(f"{frame_ms(run, overlays, unit, each):9.1f}" for each in activities)
            print(f"{world.name + (', zoomed' if unit else ''):24}{' '.join(overlays):16}{times}")


if __name__ == "__main__":
    main()
