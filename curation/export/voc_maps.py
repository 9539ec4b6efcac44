"""VOC's segmentation maps: paletted PNGs whose values number the objects, or their classes."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pycocotools import mask as coco

from agenticvision.curation.export.images import ExportedImage
from agenticvision.curation.export.labels import ImageLabels, LabelledObject
from agenticvision.curation.export.losses import Remarks
from agenticvision.curation.export.names import Spellings
from agenticvision.vision.masks import decode_runs

_BACKGROUND = "background"
_VOID = 255
"""Marks the pixels that training and evaluation pass over. All other values lie below it."""


def _colour_of(value: int) -> list[int]:
    """VOC deals a value's bits out to red, green and blue in turn, from their highest bit down."""
    return [
        sum(((value >> (3 * turn + channel)) & 1) << (7 - turn) for turn in range(3))
        for channel in range(3)
    ]


_PALETTE = [level for value in range(_VOID + 1) for level in _colour_of(value)]


class SegmentationMaps:
    """Draws the two maps of each image that has a mask.

    Attributes:
        stems: The names of those images.
    """

    def __init__(self, classes: Iterable[str], remarks: Remarks) -> None:
        self.stems: set[str] = set()
        self._remarks = remarks
        self._folders: set[Path] = set()
        names = dict.fromkeys([_BACKGROUND, *classes])
        self._class_values = {name: value for value, name in enumerate(names)}

    def draw(self, image: ExportedImage, labels: ImageLabels, folder: Path) -> bool:
        """Writes an image's maps below `folder`, and returns whether it has any."""
        has_masked_objects = any(labelled.mask for labelled in labels.objects)
        if not (has_masked_objects or labels.semantic):
            return False

        class_map = np.zeros((image.height, image.width), np.uint8)
        for area in labels.semantic:
            class_map[_pixels_of(area, image)] = self._class_value(area.label)

        object_map = np.zeros_like(class_map)
        for number, labelled in enumerate(labels.objects, 1):
            if not labelled.mask:
                continue
            pixels = _pixels_of(labelled, image)
            if object_map[pixels].any():
                self._remarks.add("Drew {} over another, since a pixel has one value.", "mask")
            object_map[pixels] = self._within_limit(number)
            class_map[pixels] = self._class_value(labelled.label)

        # An object that has only an outline is in the XML, and must not be taught as background.
        for labelled in labels.objects:
            if labelled.outlines and not labelled.mask:
                pixels = _pixels_of(labelled, image)
                class_map[pixels & (class_map == 0)] = _VOID
                object_map[pixels & (object_map == 0)] = _VOID

        name = f"{image.path.stem}.png"
        _save(class_map, folder / "SegmentationClass" / name)
        if has_masked_objects:
            _save(object_map, folder / "SegmentationObject" / name)
        self.stems.add(image.path.stem)
        self._folders.add(folder)
        return True

    def write_legends(self) -> None:
        """Writes CVAT's `labelmap.txt` beside the maps: a line for each value, with its colour."""
        spellings = Spellings(_for_legend, self._class_values)
        lines = [
            f"{spellings.of(name)}:{','.join(map(str, _colour_of(value)))}::\n"
            for name, value in self._class_values.items()
            if value < _VOID
        ]
        for folder in self._folders:
            text = "".join(["# label:color_rgb:parts:actions\n", *lines])
            (folder / "labelmap.txt").write_text(text, encoding="utf-8")

    def _class_value(self, name: str) -> int:
        return self._within_limit(self._class_values.setdefault(name, len(self._class_values)))

    def _within_limit(self, value: int) -> int:
        if value >= _VOID:
            self._remarks.add(f"Drew {{}} as void, since a map has only {_VOID} values.", "mask")
        return min(value, _VOID)


def _pixels_of(labelled: LabelledObject, image: ExportedImage) -> NDArray[np.bool_]:
    if labelled.mask:
        return labelled.mask.in_image(*image.size).astype(bool)
    if not labelled.outlines:
        return np.zeros((image.height, image.width), bool)

    polygons = [np.ravel(outline).tolist() for outline in labelled.outlines]
    runs = coco.merge(coco.frPyObjects(polygons, image.height, image.width))
    return decode_runs(runs).astype(bool)


def _save(values: NDArray[np.uint8], path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    picture = Image.fromarray(values)
    picture.putpalette(_PALETTE)
    picture.save(path)


def _for_legend(name: str) -> str:
    """A colon ends a name there, and a hash at the start makes a comment."""
    return re.sub(r":|^#", "_", " ".join(name.split())) or "_"
