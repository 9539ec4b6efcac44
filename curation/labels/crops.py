"""How labelled objects look, as vectors from the store that search uses too."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.search.embedding import EmbedObjectsTask
from agenticvision.engine.reports import Report
from agenticvision.engine.runner import finished_samples, run_tasks
from agenticvision.storage import database
from agenticvision.storage.labels import boxes_in, labels_in
from agenticvision.storage.search_entries import object_key
from agenticvision.storage.views import by_image, read_view
from agenticvision.vision.encoders import SIGLIP
from agenticvision.vision.pixels import Floats


class LabelAt(NamedTuple):
    sample_id: ObjectId
    id: ObjectId
    filepath: str
    area: float


def labels_by_class(samples: SampleCollection, field: str) -> dict[str, list[LabelAt]]:
    """The labels that the view shows."""
    found = defaultdict(list)
    for sample in read_view(by_image(samples), ["filepath", field]):
        for box in labels_in(sample.get(field)):
            if box.get("label") is not None:
                area = math.prod((box.get("bounding_box") or ())[2:])
                found[box["label"]].append(
                    LabelAt(sample["_id"], box["_id"], sample["filepath"], area)
                )
    return dict(found)


def typical(boxes: Sequence[LabelAt], count: int) -> list[LabelAt]:
    """Spread over the set, and from its larger half, where there is something to see."""
    least = sorted(box.area for box in boxes)[-max(len(boxes) // 2, min(count, len(boxes)))]
    clear = [box for box in boxes if box.area >= least]
    return [clear[i] for i in np.unique(np.linspace(0, len(clear) - 1, count).astype(int))]


def look_at(
    samples: SampleCollection, field: str, boxes: Collection[LabelAt], step: str
) -> tuple[dict[ObjectId, Floats], Report]:
    """A vector for each box, but for those whose image cannot be read."""
    wanted, ids = {box.id for box in boxes}, sorted({box.sample_id for box in boxes})
    dataset, task = database.dataset_of(samples), EmbedObjectsTask(SIGLIP.name, field, only=wanted)
    report = run_tasks(dataset, [task], "Looking at boxes", ids)
    keys = {
        box["_id"]: object_key(file.hash, box["bounding_box"])
        for sample, file in finished_samples(report, ids, [field])
        for box in boxes_in(sample.get(field))
        if box["_id"] in wanted
    }
    vectors = (vector for some in task.store.in_pieces(list(keys.values())) for vector in some)
    return dict(zip(keys, vectors, strict=True)), report


def looks_by_class(
    samples: SampleCollection, field: str, boxes: Mapping[str, Sequence[LabelAt]], step: str
) -> dict[str, Floats]:
    vectors, _ = look_at(samples, field, [box for some in boxes.values() for box in some], step)
    seen = {name: [vectors[b.id] for b in some if b.id in vectors] for name, some in boxes.items()}
    return {name: np.stack(rows) for name, rows in seen.items() if rows}
