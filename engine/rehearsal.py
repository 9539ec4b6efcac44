"""Lets a step be tried for a preview or an answer, so that it leaves nothing behind."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

_is_rehearsal: ContextVar[bool] = ContextVar("is_rehearsal", default=False)


def is_rehearsal() -> bool:
    """Whether the running step is only being tried. It then learns nothing and saves no view."""
    return _is_rehearsal.get()


@contextmanager
def rehearsing() -> Iterator[None]:
    token = _is_rehearsal.set(True)
    try:
        yield
    finally:
        _is_rehearsal.reset(token)


@contextmanager
def scratch_copy(samples: SampleCollection) -> Iterator[fo.Dataset]:
    """Yields a dataset to rehearse on, whose samples have the same ids, and then deletes it."""
    scratch = samples.clone()
    try:
        with rehearsing():
            yield scratch
    finally:
        scratch.delete()
