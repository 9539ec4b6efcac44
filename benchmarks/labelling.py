"""Default labelling against DETR in transformers' own pipeline, by time and by mAP.

python -m benchmarks.labelling DATA/labelled/coco_val2017
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import fiftyone as fo
from PIL import Image
from transformers import pipeline

import agenticvision as agv
from agenticvision.vision.detection.hub import DETR
from benchmarks.common import LOW_CONFIDENCE, labelled_dataset, mean_precision, seconds_for, show


def detect_with_pipeline(detector: Any, path: str) -> fo.Detections:
    image = Image.open(path).convert("RGB")
    detections = []
    for found in detector(image, threshold=LOW_CONFIDENCE):
        corners = found["box"]
        box = [
            corners["xmin"] / image.width,
            corners["ymin"] / image.height,
            (corners["xmax"] - corners["xmin"]) / image.width,
            (corners["ymax"] - corners["ymin"]) / image.height,
        ]
        detections.append(
            fo.Detection(label=found["label"], confidence=found["score"], bounding_box=box)
        )
    return fo.Detections(detections=detections)


def time_of(work: Callable[[], object], images: int) -> dict[str, float]:
    """Returns the seconds for each image: on the clock, and of this process on all cores."""
    processor_start = time.process_time()
    clock = seconds_for(work)
    return {"clock": clock / images, "processor": (time.process_time() - processor_start) / images}


def speeds(timed: fo.DatasetView, detector: Any) -> dict[str, object]:
    """Ours includes decoding and database writes. Neither includes loading the model."""
    paths = timed.values("filepath")
    agv.auto_label(timed.limit(2), field="warm_up")
    detector(paths[0])

    ours = time_of(lambda: agv.auto_label(timed, confidence=LOW_CONFIDENCE), len(paths))
    theirs = time_of(lambda: [detector(path) for path in paths], len(paths))
    return {
        "seconds_an_image": {"ours": ours, "transformers": theirs},
        "times_as_fast": {kind: theirs[kind] / ours[kind] for kind in ours},
    }


def accuracies(dataset: fo.Dataset, detector: Any) -> dict[str, object]:
    agv.auto_label(dataset, confidence=LOW_CONFIDENCE)
    paths = dataset.values("filepath")
    dataset.set_values("library", [detect_with_pipeline(detector, path) for path in paths])
    return {
        "images": len(dataset),
        "ours": mean_precision(dataset, "auto_labels"),
        "transformers": mean_precision(dataset, "library"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--timed", type=int, default=20, help="how many images are timed")
    parser.add_argument("--only-speed", action="store_true")
    options = parser.parse_args()

    detector = pipeline("object-detection", DETR.name, device="cpu")
    with labelled_dataset(options.folder) as dataset:
        show(speeds(dataset.limit(options.timed), detector))
        if not options.only_speed:
            show(accuracies(dataset, detector))


if __name__ == "__main__":
    main()
