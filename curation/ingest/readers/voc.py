"""Pascal VOC: an XML file for each image, with corners in pixels, and perhaps masks beside it."""

from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.records import Problems
from agenticvision.curation.ingest.readers.shapes import Annotation, Shape
from agenticvision.curation.ingest.readers.voc_masks import VocMasks
from agenticvision.curation.ingest.readers.voc_objects import VocObjects, free_group
from agenticvision.storage.shapes import GROUP


def read_voc(delivery: Delivery) -> None:
    masks = VocMasks(delivery)
    for path in delivery.untouched(".xml"):
        with delivery.reading(path, "VOC XML"):
            root = delivery.xml(path)
            if root.tag == "annotation":
                delivery.understood.add(path)
                _read_file(delivery, path, root, masks)
    masks.attach_the_rest()


def _read_file(delivery: Delivery, path: Path, root: Element, masks: VocMasks) -> None:
    objects = VocObjects(root)
    problems = Problems(delivery, path)
    shapes: list[Shape] = []
    for number, element in enumerate(root.findall("object"), 1):
        with problems.reading(f"object {number}"):
            shapes.append(objects.shape(element))
            _add_parts(shapes, element, objects)

    annotation = Annotation(path, shapes, in_pixels=True, drawn_size=objects.size)
    with problems.reading("its masks"):
        annotation = masks.added_to(annotation)

    name = (root.findtext("filename") or "").strip()
    delivery.attach_own(name, annotation, is_partial=problems.count > 0)


def _add_parts(shapes: list[Shape], element: Element, objects: VocObjects) -> None:
    """Adds the parts of the object that was added last, in one group with it."""
    if parts := element.findall("part"):
        whole = shapes[-1]
        group = whole.attributes.get(GROUP) or free_group(shapes)
        shapes[-1] = replace(whole, attributes=whole.attributes | {GROUP: group})
        for part in parts:
            shapes.append(objects.part(part, group))
