"""Writes new class names onto labels, and onto the outlines and keypoints that go with them."""

from collections.abc import Mapping

import fiftyone as fo
from bson import ObjectId

from agenticvision.curation.labels.review import REVIEW
from agenticvision.storage.database import Document
from agenticvision.storage.labels import BOX_ID, LabelFields, labels_in
from agenticvision.storage.samples import in_chunks, read_samples, write_samples

Renamings = Mapping[ObjectId, Mapping[str, tuple[str | None, bool]]]
"""By sample and by label id: its new name or None to remove it, and whether that is in doubt."""


def rename(dataset: fo.Dataset, field: str, renamings: Renamings) -> None:
    names = LabelFields(field)
    stored = read_samples(dataset, list(renamings), [field, names.polygons, names.keypoints])
    for some in in_chunks(stored):
        updates = {
            sample["_id"]: {
                name: _renamed(value, renamings[sample["_id"]])
                for name, value in sample.items()
                if name != "_id" and value
            }
            for sample in some
        }
        write_samples(dataset, updates)


def _renamed(value: Document, wanted: Mapping[str, tuple[str | None, bool]]) -> Document | None:
    labels = labels_in(value)
    for label in list(labels):
        if not (verdict := wanted.get(str(label["_id"])) or wanted.get(label.get(BOX_ID, ""))):
            continue
        label["label"], in_doubt = verdict
        if in_doubt:
            label["tags"] = list(dict.fromkeys([*label.get("tags", ()), REVIEW]))
        if label["label"] is None:
            labels.remove(label)
    return None if "_id" in value and not labels else value
