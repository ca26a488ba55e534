"""Calls on a Dask cluster, through its client.

joblib's own Dask backend never reports a task whose worker died, and would wait for it for ever.
"""

import io
import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from itertools import islice
from pathlib import Path, PurePath
from typing import Any, TypeVar

import cloudpickle

from fogwalk.errors import FogwalkError

Answer = TypeVar("Answer")
_WATCH_SECONDS = 0.5
_RESTART_SECONDS = 60  # the least that a cluster is given to bring a worker back
_MOST_IN_BATCH = 16
_RESUME = "Finished runs are kept: run the experiment again once the cluster works."
_DROPPED = f"The cluster cancelled the work. {_RESUME}"


def answers_from(
    backend: Any, calls: Sequence[Callable[[], Answer]], batched: bool, check: Callable[[], None]
) -> Iterator[Answer]:
    """As they come. If some killed their workers, BrokenExecutor follows the other answers."""
    from distributed import KilledWorker

    executor = backend.client.get_executor(**{"pure": False, **backend.submit_kwargs})
    threads = sum(_workers(backend, check).values())
    size = min(_MOST_IN_BATCH, len(calls) // (8 * threads) + 1) if batched else 1
    batches = (calls[at : at + size] for at in range(0, len(calls), size))
    pending: set[Future[list[Answer]]] = set()
    death = None
    try:
        while True:
            # Enough in hand for a cluster that adapts to its load to grow.
            more = islice(batches, max(0, 64 + 4 * threads - len(pending)))
            pending |= {executor.submit(_call_all, _packed(batch)) for batch in more}
            if not pending:
                break
            done, pending = wait(pending, _WATCH_SECONDS, FIRST_COMPLETED)
            for future in done:
                try:
                    answers = future.result()
                except KilledWorker as error:
                    answers, death = [], error
                except CancelledError as error:
                    raise FogwalkError(_DROPPED) from error
                for answer in answers:
                    yield answer
                    check()
            if not done:
                threads = sum(_workers(backend, check).values())
    finally:
        executor.shutdown(wait=False)  # which cancels what is left
    if death:
        raise BrokenExecutor from death


def answer_alone(backend: Any, call: Callable[[], Answer], check: Callable[[], None]) -> Answer:
    """On one worker and no other, or Dask would let a deadly call kill several in turn."""
    from distributed import KilledWorker

    worker = next(iter(_workers(backend, check)))
    executor = backend.client.get_executor(pure=False, workers=[worker])
    future: Future[list[Answer]] = executor.submit(_call_all, _packed([call]))
    try:
        while not wait([future], _WATCH_SECONDS).done:
            if worker not in _workers(backend, check):
                raise BrokenExecutor
        return future.result()[0]
    except KilledWorker as error:
        raise BrokenExecutor from error
    except CancelledError as error:
        raise FogwalkError(_DROPPED) from error
    finally:
        executor.shutdown(wait=False)


class _ForAnySystem(cloudpickle.Pickler):  # type: ignore[misc]
    """Linux cannot unpickle a `Path` that Windows made, so paths travel as text."""

    def reducer_override(self, item: object) -> Any:
        if isinstance(item, PurePath):
            return _path_here, (item.as_posix(),)
        return super().reducer_override(item)


def _path_here(text: str) -> Path:
    return Path(text)


def _packed(calls: Sequence[Callable[[], Any]]) -> bytes:
    """They are unpacked inside the task, where Dask reports a failure instead of waiting."""
    _ForAnySystem(file := io.BytesIO()).dump(calls)
    return file.getvalue()


def _call_all(packed: bytes) -> list[Any]:
    return [call() for call in pickle.loads(packed)]


def _workers(backend: Any, check: Callable[[], None]) -> dict[str, int]:
    """Threads by address. Waits until there are some: as in joblib, a timeout of 0 is for ever."""
    patience = backend.wait_for_workers_timeout
    deadline = time.monotonic() + (max(patience, _RESTART_SECONDS) if patience else float("inf"))
    probe = None
    while True:
        check()
        try:
            if threads := backend.client.nthreads():
                return dict(threads)
            probe = probe or backend.client.submit(int, pure=False)  # an idle cluster never grows
        except (OSError, RuntimeError, AttributeError) as error:
            raise FogwalkError(f"The cluster's scheduler does not answer. {_RESUME}") from error
        if time.monotonic() > deadline:
            raise FogwalkError(f"The cluster has no workers left. {_RESUME}")
        time.sleep(_WATCH_SECONDS)
