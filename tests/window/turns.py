"""Stands in for the window's clock, so that a test goes the same way however busy the machine is.

Only one thread runs at a time. Before each frame every other thread has a turn, which lasts until
it waits or has reported a fixed amount of progress. Time passes only when frames are drawn.
"""

import math
import threading

from fogwalk.engine.debug import queries
from fogwalk.engine.replay.replayer import Pace
from fogwalk.window.lessons.prepared_scene import PreparedScene
from fogwalk.window.platform import clock
from fogwalk.window.session.worker import Worker

CHUNK_STEPS = 20_000
CHUNKS_A_TURN = 8


class Taker(threading.Thread):
    def __init__(self, work, hand_back):
        super().__init__(daemon=True)
        self.is_ready = lambda: True
        self.chunks, self.has_begun, self.has_ended = 0, False, False
        self.go, self._work, self._hand_back = threading.Semaphore(0), work, hand_back

    def run(self):
        self.go.acquire()
        self.has_begun = True
        try:
            self._work()
        finally:
            self.has_ended = True
            self._hand_back()

    def park(self, is_ready):
        self.is_ready = is_ready
        self._hand_back()
        self.go.acquire()


class Turns:
    def __init__(self, patch):
        self.now = 1000.0
        self.is_late = lambda: False  # asked at each turn: does the thread miss it?
        self._takers, self._back = [], threading.Semaphore(0)
        beat, note = Worker.beat, PreparedScene._note
        patch.setattr(clock, "now", lambda: self.now)
        patch.setattr(clock, "cpu_time", lambda: 0.0)
        patch.setattr(clock, "start", self._start)
        patch.setattr(clock, "wait", self._wait)
        patch.setattr(Worker, "beat", lambda worker: (beat(worker), self._count_chunk()))
        patch.setattr(PreparedScene, "_note", lambda *args: self._count_chunk() or note(*args))
        patch.setattr(queries, "thread_time", clock.cpu_time)
        patch.setattr(Pace, "learn", lambda pace, *_: setattr(pace, "steps", CHUNK_STEPS))

    @property
    def have_all_begun(self):
        return all(taker.has_begun for taker in self._takers)

    def pass_time(self, seconds):
        self.now += seconds
        for taker in self._takers:
            if taker.is_ready() and not self.is_late():
                taker.chunks = 0
                taker.go.release()
                self._back.acquire()
        self._takers = [taker for taker in self._takers if not taker.has_ended]

    def _start(self, work, name=None):
        self._takers.append(Taker(work, self._back.release))
        self._takers[-1].start()

    def _wait(self, event, seconds):
        until = math.inf if seconds is None else self.now + seconds

        def is_over():
            return event.is_set() or self.now >= until

        if not isinstance(taker := threading.current_thread(), Taker):
            while not is_over():
                self.pass_time(1 / 60)
        elif not event.is_set():
            taker.park(is_over)
        return event.is_set()

    def _count_chunk(self):
        taker = threading.current_thread()
        taker.chunks += 1
        if taker.chunks > CHUNKS_A_TURN:
            taker.park(lambda: True)
