"""The layout that ultralytics trains on: boxes, segments or oriented boxes."""

from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
import yaml

from agenticvision.curation.export.images import ExportedImage, LabelledObject
from agenticvision.curation.export.writer import Writer
from agenticvision.storage.splits import SPLITS, UNSPLIT
from agenticvision.vision.boxes import Point, corners_of

Coordinates = Callable[[LabelledObject, ExportedImage], Sequence[float]]
"""Gives the numbers that follow the class on an object's line."""


class YoloWriter(Writer):
    """Writes a text file for each labelled image, and `data.yaml`."""

    def __init__(self, root: Path, classes: dict[str, int], coordinates: Coordinates) -> None:
        super().__init__(root, classes)
        self._coordinates = coordinates
        self._indices = {name: index for index, name in enumerate(classes)}
        self._splits: set[str] = set()

    def include_class(self, name: str) -> None:
        super().include_class(name)
        self._indices.setdefault(name, len(self._indices))

    def add(self, image: ExportedImage) -> int:
        self._splits.add(image.split)
        if image.labels is None:
            return 0

        path = self.root / "labels" / image.split / f"{image.path.stem}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(self._line(labelled, image) for labelled in image.objects))
        return len(image.objects)

    def finish(self) -> None:
        """`data.yaml` states no `path`, so the folder can be moved."""
        content = self._folders_by_split() | {"names": dict(enumerate(self.classes))}
        (self.root / "data.yaml").write_text(yaml.safe_dump(content, sort_keys=False))

    def _line(self, labelled: LabelledObject, image: ExportedImage) -> str:
        coordinates = np.clip(self._coordinates(labelled, image), 0, 1)
        numbers = " ".join(f"{value:.6f}" for value in coordinates)
        return f"{self._indices[labelled.label]} {numbers}\n"

    def _folders_by_split(self) -> dict[str, str]:
        present = [split for split in (*SPLITS, UNSPLIT) if split in self._splits]
        folders = {split: f"images/{split}" for split in present if split != UNSPLIT}

        for needed in ("train", "val"):
            if needed not in folders:
                stand_in = UNSPLIT if needed == "train" and UNSPLIT in present else present[0]
                folders[needed] = f"images/{stand_in}"
                self.notes.append(
                    f"ultralytics needs a {needed} split, so data.yaml gives it {folders[needed]}."
                )

        if UNSPLIT in present and f"images/{UNSPLIT}" not in folders.values():
            self.notes.append(f"Images without a split are in images/{UNSPLIT}, and are not used.")
        return folders


def box_coordinates(labelled: LabelledObject, image: ExportedImage) -> list[float]:
    """Returns the centre, width and height of the box."""
    left, top, width, height = labelled.box
    return [left + width / 2, top + height / 2, width, height]


def segment_coordinates(labelled: LabelledObject, image: ExportedImage) -> list[float]:
    """A line holds one polygon, so an object's parts are joined by cuts of no width."""
    first, *others = _outlines(labelled, image)
    points = list(first)
    for other in others:
        points += [first[0], *other, other[0]]
    if others:
        points.append(first[0])
    return [value for point in points for value in point]


def oriented_coordinates(labelled: LabelledObject, image: ExportedImage) -> list[float]:
    """Returns the object's four corners, or those of the smallest rectangle around it."""
    points = np.concatenate(_outlines(labelled, image))
    if len(points) != 4:
        in_pixels = np.multiply(points, image.size).astype(np.float32)
        points = cv2.boxPoints(cv2.minAreaRect(in_pixels)) / image.size
    return list(points.ravel())


def _outlines(labelled: LabelledObject, image: ExportedImage) -> list[list[Point]]:
    """Returns its polygons, or else the contours of its mask, or else the corners of its box."""
    if labelled.outlines:
        return labelled.outlines

    traced = []
    mask = image.mask_of(labelled)
    if mask is not None:
        contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        pixel_centres = (contour[:, 0] + 0.5 for contour in contours if len(contour) > 2)
        traced = [(centres / image.size).tolist() for centres in pixel_centres]
    return traced or [corners_of(labelled.box)]
