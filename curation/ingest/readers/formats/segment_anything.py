"""The JSON of Segment Anything's SA-1B: a file for each image, with masks that have no class."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pydantic import FiniteFloat

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.formats.datumaro_json import Runs
from agenticvision.curation.ingest.readers.problems import Problems
from agenticvision.curation.ingest.readers.records import NO_CLASS, Entry, read_objects
from agenticvision.curation.ingest.readers.shapes import Annotation, Shape


class _Mask(Entry):
    segmentation: Runs
    predicted_iou: FiniteFloat | None = None
    stability_score: FiniteFloat | None = None


def read_segment_anything(delivery: Delivery) -> None:
    for path, content in delivery.json_files():
        if path not in delivery.understood and _looks_like_sa_1b(content):
            delivery.understood.add(path)
            name = str(content["image"]["file_name"])
            problems = Problems(delivery, path)
            shapes, is_partial = read_objects(problems, name, content["annotations"], _shapes)
            delivery.attach(name, Annotation(path, shapes, in_pixels=True), is_partial)


def _looks_like_sa_1b(content: Any) -> bool:
    match content:
        case {"image": {"file_name": _}, "annotations": [{"predicted_iou": _}, *_]}:
            return True
    return False


def _shapes(given: Any) -> Iterator[Shape]:
    mask = _Mask.model_validate(given)
    scores = mask.model_dump(exclude={"segmentation"}, exclude_none=True)
    yield replace(mask.segmentation.as_shape(NO_CLASS), attributes=scores)
