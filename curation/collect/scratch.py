"""Datasets that steps work on for a moment, and that nobody will want to go back to."""

from collections.abc import Iterator
from contextlib import contextmanager

import fiftyone as fo

from agenticvision.engine.edit import editing


@contextmanager
def scratch_dataset() -> Iterator[fo.Dataset]:
    """Yields an empty dataset, and deletes it afterwards. Steps on it save no versions."""
    dataset = fo.Dataset()
    try:
        with editing(dataset) as edit:
            edit.begin()  # Steps join this edit, which has found nothing to save.
            yield dataset
    finally:
        dataset.delete()
