"""Decides which cells answer for each object, and how wrong they are."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import box_area, box_iou, generalized_box_iou_loss

from agenticvision.vision.learning.crops import Crop
from agenticvision.vision.small.network import STRIDE, Cells

_CELLS_FOR_AN_OBJECT = 9
_BOX_WEIGHT = 2.0
_CLASS_WEIGHT = 0.5
_LABEL_SMOOTHING = 0.02
_LEAST_GOAL = 0.2  # While boxes are still poor, an object must not pass for background.


def detection_loss(cells: Cells, crops: Sequence[Crop]) -> Tensor:
    """Adds the quality focal loss of presence, the GIoU loss of boxes, and the classes' entropy."""
    device = cells.presence.device
    goals = torch.zeros_like(cells.presence)
    counts = torch.ones_like(cells.presence)
    misfit = cells.presence.new_zeros(())
    total_weight = cells.presence.new_zeros(())

    for index, crop in enumerate(crops):
        regions = torch.from_numpy(crop.regions).to(device)
        counts[index] = ~_are_inside(cells.centres, regions).any(dim=1)
        if not len(crop.classes):
            continue

        true_corners = torch.from_numpy(crop.corners).to(device)
        rows, targets = assign_cells(cells.centres, true_corners)
        corners = cells.corners[index, rows]
        overlaps = box_iou(corners.detach(), true_corners).gather(1, targets[:, None])[:, 0]
        goals[index, rows] = overlaps.clamp(min=_LEAST_GOAL)
        counts[index, rows] = 1

        # A small object has few cells, each of which then counts for more.
        weights = targets.bincount()[targets].float().rsqrt()
        classes = torch.from_numpy(crop.classes).to(device)[targets]
        wrong_class = functional.cross_entropy(
            cells.classes[index, rows], classes, reduction="none", label_smoothing=_LABEL_SMOOTHING
        )
        wrong_box = generalized_box_iou_loss(corners, true_corners[targets])
        misfit = misfit + weights @ (_BOX_WEIGHT * wrong_box + _CLASS_WEIGHT * wrong_class)
        total_weight = total_weight + weights.sum()

    entropy = functional.binary_cross_entropy_with_logits(cells.presence, goals, reduction="none")
    focus = (cells.presence.sigmoid() - goals).square()
    doubt = (counts * focus * entropy).sum() / goals.sum().clamp(min=len(crops))
    return doubt + misfit / total_weight.clamp(min=1)


def assign_cells(centres: Tensor, corners: Tensor) -> tuple[Tensor, Tensor]:
    """Gives each box the cells nearest its middle. Returns those cells, and the box of each.

    A box that holds no cell's centre still gets the nearest. Of two boxes, the smaller wins.
    """
    middles = (corners[:, :2] + corners[:, 2:]) / 2
    sizes = (corners[:, 2:] - corners[:, :2]).clamp(min=STRIDE)
    distances = ((centres[:, None] - middles) / sizes.sqrt()).norm(dim=2)
    nearest = distances.topk(min(_CELLS_FOR_AN_OBJECT, len(centres)), dim=0, largest=False).indices

    is_chosen = torch.zeros_like(distances, dtype=torch.bool).scatter_(0, nearest, True)
    is_chosen &= _are_inside(centres, corners)
    is_chosen.scatter_(0, nearest[:1], True)

    areas = torch.where(is_chosen, box_area(corners), torch.inf)
    rows = torch.nonzero(is_chosen.any(dim=1))[:, 0]
    return rows, areas[rows].argmin(dim=1)


def _are_inside(points: Tensor, corners: Tensor) -> Tensor:
    """Returns a row for each point, and a column for each box."""
    return ((points[:, None] > corners[:, :2]) & (points[:, None] < corners[:, 2:])).all(dim=2)
