"""Ingests labelled sets, exports each in four formats, and ingests those again.

python -m benchmarks.round_trip FOLDER_OF_SETS
"""

import argparse
import os
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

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


def contents(dataset: fo.Dataset) -> dict[tuple[str, ...], list[tuple[str, list[float]]]]:
    """Each image's classes and box corners in pixels, by its name and split."""
    found = {}
    for sample in dataset:
        size = np.tile((sample.metadata.width, sample.metadata.height), 2)
        found[Path(sample.filepath).stem, *sample.tags] = [
            (each.label, list(size * np.add(each.bounding_box, (0, 0, *each.bounding_box[:2]))))
            for each in (sample.ground_truth.detections if sample.ground_truth else ())
        ]
    return found


def compare(source: fo.Dataset, copy: fo.Dataset) -> dict[str, object]:
    before, after = contents(source), contents(copy)
    labels = [{key: [name for name, _ in c[key]] for key in c} for c in (before, after)]
    if labels[0] != labels[1]:
        return {"same": False}
    pairs = (pair for key in before for pair in zip(before[key], after[key], strict=True))
    worst = max(abs(np.subtract(a, b)).max() for (_, a), (_, b) in pairs)
    return {"same": True, "same_class_list": source.classes == copy.classes, "worst_px": worst}


def boxes_in_pycocotools(folder: Path) -> int:
    return sum(len(COCO(path).anns) for path in (folder / "annotations").iterdir())


def boxes_in_ultralytics(folder: Path) -> int:
    from ultralytics.data import YOLODataset
    from ultralytics.data.utils import check_det_dataset

    data = check_det_dataset(str(folder / "data.yaml"))
    splits = {data[split] for split in ("train", "val", "test") if data.get(split)}
    return sum(len(each["cls"]) for path in splits for each in YOLODataset(path, data=data).labels)


def round_trip(folder: Path, scratch: Path) -> dict[str, object]:
    with ingested(folder) as source:
        counts = source.count_values("ground_truth.detections.label")
        figures: dict[str, object] = {"images": len(source), "splits": source.count_sample_tags()}
        figures |= {"boxes": sum(counts.values()), "classes": len(counts)}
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
    folders = sorted(filter(Path.is_dir, parser.parse_args().sets.iterdir()))
    with tempfile.TemporaryDirectory() as scratch, redirect_stdout(sys.stderr):
        os.environ["AGV_HOME"] = scratch
        figures = {each.name: round_trip(each, Path(scratch, each.name)) for each in folders}
    show(figures)


if __name__ == "__main__":
    main()
