"""Ingests labelled sets, exports each in four formats, and ingests those again.

python -m benchmarks.round_trip DATA/labelled
"""

import argparse
import os
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import fiftyone as fo
import numpy as np
from pycocotools.coco import COCO

import agenticvision as agv
from benchmarks.common import show

FORMATS = ("coco", "yolo", "voc", "cvat")


@contextmanager
def ingested(folder: Path) -> Iterator[fo.Dataset]:
    dataset = agv.ingest(folder, f"round-trip-{uuid.uuid4().hex[:8]}").dataset
    try:
        yield dataset
    finally:
        dataset.delete()


class ImageLabels(NamedTuple):
    """The class of each box, and its corners in pixels."""

    classes: list[str]
    corners: list[list[float]]


def labels_by_image(dataset: fo.Dataset) -> dict[tuple[str, ...], ImageLabels]:
    """An image is known by its name and its split."""
    labels = {}
    for sample in dataset:
        boxes = sample.ground_truth.detections if sample.ground_truth else []
        key = (Path(sample.filepath).stem, *sample.tags)
        labels[key] = ImageLabels(
            classes=[box.label for box in boxes],
            corners=[corners_of(box, sample.metadata) for box in boxes],
        )
    return labels


def corners_of(box: fo.Detection, image: fo.ImageMetadata) -> list[float]:
    left, top, width, height = box.bounding_box
    return [
        left * image.width,
        top * image.height,
        (left + width) * image.width,
        (top + height) * image.height,
    ]


def compare(source: fo.Dataset, copy: fo.Dataset) -> dict[str, object]:
    before = labels_by_image(source)
    after = labels_by_image(copy)
    if before.keys() != after.keys():
        return {"same": False}
    if any(before[key].classes != after[key].classes for key in before):
        return {"same": False}

    shifts = [np.subtract(before[key].corners, after[key].corners) for key in before]
    worst_shift = max(np.abs(shift).max(initial=0) for shift in shifts)
    return {
        "same": True,
        "same_class_list": source.classes == copy.classes,
        "worst_px": worst_shift,
    }


def boxes_in_pycocotools(folder: Path) -> int:
    return sum(len(COCO(path).anns) for path in (folder / "annotations").iterdir())


def boxes_in_ultralytics(folder: Path) -> int:
    from ultralytics.data import YOLODataset
    from ultralytics.data.utils import check_det_dataset

    data = check_det_dataset(str(folder / "data.yaml"))
    split_folders = {data[split] for split in ("train", "val", "test") if data.get(split)}
    images = [image for path in split_folders for image in YOLODataset(path, data=data).labels]
    return sum(len(image["cls"]) for image in images)


def round_trip(folder: Path, scratch: Path) -> dict[str, object]:
    with ingested(folder) as source:
        class_counts = source.count_values("ground_truth.detections.label")
        figures: dict[str, object] = {
            "images": len(source),
            "splits": source.count_sample_tags(),
            "boxes": sum(class_counts.values()),
            "classes": len(class_counts),
        }
        for name in FORMATS:
            agv.export(source, scratch / name, name)
            with ingested(scratch / name) as copy:
                figures[name] = compare(source, copy)

    figures["boxes_in_pycocotools"] = boxes_in_pycocotools(scratch / "coco")
    figures["boxes_in_ultralytics"] = boxes_in_ultralytics(scratch / "yolo")
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path)
    options = parser.parse_args()
    folders = sorted(path for path in options.sets.iterdir() if path.is_dir())

    figures = {}
    with tempfile.TemporaryDirectory() as scratch, redirect_stdout(sys.stderr):
        os.environ["AGV_HOME"] = scratch
        for folder in folders:
            figures[folder.name] = round_trip(folder, Path(scratch, folder.name))
    show(figures)


if __name__ == "__main__":
    main()
