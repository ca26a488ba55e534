"""Times the real window: start-up, frames, idling and fast-forward.

    python tests/bench/window.py [NAME ...]

It needs a display; `SDL_VIDEODRIVER=offscreen` gives software OpenGL without one. Each
measurement is a fresh process with empty user folders and a 1440×900 window. Times are by the
wall clock, so use a quiet machine.
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from functools import partial
from pathlib import Path

WARM_UP, SPAN, EDITS = 1.5, 4.0, 5
# World, agents, overlays and steps a second.
FRAME_CASES = {
    "store": ("store-a", ["symbol-importance"], (), 20),
    "store with overlays": ("store-a", ["q-learning"], ("wedges", "policy"), 1000),
    "two stores": ("store-b", ["symbol-transfer", "q-learning"], ("heat",), 1000),
    "shopper's mind": ("store-a", ["shopper"], ("map:Its map", "picture:Its guess"), 8),
    "recurrent's memory": ("office", ["recurrent"], ("memory",), 10),
    "office belief": ("office", ["onps"], ("belief", "policy"), 10),
    "graph flat out": ("parr-russell", ["sarsa"], ("heat", "policy"), float("inf")),
    "512 map": ("big", ["q-learning"], ("heat", "policy"), 1e5),
    "512 map panning": ("big", ["q-learning"], ("heat", "policy"), 1e5),
}
CASES = ["first ever start", "warm start", "edit", "lesson", *FRAME_CASES, "idle", "fast-forward"]


class Probe:
    """Runs `script(probe)` on a thread beside the real main loop, then closes the window."""

    def __init__(self, script):
        os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
        from fogwalk.window import main_loop, open_window
        from fogwalk.window.platform.display import Display

        self.frames, self.costs, self.app = [], [], None
        begin, end, serve = Display.begin_frame, Display.end_frame, main_loop._serve

        def begin_frame(display, seconds):
            self._began, self._used = time.time(), time.process_time()
            begin(display, seconds)

        def end_frame(display, background):
            end(display, background)
            self.frames.append((self._began, time.time()))
            self.costs.append(time.process_time() - self._used)

        def direct():
            try:
                print(script(self), flush=True)
            except Exception:
                traceback.print_exc()
            finally:
                self.app.is_closing = True

        def serve_and_direct(app, display):
            self.app = app
            threading.Thread(target=direct, daemon=True).start()
            serve(app, display)

        Display.begin_frame, Display.end_frame = begin_frame, end_frame
        main_loop._serve = serve_and_direct
        open_window()

    def wait_for(self, condition):
        while not condition():
            time.sleep(0.01)

    def show(self, world, agents, overlays, speed):
        from fogwalk import Run, load_world

        bench, session = self.app.bench, self.app.bench.session
        self.wait_for(lambda: session.moment and session.moment.steps and not session.is_replacing)
        world = load_world(big_map() if world == "big" else world)

        def begin():
            bench.overlays = overlays
            self.app.watch.playback.set_speed(speed)

        session.replace(lambda _: [Run(world, agent) for agent in agents], begin)
        self.wait_for(lambda: session.moment.world is world and session.moment.steps)
        self.wait_for(lambda: not session.is_replacing)
        time.sleep(WARM_UP)

    def frame_times(self, since):
        times = sorted(1000 * (end - began) for began, end in self.frames if end > since)
        if not times:
            return "no frames"
        rate = len(times) / (time.time() - since)
        median, slow = times[len(times) // 2], times[int(len(times) * 0.95)]
        cost = 1000 * sum(self.costs[-len(times) :]) / len(times)
        return (
            f"{rate:.0f} frames/s, median {median:.1f} ms, 95% under {slow:.1f} ms "
            f"({cost:.1f} ms of CPU, all threads)"
        )


def big_map():
    rows = [["#" if x % 16 == 8 and y % 32 < 24 else "." for x in range(512)] for y in range(512)]
    rows[0][0], rows[-1][-1] = "S", "G"
    path = Path(os.environ["FOGWALK_HOME"]) / "big.txt"
    path.write_text("\n".join(map("".join, rows)))
    return path


def start(probe):
    launched, session = float(os.environ["BENCH_LAUNCHED"]), probe.app.bench.session
    probe.wait_for(lambda: session.moment)
    shown = time.time()
    probe.wait_for(lambda: session.moment.steps)
    stepped = time.time()
    probe.wait_for(lambda: not session.is_replacing)
    return (
        f"window {probe.frames[0][1] - launched:.2f} s, map {shown - launched:.2f} s, "
        f"first step {stepped - launched:.2f} s, compiled {time.time() - launched:.2f} s; "
        f"meanwhile {probe.frame_times(shown)}"
    )


def edit(probe):
    """Saves a change to the starter agent, and waits for a step, and then for compiled steps."""
    from fogwalk import paths

    session, path = probe.app.bench.session, Path(os.environ["FOGWALK_HOME"]) / "mine.py"
    text = (paths.bundled("assets") / "starter_agent.py").read_text("utf-8")
    path.write_text(text, "utf-8")
    probe.show("store-a", [path], ("heat", "policy"), 20)
    first_steps, compiled, frames = [], [], []
    for _ in range(EDITS):
        time.sleep(2 * SPAN if not compiled else WARM_UP)  # nobody types faster
        old, saved = session.serials, time.time()
        path.write_text(text.replace("+= self.alpha", f"+= {saved / 1e10} * self.alpha"), "utf-8")
        probe.wait_for(lambda old=old: session.serials != old and session.moment.steps)
        first_steps.append(time.time() - saved)
        probe.wait_for(lambda: not session.is_replacing)
        compiled.append(time.time() - saved)
        frames += [1000 * (end - began) for began, end in probe.frames if end > saved]
    return (
        f"playing after {seconds(first_steps)}, compiled after {seconds(compiled)}; "
        f"meanwhile 95% of frames under {sorted(frames)[int(0.95 * len(frames))]:.1f} ms"
    )


def lesson(probe):
    """Goes through a lesson with nothing compiled, staying a little while at each scene."""
    bench, waits = probe.app.bench, []
    probe.wait_for(lambda: bench.lesson and bench.lesson.is_on_show)
    probe.wait_for(lambda: not bench.session.is_replacing)
    since = time.time()
    for number in range(2, len(bench.lesson.scene_titles) + 1):
        asked = time.time()
        bench.ui_queue.post(partial(bench.lesson.go, number))
        probe.wait_for(lambda n=number: bench.lesson.number == n and bench.lesson.is_on_show)
        waits.append(time.time() - asked)
        time.sleep(2 * SPAN)
    return f"scenes came after {seconds(waits)}; {probe.frame_times(since)}"


def seconds(times):
    return ", ".join(f"{each:.2f}" for each in times) + " s"


def frames(probe, case):
    probe.show(*FRAME_CASES[case])
    since, camera = time.time(), probe.app.watch.viewport.scene.camera
    post = probe.app.bench.ui_queue.post
    if "panning" in case:
        post(lambda: camera.zoom_by(12))
    while time.time() < since + SPAN:
        if "panning" in case:
            post(lambda: camera.pan_by(3, 2))
        time.sleep(1 / 60)
    return probe.frame_times(since)


def idle(probe):
    probe.show(*FRAME_CASES["store"])
    probe.app.bench.session.pause()
    time.sleep(WARM_UP)
    used = time.process_time()
    time.sleep(SPAN)
    return f"{(time.process_time() - used) / SPAN:.1%} of a core"


def fast_forward(probe):
    from fogwalk import Run

    session = probe.app.bench.session
    probe.show("store-a", ["q-learning"], ("heat",), float("inf"))
    began, steps = time.time(), session.moment.steps
    time.sleep(SPAN)
    watched = (session.moment.steps - steps) / (time.time() - began)
    shown = probe.frame_times(began)
    session.pause()
    time.sleep(WARM_UP)
    run = Run("store-a", "q-learning")
    run.advance(steps=steps)
    began = time.time()
    run.advance(steps=int(watched * SPAN))
    alone = watched * SPAN / (time.time() - began)
    return f"{watched / 1e6:.1f}M steps/s, {watched / alone:.0%} of {alone / 1e6:.1f}M; {shown}"


def measure(case):
    scripts = {"edit": edit, "lesson": lesson, "idle": idle, "fast-forward": fast_forward}
    if case in FRAME_CASES:
        Probe(lambda probe: frames(probe, case))
    else:
        Probe(scripts.get(case, start))


def main(cases):
    for case in cases:
        with tempfile.TemporaryDirectory() as home:
            is_cold = case in ("first ever start", "lesson")
            extra = {"FOGWALK_CACHE": f"{home}/cache"} if is_cold else {}
            # The first of two warm starts warms the cache.
            for attempt in range(2 if case == "warm start" else 1):
                launch = {"FOGWALK_HOME": f"{home}/{attempt}", "BENCH_LAUNCHED": str(time.time())}
                Path(launch["FOGWALK_HOME"]).mkdir()
                command = [sys.executable, __file__, "--measure", case]
                output = subprocess.check_output(command, env=os.environ | extra | launch)
        print(f"{case:22}{output.decode().strip()}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        measure(sys.argv[2])
    else:
        main(sys.argv[1:] or CASES)
