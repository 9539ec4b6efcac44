"""Chooses the objects at which SigLIP takes a closer look, and cuts them out."""

import torch
from torch import Tensor
from torchvision.ops import box_area, box_iou, nms, roi_align

from agenticvision.vision.adapted.features import MOST_CROPS
from agenticvision.vision.adapted.heads import DetrHeads

LONG_SIDE = 1333
"""Larger images are shrunk to this first."""

_CROP_SIDE = 224
_LEAST_PRESENCE = 0.5
_LEAST_AREA = 22**2  # In pixels. A smaller crop is a blur, which is not worth its time.
_SAME_OBJECT = 0.6
_SURROUNDINGS = 1.2


def crop_objects(image: Tensor, queries: Tensor, detr: DetrHeads) -> tuple[Tensor, Tensor]:
    """Returns square crops of the likeliest objects, and `Features.crop_rows`.

    It has no branch, so that it can be traced to ONNX.

    Args:
        image: Floats shaped (1, 3, height, width).
        queries: DETR's vectors for that image.
        detr: DETR's own heads.
    """
    width_and_height = torch._shape_as_tensor(image)[2:].flip(0).to(image)
    corners = detr.corners(queries) * width_and_height.repeat(2)
    presence = 1 - detr.chances(queries)[:, -1]

    is_wanted = (presence > _LEAST_PRESENCE) & (box_area(corners) > _LEAST_AREA)
    wanted = corners[is_wanted]
    chosen = wanted[nms(wanted, presence[is_wanted], _SAME_OBJECT)[:MOST_CROPS]]

    no_crop = torch.full_like(presence, _SAME_OBJECT)[:, None]
    crop_rows = torch.cat([box_iou(corners, chosen), no_crop], dim=1).argmax(dim=1)

    centres = (chosen[:, :2] + chosen[:, 2:]) / 2
    sides = torch.maximum(chosen[:, 2:3] - chosen[:, 0:1], chosen[:, 3:4] - chosen[:, 1:2])
    reach = sides * _SURROUNDINGS / 2
    squares = torch.cat([torch.zeros_like(reach), centres - reach, centres + reach], dim=1)
    return roi_align(image, squares, _CROP_SIDE, sampling_ratio=0, aligned=True), crop_rows
