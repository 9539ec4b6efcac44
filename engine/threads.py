"""Spreads work over the cores without reading ahead further than it must."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

import cv2
from joblib import cpu_count

T = TypeVar("T")
R = TypeVar("R")

_MAX_THREADS = 8  # More only fight over the interpreter.
_ITEMS_AHEAD_A_THREAD = 3
_MOST_PIXELS_AHEAD = 100_000_000


def in_threads(
    function: Callable[[T], R], items: Iterable[T], pixels_in: Callable[[T], int]
) -> Iterator[R]:
    """Works like `map`, in order. Decoders and models release the GIL, so threads are enough."""
    threads = min(cpu_count(), _MAX_THREADS)
    most_ahead = _ITEMS_AHEAD_A_THREAD * threads

    pool = ThreadPoolExecutor(threads)
    try:
        pending: deque[tuple[Future[R], int]] = deque()
        pixels_ahead = 0
        for item in items:
            pixels = pixels_in(item)
            pending.append((pool.submit(copy_context().run, function, item), pixels))
            pixels_ahead += pixels

            while len(pending) > most_ahead or pixels_ahead > _MOST_PIXELS_AHEAD:
                oldest, pixels = pending.popleft()
                pixels_ahead -= pixels
                yield oldest.result()

        while pending:
            oldest, _ = pending.popleft()
            yield oldest.result()
    finally:
        pool.shutdown(cancel_futures=True)  # A run that is stopped does not wait for its queue.


class _OpenCvOnOneCore:
    """A context in which OpenCV starts no threads of its own.

    On small pictures they spend more time waiting for work than doing it, on cores that our own
    threads need. The setting is the whole process's, so it comes back when the last user leaves.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._threads_before = 0

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._threads_before = cv2.getNumThreads()
                cv2.setNumThreads(1)
            self._users += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                cv2.setNumThreads(self._threads_before)


opencv_on_one_core = _OpenCvOnOneCore()
