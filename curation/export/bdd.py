"""BDD100K's list of frames. FiftyOne's exporter would round the boxes to a tenth of a pixel."""

import json
from pathlib import Path
from typing import Any, TextIO

from agenticvision.curation.export.attributes import CONFIDENCE
from agenticvision.curation.export.images import ExportedImage
from agenticvision.curation.export.labels import ImageLabels, LabelledObject
from agenticvision.curation.export.losses import ALL_ATTRIBUTES, Feature
from agenticvision.curation.export.writer import SplitFolderWriter

_CORNERS = ("x1", "y1", "x2", "y2")
_DECIMALS = 4


class BddWriter(SplitFolderWriter):
    """Writes a `labels.json` for each split."""

    holds = (Feature.BOXES, *ALL_ATTRIBUTES)

    def __init__(self, root: Path, classes: dict[str, int]) -> None:
        super().__init__(root, classes)
        self._files: dict[str, TextIO] = {}
        self._splits_with_frames: set[str] = set()

    def add(self, image: ExportedImage, labels: ImageLabels | None) -> None:
        file = self._file_of(image.split)
        if labels is None:
            return

        objects = [_label(number, labelled) for number, labelled in enumerate(labels.objects)]
        frame = {"name": image.path.name, "attributes": {}, "labels": objects}
        separator = ",\n" if image.split in self._splits_with_frames else ""
        file.write(separator + json.dumps(frame))
        self._splits_with_frames.add(image.split)

    def finish(self) -> None:
        for file in self._files.values():
            file.write("]\n")
            file.close()
        super().finish()

    def _file_of(self, split: str) -> TextIO:
        if split not in self._files:
            path = self.root / split / "labels.json"
            self._files[split] = self.resources.enter_context(path.open("w"))
            self._files[split].write("[")
        return self._files[split]


def _label(number: int, labelled: LabelledObject) -> dict[str, Any]:
    corners = (round(value, _DECIMALS) for value in labelled.corners)
    label = {
        "id": number,
        "category": labelled.label,
        "manualAttributes": True,
        "manualShape": True,
        "attributes": labelled.attributes.by_name(without=[CONFIDENCE]),
        "box2d": dict(zip(_CORNERS, corners, strict=True)),
    }
    if labelled.attributes.confidence is not None:
        label["score"] = labelled.attributes.confidence
    return label
