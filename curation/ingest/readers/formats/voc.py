"""Pascal VOC: an XML file for each image, with corners in pixels, and perhaps masks beside it."""

from collections import defaultdict
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.formats.voc_masks import VocMasks
from agenticvision.curation.ingest.readers.formats.voc_objects import (
    VocObjects,
    belies_its_source,
    free_group,
)
from agenticvision.curation.ingest.readers.problems import Problems
from agenticvision.curation.ingest.readers.shapes import Annotation, Shape
from agenticvision.storage.shapes import GROUP


def read_voc(delivery: Delivery) -> None:
    masks = VocMasks(delivery)
    paths = list(delivery.untouched(".xml"))
    by_folder = defaultdict(list)
    for path in paths:
        by_folder[path.parent].append(path)

    @cache
    def counts_from_zero(folder: Path) -> bool:
        """The files of one export count alike, so any of them may show how."""
        return any(_is_from_zero(delivery, path) for path in by_folder[folder])

    for path in paths:
        with delivery.reading(path, "VOC XML"):
            root = delivery.xml(path)
            if root.tag == "annotation":
                delivery.understood.add(path)
                objects = VocObjects(root, partial(counts_from_zero, path.parent))
                _read_file(delivery, path, root, objects, masks)
    masks.attach_the_rest()


def _is_from_zero(delivery: Delivery, path: Path) -> bool:
    try:
        return belies_its_source(delivery.xml(path))
    except (OSError, ValueError, ParseError):
        return False  # It is reported when its turn comes.


def _read_file(
    delivery: Delivery, path: Path, root: Element, objects: VocObjects, masks: VocMasks
) -> None:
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
