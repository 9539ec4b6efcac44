"""KITTI text: a file for each image, with 15 values on a line, and then any confidence."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import FiniteFloat, TypeAdapter, ValidationError

from agenticvision.curation.export.images import ExportedImage
from agenticvision.curation.export.labels import ImageLabels, LabelledObject
from agenticvision.curation.export.losses import Feature
from agenticvision.curation.export.names import Spellings
from agenticvision.curation.export.text import as_one_word, number_text
from agenticvision.curation.export.writer import SplitFolderWriter

_REGION = "DontCare"
_DECIMALS = 6  # Of the values that are no pixels.
_NUMBERS = TypeAdapter(list[FiniteFloat])


class _Column(NamedTuple):
    """One or three values on a line.

    Attributes:
        names: The attributes that can fill it: ours, and then FiftyOne's or VOC's.
        in_region: What KITTI itself writes for a `DontCare`. An object that lacks it gets zeros.
    """

    names: tuple[str, ...]
    in_region: float
    length: int = 1
    is_whole: bool = False


_BEFORE_BOX = (
    _Column(("truncation", "truncated"), -1),
    _Column(("occlusion", "occluded"), -1, is_whole=True),
    _Column(("alpha",), -10),
)
_AFTER_BOX = (
    _Column(("dimensions",), -1, length=3),
    _Column(("location",), -1000, length=3),
    _Column(("rotation_y",), -10),
)


class KittiWriter(SplitFolderWriter):
    """Writes `labels/<image>.txt` in the folder of each split."""

    holds = (Feature.BOXES, Feature.CONFIDENCES)
    own_attributes = [name for column in (*_BEFORE_BOX, *_AFTER_BOX) for name in column.names]

    def __init__(self, root: Path, classes: dict[str, int]) -> None:
        super().__init__(root, classes)
        self._spellings = Spellings(as_one_word, classes)

    def as_region(self, labelled: LabelledObject) -> LabelledObject | None:
        if labelled.label != _REGION:
            self.remarks.add(
                f"Wrote {{}} marking a crowd or a place to ignore as {_REGION}.", "box"
            )
        return replace(labelled, label=_REGION)

    def add(self, image: ExportedImage, labels: ImageLabels | None) -> None:
        if labels is not None:
            lines = map(self._line, labels.objects)
            self.label_file(image, ".txt").write_text("".join(lines), encoding="utf-8")

    def finish(self) -> None:
        self.notes += self._spellings.notes()
        super().finish()

    def _line(self, labelled: LabelledObject) -> str:
        texts = [self._spellings.of(labelled.label)]
        texts += (self._text(column, labelled) for column in _BEFORE_BOX)
        texts += (f"{value:z.2f}" for value in labelled.corners)
        texts += (self._text(column, labelled) for column in _AFTER_BOX)
        if labelled.attributes.confidence is not None:
            texts.append(number_text(labelled.attributes.confidence, _DECIMALS))
        return f"{' '.join(texts)}\n"

    def _text(self, column: _Column, labelled: LabelledObject) -> str:
        attributes = labelled.attributes.others
        name = next((name for name in column.names if name in attributes), None)
        values = _numbers_in(attributes[name], column) if name else None

        if name and values is None:
            self.losses.add_attributes([name])
        if values is None:
            values = [column.in_region if labelled.label == _REGION else 0] * column.length
        return " ".join(number_text(value, _DECIMALS) for value in values)


def _numbers_in(value: Any, column: _Column) -> list[float] | None:
    """Returns None for an attribute that only shares its name with KITTI's, such as a town."""
    try:
        if isinstance(value, str) and column.length > 1:  # It has been through a format of text.
            numbers = _NUMBERS.validate_json(value)
        else:
            numbers = _NUMBERS.validate_python(value if isinstance(value, list) else [value])
    except ValidationError:
        return None

    fits = len(numbers) == column.length and (not column.is_whole or numbers[0].is_integer())
    return numbers if fits else None
