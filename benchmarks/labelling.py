"""Default labelling against DETR run by transformers (mAP), and by FiftyOne's `apply_model` (time).

python -m benchmarks.labelling DATA/labelled/coco_val2017
"""

import argparse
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--timed", type=int, default=40, help="how many images are timed")
    options = parser.parse_args()

    with labelled_dataset(options.folder) as dataset:
        timed = dataset.limit(options.timed)

        agv.auto_label(dataset.limit(1), field="warm_up")
        ours = seconds_for(agv.auto_label, timed, confidence=LOW_CONFIDENCE)
        agv.auto_label(dataset, confidence=LOW_CONFIDENCE)

        detector = pipeline("object-detection", DETR.name)
        dataset.limit(1).apply_model(detector.model, "theirs", progress=False)
        theirs = seconds_for(
            timed.apply_model, detector.model, "theirs", LOW_CONFIDENCE, progress=False
        )

        paths = dataset.values("filepath")
        dataset.set_values("library", [detect_with_pipeline(detector, path) for path in paths])
        show(
            {
                "images": len(dataset),
                "ours": mean_precision(dataset, "auto_labels"),
                "transformers": mean_precision(dataset, "library"),
                "seconds_an_image": {"ours": ours / len(timed), "apply_model": theirs / len(timed)},
                "times_as_fast": theirs / ours,
            }
        )


if __name__ == "__main__":
    main()
