"""Where numba works: in this process, or for the window in others. Asking needs no numba."""

import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from queue import LifoQueue

# Machine code, or what compiling raised, or None if the other process could not tell.
Answer = bytes | Exception | None
compile_lock = threading.Lock()  # held while numba works in this process
_meanwhile: ContextVar[Callable[[], float] | None] = ContextVar("meanwhile", default=None)


@contextmanager
def meanwhile(work: Callable[[], float]) -> Iterator[None]:
    """This thread does `work` while it waits for another process to compile.

    It returns the seconds until it is due again. If it raises, the compiling goes on regardless.
    """
    earlier = _meanwhile.set(work)
    try:
        yield
    finally:
        _meanwhile.reset(earlier)


@dataclass
class Order:
    request: bytes
    answer: Answer = None
    done: threading.Event = field(default_factory=threading.Event)

    def wait(self) -> Answer:
        work, rest = _meanwhile.get(), 0.0
        while not self.done.wait(rest if work else None) and work:
            rest = work()
        return self.answer


class CompileProcess:
    """It starts with its first order, and ends when its pipe closes, however we end.

    The newest order comes first, since the user may have moved on from the older ones.
    """

    def __init__(self) -> None:
        self._orders: dict[str, Order] = {}
        self._waiting: LifoQueue[Order | None] = LifoQueue()
        self._process: subprocess.Popen[bytes] | None = None
        self._lock, self._is_closed = threading.Lock(), False
        threading.Thread(target=self._serve, name="compiling", daemon=True).start()

    @property
    def is_unused(self) -> bool:
        return not self._orders

    def order(self, key: str, request: Callable[[], bytes]) -> Order:
        """Each key is compiled once, however many threads ask for it."""
        order = self._orders.get(key) or self._orders.setdefault(key, Order(request()))
        with self._lock:
            if self._is_closed:
                order.done.set()
            else:
                self._waiting.put(order)
        return order

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._waiting.put(None)
            if self._process:
                self._process.kill()

    def _serve(self) -> None:
        while order := self._waiting.get():
            if not order.done.is_set():
                order.answer, order.request = self._exchange(order.request), b""
                order.done.set()
        for order in self._orders.copy().values():
            order.done.set()
        self._stop()

    def _exchange(self, request: bytes) -> Answer:
        try:
            with self._lock:
                if self._is_closed:
                    return None
                if self._process and self._process.poll() is not None:
                    self._stop()
                process = self._process = self._process or _start()
            assert process.stdin and process.stdout
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            answer: Answer = pickle.load(process.stdout)
        except Exception:  # it did not start, or it died, or its answer cannot be unpickled
            self._stop()
            return None
        return answer

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


def _start() -> "subprocess.Popen[bytes]":
    """Not through multiprocessing, which would run the user's main script again."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "fogwalk.compile_server"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


_processes: dict[str, CompileProcess] | None = None
_choosing = threading.Lock()


@contextmanager
def in_other_processes() -> Iterator[None]:
    """Compiling holds the GIL for seconds, so a window would stutter."""
    global _processes
    processes: dict[str, CompileProcess] = {}
    _processes = processes
    try:
        yield
    finally:
        with _choosing:
            _processes = None
        for process in processes.values():
            process.close()


def process_for(purpose: str) -> CompileProcess | None:
    """None if we compile here. Each purpose has its own, so that one never waits for another."""
    with _choosing:
        if _processes is not None and purpose not in _processes:
            _processes[purpose] = CompileProcess()
        return _processes[purpose] if _processes else None
