"""COCO JSON. FiftyOne's exporter takes either boxes or polygons; this one keeps both."""

import json
import math
import shutil
from collections import defaultdict
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import cv2
import numpy as np

from agenticvision.curation.export.images import ExportedImage, LabelledObject
from agenticvision.curation.export.writer import Writer
from agenticvision.storage.database import Document
from agenticvision.storage.targets import is_crowd, is_ignored_class
from agenticvision.vision.masks import encode_runs

_DECIMALS = 3
_UNLABELLED_KEYPOINT = (0, 0, 0)
_VISIBLE = 2


class _JsonList:
    """A list that grows in a file, since millions of boxes would not fit in memory."""

    def __init__(self, file: IO[str]) -> None:
        self._file = file
        self._separator = ""

    def append(self, entry: Document) -> None:
        self._file.write(self._separator + json.dumps(entry))
        self._separator = ", "

    def copy_to(self, target: IO[str]) -> None:
        self._file.seek(0)
        target.write("[")
        shutil.copyfileobj(self._file, target)
        target.write("]")


class CocoWriter(Writer):
    """Writes `annotations/instances_<split>.json` for each split."""

    def __init__(self, root: Path, classes: dict[str, int]) -> None:
        super().__init__(root, classes)
        self._images: dict[str, _JsonList] = defaultdict(self._new_list)
        self._annotations: dict[str, _JsonList] = defaultdict(self._new_list)
        # Ids start at 1, since pycocotools takes 0 for no match.
        self._image_ids = count(1)
        self._annotation_ids = count(1)

    def as_region(self, labelled: LabelledObject) -> LabelledObject | None:
        """`iscrowd` marks a region of one category, so a place with no class has no mark."""
        return None if is_ignored_class(labelled.label) else labelled

    def add(self, image: ExportedImage) -> int:
        image_id = next(self._image_ids)
        size = {"width": image.width, "height": image.height}
        self._images[image.split].append({"id": image_id, "file_name": image.path.name, **size})

        for labelled in image.objects:
            ids = {
                "id": next(self._annotation_ids),
                "image_id": image_id,
                "category_id": self.classes[labelled.label],
            }
            self._annotations[image.split].append(ids | _describe(labelled, image))
        return len(image.objects)

    def finish(self) -> None:
        categories = [{"id": class_id, "name": name} for name, class_id in self.classes.items()]
        folder = self.root / "annotations"
        folder.mkdir()

        for split, images in self._images.items():
            with (folder / f"instances_{split}.json").open("w") as file:
                file.write('{"info": {}, "licenses": [], "categories": ')
                json.dump(categories, file)
                file.write(', "images": ')
                images.copy_to(file)
                file.write(', "annotations": ')
                self._annotations[split].copy_to(file)
                file.write("}")

    def _new_list(self) -> _JsonList:
        return _JsonList(self.resources.enter_context(TemporaryFile("w+", dir=self.root)))


def _describe(labelled: LabelledObject, image: ExportedImage) -> Document:
    box = image.in_pixels(labelled.box)
    outlines = [np.multiply(outline, image.size) for outline in labelled.outlines]
    outlined_area = sum(cv2.contourArea(outline.astype(np.float32)) for outline in outlines)
    annotation: Document = {
        "bbox": [round(value, _DECIMALS) for value in box],
        "area": outlined_area or box[2] * box[3],
        "iscrowd": int(is_crowd(labelled.stored)),
        "segmentation": [outline.round(_DECIMALS).ravel().tolist() for outline in outlines],
    }

    mask = image.mask_of(labelled)
    if mask is not None:
        annotation |= {"segmentation": encode_runs(mask), "area": int(mask.sum())}
    if labelled.keypoints:
        annotation |= _describe_keypoints(labelled, image)
    if labelled.stored.get("confidence") is not None:
        annotation["score"] = labelled.stored["confidence"]
    return annotation


def _describe_keypoints(labelled: LabelledObject, image: ExportedImage) -> Document:
    values: list[float] = []
    visible_count = 0
    for x, y in labelled.keypoints:
        if math.isnan(x):
            values += _UNLABELLED_KEYPOINT
        else:
            in_pixels = (round(x * image.width, _DECIMALS), round(y * image.height, _DECIMALS))
            values += (*in_pixels, _VISIBLE)
            visible_count += 1
    return {"keypoints": values, "num_keypoints": visible_count}
