"""The time and peak memory of restoring a 24-megapixel photo that is dark, noisy and blurred.

python -m benchmarks.large_photo DATA/clean_test/kodak_21.png
"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import agenticvision as agv
from agenticvision.vision.images import encode, load_image
from agenticvision.vision.pixels import resize
from agenticvision.vision.synthesis.faults import Degradation, degrade
from benchmarks.common import peak_gigabytes, scratch_dataset, seconds_for, show


def save_large_photo(photo: Path, path: Path) -> None:
    blurred = degrade(load_image(photo).pixels, [Degradation("defocus_blur", 2.5)])
    enlarged = resize(blurred, 6000, 4000)
    degraded = degrade(enlarged, [Degradation("low_light", 3), Degradation("noise", 3)])
    path.write_bytes(encode(degraded, ".jpg"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large.jpg")

        # In this process, making the photo would set the peak of memory.
        with ProcessPoolExecutor(1) as other_process:
            other_process.submit(save_large_photo, options.photo, path).result()

        with scratch_dataset([path]) as dataset:
            seconds = seconds_for(agv.restore, dataset)
            steps = dataset.first().restoration.steps
    show({"seconds": seconds, "peak_gb": peak_gigabytes(), "steps": steps})


if __name__ == "__main__":
    main()
