"""CVAT's XML for images, version 1.1."""

import shutil
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any
from xml.etree.ElementTree import Element, SubElement

from agenticvision.curation.export.attributes import GROUP_ID, attribute_text
from agenticvision.curation.export.cvat_labels import TaskLabels
from agenticvision.curation.export.cvat_shapes import Drawing, drawings_of
from agenticvision.curation.export.images import ExportedImage
from agenticvision.curation.export.labels import ImageLabels, LabelledObject
from agenticvision.curation.export.losses import Feature
from agenticvision.curation.export.names import Spellings
from agenticvision.curation.export.text import XML_DECLARATION, add_texts, for_xml, xml_text
from agenticvision.curation.export.writer import SplitFolderWriter

LABELS_NAME = "cvat_labels.json"


class CvatFile:
    """One XML file, which takes one image after another. It needs no dataset and no export.

    Call `write` once all images are in, and `close` in any case.

    Args:
        folder: Where the images' entries wait meanwhile.
        labels: Gathers the classes and attributes. Several files can share it.
        spellings: How the classes are spelt.
    """

    def __init__(
        self, folder: Path, labels: TaskLabels, spellings: Spellings | None = None
    ) -> None:
        self._labels = labels
        self._spellings = spellings or Spellings(for_xml, ())
        self._image_count = 0

        # The file starts with the labels, which are known only in the end.
        self._images = TemporaryFile("w+", encoding="utf-8", newline="", dir=folder)  # noqa: SIM115

    def add(self, name: str, size: tuple[int, int], labels: ImageLabels) -> None:
        """Adds the image of this name, width and height. `LabelReader` gives a sample's labels."""
        width, height = size
        image = Element(
            "image", id=str(self._image_count), name=name, width=str(width), height=str(height)
        )
        for drawing in drawings_of(labels):
            image.extend(self._labelled(element, drawing) for element in drawing.elements)

        self._images.write(xml_text(image, level=1))
        self._image_count += 1

    def write(self, path: Path, task_name: str) -> None:
        meta = Element("meta")
        facts = {"name": task_name, "size": str(self._image_count), "mode": "annotation"}
        add_texts(SubElement(meta, "task"), facts).append(self._labels.element())

        with path.open("w", encoding="utf-8", newline="") as file:
            file.write(f"{XML_DECLARATION}<annotations>\n  <version>1.1</version>\n")
            file.write(xml_text(meta, level=1))
            self._images.seek(0)
            shutil.copyfileobj(self._images, file)
            file.write("</annotations>\n")

    def close(self) -> None:
        self._images.close()

    def _labelled(self, element: Element, drawing: Drawing) -> Element:
        """Gives an element its class and its attributes."""
        label = self._spellings.of(drawing.label)
        attributes = drawing.attributes.by_name(without=[GROUP_ID])
        is_predicted = drawing.attributes.confidence is not None

        own = {"label": label, "source": "auto" if is_predicted else "manual"}
        if element.tag != "tag":
            own |= take_own_attributes(attributes)
        if drawing.attributes.group is not None:
            own[GROUP_ID] = str(drawing.attributes.group)
        element.attrib = own | element.attrib

        for name, value in attributes.items():
            SubElement(element, "attribute", name=name).text = attribute_text(value)
        self._labels.add(label, element.tag, attributes, drawing.skeleton)
        return element


class CvatWriter(SplitFolderWriter):
    """Writes `labels.xml` in the folder of each split, and the labels that a task needs for it."""

    holds = tuple(Feature)

    def __init__(self, root: Path, classes: dict[str, int]) -> None:
        super().__init__(root, classes)
        self._spellings = Spellings(for_xml, classes)
        self._labels = TaskLabels(map(self._spellings.of, classes))
        self._files: dict[str, CvatFile] = {}

    def as_region(self, labelled: LabelledObject) -> LabelledObject | None:
        """People who correct labels need to see these, and nothing trains on CVAT's files."""
        return labelled

    def add(self, image: ExportedImage, labels: ImageLabels | None) -> None:
        if image.split not in self._files:
            self._files[image.split] = CvatFile(self.root, self._labels, self._spellings)
            self.resources.callback(self._files[image.split].close)

        # An entry with no shapes would say that the image has no objects.
        if labels is not None:
            self._files[image.split].add(image.path.name, image.size, labels)

    def finish(self) -> None:
        for split, file in self._files.items():
            file.write(self.root / split / "labels.xml", task_name=split)
        self._labels.write(self.root / LABELS_NAME)
        self.notes += self._spellings.notes()
        super().finish()


def take_own_attributes(attributes: dict[str, Any]) -> dict[str, str]:
    """Takes out those that every shape in CVAT has, unless theirs are values of another kind."""
    own = {"occluded": "0", "z_order": "0"}
    if attributes.get("occluded") in (False, True):
        own["occluded"] = str(int(attributes.pop("occluded")))
    if isinstance(attributes.get("z_order"), int):
        own["z_order"] = str(int(attributes.pop("z_order")))
    return own
