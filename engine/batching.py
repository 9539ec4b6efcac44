"""Gathers new samples into writes."""

import time
from collections.abc import Iterable, Iterator

import fiftyone as fo

_SAMPLES_PER_WRITE = 100
_SECONDS_BETWEEN_WRITES = 2


def write_batches(samples: Iterable[fo.Sample]) -> Iterator[list[fo.Sample]]:
    some: list[fo.Sample] = []
    began = time.monotonic()
    for sample in samples:
        some.append(sample)
        if len(some) == _SAMPLES_PER_WRITE or time.monotonic() - began > _SECONDS_BETWEEN_WRITES:
            yield some
            some, began = [], time.monotonic()
    if some:
        yield some
