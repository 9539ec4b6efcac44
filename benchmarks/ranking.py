"""Whether severity rises with a fault's strength, and the score ranks a copy under its original.

python -m benchmarks.ranking DATA/clean_test
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import agenticvision as agv
from agenticvision.vision.images import encode
from agenticvision.vision.kinds import Kind
from agenticvision.vision.pixels import Floats, Pixels
from agenticvision.vision.synthesis.faults import Degradation, degrade
from benchmarks.common import scratch_dataset, show
from training.common import load_photos

LEVELS = (0, 1, 2, 3, 4)
MEDIUM = 2


def rate_at_each_level(photos: list[Pixels], kind: Kind) -> tuple[Floats, Floats]:
    """Returns the scores and the severities, with a row for each photo and a column for a level."""
    with tempfile.TemporaryDirectory() as folder:
        paths = []
        for seed, photo in enumerate(photos):
            for level in LEVELS:
                pixels = degrade(photo, [Degradation(kind, level, seed)]) if level else photo
                path = Path(folder, f"{seed}-{level}.png")
                path.write_bytes(encode(pixels, ".png"))
                paths.append(path)

        with scratch_dataset(paths) as dataset:
            agv.score_quality(dataset)
            agv.tag_degradations(dataset)
            scores, severities = dataset.values(["quality_score", f"severity_{kind}"])

    shape = (len(photos), len(LEVELS))
    return np.reshape(scores, shape), np.reshape(severities, shape)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    photos = load_photos(parser.parse_args().photos)

    mean_severities = {}
    ranked_below = {}
    for kind in agv.KINDS:
        scores, severities = rate_at_each_level(photos, kind)
        mean_severities[kind] = " ".join(f"{mean:.1f}" for mean in severities.mean(axis=0))
        ranked_below[kind] = np.mean(scores[:, MEDIUM:] < scores[:, :1])

    show(
        {
            "mean_severity_by_level": mean_severities,
            "ranked_below": ranked_below,
            "overall": np.mean(list(ranked_below.values())),
        }
    )


if __name__ == "__main__":
    main()
