"""Turns boxes into masks and outlines."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.curation.labels.segment_task import SegmentTask
from agenticvision.engine.effects import Effect
from agenticvision.engine.reports import Report, counted
from agenticvision.engine.runner import run_tasks
from agenticvision.engine.step import step
from agenticvision.storage.database import dataset_of
from agenticvision.storage.fields import role_of
from agenticvision.storage.labels import labels_in
from agenticvision.storage.samples import read_samples
from agenticvision.storage.schema import require_field
from agenticvision.storage.views import (
    boxes_field,
    by_image,
    image_view,
    read_view,
    sample_ids,
    shows_whole_samples,
)
from agenticvision.vision.segmenter import SAM

_DEFAULT_FIELD = "ground_truth"


@dataclass
class SegmentationReport(Report):
    """What `segment` did. Each box that it was given is in one of these counts.

    Attributes:
        masks: How many have a mask and an outline by the model, from this run or an earlier one.
        kept: How many keep the mask or the outline that somebody gave them.
        without_mask: How many have none: crowds, boxes in which the model found nothing, and
            those of skipped images.

    Example:
        report = agv.segment(dataset.limit(1))
        print(report.masks, "masks are the model's, and", report.kept, "are yours")
    """

    masks: int = 0
    kept: int = 0
    without_mask: int = 0

    def summary(self) -> list[str]:
        details = []
        if self.kept:
            details.append(
                f"Left alone {counted(self.kept, 'box')} with a mask or an outline of your own; "
                "overwrite replaces those."
            )
        if self.without_mask:
            details.append(f"Gave no mask to {counted(self.without_mask, 'box')}.")
        return self.led_by(f"{counted(self.masks, 'mask')} by the model.", *details)


@step("Turn boxes into masks", effects=Effect.CHANGES_DATA | Effect.TAKES_TIME)
def segment(
    samples: SampleCollection,
    field: Annotated[
        str | None, Field(description="The field with the boxes; by default ground_truth")
    ] = None,
    *,
    tighten: Annotated[bool, Field(description="Also shrink each box to its mask")] = False,
    overwrite: Annotated[
        bool, Field(description="Also replace the masks and outlines that people gave")
    ] = False,
    model: Annotated[
        str | Path | None, Field(description="A SAM 2's name on Hugging Face, or its folder")
    ] = None,
) -> SegmentationReport:
    """Gives each box that the view shows a mask, and an outline in `<field>_polygons`.

    Exports of segments and oriented boxes, and the pasting of objects, then follow those shapes. A
    mask or an outline that somebody gave or has edited stays. A second run does only the boxes that
    are new or have moved.

    Args:
        samples: Images, a view that filters their boxes, or one of patches.

    Returns:
        How many boxes have the model's mask, and how many keep their own.

    Raises:
        NotFoundError: If `field` holds no boxes.
        InvalidInputError: If `model` is no SAM 2.
        WeightsUnavailableError: If the model cannot be had.

    Example:
        print(agv.segment(dataset.limit(1), tighten=True))
    """
    dataset = dataset_of(samples)
    images = image_view(samples)
    field = field or boxes_field(samples) or _DEFAULT_FIELD
    require_field(images, field, fo.Detections)

    ids = sample_ids(images)
    role = role_of(dataset.get_field(field))
    box_ids = None if shows_whole_samples(samples) else _shown_boxes(samples, field)
    task = SegmentTask(field, role, box_ids, str(model or SAM.name), tighten, overwrite)
    report = SegmentationReport(**vars(run_tasks(images, [task], "Segmenting", ids)))

    for sample in read_samples(dataset, ids, list(task.fields)):
        for boxed in task.chosen_objects(sample):
            if boxed.has_own_shape:
                report.kept += 1
            elif boxed.has_mask:
                report.masks += 1
            else:
                report.without_mask += 1
    return report


def _shown_boxes(samples: SampleCollection, field: str) -> set[ObjectId]:
    shown = read_view(by_image(samples), [f"{field}.detections._id"])
    return {box["_id"] for sample in shown for box in labels_in(sample.get(field))}
