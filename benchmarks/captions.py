"""How often a search for a photo's first COCO caption finds that photo.

python -m benchmarks.captions DATA/labelled/coco_val2017 DATA/coco_parts/captions.json
"""

import argparse
import json
from pathlib import Path

import agenticvision as agv
from agenticvision.vision.images import find_images
from benchmarks.common import scratch_dataset, show

HITS = 5


def first_captions(path: Path) -> dict[int, str]:
    """Returns them by COCO's image id, which is also a photo's file name."""
    captions: dict[int, str] = {}
    for annotation in json.loads(path.read_text())["annotations"]:
        captions.setdefault(annotation["image_id"], annotation["caption"])
    return captions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("captions", type=Path)
    options = parser.parse_args()
    photos = find_images(options.photos)
    captions = first_captions(options.captions)

    found_first = 0
    found_at_all = 0
    with scratch_dataset(photos) as dataset:
        for photo, sample_id in zip(photos, dataset.values("id"), strict=True):
            hit_ids = agv.search(dataset, captions[int(photo.stem)], k=HITS).values("id")
            found_first += hit_ids[0] == sample_id
            found_at_all += sample_id in hit_ids

    show(
        {
            "photos": len(photos),
            "first": found_first / len(photos),
            "in_top_five": found_at_all / len(photos),
        }
    )


if __name__ == "__main__":
    main()
