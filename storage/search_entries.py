"""What can be found in a dataset or view.

It is read off the dataset, and brought up to date whenever that has changed. So it is right after
samples are added or deleted, after a clone and after `checkout`.
"""

import threading
import weakref
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache
from fiftyone.core.collections import SampleCollection

from agenticvision.storage.database import change_mark, dataset_of
from agenticvision.storage.entry_cache import current_entries
from agenticvision.storage.entry_table import Entries, object_key
from agenticvision.storage.id_arrays import Places, are_among, id_array, ids_of_view, places_of
from agenticvision.storage.vectors import VectorStore
from agenticvision.storage.views import box_ids_in, is_whole, stages_of, whole_samples

__all__ = ["Entries", "entries_of", "object_key"]


class _Shown(NamedTuple):
    """The places of a view's entries among those of its dataset."""

    among: weakref.ref[Entries]
    places: Places


_lock = threading.Lock()
_shown_by_view = LRUCache[object, _Shown](maxsize=4)


def entries_of(
    samples: SampleCollection, store: VectorStore, objects: str | None = None
) -> Entries:
    """Returns the entries that a view shows: of its files, or of its boxes in `objects`."""
    entries = current_entries(dataset_of(samples), store, objects)
    if is_whole(samples):
        return entries

    places = _remembered_places(samples, entries, objects)
    return entries if len(places) == len(entries.rows) else entries.at(places)


def _remembered_places(samples: SampleCollection, entries: Entries, objects: str | None) -> Places:
    """A filter may take the database seconds, and users try one query after another on it."""
    if samples._is_generated or samples._needs_frames():  # Their edits leave no mark on samples.
        return _places(samples, entries, objects)

    key = change_mark(dataset_of(samples)), objects, *stages_of(samples)
    with _lock:
        shown = _shown_by_view.get(key)
    if shown is None or shown.among() is not entries:
        shown = _Shown(weakref.ref(entries), _places(samples, entries, objects))
        with _lock:
            _shown_by_view[key] = shown
    return shown.places


def _places(samples: SampleCollection, entries: Entries, objects: str | None) -> Places:
    if objects:
        label_ids = np.sort(id_array(filter(None, box_ids_in(samples, objects))))
        return np.flatnonzero(are_among(entries.ids, label_ids))
    return places_of(ids_of_view(whole_samples(samples)), entries.sample_ids)
