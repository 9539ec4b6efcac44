"""The layout that ultralytics trains on: boxes, segments, oriented boxes or poses."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from agenticvision.core.errors import InvalidInputError
from agenticvision.curation.export import polygons
from agenticvision.curation.export.images import ExportedImage
from agenticvision.curation.export.labels import ImageLabels, Keypoint, LabelledObject
from agenticvision.curation.export.losses import Feature
from agenticvision.curation.export.writer import Writer
from agenticvision.storage.shapes import ShapeKind, Skeleton
from agenticvision.storage.splits import SPLITS, UNSPLIT
from agenticvision.vision.augmentation.sides import mirrored_order, names_for
from agenticvision.vision.boxes import Point, box_around, corners_of

_VALUES_BEFORE_KEYPOINTS = 5
_VALUES_PER_KEYPOINT = len(Keypoint._fields)
_SLACK = 1e-6  # A share of the image, which is lost when a line is written.


class YoloWriter(Writer):
    """Writes a text file for each labelled image, with a line for each box, and `data.yaml`."""

    def __init__(self, root: Path, classes: dict[str, int]) -> None:
        super().__init__(root, classes)
        self._indices = {name: index for index, name in enumerate(classes)}
        self._splits: set[str] = set()

    def include_class(self, name: str) -> None:
        super().include_class(name)
        self._indices.setdefault(name, len(self._indices))

    def add(self, image: ExportedImage, labels: ImageLabels | None) -> None:
        self._splits.add(image.split)
        if labels is None:
            return

        lines = (
            f"{self._indices[labelled.label]} {self._values(labelled, image)}\n"
            for labelled in labels.objects
        )
        path = self.root / "labels" / image.split / f"{image.path.stem}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(lines))

    def finish(self) -> None:
        text = yaml.safe_dump(self._description(), sort_keys=False)
        (self.root / "data.yaml").write_text(text)

    def _values(self, labelled: LabelledObject, image: ExportedImage) -> str:
        """Returns what follows the class on an object's line."""
        left, top, width, height = labelled.box
        return _as_shares([(left + width / 2, top + height / 2), (width, height)], image)

    def _description(self) -> dict[str, Any]:
        """`data.yaml` states no `path`, so the folder can be moved."""
        return {**self._folders_by_split(), "names": dict(enumerate(self.classes))}

    def _folders_by_split(self) -> dict[str, str]:
        present = [split for split in (*SPLITS, UNSPLIT) if split in self._splits]
        folders = {split: f"images/{split}" for split in present if split != UNSPLIT}

        # A model that is validated on its training images would have a score that means nothing.
        for needed, preferred in (("train", UNSPLIT), ("val", "test")):
            if needed not in folders:
                folders[needed] = f"images/{preferred if preferred in present else present[0]}"
                self.notes.append(
                    f"ultralytics needs a {needed} split, so data.yaml gives it {folders[needed]}."
                )

        if UNSPLIT in present and f"images/{UNSPLIT}" not in folders.values():
            self.notes.append(f"Images without a split are in images/{UNSPLIT}, and are not used.")
        return folders


class SegmentWriter(YoloWriter):
    """Writes one polygon for each object: its outline, or else that of its mask or its box."""

    holds = (Feature.BOXES, Feature.OUTLINES, Feature.ROTATIONS, Feature.MASKS)
    needs_shapes = True

    def _values(self, labelled: LabelledObject, image: ExportedImage) -> str:
        rings = polygons.inside_image(labelled.outlines, *image.size)
        if labelled.mask and rings:
            self.remarks.add("Wrote the outline, and not the mask, of {} with both.", "object")
        elif labelled.mask:
            self.remarks.add("Traced {} as polygons.", "mask")
            rings = polygons.traced(labelled.mask)

        if not rings:
            self.remarks.add("Gave {} without an outline its rectangle for one.", "box")
            rings = [corners_of(labelled.box)]
        return _as_shares(polygons.joined(rings), image)


class OrientedWriter(YoloWriter):
    """Writes four corners for each object: its own, or those of the smallest box around it."""

    holds = (Feature.BOXES, Feature.ROTATIONS)
    needs_shapes = True

    @property
    def uses_masks(self) -> bool:
        return True

    def with_outline(
        self, labelled: LabelledObject, rings: Sequence[Sequence[Point]]
    ) -> LabelledObject:
        rectangle = polygons.smallest_rectangle(rings)
        return replace(labelled, outlines=[rectangle], drawn_as=ShapeKind.ROTATED_BOX)

    def _values(self, labelled: LabelledObject, image: ExportedImage) -> str:
        corners = self._corners(labelled)
        if not _ultralytics_takes(corners, image):
            self.remarks.add("Cut off the corners of {} far outside the image.", "oriented box")
            corners = np.clip(corners, 0, image.size).tolist()
        return _as_shares(corners, image)

    def _corners(self, labelled: LabelledObject) -> Sequence[Point]:
        if [len(outline) for outline in labelled.outlines] == [4]:
            if not labelled.rotated_box:
                self.losses.counts[Feature.OUTLINES] -= 1  # Any four corners can be held.
            return labelled.outlines[0]
        if ellipse := labelled.ellipse:
            return corners_of(*ellipse)

        rings = labelled.outlines or (polygons.traced(labelled.mask) if labelled.mask else ())
        if rings:
            return polygons.smallest_rectangle(rings)
        self.remarks.add("Wrote {} without an outline as upright.", "box")
        return corners_of(labelled.box)


class PoseWriter(YoloWriter):
    """Writes each object's box and its keypoints, with COCO's flags."""

    holds = (Feature.BOXES, Feature.KEYPOINTS)

    def __init__(self, root: Path, classes: dict[str, int]) -> None:
        super().__init__(root, classes)
        self._skeletons: dict[int, Skeleton] = {}
        self._point_counts: set[int] = set()

    def finish(self) -> None:
        if not self._skeletons:
            raise InvalidInputError("No object here has keypoints; export the boxes as yolo.")
        if len(self._point_counts) > 1:
            self._fill_short_lines()
        super().finish()

    def _values(self, labelled: LabelledObject, image: ExportedImage) -> str:
        points = labelled.keypoints.points if labelled.keypoints else ()
        self._point_counts.add(len(points))
        if labelled.keypoints:
            index = self._indices[labelled.label]
            known = self._skeletons.get(index)
            if known is None or len(points) > len(known.names):
                self._skeletons[index] = labelled.keypoints.named_skeleton

        texts = [self._keypoint_text(point, image) for point in points]
        return " ".join([super()._values(labelled, image), *texts])

    def _keypoint_text(self, point: Keypoint, image: ExportedImage) -> str:
        shares = (point.x / image.width, point.y / image.height)
        if not all(-_SLACK <= share <= 1 + _SLACK for share in shares):
            self.remarks.add(
                "Left out {} outside the image, which ultralytics refuses.", "keypoint"
            )
            point = Keypoint()
        return f"{_as_shares([(point.x, point.y)], image)} {point.visibility}"

    def _fill_short_lines(self) -> None:
        """All lines must be as long as the longest, which is known only in the end."""
        length = _VALUES_BEFORE_KEYPOINTS + _VALUES_PER_KEYPOINT * max(self._point_counts)
        for path in self.root.glob("labels/*/*.txt"):
            lines = path.read_text().splitlines()
            path.write_text(
                "".join(f"{line}{' 0' * (length - len(line.split()))}\n" for line in lines)
            )

    def _description(self) -> dict[str, Any]:
        point_count = max(self._point_counts)
        names = {index: list(self._skeletons[index].names) for index in sorted(self._skeletons)}
        description = super()._description()
        description["kpt_shape"] = [point_count, _VALUES_PER_KEYPOINT]

        # Without `flip_idx` ultralytics flips no image, which is better than a wrong pairing.
        first, *others = (_flip_order(of_class, point_count) for of_class in names.values())
        if first and all(order == first for order in others):
            description["flip_idx"] = first
        return description | {"kpt_names": names}


def _flip_order(names: list[str], point_count: int) -> list[int] | None:
    """Returns which point each becomes in a mirror, or None if the names do not tell."""
    order = mirrored_order(names)
    has_pairs = order != sorted(order)
    came_from_flip_idx = tuple(names) == names_for(order)
    return [*order, *range(len(order), point_count)] if has_pairs or came_from_flip_idx else None


def _ultralytics_takes(corners: Sequence[Point], image: ExportedImage) -> bool:
    """It checks only the upright box around them, so a corner may lie past the image's edge.

    To cut that corner off would change the box's angle.
    """
    left, top, width, height = box_around(corners)
    shares = np.divide([(left + width / 2, top + height / 2), (width, height)], image.size)
    return bool(shares.min() >= 0 and shares.max() <= 1 + _SLACK)


def _as_shares(points: Sequence[Point], image: ExportedImage) -> str:
    return " ".join(f"{x / image.width:z.6f} {y / image.height:z.6f}" for x, y in points)
