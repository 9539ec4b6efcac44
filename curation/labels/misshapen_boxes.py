"""Finds degenerate boxes and slivers on the border, with no model and without changing anything."""

from collections import defaultdict
from dataclasses import dataclass

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.labels.issues import as_labelled
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.labels import labels_in
from agenticvision.storage.sample_state import STATE_FIELD, SampleState
from agenticvision.storage.schema import require_field
from agenticvision.storage.selections import select_label_ids
from agenticvision.storage.views import by_image, read_view
from agenticvision.vision.detection.box_shapes import misshapen
from agenticvision.vision.detection.findings import IssueKind
from agenticvision.vision.images import header_size

_ASSUMED_SIZE = (1000, 1000)  # That of an image whose size is neither stored nor readable.

_IdsBySample = dict[ObjectId, list[ObjectId]]


@dataclass(frozen=True)
class MisshapenBoxes:
    """How many boxes have one kind of fault, and a view that shows only those."""

    count: int
    view: SampleCollection


def find_misshapen_boxes(samples: SampleCollection, field: str) -> dict[IssueKind, MisshapenBoxes]:
    """Returns the view's "degenerate" boxes and its "sliver"s. A kind with none is left out."""
    dataset = dataset_of(samples)
    require_field(dataset, field, fo.Detections)

    found: dict[IssueKind, _IdsBySample] = defaultdict(lambda: defaultdict(list))
    for sample in read_view(by_image(samples), ["filepath", "metadata", STATE_FIELD, field]):
        boxes = labels_in(sample.get(field))
        size = _size_of(sample) if boxes else _ASSUMED_SIZE
        for index, box in enumerate(boxes):
            if finding := misshapen(as_labelled(box), size, index):
                found[finding.kind][sample["_id"]].append(box["_id"])

    return {
        kind: MisshapenBoxes(sum(map(len, ids.values())), select_label_ids(dataset, field, ids))
        for kind, ids in found.items()
    }


def _size_of(sample: Document) -> tuple[int, int]:
    if file := SampleState.of(sample).file:
        return file.width, file.height

    metadata = sample.get("metadata") or {}
    if metadata.get("width") and metadata.get("height"):
        return metadata["width"], metadata["height"]
    return header_size(sample["filepath"]) or _ASSUMED_SIZE
