"""How labelled objects look, as vectors from the store that search uses too."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import fiftyone as fo
import numpy as np
from bson import ObjectId

from agenticvision.curation.labels.survey import LabelRef
from agenticvision.curation.search.embedding import EmbedObjectsTask
from agenticvision.engine.reports import Skipped
from agenticvision.engine.runner import finished_samples, run_tasks
from agenticvision.storage.labels import boxes_in
from agenticvision.storage.search_entries import object_key
from agenticvision.vision.encoders import SIGLIP
from agenticvision.vision.pixels import Floats


class BoxVectors(NamedTuple):
    """A vector for each box by its id, and the images that could not be read."""

    vectors: dict[ObjectId, Floats]
    skipped: list[Skipped]


def embed_boxes(dataset: fo.Dataset, field: str, boxes: Collection[LabelRef]) -> BoxVectors:
    """Embeds the crops of these boxes, unless the store has them already."""
    if not boxes:
        return BoxVectors({}, [])
    box_ids = {box.id for box in boxes}
    sample_ids = sorted({box.sample_id for box in boxes})

    task = EmbedObjectsTask(SIGLIP.name, field, only=box_ids)
    run = run_tasks(dataset, [task], "Looking at boxes", sample_ids)

    keys = {
        box["_id"]: object_key(file.hash, box["bounding_box"])
        for sample, file in finished_samples(run, sample_ids, [field])
        for box in boxes_in(sample.get(field))
        if box["_id"] in box_ids
    }
    # A box that somebody has moved since it was embedded has a key that the store lacks.
    stored = task.store.known(list(keys.values()))
    keys = {box_id: key for box_id, key in keys.items() if key in stored}

    pieces = task.store.in_pieces(list(keys.values()))
    vectors = (vector for piece in pieces for vector in piece)
    return BoxVectors(dict(zip(keys, vectors, strict=True)), run.skipped)


def vectors_by_class(
    dataset: fo.Dataset, field: str, boxes: Mapping[str, Sequence[LabelRef]]
) -> dict[str, Floats]:
    """Returns a row for each box, by class. A class with no readable box is left out."""
    all_boxes = [box for class_boxes in boxes.values() for box in class_boxes]
    vectors = embed_boxes(dataset, field, all_boxes).vectors

    matrices = {}
    for name, class_boxes in boxes.items():
        rows = [vectors[box.id] for box in class_boxes if box.id in vectors]
        if rows:
            matrices[name] = np.stack(rows)
    return matrices
