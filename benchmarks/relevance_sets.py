"""Labelled pictures, and the queries for things that are present in them or absent."""

import random
from dataclasses import dataclass, field
from pathlib import Path

import fiftyone as fo
import numpy as np
from numpy.typing import NDArray

from agenticvision.curation.search.embedding import EmbedTask
from agenticvision.vision.boxes import picture_of
from agenticvision.vision.images import load_image
from agenticvision.vision.pixels import Floats
from benchmarks.common import labelled_dataset

PRESENT, UNSURE, ABSENT = 1, 0, -1

_LEAST_SHARE_OF_A_FRAME = 0.01  # A smaller object counts as neither present nor absent.
_LEAST_SIDE_OF_A_CROP = 24
_MOST_CROPS = 45

_OFF_ROAD = (
    "a boat", "a ship", "a person swimming", "a ferry in fog", "a kayak", "an airplane", "a train",
    "a horse", "a cow", "an elephant", "a cat", "a pizza", "a surfboard", "a burning car",
    "a flooded road", "a tank", "a deer on the road", "a helicopter",
)  # fmt: skip
_OFF_WATER = (
    "a white van", "a bus", "a motorcycle", "an airplane", "a train", "a horse", "a cow", "a dog",
    "an elephant", "a cat", "a pizza", "a whale", "a burning ship", "a helicopter", "a shark",
    "a submarine", "an iceberg",
)  # fmt: skip
_VOC_NAMES = {
    "aeroplane": "airplane",
    "diningtable": "dining table",
    "motorbike": "motorcycle",
    "pottedplant": "potted plant",
    "sofa": "couch",
    "tvmonitor": "tv",
}


@dataclass(frozen=True)
class Source:
    """A labelled folder.

    Attributes:
        queries: The query for each class. Without them, it is "a" and the class's name.
        absent: Queries for what none of its pictures shows.
    """

    folder: str
    most_images: int = 200
    queries: dict[str, str] = field(default_factory=dict)
    absent: tuple[str, ...] = ()


FOR_TUNING = (
    Source("labelled/voc"),
    Source("labelled/coco128"),
    Source("labelled/traffic", queries={"car": "a car", "truck": "a truck"}, absent=_OFF_ROAD),
    Source("labelled/ships", queries={"Ship": "a ship"}, absent=(*_OFF_WATER, "a person swimming")),
)
FOR_REPORTING = (
    Source("labelled/coco_val2017"),
    Source(
        "labelled/swimmers",
        queries={"person": "a person swimming"},
        absent=(*_OFF_WATER, "a ship", "a ferry in fog"),
    ),
    Source(
        "field/motorway",
        most_images=60,
        queries={name: f"a {name}" for name in ("car", "bus", "van", "truck")},
        absent=_OFF_ROAD,
    ),
)


@dataclass(frozen=True)
class Pictures:
    """Whole frames or crops. `truth` has a row for each, and a column for each query."""

    name: str
    vectors: Floats
    queries: list[str]
    truth: NDArray[np.int8]


def read_source(source: Source, data: Path, task: EmbedTask) -> tuple[Pictures, Pictures]:
    """Returns a source's frames, and crops of some of their boxes."""
    with labelled_dataset(data / source.folder) as dataset:
        samples = list(dataset.exists("ground_truth").sort_by("filepath"))
        classes = dataset.distinct("ground_truth.detections.label")
    query_of = source.queries or {name: _plain_query(name) for name in classes}
    queries = [*query_of.values(), *source.absent]

    draw = random.Random(0)
    samples = draw.sample(samples, min(len(samples), source.most_images))
    frames = [task.embed([load_image(sample.filepath).pixels])[0] for sample in samples]
    frame_truth = [_truth_of_frame(sample, query_of, queries) for sample in samples]

    crops = []
    crop_truth = []
    for sample, box in _some_boxes(samples, query_of, draw):
        pixels = picture_of(box.bounding_box, load_image(sample.filepath).pixels)
        crops.append(task.embed([pixels])[0])
        crop_truth.append(_truth_of_crop(sample, box, query_of, queries))

    name = Path(source.folder).name
    return (
        Pictures(name, np.array(frames), queries, np.array(frame_truth, np.int8)),
        Pictures(f"{name} crops", np.array(crops), queries, np.array(crop_truth, np.int8)),
    )


def _plain_query(name: str) -> str:
    name = _VOC_NAMES.get(name, name)
    return f"{'an' if name[0] in 'aeiou' else 'a'} {name}"


def _truth_of_frame(sample: fo.Sample, query_of: dict[str, str], queries: list[str]) -> list[int]:
    truth = dict.fromkeys(queries, ABSENT)
    for box in sample.ground_truth.detections:
        if query := query_of.get(box.label):
            _, _, width, height = box.bounding_box
            is_plain = width * height >= _LEAST_SHARE_OF_A_FRAME
            truth[query] = max(truth[query], PRESENT if is_plain else UNSURE)
    return list(truth.values())


def _truth_of_crop(
    sample: fo.Sample, box: fo.Detection, query_of: dict[str, str], queries: list[str]
) -> list[int]:
    """The other objects of its frame may reach into a crop."""
    in_frame = _truth_of_frame(sample, query_of, queries)
    truth = [min(value, UNSURE) for value in in_frame]
    truth[queries.index(query_of[box.label])] = PRESENT
    return truth


def _some_boxes(
    samples: list[fo.Sample], query_of: dict[str, str], draw: random.Random
) -> list[tuple[fo.Sample, fo.Detection]]:
    """Takes the classes in turn, so that the commonest does not crowd the others out."""
    ranked = []
    for label in query_of:
        boxes = [
            (sample, box)
            for sample in samples
            for box in sample.ground_truth.detections
            if box.label == label and _longer_side(sample, box) >= _LEAST_SIDE_OF_A_CROP
        ]
        draw.shuffle(boxes)
        ranked += [(turn, draw.random(), pair) for turn, pair in enumerate(boxes)]
    return [pair for *_, pair in sorted(ranked, key=lambda entry: entry[:2])[:_MOST_CROPS]]


def _longer_side(sample: fo.Sample, box: fo.Detection) -> float:
    _, _, width, height = box.bounding_box
    return float(max(width * sample.metadata.width, height * sample.metadata.height))
