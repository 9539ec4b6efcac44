"""What can be found in a dataset, and which vector stands for each thing.

Nothing of this is stored: it is read off the dataset, and read again whenever that has changed. So
it is right after samples are added or deleted, after a clone and after `checkout`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import Any

import fiftyone as fo
import numpy as np
from fiftyone.core.collections import SampleCollection
from numpy.typing import NDArray

from agenticvision.storage import database
from agenticvision.storage.labels import boxes_in
from agenticvision.storage.sample_state import HASH_PATH, STATE_FIELD
from agenticvision.storage.vectors import VectorStore
from agenticvision.storage.views import ids_in, is_whole

_ID = "S24"


@dataclass(frozen=True)
class Entries:
    """A row for each image, object or embedded frame. A video's frames follow each other in time.

    Attributes:
        ids: Of the object, or else of the sample.
        rows: In the store's memory; -1 for what is not embedded yet.
        spans: Shaped (N, 2): the seconds for which a frame stands. NaN for anything else.
    """

    sample_ids: NDArray[np.bytes_]
    ids: NDArray[np.bytes_]
    rows: NDArray[np.int64]
    spans: NDArray[np.float64]

    def __getitem__(self, which: Any) -> "Entries":
        return replace(self, **{f.name: getattr(self, f.name)[which] for f in fields(self)})

    @property
    def missing(self) -> list[str]:
        """The ids of the samples that have something still to embed."""
        return [key.decode() for key in np.unique(self.sample_ids[self.rows < 0])]

    @property
    def embedded(self) -> "Entries":
        return self if self.rows.min(initial=0) >= 0 else self[self.rows >= 0]


def object_key(image_hash: str, box: Sequence[float]) -> str:
    return f"{image_hash}#{','.join(f'{value:.4f}' for value in box)}"


def entries_of(
    samples: SampleCollection, store: VectorStore, objects: str | None = None
) -> Entries:
    dataset = database.dataset_of(samples)
    marks = database.change_mark(dataset), store.change_mark()
    everything = _read(dataset.name, store, objects, marks)
    if is_whole(samples):
        return everything
    return everything[np.isin(everything.ids, np.array(ids_in(samples, objects), _ID))]


@lru_cache(maxsize=8)
def _read(name: str, store: VectorStore, objects: str | None, marks: object) -> Entries:
    dataset, wanted = fo.load_dataset(name), [HASH_PATH]
    if objects:
        wanted += [f"{objects}.detections.{name}" for name in ("_id", "bounding_box")]
    sample_ids, ids, keys = [], [], []
    for sample in database.sample_collection(dataset).find({}, wanted):
        sample_id = str(sample["_id"])
        key = ((sample.get(STATE_FIELD) or {}).get("file") or {}).get("hash", "")
        for box in boxes_in(sample.get(objects)) if objects else [None]:
            sample_ids.append(sample_id)
            ids.append(str(box["_id"]) if box else sample_id)
            keys.append(object_key(key, box["bounding_box"]) if box else key)
    if dataset.media_type != "video":
        spans = np.broadcast_to(np.nan, (len(keys), 2))
        return Entries(np.array(sample_ids, _ID), np.array(ids, _ID), store.rows_of(keys), spans)
    videos = [store.frames_of(key) for key in keys]
    repeated = np.repeat(np.array(ids, _ID), [len(rows) for rows, _ in videos])
    rows = np.concatenate([np.empty(0, np.int64), *(rows for rows, _ in videos)])
    return Entries(repeated, repeated, rows, np.vstack([np.empty((0, 2)), *(s for _, s in videos)]))
