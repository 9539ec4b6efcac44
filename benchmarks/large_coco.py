"""The time and peak memory of ingesting a large COCO file, of polygons or of bare boxes.

python -m benchmarks.large_coco --megabytes 300 [--boxes]

Every record is read and given to its image. Only `--images` of those files hold a picture, and the
others are empty, since storing the samples takes long and needs no more memory for more of them.
"""

import argparse
import json
import random
import tempfile
from itertools import count
from pathlib import Path

from PIL import Image

import agenticvision as agv
from benchmarks.common import peak_gigabytes, seconds_for, show

IMAGES = 20_000
SIZE = {"width": 640, "height": 480}
CORNERS = 30  # About as many as COCO's own polygons have.
PLACES = 1000


def random_place(generator: random.Random, with_polygon: bool) -> str:
    """Returns the part of a record that says where its object is."""
    box = [round(generator.uniform(10, 200), 2) for _ in range(4)]
    place: dict[str, object] = {"bbox": box, "area": round(box[2] * box[3], 4), "iscrowd": 0}
    if with_polygon:
        place["segmentation"] = [[round(generator.uniform(10, 400), 2) for _ in range(2 * CORNERS)]]
    return json.dumps(place, separators=(",", ":"))[1:-1]


def write_labels(path: Path, megabytes: int, with_polygons: bool) -> int:
    """Writes the file record by record, in no order of images, and returns their number."""
    generator = random.Random(0)
    places = [random_place(generator, with_polygons) for _ in range(PLACES)]
    images = [{"id": number, "file_name": f"{number}.jpg", **SIZE} for number in range(IMAGES)]
    categories = [{"id": number, "name": f"class {number}"} for number in range(80)]

    with path.open("w") as file:
        written = file.write(f'{{"images":{json.dumps(images)},"annotations":[')
        for number in count(1):
            image_id = generator.randrange(IMAGES)
            ids = f'"id":{number},"image_id":{image_id},"category_id":{number % 80}'
            written += file.write(f"{{{ids},{places[number % PLACES]}}}")
            if written > megabytes * 1e6:
                break
            written += file.write(",")
        file.write(f'],"categories":{json.dumps(categories)}}}')
    return number


def write_images(folder: Path, pictures: int) -> None:
    for number in range(IMAGES):
        path = folder / f"{number}.jpg"
        if number < pictures:
            Image.effect_noise((SIZE["width"], SIZE["height"]), 20).save(path)
        else:
            path.touch()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=300)
    parser.add_argument("--boxes", action="store_true", help="write no polygons")
    parser.add_argument("--images", type=int, default=100)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        records = write_labels(folder / "instances.json", options.megabytes, not options.boxes)
        write_images(folder, options.images)

        reports = []
        seconds = seconds_for(lambda: reports.append(agv.ingest(folder, folder.name)))
        (report,) = reports
        report.dataset.delete()

    figures = {"records": records, "stored_boxes": report.boxes, "seconds": seconds}
    show(figures | {"peak_gb": peak_gigabytes()})


if __name__ == "__main__":
    main()
