"""`build_index` against FiftyOne's `compute_similarity`, with the same model on the same photos.

python -m benchmarks.indexing DATA/labelled/coco_val2017
"""

import argparse
from pathlib import Path

import fiftyone.brain as fob
import fiftyone.zoo as foz

import agenticvision as agv
from agenticvision.vision.images import find_images
from benchmarks.common import scratch_dataset, seconds_for, show


def time_ours(paths: list[Path]) -> float:
    with scratch_dataset(paths) as dataset:
        return seconds_for(agv.build_index, dataset)


def time_fiftyone(paths: list[Path], model: object, batch_size: int) -> float:
    with scratch_dataset(paths) as dataset:
        return seconds_for(
            fob.compute_similarity, dataset, model=model, batch_size=batch_size, progress=False
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--count", type=int, default=100)
    options = parser.parse_args()
    paths = find_images(options.photos)[: options.count]
    model = foz.load_zoo_model("siglip-base-patch16-224-torch")

    # Both load their models before the clock starts.
    time_ours(paths[:2])
    time_fiftyone(paths[:2], model, 1)

    ours = time_ours(paths)
    theirs = {size: time_fiftyone(paths, model, size) for size in (1, 8)}
    show(
        {
            "images": len(paths),
            "our_seconds": ours,
            "fiftyone_seconds_by_batch_size": theirs,
            "times_as_fast": min(theirs.values()) / ours,
        }
    )


if __name__ == "__main__":
    main()
