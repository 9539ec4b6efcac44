"""PNG files with a colour for each class, where a file beside them says which colour is which."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agenticvision.core.documents import parse_json
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.records import Entry
from agenticvision.curation.ingest.readers.shapes import Annotation, Shape
from agenticvision.curation.ingest.readers.side_files import MASK
from agenticvision.curation.ingest.readers.sniffing import opening_of
from agenticvision.vision.masks import packed_colour, read_mask

_LEGEND_FILE = re.compile(r"(label_?map|label_colou?rs|class_dict)\.(txt|csv)|dataset_meta\.json")
_COLOUR = r"(?P<red>\d+)[\s,;]+(?P<green>\d+)[\s,;]+(?P<blue>\d+)"
_COLOUR_FIRST = re.compile(rf"{_COLOUR}\s+(?P<name>\S.*)")  # CamVid's.
_NAME_FIRST = re.compile(rf"(?P<name>[^#].*?)\s*[:,;]\s*{_COLOUR}(:.*)?")
_MARKS = re.compile(r"^(image|img|gt|mask|label)[-_]|[-_](image|img|gt|mask|label|seg|l)$")
_OTHER_MAPS = re.compile(r"(?i)object|instance")
_NO_CLASS = ("background", "void", "unlabeled", "unlabelled")


class _Class(NamedTuple):
    """A line of a legend. A grey mask has its number, and any other its colour."""

    name: str
    number: int
    colour: int


class _DatumaroMeta(Entry):
    label_map: dict[int, str]
    segmentation_colors: list[tuple[int, int, int]]


def read_class_masks(delivery: Delivery) -> None:
    """Labels only the photos that no other reader has."""
    masks = [path for path, kind in delivery.side_files.items() if kind == MASK]
    legends = _legends(delivery) if masks else {}
    if not legends:
        return

    for photo, mask in _pairs(delivery.images, masks):
        legend = next((legends[folder] for folder in mask.parents if folder in legends), None)
        if legend and photo not in delivery.annotations:
            with delivery.reading(mask, "mask of classes"):
                # The objects were not labelled one by one, so the photo is no background.
                delivery.attach(str(photo), _annotation(mask, legend), is_partial=True)


def _legends(delivery: Delivery) -> dict[Path, list[_Class]]:
    """Returns the classes by the folder that their file lies in."""
    legends = {}
    for path in delivery.files:
        if _LEGEND_FILE.fullmatch(path.name.casefold()):
            with delivery.reading(path, "list of colours"):
                if classes := list(_classes_in(delivery, path)):
                    legends[path.parent] = classes
                    delivery.understood.add(path)
    return legends


def _classes_in(delivery: Delivery, path: Path) -> Iterator[_Class]:
    if path.suffix.casefold() != ".json":
        for index, line in enumerate(filter(None, map(_legend_line, delivery.lines(path)))):
            colour = [int(line[channel]) for channel in ("red", "green", "blue")]
            yield _Class(line["name"].strip('"'), index, packed_colour(*colour))
    elif "segmentation_colors" in opening_of(path):
        meta = _DatumaroMeta.model_validate(parse_json(delivery.text(path)))
        for (index, name), rgb in zip(
            meta.label_map.items(), meta.segmentation_colors, strict=False
        ):
            yield _Class(name, index, packed_colour(*rgb))


def _legend_line(line: str) -> re.Match[str] | None:
    return _COLOUR_FIRST.fullmatch(line.strip()) or _NAME_FIRST.fullmatch(line.strip())


def _pairs(photos: Sequence[Path], masks: Sequence[Path]) -> Iterator[tuple[Path, Path]]:
    """Yields each photo that has one mask of its name nearer than any other, and is its nearest."""
    photos_by_name = defaultdict(list)
    for photo in photos:
        photos_by_name[_bare_name(photo)].append(photo)
    masks_by_name = defaultdict(list)
    for mask in masks:
        if not _OTHER_MAPS.search(mask.parent.name):
            masks_by_name[_bare_name(mask)].append(mask)

    for name, namesakes in photos_by_name.items():
        for photo in namesakes:
            nearest = _nearest(photo, masks_by_name[name])
            if nearest and _nearest(nearest, namesakes) == photo:
                yield photo, nearest


def _bare_name(path: Path) -> str:
    return _MARKS.sub("", path.stem.casefold())


def _nearest(path: Path, others: Sequence[Path]) -> Path | None:
    """Returns the one that has the most names of folders in common with `path`."""
    shared = [len(set(path.parent.parts).intersection(other.parent.parts)) for other in others]
    is_clear = bool(shared) and shared.count(max(shared)) == 1
    return others[shared.index(max(shared))] if is_clear else None


def _annotation(mask: Path, legend: Sequence[_Class]) -> Annotation:
    """A mask whose colours are not all listed may have the classes' indices instead."""
    values = read_mask(mask, as_colours=True)
    names = {entry.colour: entry.name for entry in reversed(legend)}
    if _unlisted(values, names):
        values = read_mask(mask)
        names = {entry.number: entry.name for entry in legend}
    if _unlisted(values, names):
        raise ValueError("it has values that are not in the list of colours")

    shapes = [
        replace(Shape.masked(names[value], values == value), is_semantic=True)
        for value in np.unique(values).tolist()
        if value in names and names[value].casefold() not in _NO_CLASS
    ]
    height, width = values.shape
    return Annotation(mask, shapes, in_pixels=True, drawn_size=(width, height))


def _unlisted(values: NDArray[Any], names: Mapping[int, str]) -> set[int]:
    """Black needs no name."""
    return set(np.unique(values).tolist()).difference(names, [0])
