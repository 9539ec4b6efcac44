"""The things that can be found in a dataset, and which vector stands for each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from bson import ObjectId
from numpy.typing import NDArray

from agenticvision.storage.database import Document
from agenticvision.storage.id_arrays import Ids, Places, id_array, object_ids, places_of
from agenticvision.storage.labels import boxes_in
from agenticvision.storage.sample_state import HASH_PATH
from agenticvision.storage.vectors import NOT_EMBEDDED, Rows, VectorStore


@dataclass(frozen=True)
class Entries:
    """One entry for each image, object or embedded frame. A video's frames are in time order.

    Attributes:
        sample_ids: The sample that each entry belongs to. `entries_of` sorts by them.
        ids: The id of the object, or else that of the sample.
        rows: Where its vector is in the store, or `NOT_EMBEDDED`.
        spans: Shaped (N, 2): the seconds for which a frame stands. NaN for anything else.
    """

    sample_ids: Ids
    ids: Ids
    rows: Rows
    spans: NDArray[np.float64]

    @classmethod
    def of(
        cls,
        sample_ids: Ids,
        rows: Rows,
        label_ids: Ids | None = None,
        spans: NDArray[np.float64] | None = None,
    ) -> "Entries":
        """What is not given takes no memory."""
        return cls(
            sample_ids,
            sample_ids if label_ids is None else label_ids,
            rows,
            np.broadcast_to(np.nan, (len(rows), 2)) if spans is None else spans,
        )

    @classmethod
    def joined(cls, pieces: Iterable["Entries"]) -> "Entries":
        """Joins the entries of different samples, and sorts them by the sample."""
        filled = [piece.columns for piece in pieces if len(piece.rows)]
        if not filled:
            return cls.of(id_array([]), np.empty(0, np.int64))

        whole = cls.of(
            **{name: np.concatenate([each[name] for each in filled]) for name in filled[0]}
        )
        is_sorted = (whole.sample_ids[:-1] <= whole.sample_ids[1:]).all()
        return whole if is_sorted else whole.at(np.argsort(whole.sample_ids, kind="stable"))

    @property
    def are_frames(self) -> bool:
        return len(self.rows) > 0 and not np.isnan(self.spans[0, 0])

    @property
    def columns(self) -> Document:
        """The arguments from which `of` makes these entries again."""
        columns: Document = {"sample_ids": self.sample_ids, "rows": self.rows}
        if self.ids is not self.sample_ids:
            columns["label_ids"] = self.ids
        if self.are_frames:
            columns["spans"] = self.spans
        return columns

    def at(self, places: Places) -> "Entries":
        return Entries.of(**{name: each.take(places, 0) for name, each in self.columns.items()})

    def where(self, mask: NDArray[np.bool_]) -> "Entries":
        return self if mask.all() else self.at(np.flatnonzero(mask))

    def of_samples(self, sample_ids: Iterable[str] | Ids) -> "Entries":
        """It is quick however many entries there are, since they are sorted."""
        return self.at(places_of(np.unique(id_array(sample_ids)), self.sample_ids))

    def equals(self, other: "Entries") -> bool:
        ours, theirs = self.columns, other.columns
        return ours.keys() == theirs.keys() and all(
            np.array_equal(ours[name], theirs[name]) for name in ours
        )

    @property
    def embedded(self) -> "Entries":
        return self.where(self.rows != NOT_EMBEDDED)

    @property
    def unembedded_samples(self) -> list[ObjectId]:
        """The samples that have something still to embed."""
        return list(object_ids(np.unique(self.sample_ids[self.rows == NOT_EMBEDDED])))


def object_key(image_hash: str, box: Sequence[float]) -> str:
    """Returns the key of an object's vector. A box that is moved gets a new one."""
    coordinates = ",".join(f"{value:.4f}" for value in box)
    return f"{image_hash}#{coordinates}"


@dataclass(frozen=True)
class EntryReader:
    """Makes entries of samples: of their boxes in `objects`, of their frames, or of themselves."""

    store: VectorStore
    objects: str | None
    is_video: bool

    @property
    def projection(self) -> Document:
        """The stage that makes of a sample what `entries` takes."""
        fields: Document = {"_hash": {"$ifNull": [f"${HASH_PATH}", ""]}}
        if self.objects:
            fields[f"{self.objects}.detections._id"] = True
            fields[f"{self.objects}.detections.bounding_box"] = True
        return {"$project": fields}

    def entries(self, samples: Sequence[Document]) -> Entries:
        if self.objects:
            return self._of_objects(samples, self.objects)

        sample_ids = id_array(str(sample["_id"]) for sample in samples)
        hashes = [sample["_hash"] for sample in samples]
        if not self.is_video:
            return Entries.of(sample_ids, self.store.rows_of(hashes))

        rows, spans = zip(*map(self.store.frames_of, hashes), strict=True)
        of_frames = np.repeat(sample_ids, list(map(len, rows)))
        return Entries.of(of_frames, np.concatenate(rows), spans=np.concatenate(spans))

    def _of_objects(self, samples: Sequence[Document], field: str) -> Entries:
        sample_ids = []
        label_ids = []
        keys = []
        for sample in samples:
            for detection in boxes_in(sample.get(field)):
                sample_ids.append(str(sample["_id"]))
                label_ids.append(str(detection["_id"]))
                keys.append(object_key(sample["_hash"], detection["bounding_box"]))
        return Entries.of(id_array(sample_ids), self.store.rows_of(keys), id_array(label_ids))
