"""How far DETR must enlarge a small frame: its precision for cars, and its time, at each size.

python -m benchmarks.enlarging FOLDER... --images 40

The labelled frames are first shrunk to a height of 288 pixels, as many traffic cameras have.
"""

import argparse
import random
import time
from pathlib import Path
from unittest.mock import patch

from agenticvision.vision.detection.detr import quantised
from agenticvision.vision.detection.found import one_per_object
from agenticvision.vision.detection.hub import DETR
from agenticvision.vision.images import load_image
from agenticvision.vision.learning.examples import Truth
from agenticvision.vision.learning.scoring import score
from agenticvision.vision.pixels import Pixels, rescale
from benchmarks.common import LOW_CONFIDENCE, labelled_dataset, show

SHORT_SIDE = 288
ENLARGED_SIDES = (288, 432, 576, 800)


def small_frames(folder: Path, count: int) -> tuple[list[Pixels], list[Truth]]:
    """Returns shrunken frames, and their cars. The boxes of other classes are ignored."""
    with labelled_dataset(folder) as dataset:
        samples = list(dataset.exists("ground_truth").sort_by("filepath"))

    frames, truths = [], []
    for sample in random.Random(0).sample(samples, min(count, len(samples))):
        pixels = load_image(sample.filepath).pixels
        frames.append(rescale(pixels, SHORT_SIDE / min(pixels.shape[:2])))

        boxes = sample.ground_truth.detections
        cars = [tuple(box.bounding_box) for box in boxes if box.label == "car"]
        others = [tuple(box.bounding_box) for box in boxes if box.label != "car"]
        truths.append(Truth(["car"] * len(cars), cars, others))
    return frames, truths


def measured(
    detector: quantised.QuantisedDetr, frames: list[Pixels], truths: list[Truth], short_side: int
) -> dict[str, float]:
    started_at = time.process_time()
    with patch.object(quantised, "_SHORT_SIDE", short_side):
        found = [one_per_object(detector.detect(pixels, LOW_CONFIDENCE)) for pixels in frames]
    seconds = (time.process_time() - started_at) / len(frames)

    result = score(found, truths)
    assert result, "The frames have no labels."
    return {"AP": result.mAP, "AP50": result.mAP50, "processor_seconds": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--images", type=int, default=40)
    options = parser.parse_args()

    detector = quantised.QuantisedDetr(DETR.fetch())
    for folder in options.folders:
        frames, truths = small_frames(folder, options.images)
        by_side = {side: measured(detector, frames, truths, side) for side in ENLARGED_SIDES}
        show({folder.name: by_side, "cars": sum(len(truth.labels) for truth in truths)})


if __name__ == "__main__":
    main()
