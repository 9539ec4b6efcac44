"""Pascal VOC XML: a file for each image, with box corners in pixels."""

from pathlib import Path
from xml.etree import ElementTree

from pydantic import BaseModel, FiniteFloat

from agenticvision.curation.annotations.delivery import (
    Annotation,
    Delivery,
    LabelledBox,
    split_named,
)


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
        with delivery.reading(path, "VOC XML"):
            root = ElementTree.parse(path).getroot()
            if root.tag == "annotation":
                _read_file(delivery, path, root)
    for path in delivery.with_suffix(".txt"):
        if "ImageSets" in path.parts and (split := split_named(path.stem)):
            delivery.understood.add(path)
            with delivery.reading(path, "VOC image set"):
                for name in path.read_text("utf-8-sig").splitlines():
                    delivery.splits |= dict.fromkeys(delivery.candidates(name, path), split)


def _read_file(delivery: Delivery, path: Path, root: ElementTree.Element) -> None:
    boxes = [_box(element) for element in root.findall("object")]
    width, height = (float(root.findtext(f"size/{side}") or 0) for side in ("width", "height"))
    size = (width, height) if width > 0 and height > 0 else None
    # People rename images and their XML files together, and the name inside goes stale.
    name = root.findtext("filename") or path.stem
    if beside := delivery.candidates(path.name, path):
        name = name if set(delivery.candidates(name, path)) & set(beside) else path.name
    delivery.add_classes([box.label for box in boxes])
    delivery.attach(name, Annotation(path, boxes, in_pixels=True, drawn_size=size))


def _box(element: ElementTree.Element) -> LabelledBox:
    texts = {
        child.tag: (child.text or "").strip() for child in [*element, *element.findall("bndbox/*")]
    }
    item = _Object.model_validate(
        {k: text for k, text in texts.items() if text not in ("", "Unspecified")}
    )
    flags = item.model_dump(include={"difficult", "truncated", "occluded"}, exclude_none=True)
    box = (item.xmin, item.ymin, item.xmax - item.xmin, item.ymax - item.ymin)
    return LabelledBox(item.name, box, flags)
