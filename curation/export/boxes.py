"""Sorts an image's boxes into those that a format gets and those that it must not."""

from collections import Counter
from dataclasses import replace
from enum import Enum

from agenticvision.curation.export.images import ExportedImage, LabelledObject
from agenticvision.curation.export.writer import Writer
from agenticvision.engine.reports import counted
from agenticvision.storage.labels import REJECTED, labels_in, tags_of
from agenticvision.storage.targets import has_size, is_region

_LEAST_SIDE = 0.999  # One pixel, less what floating point loses.


class _Reason(Enum):
    INCOMPLETE = "with no class or no place"
    REJECTED = "that a reviewer has rejected"
    NO_SIZE = "under a pixel wide or high"
    REGION = "marking a crowd or a place to ignore, which this format would teach as an object"


class BoxFilter:
    """Lets through the targets, and the regions that the writer's format can mark as such."""

    def __init__(self, writer: Writer, targets_only: bool) -> None:
        self._writer = writer
        self._targets_only = targets_only
        self._left_out = Counter[_Reason]()

    def apply(self, image: ExportedImage) -> ExportedImage:
        self._left_out[_Reason.INCOMPLETE] += len(labels_in(image.labels)) - len(image.objects)
        if not self._targets_only:
            return image

        kept = []
        for labelled in image.objects:
            if REJECTED in tags_of(labelled.stored):
                self._left_out[_Reason.REJECTED] += 1
            elif not _covers_a_pixel(labelled, image):
                self._left_out[_Reason.NO_SIZE] += 1
            elif not is_region(labelled.stored):
                kept.append(labelled)
            elif region := self._writer.as_region(labelled):
                kept.append(region)
            else:
                self._left_out[_Reason.REGION] += 1
        return replace(image, objects=kept)

    def notes(self) -> list[str]:
        return [
            f"Left out {counted(count, 'box')} {reason.value}."
            for reason, count in self._left_out.items()
            if count
        ]


def _covers_a_pixel(labelled: LabelledObject, image: ExportedImage) -> bool:
    _, _, width, height = image.in_pixels(labelled.box)
    return has_size(labelled.stored) and min(width, height) >= _LEAST_SIDE
