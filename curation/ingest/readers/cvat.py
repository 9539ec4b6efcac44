"""CVAT's XML for images, through FiftyOne's parser."""

from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from agenticvision.core.problems import problem_in
from agenticvision.curation.ingest.readers.delivery import Delivery, split_named
from agenticvision.curation.ingest.readers.shapes import (
    Annotation,
    Shape,
    crowd_flag,
    stated_size,
    storable,
)
from agenticvision.vision.boxes import corners_of

_SUPPORTED_TAGS = ("box", "polygon", "polyline", "points", "tag")


def read_cvat(delivery: Delivery) -> None:
    for path in delivery.with_suffix(".xml"):
        if path in delivery.understood:
            continue
        with delivery.reading(path, "CVAT XML"):
            root = ElementTree.parse(path).getroot()
            if root.tag == "annotations" and root.find("image") is not None:
                _read_file(delivery, path, root)


def _read_file(delivery: Delivery, path: Path, root: ElementTree.Element) -> None:
    delivery.understood.add(path)
    delivery.add_classes(name.text or "" for name in root.findall("meta/*/labels/label/name"))
    for element in root.findall("image"):
        _read_image(delivery, path, element)


def _read_image(delivery: Delivery, path: Path, element: ElementTree.Element) -> None:
    import xmltodict
    from fiftyone.utils.cvat import CVATImage

    name = element.get("name", "")
    unread_tags = [child.tag for child in element if child.tag not in _SUPPORTED_TAGS]
    for tag in unread_tags:
        delivery.skip(path, f"{name} has a {tag}, which is not read")

    try:
        entry = CVATImage.from_image_dict(xmltodict.parse(ElementTree.tostring(element))["image"])
    except (KeyError, ValueError) as error:
        delivery.skip(path, f"the entry for {name} is not valid ({problem_in(error)})")
        delivery.note_unread(name, path)
        return

    shapes = [
        *map(_box, entry.boxes, element.findall("box")),
        *map(_polygon, entry.polygons),
        *(Shape(line.label, None, outlines=[line.points]) for line in entry.polylines),
        *(Shape(group.label, None, points=group.points) for group in entry.points),
    ]
    annotation = Annotation(
        path,
        shapes,
        in_pixels=True,
        drawn_size=stated_size(entry.width, entry.height),
        classes=[tag.label for tag in entry.tags],
    )

    image = delivery.attach(name, annotation, is_partial=bool(unread_tags))
    split = split_named(element.get("subset", ""))
    if image and split:
        delivery.splits[image] = split


def _polygon(item: Any) -> Shape:
    attributes = {attribute.name: attribute.value for attribute in item.attributes}
    return Shape.polygon(item.label, item.points, **crowd_flag(attributes))


def _box(item: Any, element: ElementTree.Element) -> Shape:
    box = (item.xtl, item.ytl, item.xbr - item.xtl, item.ybr - item.ytl)
    attributes = {attribute.name: attribute.value for attribute in item.attributes}
    if item.occluded is not None:
        attributes["occluded"] = bool(item.occluded)

    degrees = float(element.get("rotation", 0))  # FiftyOne's parser drops it.
    if degrees:
        return Shape.polygon(item.label, corners_of(box, degrees), **storable(attributes))
    return Shape(item.label, box, storable(attributes))
