"""Pascal VOC XML: a file for each image, with box corners in pixels."""

from pathlib import Path
from xml.etree import ElementTree

from pydantic import BaseModel, FiniteFloat

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.shapes import Annotation, Shape, stated_size


class _Object(BaseModel):
    name: str
    xmin: FiniteFloat
    ymin: FiniteFloat
    xmax: FiniteFloat
    ymax: FiniteFloat
    difficult: bool | None = None
    truncated: bool | None = None
    occluded: bool | None = None


def read_voc(delivery: Delivery) -> None:
    for path in delivery.with_suffix(".xml"):
        delivery.understood.add(path)  # So that the next reader does not report it again.
        with delivery.reading(path, "VOC XML"):
            root = ElementTree.parse(path).getroot()
            if root.tag == "annotation":
                _read_file(delivery, path, root)
            else:
                delivery.understood.remove(path)


def _read_file(delivery: Delivery, path: Path, root: ElementTree.Element) -> None:
    shapes = [_shape(element) for element in root.findall("object")]
    width = float(root.findtext("size/width") or 0)
    height = float(root.findtext("size/height") or 0)

    annotation = Annotation(path, shapes, in_pixels=True, drawn_size=stated_size(width, height))
    delivery.attach_own(root.findtext("filename") or "", annotation)


def _shape(element: ElementTree.Element) -> Shape:
    children = [*element, *element.findall("bndbox/*")]
    texts = {child.tag: (child.text or "").strip() for child in children}
    stated = {tag: text for tag, text in texts.items() if text not in ("", "Unspecified")}
    item = _Object.model_validate(stated)

    flags = item.model_dump(include={"difficult", "truncated", "occluded"}, exclude_none=True)
    box = (item.xmin, item.ymin, item.xmax - item.xmin, item.ymax - item.ymin)
    return Shape(item.name, box, flags)
