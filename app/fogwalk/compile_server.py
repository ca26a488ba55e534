"""The far end of `compiling.CompileProcess`."""

import os
import pickle
import threading
from queue import SimpleQueue
from typing import BinaryIO


def main() -> None:
    # Nothing else may touch the pipes. On Windows, loading a library even hangs while another
    # thread is reading standard input.
    source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for standard in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), standard)
    requests: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(source, requests), daemon=True).start()
    from fogwalk.machine_code import answer

    while True:
        pickle.dump(answer(requests.get()), sink)
        sink.flush()


def _listen(source: BinaryIO, requests: SimpleQueue[bytes]) -> None:
    try:
        while True:
            requests.put(pickle.load(source))
    finally:
        os._exit(0)  # the window has gone, so not even the work in hand is wanted


if __name__ == "__main__":
    main()
