"""Makes one object of the shapes that a tool has grouped, such as a boat's two visible ends."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from agenticvision.curation.ingest.readers.shapes import Shape
from agenticvision.storage.shapes import GROUP
from agenticvision.vision.boxes import Box, box_around, corners_of
from agenticvision.vision.masks import MaskPatch, decode_runs, united


def join_groups(shapes: Sequence[Shape]) -> list[Shape]:
    """Joins the areas, the box and the keypoints that share a class and a `group_id`.

    Several boxes or several sets of keypoints are several objects, so such a group stays as it is.
    """
    groups: dict[tuple[str, Any], list[int]] = defaultdict(list)
    for position, shape in enumerate(shapes):
        if GROUP in shape.attributes and (shape.is_object or shape.points):
            groups[shape.label, str(shape.attributes[GROUP])].append(position)

    result = dict(enumerate(shapes))
    for first, *others in groups.values():
        members = [shapes[position] for position in (first, *others)]
        if others and (whole := _joined(members)):
            result[first] = whole
            for position in others:
                del result[position]
    return list(result.values())


def _joined(members: Sequence[Shape]) -> Shape | None:
    areas = [shape for shape in members if shape.outlines or shape.mask]
    poses = [shape for shape in members if shape.points]
    boxes = [shape for shape in members if not (shape.outlines or shape.mask or shape.points)]
    if len(boxes) > 1 or len(poses) > 1:
        return None

    whole = _united(areas) if areas else boxes[0]
    if boxes and areas:
        whole = _in_box(whole, boxes[0].box)
    for pose in poses:
        whole = replace(
            whole,
            points=pose.points,
            visibility=pose.visibility,
            skeleton=pose.skeleton,
            kind=whole.kind or pose.kind,
        )

    attributes: dict[str, Any] = {}
    for member in members:
        attributes = member.attributes | attributes
    return replace(whole, attributes=attributes)


def _united(areas: Sequence[Shape]) -> Shape:
    if len(areas) == 1:
        return areas[0]

    label = areas[0].label
    outlines = [outline for shape in areas for outline in shape.outlines]
    patches = [_patch_of(shape) for shape in areas if shape.mask]
    if patches:
        return Shape.masked(label, *united(patches, outlines))

    corners = [corner for outline in outlines for corner in outline]
    return Shape(label, box_around(corners), outlines=outlines)


def _in_box(area: Shape, box: Box | None) -> Shape:
    """A mask fills its box, so it is padded to the one that was drawn."""
    assert box is not None
    if not area.mask:
        return replace(area, box=box)
    return Shape.filling(area.label, *united([_patch_of(area)], at_least=corners_of(box)))


def _patch_of(shape: Shape) -> MaskPatch:
    assert shape.mask is not None and shape.box is not None
    left, top, _, _ = shape.box
    return MaskPatch(decode_runs(shape.mask), (round(left), round(top)))
