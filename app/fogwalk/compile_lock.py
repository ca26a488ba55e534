"""Held while numba works. It is apart from `machine_code`, so that asking needs no numba."""

import threading

compile_lock = threading.Lock()
