"""The layout that ultralytics trains on: boxes, segments or oriented boxes."""

from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
import yaml

from agenticvision.curation.export.images import Picture, Thing
from agenticvision.curation.export.writer import Writer
from agenticvision.storage.schema import SPLITS, UNSPLIT
from agenticvision.vision.boxes import Point, corners_of

Numbers = Callable[[Thing, Picture], Sequence[float]]


class YoloWriter(Writer):
    def __init__(self, root: Path, classes: dict[str, int], numbers: Numbers) -> None:
        super().__init__(root, classes)
        self._numbers, self._indices = numbers, {name: i for i, name in enumerate(classes)}
        self._splits: set[str] = set()

    def add(self, picture: Picture) -> int:
        self._splits.add(picture.split)
        if picture.labels is None:
            return 0
        path = self.root / "labels" / picture.split / f"{picture.path.stem}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w") as file:
            for thing in picture.things:
                values = (f"{value:.6f}" for value in np.clip(self._numbers(thing, picture), 0, 1))
                print(self._indices[thing.label], *values, file=file)
        return len(picture.things)

    def finish(self) -> None:
        """There is no `path`, so the folder can be moved."""
        present = [split for split in (*SPLITS, UNSPLIT) if split in self._splits]
        places = {split: f"images/{split}" for split in present if split != UNSPLIT}
        for needed in ("train", "val"):
            if needed not in places:
                stand_in = UNSPLIT if needed == "train" and UNSPLIT in present else present[0]
                places[needed] = f"images/{stand_in}"
                self.notes.append(
                    f"ultralytics needs a {needed} split, so data.yaml gives it {places[needed]}."
                )
        if UNSPLIT in present and f"images/{UNSPLIT}" not in places.values():
            self.notes.append(f"Images without a split are in images/{UNSPLIT}, and are not used.")
        content = places | {"names": dict(enumerate(self.classes))}
        (self.root / "data.yaml").write_text(yaml.safe_dump(content, sort_keys=False))


def box_numbers(thing: Thing, picture: Picture) -> list[float]:
    left, top, width, height = thing.box
    return [left + width / 2, top + height / 2, width, height]


def segment_numbers(thing: Thing, picture: Picture) -> list[float]:
    """A line holds one polygon, so an object's parts are joined by cuts of no width."""
    first, *others = _outlines(thing, picture)
    path = list(first)
    for other in others:
        path += [first[0], *other, other[0]]
    return [value for point in path + first[:1] * bool(others) for value in point]


def oriented_numbers(thing: Thing, picture: Picture) -> list[float]:
    points, size = np.concatenate(_outlines(thing, picture)), (picture.width, picture.height)
    if len(points) != 4:
        points = cv2.boxPoints(cv2.minAreaRect(np.multiply(points, size).astype(np.float32))) / size
    return list(points.ravel())


def _outlines(thing: Thing, picture: Picture) -> list[list[Point]]:
    if thing.outlines:
        return thing.outlines
    if (mask := picture.mask_of(thing)) is not None:
        contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        size = (picture.width, picture.height)
        if traced := [((each[:, 0] + 0.5) / size).tolist() for each in contours if len(each) > 2]:
            return traced
    return [corners_of(thing.box)]
