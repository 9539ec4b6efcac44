"""The time and peak memory of restoring a 24-megapixel photo that is dark, noisy and blurred.

python -m benchmarks.large_photo PHOTO
"""

import argparse
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import agenticvision as agv
from agenticvision.vision.images import encode, load_image
from agenticvision.vision.pixels import resize
from agenticvision.vision.synthesis.faults import Degradation, degrade
from benchmarks.common import scratch_dataset, show


def make(photo: Path, path: Path) -> None:
    small = degrade(load_image(photo).pixels, [Degradation("defocus_blur", 2.5)])
    faults = [Degradation("low_light", 3), Degradation("noise", 3)]
    path.write_bytes(encode(degrade(resize(small, 6000, 4000), faults), ".jpg"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large.jpg")
        with ProcessPoolExecutor(1) as elsewhere:  # Or making it would set the peak.
            elsewhere.submit(make, parser.parse_args().photo, path).result()
        with scratch_dataset([path]) as dataset:
            began = time.perf_counter()
            agv.restore(dataset)
            seconds = time.perf_counter() - began
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
            show({"seconds": seconds, "peak_gb": peak, "steps": dataset.first().restoration.steps})


if __name__ == "__main__":
    main()
