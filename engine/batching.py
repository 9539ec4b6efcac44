"""Gathers new samples into writes."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

_SAMPLES_PER_WRITE = 100
_SECONDS_BETWEEN_WRITES = 2


def write_batches(samples: Iterable[T]) -> Iterator[list[T]]:
    """Yields a batch when it is full or has waited long enough, so that a kill costs little."""
    batch: list[T] = []
    started_at = time.monotonic()
    for sample in samples:
        batch.append(sample)
        is_overdue = time.monotonic() - started_at > _SECONDS_BETWEEN_WRITES
        if len(batch) == _SAMPLES_PER_WRITE or is_overdue:
            yield batch
            batch = []
            started_at = time.monotonic()
    if batch:
        yield batch
