"""Pascal VOC: an XML file for each image, and maps of the objects that have masks."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

from agenticvision.curation.export.attributes import attribute_text
from agenticvision.curation.export.images import ExportedImage, ImageRules
from agenticvision.curation.export.labels import ImageLabels, LabelledObject, Line
from agenticvision.curation.export.losses import ALL_ATTRIBUTES, Feature
from agenticvision.curation.export.names import Spellings
from agenticvision.curation.export.text import (
    XML_DECLARATION,
    add_texts,
    as_one_word,
    for_xml,
    number_text,
    xml_text,
)
from agenticvision.curation.export.voc_maps import SegmentationMaps
from agenticvision.curation.export.writer import SplitFolderWriter
from agenticvision.storage.shapes import VOC_ORIGIN
from agenticvision.storage.splits import UNSPLIT
from agenticvision.vision.boxes import Box, Point, box_around
from agenticvision.vision.outlines import TurnedBox

_DEVKIT_FOLDER = "VOCdevkit/VOC2012"
_NO_POSE = "Unspecified"
_FLAG_TEXTS = re.compile("0|1|true|false")


class VocWriter(SplitFolderWriter):
    """Writes `labels/<image>.xml` in the folder of each split, as FiftyOne does."""

    holds = (
        Feature.BOXES,
        Feature.OUTLINES,
        Feature.ROTATIONS,
        Feature.MASKS,
        Feature.PARTS,
        Feature.SEMANTIC_MASKS,
        *ALL_ATTRIBUTES,
    )

    def __init__(self, root: Path, classes: dict[str, int]) -> None:
        super().__init__(root, classes)
        self._spellings = Spellings(for_xml, classes)
        self._maps = SegmentationMaps(classes, self.remarks)

    def add(self, image: ExportedImage, labels: ImageLabels | None) -> None:
        if labels is None:
            return

        # VOC numbers its pixels from 1. Boxes that came from a tool which does not go back so.
        came_from_0 = any(labelled.stored.get(VOC_ORIGIN) == 0 for labelled in labels.objects)
        origin = 0 if came_from_0 else 1

        path = self.label_file(image, ".xml")
        is_segmented = self._maps.draw(image, labels, path.parents[1])
        annotation = _heading(image, origin, is_segmented)

        parts_by_group = defaultdict(list)
        for line in labels.lines:
            if line.is_part:
                parts_by_group[line.attributes.group].append(line)
        for labelled in labels.objects:
            group = labelled.attributes.group
            parts = [] if group is None else parts_by_group.pop(group, [])
            annotation.append(self._object(labelled, parts, origin))

        stray_count = sum(map(len, parts_by_group.values()))
        self.remarks.add("Left out {} whose object was not written.", "part", stray_count)
        path.write_text(XML_DECLARATION + xml_text(annotation), encoding="utf-8")

    def finish(self) -> None:
        self._maps.write_legends()
        self.notes += self._spellings.notes()
        super().finish()

    def _object(self, labelled: LabelledObject, parts: Sequence[Line], origin: int) -> Element:
        attributes = labelled.attributes.by_name()
        texts = {name: attribute_text(value) for name, value in attributes.items()}

        # Trainers expect the first three in every object, and read the flags with `int`.
        own = {"name": self._spellings.of(labelled.label), "pose": texts.pop("pose", _NO_POSE)}
        own |= {"truncated": "0", "difficult": "0"}
        for flag in ("truncated", "difficult", "occluded"):
            if _FLAG_TEXTS.fullmatch(texts.get(flag, "")):
                own[flag] = "1" if texts.pop(flag) in ("1", "true") else "0"

        element = add_texts(Element("object"), own)
        element.append(_bndbox(labelled.box, origin))
        if rotated := labelled.rotated_box:
            element.append(_robndbox(rotated))
        else:
            element.extend(map(_polygon, labelled.outlines))
        if labelled.ellipse:
            self.remarks.add("Wrote {} as an upright box with a polygon.", "ellipse")

        for part in parts:
            part_element = add_texts(SubElement(element, "part"), {"name": part.label})
            corners = [corner for outline in part.parts for corner in outline]
            part_element.append(_bndbox(box_around(corners), origin))

        if texts:  # This is how CVAT's VOC files have them.
            listed = SubElement(element, "attributes")
            for name, text in texts.items():
                add_texts(SubElement(listed, "attribute"), {"name": name, "value": text})
        return element


class DevkitWriter(VocWriter):
    """Writes the challenge's own layout, which torchvision, Detectron2 and MMDetection load."""

    image_rules = ImageRules(only_jpeg=True, spell=as_one_word)

    def __init__(self, root: Path, classes: dict[str, int]) -> None:
        super().__init__(root, classes)
        self._base = root / _DEVKIT_FOLDER
        self._stems: dict[str, list[str]] = defaultdict(list)

    def folder(self, split: str) -> Path:
        return self._base / "JPEGImages"

    def label_file(self, image: ExportedImage, suffix: str) -> Path:
        folder = self._base / "Annotations"
        folder.mkdir(exist_ok=True)
        return folder / f"{image.path.stem}{suffix}"

    def add(self, image: ExportedImage, labels: ImageLabels | None) -> None:
        super().add(image, labels)
        self.remarks.add(
            "Saved {} as JPEG, which this layout needs.", "image", image.was_compressed
        )
        if labels is not None:  # Loaders expect a file of labels for every image that is listed.
            self._stems[image.split].append(image.path.stem)

    def finish(self) -> None:
        super().finish()
        lists = dict(self._stems)
        lists["trainval"] = lists.get("train", []) + lists.get("val", []) or lists.get(UNSPLIT, [])

        for split, stems in lists.items():
            self._write_list("Main", split, stems)
            segmented = [stem for stem in stems if stem in self._maps.stems]
            self._write_list("Segmentation", split, segmented)

    def _write_list(self, task: str, split: str, stems: Sequence[str]) -> None:
        if stems:
            path = self._base / "ImageSets" / task / f"{split}.txt"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("".join(f"{stem}\n" for stem in stems), encoding="utf-8")


def _heading(image: ExportedImage, origin: int, is_segmented: bool) -> Element:
    names = {"folder": image.path.parent.name, "filename": image.path.name}
    annotation = add_texts(Element("annotation"), names)
    if origin == 1:  # By this, a reader can tell how the file counts.
        add_texts(SubElement(annotation, "source"), {"annotation": "PASCAL VOC"})

    size = {"width": str(image.width), "height": str(image.height), "depth": "3"}
    add_texts(SubElement(annotation, "size"), size)
    return add_texts(annotation, {"segmented": str(int(is_segmented))})


def _numbers(tag: str, values: dict[str, float]) -> Element:
    return add_texts(Element(tag), {name: number_text(value) for name, value in values.items()})


def _bndbox(box: Box, origin: int) -> Element:
    """Counted from 1, the last pixel's number is also the place of its far edge."""
    left, top, width, height = box
    corners = {"xmin": left + origin, "ymin": top + origin}
    return _numbers("bndbox", corners | {"xmax": left + width, "ymax": top + height})


def _robndbox(rotated: TurnedBox) -> Element:
    """Returns roLabelImg's element, whose angle is clockwise and in radians."""
    x, y = rotated.centre
    _, _, width, height = rotated.box
    element = _numbers("robndbox", {"cx": x, "cy": y, "w": width, "h": height})
    return add_texts(element, {"angle": number_text(math.radians(rotated.degrees), 6)})


def _polygon(outline: Sequence[Point]) -> Element:
    """Returns Roboflow's element."""
    values: dict[str, float] = {}
    for number, (x, y) in enumerate(outline, 1):
        values |= {f"x{number}": x, f"y{number}": y}
    return _numbers("polygon", values)
