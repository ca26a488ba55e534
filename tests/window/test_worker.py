from fogwalk.compiling import compile_lock
from fogwalk.window.platform import clock
from fogwalk.window.session.worker import Worker


def test_a_long_compile_is_not_taken_for_an_endless_loop(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(clock, "now", lambda: now[0])
    monkeypatch.setattr(clock, "start", lambda *_: None)
    worker = Worker(lambda: None)
    with worker.watched(30):
        with compile_lock:
            now[0] += 100
            assert not worker.is_stuck
        now[0] += 31
        assert worker.is_stuck
