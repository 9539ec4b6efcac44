"""Spreads work over the cores without reading ahead further than it must."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_MAX_THREADS = 8  # More only fight over the interpreter, and each holds a decoded image.


def in_threads(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, in order. Decoders and models release the GIL, so threads are enough."""
    threads = min(os.cpu_count() or 1, _MAX_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[R]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
