"""Default labelling against DETR run by transformers (mAP), and by FiftyOne's `apply_model` (time).

python -m benchmarks.labelling COCO_FOLDER
"""

import argparse
from pathlib import Path
from typing import Any

import fiftyone as fo
from PIL import Image
from transformers import pipeline

import agenticvision as agv
from agenticvision.vision.detection.hub import DETR
from benchmarks.common import labelled_dataset, mean_precision, seconds_for, show

CONFIDENCE = 0.05


def by_its_library(detector: Any, path: str) -> fo.Detections:
    image = Image.open(path).convert("RGB")
    found = []
    for each in detector(image, threshold=CONFIDENCE):
        left, top, right, bottom = (each["box"][k] for k in ("xmin", "ymin", "xmax", "ymax"))
        in_pixels = (left, top, right - left, bottom - top)
        box = [value / side for value, side in zip(in_pixels, image.size * 2, strict=True)]
        found.append(fo.Detection(label=each["label"], confidence=each["score"], bounding_box=box))
    return fo.Detections(detections=found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--timed", type=int, default=40, help="how many images are timed")
    options = parser.parse_args()
    with labelled_dataset(options.folder) as dataset:
        some = dataset.limit(options.timed)
        agv.auto_label(dataset.limit(1), field="warm_up")
        ours = seconds_for(agv.auto_label, some, confidence=CONFIDENCE)
        agv.auto_label(dataset, confidence=CONFIDENCE)
        detector = pipeline("object-detection", DETR.name)
        dataset.limit(1).apply_model(detector.model, "theirs", progress=False)
        theirs = seconds_for(some.apply_model, detector.model, "theirs", CONFIDENCE, progress=False)
        paths = dataset.values("filepath")
        dataset.set_values("library", [by_its_library(detector, path) for path in paths])
        show(
            {
                "images": len(dataset),
                "ours": mean_precision(dataset, "auto_labels"),
                "transformers": mean_precision(dataset, "library"),
                "seconds_an_image": {"ours": ours / len(some), "apply_model": theirs / len(some)},
                "times_as_fast": theirs / ours,
            }
        )


if __name__ == "__main__":
    main()
