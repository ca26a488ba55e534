"""Frames a second while drawing in the editor, in a real window with posted mouse events.

Run it as `python -m tests.bench.editor_frames [WORLD]`; the default is a 512×512 map.
"""

import os
import sys
import tempfile
import time

import numpy as np
import pygame

from fogwalk import Run
from fogwalk.scene.draw.theme import load_theme
from fogwalk.window.app import App
from fogwalk.window.editor import Editor
from fogwalk.window.platform.display import Display
from fogwalk.window.storage.settings import Settings
from fogwalk.window.ui import style
from fogwalk.world import WorldSource, load_world, world_from_source
from tests.bench.world_loading import scattered_map

FRAMES = 90


def main():
    source = WorldSource(text=scattered_map(512), format="map", file_name="512.map")
    world = load_world(sys.argv[1]) if sys.argv[1:] else world_from_source(source)
    sys.setswitchinterval(0.0002)
    style.create_context()
    style.apply(load_theme("dark"), 1)
    display = Display((1280, 720))
    app = App(display, Settings.load(), lambda: Run(world, "q-learning"))
    editor = next(mode for mode in app.bench.modes if isinstance(mode, Editor))

    def frame(kind=None, **event):
        began = time.perf_counter(), time.process_time()
        if kind:
            pygame.event.post(pygame.Event(kind, event))
        app.update()
        display.begin_frame(1 / 60)
        app.draw()
        display.end_frame(style.theme.panel)
        return time.perf_counter() - began[0], time.process_time() - began[1]

    def stroke(title, tool, button=1):
        while app.bench.session.has_jobs or not editor.view.preview.is_checked:
            frame()
        editor.view.tools.tool = tool
        way = [(480 + 3 * step, 220 + 3 * step) for step in range(FRAMES)]
        frame(pygame.MOUSEMOTION, pos=way[0])
        frame(pygame.MOUSEBUTTONDOWN, pos=way[0], button=button)
        wall, cpu = 1000 * np.transpose([frame(pygame.MOUSEMOTION, pos=at) for at in way])
        frame(pygame.MOUSEBUTTONUP, pos=way[-1], button=button)
        rate, slow = 1000 / wall.mean(), np.percentile(wall, 95)
        print(f"{title:20} {rate:4.0f} fps, 95% within {slow:3.0f} ms, {cpu.mean():3.0f} ms of CPU")
        editor.view.document.revert()

    while editor.view is None:
        app.bench.session.pause()
        app.bench.mode = editor.title
        frame()
    stroke("brush", "Brush")
    stroke("rectangle", "Rectangle")
    editor.view.map_view.canvas.scene.camera.zoom_by(12)
    stroke("brush, zoomed in", "Brush")
    stroke("pan, zoomed in", "Brush", button=3)
    app.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["FOGWALK_HOME"]:
        main()
