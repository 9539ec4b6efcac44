"""Spreads work over the cores without reading ahead further than it must."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from joblib import cpu_count

T = TypeVar("T")
R = TypeVar("R")

_MAX_THREADS = 8  # More only fight over the interpreter.
_PIXELS_AHEAD = 100_000_000


def in_threads(
    function: Callable[[T], R], items: Iterable[T], pixels_in: Callable[[T], int]
) -> Iterator[R]:
    """Like `map`, in order. Decoders and models release the GIL, so threads are enough."""
    threads = min(cpu_count(), _MAX_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[tuple[Future[R], int]] = deque()
        for item in items:
            pending.append((pool.submit(copy_context().run, function, item), pixels_in(item)))
            while len(pending) > 3 * threads or sum(size for _, size in pending) > _PIXELS_AHEAD:
                yield pending.popleft()[0].result()
        while pending:
            yield pending.popleft()[0].result()
