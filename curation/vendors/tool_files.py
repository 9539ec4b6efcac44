"""Writes a package's pre-labels and classes as CVAT and Label Studio import them."""

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

from agenticvision.curation.export.cvat import LABELS_NAME, CvatFile
from agenticvision.curation.export.cvat_labels import TaskLabels
from agenticvision.curation.export.labels import ImageLabels, LabelledObject
from agenticvision.curation.export.names import Spellings
from agenticvision.curation.export.text import for_xml, xml_text
from agenticvision.curation.ingest.readers.shapes import class_name
from agenticvision.storage.database import Document
from agenticvision.storage.vendor_packages import CHECKED_TAG, Package, SentImage, Tool

IMAGES_FOLDER = "images"

_LONGEST_CVAT_NAME = 64
_ROOM_FOR_NUMBER = 4  # Which tells apart two long names that begin alike.
_MODEL_VERSION = "prelabels"
_FILTER_FROM = 15  # With so many classes, Label Studio gets a box to search them.

FileNames = Mapping[str, str]
"""The name of each image's file, by its key."""


def spellings_for(tool: Tool, classes: Iterable[str]) -> Spellings:
    """CVAT cuts long names. Label Studio takes what follows a `$` for a column of the task."""

    def spell(name: str) -> str:
        plain = class_name(for_xml(name)) or "_"
        if tool == "label_studio":
            return plain.replace("$", "\N{FULLWIDTH DOLLAR SIGN}")
        if len(plain) > _LONGEST_CVAT_NAME:
            return plain[: _LONGEST_CVAT_NAME - _ROOM_FOR_NUMBER].rstrip()
        return f"{plain}_" if plain == CHECKED_TAG else plain

    return Spellings(spell, classes)


def _write_cvat(folder: Path, package: Package, names: FileNames) -> None:
    """CVAT falls back on an entry's number if its name fits no frame, so they are in its order."""
    labels = TaskLabels(package.classes)
    labels.add(CHECKED_TAG, "tag", {}, None)
    spelt = {ours: theirs for theirs, ours in package.classes.items()}

    with closing(CvatFile(folder, labels)) as file:
        for key, image in sorted(package.images.items()):
            width, height = image.size
            objects = [
                LabelledObject(spelt[name], (x * width, y * height, w * width, h * height))
                for name, (x, y, w, h) in image.prelabels
            ]
            file.add(names[key], image.size, ImageLabels(objects))
        file.write(folder / "annotations.xml", task_name=f"agv-{package.id}")
    labels.write(folder / LABELS_NAME)


def _write_label_studio(folder: Path, package: Package, names: FileNames) -> None:
    (folder / "label_config.xml").write_text(xml_text(_label_config(package)), "utf-8")

    spelt = {ours: theirs for theirs, ours in package.classes.items()}
    with (folder / "tasks.json").open("w", encoding="utf-8") as file:
        for number, (key, image) in enumerate(sorted(package.images.items())):
            file.write(",\n" if number else "[\n")
            file.write(json.dumps(_task(names[key], image, spelt)))
        file.write("\n]\n")


def _label_config(package: Package) -> Element:

    view = Element("View")
    SubElement(view, "Image", name="image", value="$image", zoom="true", zoomControl="true")
    if len(package.classes) >= _FILTER_FROM:
        SubElement(view, "Filter", name="filter", toName="label", minlength="1")

    labels = SubElement(view, "RectangleLabels", name="label", toName="image", canRotate="false")
    for name in package.classes:
        SubElement(labels, "Label", value=name)
    return view


def _task(file_name: str, image: SentImage, spelt: Mapping[str, str]) -> Document:
    """Pre-labels are predictions, so that only what a labeller submits is an annotation."""
    width, height = image.size
    results = []
    for number, (name, box) in enumerate(image.prelabels, 1):
        sides = zip(("x", "y", "width", "height"), box, strict=True)
        place = {side: round(100 * share, 4) for side, share in sides}
        results.append(
            {
                "id": f"box{number}",
                "type": "rectanglelabels",
                "from_name": "label",
                "to_name": "image",
                "original_width": width,
                "original_height": height,
                "image_rotation": 0,
                "value": place | {"rotation": 0, "rectanglelabels": [spelt[name]]},
            }
        )

    task: Document = {"data": {"image": f"/data/local-files/?d={IMAGES_FOLDER}/{file_name}"}}
    if results:
        task["predictions"] = [{"model_version": _MODEL_VERSION, "result": results}]
    return task


TOOL_WRITERS: dict[Tool, Callable[[Path, Package, FileNames], None]] = {
    "cvat": _write_cvat,
    "label_studio": _write_label_studio,
}
