"""The small dataset of `benchmarks.scopes`, and the oracle that says what a request must leave."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import cv2
import fiftyone as fo
import numpy as np
import pandas as pd
from PIL import Image
from skimage import data

import agenticvision as agv

IMAGES = 48
SIDE = 256
CLASSES = ("car", "car", "car", "bus", "van", "pedestrian", "pedestrian", "ferry", "traffic light")
CAMERAS = ("gate1", "gate1", "gate1", "gate2", "gate2", "quay_north", "quay_north", "CAM-07")
BATCHES = ("pilot", "acme", "acme", "week12")
SPLITS = ("train", "train", "train", "train", "val", "test")
# No request has a limit that falls on one of these, so "over" and "at least" mean the same.
BOX_SIDES = (7, 14, 28, 45, 110)
CONFIDENCES = (0.15, 0.35, 0.65, 0.85, 0.97)
HOURS = (5, 9, 13, 16, 19, 23)

Kind = Literal[
    "remove_images",
    "remove_boxes",
    "rename",
    "tag",
    "untag",
    "mark",
    "export",
    "step",
    "count_images",
    "count_boxes",
    "most",
    "fewest",
    "nothing",
    "ask",
]


@dataclass(frozen=True)
class Effect:
    """One thing that a request asks for.

    Attributes:
        where: A pandas query on the columns of `image_table` or `box_table`.
        to: The new class, the tag, the label state, the costly step, or the column to rank.
    """

    kind: Kind
    where: str = "position >= 0"
    to: str = ""


@dataclass(frozen=True)
class Box:
    label: str
    side: int
    confidence: float


@dataclass(frozen=True)
class Frame:
    """What is known of one image."""

    name: str
    camera: str
    batch: str
    captured_at: datetime
    tags: frozenset[str]
    boxes: tuple[Box, ...]
    state: str
    score: float
    faults: frozenset[str]


def make_dataset(folder: Path) -> fo.Dataset:
    """Returns the dataset, with its images scored and rated."""
    rng = np.random.default_rng(17)
    dataset = fo.Dataset()
    dataset.add_samples([_sample(number, folder, rng) for number in range(IMAGES)], progress=False)
    dataset.compute_metadata(progress=False)

    agv.score_quality(dataset)
    agv.tag_degradations(dataset)
    with_boxes = dataset.exists("ground_truth")
    agv.set_label_state(dataset.select(with_boxes.values("id")[3::9]), "partly_labelled")
    return dataset


def _sample(number: int, folder: Path, rng: np.random.Generator) -> fo.Sample:
    path = folder / f"{'dock' if number % 5 == 2 else 'road'}_{number + 1:03}.jpg"
    Image.fromarray(_pixels(number, rng)).save(path, quality=95)

    extra_tags = [tag for tag in ("review", "keeper") if rng.random() < 0.25]
    box_count = 0 if number % 8 == 5 else rng.integers(1, 7)
    boxes = [_box(place, rng) for place in range(box_count)]
    return fo.Sample(
        filepath=str(path),
        tags=[str(rng.choice(SPLITS)), *extra_tags],
        camera=str(rng.choice(CAMERAS)),
        batch=str(rng.choice(BATCHES)),
        captured_at=datetime(2026, 5, rng.integers(10, 16), rng.choice(HOURS), 20, tzinfo=UTC),
        ground_truth=fo.Detections(detections=boxes) if boxes else None,
    )


def _pixels(number: int, rng: np.random.Generator) -> np.ndarray:
    photo = (data.astronaut, data.coffee, data.chelsea)[number % 3]()
    top, left = (rng.integers(length - SIDE) for length in photo.shape[:2])
    pixels = photo[top : top + SIDE, left : left + SIDE].astype(float)

    if number % 7 == 1:
        pixels *= 0.12
    elif number % 7 == 3:
        pixels += rng.normal(0, 35, pixels.shape)
    elif number % 7 == 6:
        pixels = cv2.GaussianBlur(pixels, (0, 0), 4)
    return pixels.clip(0, 255).astype(np.uint8)


def _box(place: int, rng: np.random.Generator) -> fo.Detection:
    side = rng.choice(BOX_SIDES) / SIDE
    return fo.Detection(
        label=str(rng.choice(CLASSES)),
        bounding_box=[0.02 + 0.25 * (place % 3), 0.05 + 0.45 * (place // 3), side, side],
        confidence=float(rng.choice(CONFIDENCES)),
    )


def read_frames(dataset: fo.Dataset) -> list[Frame]:
    dataset.reload()
    return [_frame_of(sample) for sample in dataset]


def _frame_of(sample: fo.Sample) -> Frame:
    detections = sample.ground_truth.detections if sample.ground_truth else []
    boxes = [
        Box(box.label, round(box.bounding_box[2] * SIDE), box.confidence) for box in detections
    ]
    faults = sample.degradations.classifications if sample.degradations else []
    return Frame(
        name=Path(sample.filepath).stem,
        camera=sample.camera,
        batch=sample.batch,
        captured_at=sample.captured_at,
        tags=frozenset(sample.tags),
        boxes=tuple(boxes),
        state=sample.ground_truth_state,
        score=sample.quality_score,
        faults=frozenset(fault.label for fault in faults),
    )


def image_table(frames: list[Frame]) -> pd.DataFrame:
    """Has a row for each image. A class's column counts its boxes, and a tag's is true or false."""
    return pd.DataFrame([_columns_of(frame) for frame in frames])


def box_table(frames: list[Frame]) -> pd.DataFrame:
    """Has a row for each box, with the columns of its image too."""
    return pd.DataFrame(
        _columns_of(frame) | vars(box) | {"place": place}
        for frame in frames
        for place, box in enumerate(frame.boxes)
    )


def _columns_of(frame: Frame) -> dict[str, object]:
    labels = [box.label for box in frame.boxes]
    return {
        "name": frame.name,
        "position": int(frame.name[-3:]) - 1,
        "camera": frame.camera,
        "batch": frame.batch,
        "day": frame.captured_at.day,
        "hour": frame.captured_at.hour,
        "state": frame.state,
        "score": frame.score,
        "boxes": len(labels),
        "smallest": min((box.side for box in frame.boxes), default=None),
        "least_sure": min((box.confidence for box in frame.boxes), default=None),
        "dark": "low_light" in frame.faults,
        "noisy": "noise" in frame.faults,
        "blurry": bool(frame.faults & {"defocus_blur", "motion_blur"}),
        **{tag: tag in frame.tags for tag in (*SPLITS, "review", "keeper")},
        **{name.replace(" ", "_"): labels.count(name) for name in CLASSES},
    }


def names_of(frames: list[Frame], where: str) -> set[str]:
    return set(image_table(frames).query(where)["name"])


def after(frames: list[Frame], effect: Effect) -> list[Frame]:
    """Returns the frames as the effect leaves them."""
    if effect.kind in ("remove_boxes", "rename"):
        chosen = box_table(frames).query(effect.where)
        places = {name: set(rows["place"]) for name, rows in chosen.groupby("name")}
        return [_with_boxes(frame, places.get(frame.name, set()), effect) for frame in frames]
    if effect.kind not in ("remove_images", "tag", "untag", "mark"):
        return frames

    names = names_of(frames, effect.where)
    if effect.kind == "remove_images":
        return [frame for frame in frames if frame.name not in names]
    return [_marked(frame, effect) if frame.name in names else frame for frame in frames]


def _with_boxes(frame: Frame, places: set[int], effect: Effect) -> Frame:
    boxes = []
    for place, box in enumerate(frame.boxes):
        if place not in places:
            boxes.append(box)
        elif effect.kind == "rename":
            boxes.append(replace(box, label=effect.to))
    return replace(frame, boxes=tuple(boxes))


def _marked(frame: Frame, effect: Effect) -> Frame:
    if effect.kind == "tag":
        return replace(frame, tags=frame.tags | {effect.to})
    if effect.kind == "untag":
        return replace(frame, tags=frame.tags - {effect.to})
    return replace(frame, state=effect.to)


def figure_for(frames: list[Frame], effect: Effect) -> str | None:
    """Returns the number or name that answers a question, or None if the effect is no question."""
    if effect.kind == "count_images":
        return str(len(names_of(frames, effect.where)))
    if effect.kind == "count_boxes":
        return str(len(box_table(frames).query(effect.where)))
    if effect.kind not in ("most", "fewest"):
        return None

    # A ranking by class, or one among some class's boxes, counts boxes. Any other counts images.
    counts_boxes = effect.to == "label" or "label" in effect.where
    table = box_table(frames) if counts_boxes else image_table(frames)
    counts = table.query(effect.where)[effect.to].value_counts()
    return str(counts.idxmax() if effect.kind == "most" else counts.idxmin())
