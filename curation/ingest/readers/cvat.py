"""CVAT's XML for images, through FiftyOne's parser."""

from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from agenticvision.curation.ingest.readers.delivery import Delivery, split_named
from agenticvision.curation.ingest.readers.shapes import Annotation, Shape, stated_size, storable
from agenticvision.vision.boxes import corners_of

_READ = ("box", "polygon", "polyline", "points", "tag")


def read_cvat(delivery: Delivery) -> None:
    for path in delivery.with_suffix(".xml"):
        if path not in delivery.understood:
            with delivery.reading(path, "CVAT XML"):
                root = ElementTree.parse(path).getroot()
                if root.tag == "annotations" and root.find("image") is not None:
                    _read_file(delivery, path, root)


def _read_file(delivery: Delivery, path: Path, root: ElementTree.Element) -> None:
    import xmltodict
    from fiftyone.utils.cvat import CVATImage

    delivery.understood.add(path)
    delivery.add_classes([name.text or "" for name in root.findall("meta/*/labels/label/name")])
    for element in root.findall("image"):
        name = element.get("name", "")
        for other in (child.tag for child in element if child.tag not in _READ):
            delivery.skip(path, f"{name} has a {other}, which is not read")
        try:
            image = CVATImage.from_image_dict(
                xmltodict.parse(ElementTree.tostring(element))["image"]
            )
        except (KeyError, ValueError) as error:
            delivery.skip(path, f"the entry for {name} is not valid ({error})")
            continue
        shapes = [
            *map(_box, image.boxes, element.findall("box")),
            *(Shape.polygon(each.label, each.points) for each in image.polygons),
            *(Shape(each.label, None, outlines=[each.points]) for each in image.polylines),
            *(Shape(each.label, None, points=each.points) for each in image.points),
        ]
        size, tags = stated_size(image.width, image.height), [tag.label for tag in image.tags]
        found = delivery.attach(name, Annotation(path, shapes, True, size, tags))
        if found and (split := split_named(element.get("subset", ""))):
            delivery.splits[found] = split


def _box(item: Any, element: ElementTree.Element) -> Shape:
    box = (item.xtl, item.ytl, item.xbr - item.xtl, item.ybr - item.ytl)
    attributes = {each.name: each.value for each in item.attributes}
    if item.occluded is not None:
        attributes["occluded"] = bool(item.occluded)
    if degrees := float(element.get("rotation", 0)):  # FiftyOne's parser drops it.
        return Shape.polygon(item.label, corners_of(box, degrees), **storable(attributes))
    return Shape(item.label, box, storable(attributes))
