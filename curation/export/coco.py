"""COCO JSON. FiftyOne's exporter takes either boxes or polygons; this one keeps both."""

import json
import math
from collections import defaultdict
from itertools import count
from pathlib import Path

import cv2
import numpy as np

from agenticvision.curation.export.images import Picture, Thing
from agenticvision.curation.export.writer import Writer
from agenticvision.storage.database import Document
from agenticvision.vision.masks import encode_runs


class CocoWriter(Writer):
    def __init__(self, root: Path, classes: dict[str, int]) -> None:
        super().__init__(root, classes)
        self._images: dict[str, list[Document]] = defaultdict(list)
        self._objects: dict[str, list[Document]] = defaultdict(list)
        self._image_ids, self._object_ids = count(1), count(1)  # pycocotools takes 0 for no match.

    def add(self, picture: Picture) -> int:
        image_id = next(self._image_ids)
        size = {"width": picture.width, "height": picture.height}
        self._images[picture.split].append({"id": image_id, "file_name": picture.path.name, **size})
        self._objects[picture.split] += [
            {
                "id": next(self._object_ids),
                "image_id": image_id,
                "category_id": self.classes[thing.label],
                **_geometry(thing, picture),
            }
            for thing in picture.things
        ]
        return len(picture.things)

    def finish(self) -> None:
        categories = [{"id": number, "name": name} for name, number in self.classes.items()]
        (self.root / "annotations").mkdir()
        for split, images in self._images.items():
            content = {"info": {}, "licenses": [], "categories": categories, "images": images}
            with (self.root / "annotations" / f"instances_{split}.json").open("w") as file:
                json.dump(content | {"annotations": self._objects[split]}, file)


def _geometry(thing: Thing, picture: Picture) -> Document:
    box, size = picture.in_pixels(thing.box), (picture.width, picture.height)
    outlines = [np.multiply(outline, size) for outline in thing.outlines]
    entry: Document = {
        "bbox": [round(value, 3) for value in box],
        "area": sum(cv2.contourArea(each.astype(np.float32)) for each in outlines)
        or box[2] * box[3],
        "iscrowd": int(thing.stored.get("iscrowd") or 0),
        "segmentation": [outline.round(3).ravel().tolist() for outline in outlines],
    }
    if (mask := picture.mask_of(thing)) is not None:
        entry |= {"segmentation": encode_runs(mask), "area": int(mask.sum())}
    if thing.points:
        triples = [
            (0, 0, 0) if math.isnan(x) else (round(x * size[0], 3), round(y * size[1], 3), 2)
            for x, y in thing.points
        ]
        entry["keypoints"] = [value for triple in triples for value in triple]
        entry["num_keypoints"] = sum(seen > 0 for *_, seen in triples)
    if thing.stored.get("confidence") is not None:
        entry["score"] = thing.stored["confidence"]
    return entry
