"""Sorts an image's labels into those that a format gets and those that it must not."""

from dataclasses import replace

from agenticvision.curation.export.labels import ImageLabels, LabelledObject
from agenticvision.curation.export.losses import Remarks
from agenticvision.curation.export.request import ExportRequest
from agenticvision.curation.export.sequence_writer import SequenceWriter
from agenticvision.curation.export.writer import Writer
from agenticvision.storage.labels import REJECTED, tags_of
from agenticvision.storage.targets import has_size, is_region

_LEAST_SIDE = 0.999  # One pixel, less what floating point loses.


class BoxFilter:
    """Lets through the targets, and the regions that the writer's format can mark as such.

    Args:
        only_boxes: Whether boxes were picked one by one, so that no line or point goes with them.
    """

    def __init__(
        self, writer: Writer | SequenceWriter, request: ExportRequest, only_boxes: bool
    ) -> None:
        self.remarks = Remarks()
        self._writer = writer
        self._request = request
        self._only_boxes = only_boxes

    def apply(self, labels: ImageLabels) -> ImageLabels:
        objects = labels.objects
        if self._request.targets_only:
            objects = list(filter(None, map(self._as_written, objects)))
        if self._only_boxes:
            return ImageLabels(objects, classes=labels.classes)

        # The view has already hidden the boxes of other classes, but knows nothing of the rest.
        return replace(
            labels,
            objects=objects,
            lines=[line for line in labels.lines if line.is_part or self._is_wanted(line.label)],
            points=[points for points in labels.points if self._is_wanted(points.label)],
            semantic=[area for area in labels.semantic if self._is_wanted(area.label)],
        )

    def _is_wanted(self, name: str) -> bool:
        return self._request.classes is None or name in self._request.classes

    def _as_written(self, labelled: LabelledObject) -> LabelledObject | None:
        if REJECTED in tags_of(labelled.stored):
            reason = "that a reviewer has rejected"
        elif not _covers_a_pixel(labelled):
            reason = "under a pixel wide or high"
        elif not is_region(labelled.stored):
            return labelled
        elif region := self._writer.as_region(labelled):
            return region
        else:
            reason = (
                "marking a crowd or a place to ignore, which this format would teach as an object"
            )

        self.remarks.add(f"Left out {{}} {reason}.", "box")
        return None


def _covers_a_pixel(labelled: LabelledObject) -> bool:
    _, _, width, height = labelled.box
    return has_size(labelled.stored) and min(width, height) >= _LEAST_SIDE
