"""The XML of MIT's LabelMe, which CVAT exports too. Its root is VOC's, but objects are polygons."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.problems import Problems
from agenticvision.curation.ingest.readers.records import numbers_in, read_objects
from agenticvision.curation.ingest.readers.shapes import Annotation, Shape, stated_size, storable
from agenticvision.curation.ingest.readers.sniffing import in_folders_of, opening_of
from agenticvision.vision.boxes import box_around
from agenticvision.vision.masks import read_mask

_MARKS = ("<imagesize>", "<pt>", "<segm>")
_FEWEST_CORNERS = 3


def read_labelme_xml(delivery: Delivery) -> None:
    paths = in_folders_of(delivery.untouched(".xml"), _is_labelme)
    if not paths:
        return

    pictures = delivery.with_suffix(".png")
    side_files = [path for path in pictures if {"Masks", "Scribbles"}.intersection(path.parts[-3:])]
    delivery.set_aside(side_files, "mask")
    masks = {(path.parent.name, path.name): path for path in side_files}
    for path in filter(_is_labelme, paths):
        delivery.understood.add(path)
        with delivery.reading(path, "LabelMe XML"):
            _read_file(delivery, path, masks)


def _is_labelme(path: Path) -> bool:
    opening = opening_of(path)
    has_marks = "<annotation>" in opening and any(mark in opening for mark in _MARKS)
    return has_marks and "<bndbox>" not in opening


def _read_file(delivery: Delivery, path: Path, masks: Mapping[tuple[str, str], Path]) -> None:
    root = delivery.xml(path)
    name = (root.findtext("filename") or "").strip()
    objects = [each for each in root.findall("object") if _text(each, "deleted") != "1"]
    parse = partial(_shapes, masks=masks, folder=path.parent)
    shapes, is_partial = read_objects(Problems(delivery, path), name, objects, parse)

    sides = numbers_in(_text(root, f"imagesize/{side}") or "0" for side in ("ncols", "nrows"))
    delivery.attach(
        name or path.name, Annotation(path, shapes, True, stated_size(*sides)), is_partial
    )


def _shapes(
    element: Element, masks: Mapping[tuple[str, str], Path], folder: Path
) -> Iterator[Shape]:
    label = _text(element, "name")
    if not label:
        raise ValueError("it has no name")
    attributes: dict[str, Any] = storable({"notes": _text(element, "attributes") or None})
    if occluded := _text(element, "occluded"):
        attributes["occluded"] = occluded == "yes"

    if mask_name := _text(element, "segm/mask"):
        places = (masks.get((parent, mask_name)) for parent in (folder.name, "Masks"))
        mask = next(filter(None, places), None)
        if mask is None:
            raise ValueError(f"its mask {mask_name} is not under Masks")
        yield Shape.masked(label, read_mask(mask), **attributes)
        return

    points = [numbers_in([_text(pt, "x"), _text(pt, "y")]) for pt in element.findall("polygon/pt")]
    corners = [(x, y) for x, y in points]
    if _text(element, "type") == "bounding_box" and corners:
        yield Shape(label, box_around(corners), attributes)
    elif len(corners) >= _FEWEST_CORNERS:
        yield Shape(label, box_around(corners), attributes, [corners])
    else:
        raise ValueError("its polygon has fewer than three corners")


def _text(element: Element, place: str) -> str:
    return (element.findtext(place) or "").strip()
