"""What can be found in a dataset, and which vector stands for each thing.

Nothing of this is stored: it is read off the dataset, and read again whenever that has changed. So
it is right after samples are added or deleted, after a clone and after `checkout`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import fiftyone as fo
import numpy as np
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from numpy.typing import NDArray

from agenticvision.storage.database import change_mark, dataset_of, sample_collection
from agenticvision.storage.labels import boxes_in
from agenticvision.storage.sample_state import HASH_PATH
from agenticvision.storage.samples import value_at
from agenticvision.storage.vector_matrix import Rows
from agenticvision.storage.vectors import NOT_EMBEDDED, VectorStore
from agenticvision.storage.views import ids_in, is_whole

_ID_TYPE = "S24"  # An id in hexadecimal, which takes a third of the memory of a Python string.


@dataclass(frozen=True)
class Entries:
    """One entry for each image, object or embedded frame. A video's frames are in time order.

    Attributes:
        sample_ids: The sample that each entry belongs to.
        ids: The id of the object, or else that of the sample.
        rows: Where its vector is in the store's memory, or `NOT_EMBEDDED`.
        spans: Shaped (N, 2): the seconds for which a frame stands. NaN for anything else.
    """

    sample_ids: NDArray[np.bytes_]
    ids: NDArray[np.bytes_]
    rows: Rows
    spans: NDArray[np.float64]

    def where(self, mask: NDArray[np.bool_]) -> "Entries":
        if mask.all():
            return self
        return Entries(self.sample_ids[mask], self.ids[mask], self.rows[mask], self.spans[mask])

    @property
    def embedded(self) -> "Entries":
        return self.where(self.rows != NOT_EMBEDDED)

    @property
    def unembedded_samples(self) -> list[ObjectId]:
        """The samples that have something still to embed."""
        sample_ids = np.unique(self.sample_ids[self.rows == NOT_EMBEDDED])
        return [ObjectId(sample_id.decode()) for sample_id in sample_ids]


def object_key(image_hash: str, box: Sequence[float]) -> str:
    """Returns the key of an object's vector. A box that is moved gets a new one."""
    coordinates = ",".join(f"{value:.4f}" for value in box)
    return f"{image_hash}#{coordinates}"


def entries_of(
    samples: SampleCollection, store: VectorStore, objects: str | None = None
) -> Entries:
    """Returns the entries that a view shows: of its files, or of its boxes in `objects`."""
    dataset = dataset_of(samples)
    marks = change_mark(dataset), store.change_mark()
    entries = _read_entries(dataset.name, store, objects, marks)
    if is_whole(samples):
        return entries

    shown_ids = np.array(ids_in(samples, objects), _ID_TYPE)
    return entries.where(np.isin(entries.ids, shown_ids))


@lru_cache(maxsize=8)
def _read_entries(name: str, store: VectorStore, objects: str | None, marks: object) -> Entries:
    """`marks` only key the cache."""
    dataset = fo.load_dataset(name)
    if objects:
        return _object_entries(dataset, store, objects)

    sample_ids = []
    hashes = []
    for sample in sample_collection(dataset).find({}, [HASH_PATH]):
        sample_ids.append(str(sample["_id"]))
        hashes.append(value_at(sample, HASH_PATH) or "")

    if dataset.media_type == "video":
        return _frame_entries(sample_ids, hashes, store)
    return _still_entries(sample_ids, sample_ids, store.rows_of(hashes))


def _object_entries(dataset: fo.Dataset, store: VectorStore, field: str) -> Entries:
    paths = [HASH_PATH, f"{field}.detections._id", f"{field}.detections.bounding_box"]
    sample_ids = []
    label_ids = []
    keys = []
    for sample in sample_collection(dataset).find({}, paths):
        sample_id = str(sample["_id"])
        image_hash = value_at(sample, HASH_PATH) or ""
        for detection in boxes_in(sample.get(field)):
            sample_ids.append(sample_id)
            label_ids.append(str(detection["_id"]))
            keys.append(object_key(image_hash, detection["bounding_box"]))
    return _still_entries(sample_ids, label_ids, store.rows_of(keys))


def _still_entries(sample_ids: list[str], ids: list[str], rows: Rows) -> Entries:
    no_spans = np.broadcast_to(np.nan, (len(rows), 2))
    return Entries(np.array(sample_ids, _ID_TYPE), np.array(ids, _ID_TYPE), rows, no_spans)


def _frame_entries(sample_ids: list[str], hashes: list[str], store: VectorStore) -> Entries:
    videos = [store.frames_of(video_hash) for video_hash in hashes]
    frame_counts = [len(video.rows) for video in videos]
    ids = np.repeat(np.array(sample_ids, _ID_TYPE), frame_counts)

    # The empty arrays give the shape to a dataset without videos.
    rows = np.concatenate([np.empty(0, np.int64), *(video.rows for video in videos)])
    spans = np.concatenate([np.empty((0, 2)), *(video.spans for video in videos)])
    return Entries(ids, ids, rows, spans)
