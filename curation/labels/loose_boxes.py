"""Tightens a loose box to its mask, which is more exact than a detector's box."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import cv2
import fiftyone as fo
import numpy as np
from fiftyone.core.utils import deserialize_numpy_array
from numpy.typing import NDArray

from agenticvision.storage.boxed_objects import objects_of
from agenticvision.storage.database import Document
from agenticvision.storage.shapes import SEGMENTED
from agenticvision.vision.boxes import Box, overlaps
from agenticvision.vision.detection.findings import Finding

_SAME_OBJECT = 0.5


def fitted_to_masks(findings: Iterable[Finding], boxes: Sequence[Document]) -> Iterator[Finding]:
    """Yields the findings. A loose box is to shrink to its mask, if the detector agrees with that.

    If it does not, a mask that somebody drew has the last word.
    """
    for finding in findings:
        box = boxes[finding.index] if finding.kind == "loose" and finding.index is not None else {}
        tight = _box_around_mask(box)
        if tight and overlaps([tight], [finding.box]).item() >= _SAME_OBJECT:
            yield replace(finding, box=tight)
        elif not tight or SEGMENTED in box:
            yield finding


def shrink_to_mask(box: Document, outlines: Sequence[Document], place: Box) -> bool:
    """Moves a stored box to `place` and cuts its mask to fit, if that is just around the mask."""
    if _box_around_mask(box) != place:
        return False

    (boxed,) = objects_of([box], outlines)
    old_digest = boxed.shape_digest if boxed.has_model_shape else None

    mask = _mask_of(box)
    left, top, width, height = cv2.boundingRect(mask)
    cut = mask[top : top + height, left : left + width] > 0
    box["mask"] = fo.Detection(mask=cut).to_dict()["mask"]
    box["bounding_box"] = list(place)

    if old_digest:  # It is still the model's, and no edit by hand.
        box[SEGMENTED] = box[SEGMENTED].replace(old_digest, boxed.shape_digest)
    return True


def _box_around_mask(box: Document) -> Box | None:
    if not box.get("mask") or not (mask := _mask_of(box)).any():
        return None

    x, y, box_width, box_height = box["bounding_box"]
    across, down = box_width / mask.shape[1], box_height / mask.shape[0]
    left, top, width, height = cv2.boundingRect(mask)
    return x + left * across, y + top * down, width * across, height * down


def _mask_of(box: Document) -> NDArray[np.uint8]:
    stored = np.atleast_3d(deserialize_numpy_array(box["mask"]))
    return np.asarray((stored > 0.5).any(axis=2), np.uint8)
