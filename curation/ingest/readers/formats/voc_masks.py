"""VOC's masks: a PNG of classes in SegmentationClass, and one of objects in SegmentationObject."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.shapes import Annotation, Shape
from agenticvision.vision.boxes import overlaps
from agenticvision.vision.masks import encode_runs, packed_colour, read_mask

_CLASS_FOLDERS = ("segmentationclass", "segmentationclasspng")
_OBJECT_FOLDERS = ("segmentationobject", "segmentationobjectpng")
_XML_FOLDERS = ("annotations", "labels")
_PASCAL_CLASSES = (
    *("background", "aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair"),
    *("cow", "diningtable", "dog", "horse", "motorbike", "person", "pottedplant", "sheep", "sofa"),
    *("train", "tvmonitor"),
)
_PASCAL_FOLDER = re.compile(r"voc\W?20\d\d|vocdevkit", re.IGNORECASE)
_PASCAL_NAME = re.compile(r"20(0[7-9]|1[0-2])_\d{6}")
_NO_CLASSES = ("background", "_background_", "ignored", "__ignore__", "void")
_VOID = 255  # The band around each object, whose pixels nobody has judged.

# A mask is of a box's object if they overlap by this much. Less will do if their classes agree.
_LEAST_OVERLAP = 0.5
_LEAST_OVERLAP_IN_CLASS = 0.1

_Numbers = NDArray[np.int32]


@dataclass(frozen=True)
class _Legend:
    """Names the classes of one set's masks. It is empty if no file does."""

    by_number: dict[int, str]
    by_colour: dict[int, str]


@dataclass
class _MaskFiles:
    classes: Path | None = None
    objects: Path | None = None


class VocMasks:
    """The masks of a delivery, by their set's folder and their image's name."""

    def __init__(self, delivery: Delivery) -> None:
        self._delivery = delivery
        self._legend_of = cache(self._read_legend)
        self._unnamed_sets: set[Path] = set()
        self._files: dict[tuple[Path, str], _MaskFiles] = defaultdict(_MaskFiles)

        paths = []
        for path in delivery.with_suffix(".png"):
            if key := _key_of(path, delivery.root, _CLASS_FOLDERS):
                self._files[key].classes = path
            elif key := _key_of(path, delivery.root, _OBJECT_FOLDERS):
                self._files[key].objects = path
            paths += [path] if key else []
        self._with_pascal_names = {
            folder for folder, name in self._files if _PASCAL_NAME.fullmatch(name)
        }
        if paths:
            delivery.set_aside(paths, "mask")

    def added_to(self, annotation: Annotation) -> Annotation:
        """Returns the labels of an XML file with their masks, and the objects that only have one.

        Raises:
            ValueError: If a mask cannot be read.
        """
        key = self._files and _key_of(annotation.source, self._delivery.root, _XML_FOLDERS)
        if not key or key not in self._files:
            return annotation
        return self._with_masks(annotation, key[0], self._files.pop(key))

    def attach_the_rest(self) -> None:
        """Labels the images that have masks and no XML file."""
        for (folder, name), files in self._files.items():
            source = files.objects or files.classes
            assert source is not None
            with self._delivery.reading(source, "mask"):
                annotation = self._with_masks(Annotation(source, [], in_pixels=True), folder, files)
                # A map of classes does not tell single objects apart.
                self._delivery.attach(f"{name}.jpg", annotation, is_partial=not files.objects)

        for folder in sorted(self._unnamed_sets):
            reason = "no labelmap.txt names the classes of its masks, so they are numbers"
            self._delivery.skip(folder, reason)

    def _with_masks(self, annotation: Annotation, folder: Path, files: _MaskFiles) -> Annotation:
        classes = read_mask(files.classes) if files.classes else None
        objects = read_mask(files.objects) if files.objects else None
        sizes = {(mask.shape[1], mask.shape[0]) for mask in (classes, objects) if mask is not None}
        size = annotation.drawn_size or min(sizes)
        if sizes != {size}:
            raise ValueError("a mask has another size than its image")

        names = {} if classes is None else self._names(classes, folder)
        shapes = list(annotation.shapes)
        if objects is not None:
            shapes = _with_objects(shapes, objects, classes, names)

        with_objects = {shape.label for shape in shapes if shape.mask}
        for value, name in names.items():
            if classes is not None and name not in with_objects:
                shapes.append(replace(Shape.masked(name, classes == value), is_semantic=True))

        if any(shape.label.isdecimal() for shape in shapes[len(annotation.shapes) :]):
            self._unnamed_sets.add(folder)
        return replace(annotation, shapes=shapes, drawn_size=size)

    def _names(self, classes: _Numbers, folder: Path) -> dict[int, str]:
        """Returns the class of each value in a mask, less the background and the void."""
        legend = self._legend_of(folder)
        names = {}
        values = np.unique(classes).tolist()
        is_black_and_white = set(values) <= {0, _VOID}  # The void lies only around a class.
        for value in values:
            number = min(value, 1) if is_black_and_white else _NUMBERS_BY_COLOUR.get(value, value)
            name = legend.by_colour.get(value) or legend.by_number.get(number)
            if name is None and number not in (0, _VOID):
                name = str(number)
            if name and name not in _NO_CLASSES:
                names[value] = name
        return names

    def _read_legend(self, folder: Path) -> _Legend:
        """CVAT writes labelmap.txt, and LabelMe class_names.txt. PASCAL's own sets have neither."""
        for path in (folder / "labelmap.txt", folder / "class_names.txt"):
            if path in self._delivery.with_suffix(".txt"):
                self._delivery.understood.add(path)
                return _legend_in(self._delivery.lines(path))

        is_pascal = _PASCAL_FOLDER.search(str(folder)) or folder in self._with_pascal_names
        return _Legend(dict(enumerate(_PASCAL_CLASSES)) if is_pascal else {}, {})


def _key_of(path: Path, root: Path, folder_names: tuple[str, ...]) -> tuple[Path, str] | None:
    """Returns the folder of a file's set, and its name below one of these folders."""
    for folder in path.parents:
        if folder.name.lower() in folder_names:
            return folder.parent, path.relative_to(folder).with_suffix("").as_posix()
        if folder == root:
            break
    return None


def _legend_in(lines: list[str]) -> _Legend:
    """A line is a name, or else `name:red,green,blue:parts:actions`."""
    entries = [line.strip().split(":") for line in lines if line.strip() and line[0] != "#"]
    by_colour = {}
    for name, *rest in entries:
        if rest and re.fullmatch(r"\d+, ?\d+, ?\d+", rest[0]):
            by_colour[packed_colour(*map(int, rest[0].split(",")))] = name

    # The background is number 0, wherever it is listed.
    names = sorted((entry[0] for entry in entries), key=lambda name: name != "background")
    return _Legend(dict(enumerate(names)), by_colour)


def _with_objects(
    shapes: list[Shape], objects: _Numbers, classes: _Numbers | None, names: dict[int, str]
) -> list[Shape]:
    """Gives each box the mask that fits it. CVAT writes an object's box or its mask, not both."""
    masked = dict(_objects_in(objects, classes, names))
    boxed = [position for position, shape in enumerate(shapes) if shape.box]
    overlap = overlaps(
        [shape.box for shape in masked.values() if shape.box],
        [shape.box for shape in shapes if shape.box],
    )

    result = list(shapes)
    values = list(masked)
    for row, column in zip(*linear_sum_assignment(overlap, maximize=True), strict=True):
        value = values[row]
        shape = shapes[boxed[column]]
        least = _LEAST_OVERLAP_IN_CLASS if shape.label == masked[value].label else _LEAST_OVERLAP
        if overlap[row, column] >= least:
            runs = encode_runs((objects == value).astype(np.uint8))
            result[boxed[column]] = replace(shape, mask=runs)
            del masked[value]
    return result + list(masked.values())


def _objects_in(
    objects: _Numbers, classes: _Numbers | None, names: dict[int, str]
) -> Iterator[tuple[int, Shape]]:
    """Yields each object's value, and its shape with the class that most of its pixels have."""
    for value in np.unique(objects).tolist():
        if _NUMBERS_BY_COLOUR.get(value, value) in (0, _VOID):
            continue

        pixels = objects == value
        label = ""
        if classes is not None:
            found, counts = np.unique(classes[pixels], return_counts=True)
            label = names.get(int(found[counts.argmax()]), "")
        yield value, Shape.masked(label, pixels)


def _pascal_colour(number: int) -> int:
    """PASCAL deals a number's bits out to red, green and blue, from the highest bit of each."""
    red, green, blue = (
        sum((number >> (3 * turn + channel) & 1) << (7 - turn) for turn in range(3))
        for channel in range(3)
    )
    return packed_colour(red, green, blue)


_NUMBERS_BY_COLOUR = {_pascal_colour(number): number for number in range(256)}
