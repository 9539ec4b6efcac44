"""Whether severity rises with a fault's strength, and the score ranks a copy under its original.

python -m benchmarks.ranking CLEAN_PHOTOS
"""

import argparse
import tempfile
from itertools import product
from pathlib import Path

import numpy as np

import agenticvision as agv
from agenticvision.vision.images import encode, find_images, load_image
from agenticvision.vision.synthesis.faults import Degradation, degrade
from benchmarks.common import scratch_dataset, show

LEVELS = (0, 1, 2, 3, 4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    photos = [load_image(path).pixels for path in find_images(parser.parse_args().photos)]
    mean_severity, ranked_below = {}, {}
    for kind in agv.KINDS:
        with tempfile.TemporaryDirectory() as folder:
            paths = []
            for (seed, photo), level in product(enumerate(photos), LEVELS):
                pixels = degrade(photo, [Degradation(kind, level, seed)]) if level else photo
                paths.append(Path(folder, f"{seed}-{level}.png"))
                paths[-1].write_bytes(encode(pixels, ".png"))
            with scratch_dataset(paths) as dataset:
                agv.score_quality(dataset)
                agv.tag_degradations(dataset)
                columns = dataset.values(["quality_score", f"severity_{kind}"])
        scores, severities = np.reshape(columns, (2, len(photos), len(LEVELS)))
        mean_severity[kind] = " ".join(f"{mean:.1f}" for mean in severities.mean(axis=0))
        ranked_below[kind] = np.mean(scores[:, 2:] < scores[:, :1])
    overall = np.mean(list(ranked_below.values()))
    show(
        {"mean_severity_by_level": mean_severity, "ranked_below": ranked_below, "overall": overall}
    )


if __name__ == "__main__":
    main()
