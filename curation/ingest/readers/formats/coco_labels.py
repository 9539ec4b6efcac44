"""Reads what one COCO file says of one image."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.formats.coco_files import (
    CocoFile,
    ImageEntry,
    Task,
    id_of,
)
from agenticvision.curation.ingest.readers.formats.coco_records import (
    Category,
    categories_in,
    shape_of,
)
from agenticvision.curation.ingest.readers.records import items_of, label_attributes, whole_number
from agenticvision.curation.ingest.readers.shapes import Shape
from agenticvision.vision.boxes import corners_of
from agenticvision.vision.masks import box_of_runs, read_mask, segment_colour

_MASK_SLACK = 1.5  # Pixels. The boxes of COCO's own crowds are one too short.


class CocoLabels:
    """The labels of one file.

    Attributes:
        ambiguous_ids: The ids that several images have, whose records could be of any of them.
        cut_masks: How many of the masks read so far reach past their box.
    """

    def __init__(self, delivery: Delivery, file: CocoFile) -> None:
        self.file = file
        self.task = file.task
        self.cut_masks = 0
        self._delivery = delivery
        self._categories = categories_in(file.categories, file.problems.report)
        self._masks = self._panoptic_masks() if self.task is Task.PANOPTIC else {}

        # Datumaro and CVAT call every class stuff, which then says nothing.
        self._has_things = any(category.is_thing for category in self._categories.values())

        different_entries = {(image.id, image.names) for image in file.images}
        counts = Counter(image_id for image_id, _ in different_entries)
        self.ambiguous_ids = {image_id for image_id, count in counts.items() if count > 1}

    def list_classes(self) -> None:
        """Adds the file's classes of objects to the delivery's, with their ids."""
        names = {
            key: found.name for key, found in self._categories.items() if self._is_thing(found)
        }
        numbers = {key: int(key) for key in names if key.removeprefix("-").isdecimal()}
        used_keys = self.file.used_category_ids

        self._delivery.add_classes(names.values())
        self._delivery.add_numbered_classes(
            {number: names[key] for key, number in numbers.items()},
            used_ids={number for key, number in numbers.items() if key in used_keys},
        )

    def shapes(self, image: ImageEntry) -> list[Shape]:
        """Returns an image's shapes. What cannot be read goes to the file's `problems`."""
        shapes: list[Shape] = []
        for number, record in self.file.records(image.id):
            name = f"annotation {number}"
            with self.file.problems.reading(name):
                if self.task is Task.PANOPTIC:
                    shapes += self._segments(record, name)
                elif self.task is Task.IMAGE_CLASSES:
                    shapes.append(self._image_class(record))
                else:
                    shapes.append(self._object(record, name))
        return shapes

    def _object(self, record: Any, name: str) -> Shape:
        shape = shape_of(record, self._category_of(record), partial(self._report, name))
        self.cut_masks += _reaches_past_box(shape)
        return shape

    def _image_class(self, record: Any) -> Shape:
        given = record.get("attributes") if isinstance(record.get("attributes"), dict) else {}
        attributes = label_attributes(given | {"score": record.get("score")})
        return Shape(self._category_of(record).name, None, attributes)

    def _segments(self, record: Any, name: str) -> list[Shape]:
        """A panoptic record lists an image's segments, whose ids are the colours of a PNG."""
        colours = None
        mask_name = PurePosixPath(str(record.get("file_name")).replace("\\", "/")).name
        if mask_name in self._masks:
            with self.file.problems.reading(f"the mask {mask_name}"):
                colours = read_mask(self._masks[mask_name], as_colours=True)

        shapes = []
        for segment in items_of(record.get("segments_info")):
            with self.file.problems.reading(f"a segment of {name}"):
                category = self._category_of(segment)
                pixels = None
                if colours is not None:
                    pixels = colours == segment_colour(whole_number(segment.get("id")) or 0)

                if pixels is not None and pixels.any():
                    attributes = label_attributes({"iscrowd": segment.get("iscrowd")})
                    shape = Shape.masked(category.name, pixels, **attributes)
                else:
                    shape = self._object(segment, name)
                shapes.append(replace(shape, is_semantic=not self._is_thing(category)))
        return shapes

    def _category_of(self, record: Any) -> Category:
        key = id_of(record.get("category_id")) if isinstance(record, dict) else None
        if key is None:
            raise ValueError("it has no category_id")
        if key not in self._categories:
            raise ValueError(f"it has the unlisted category {key}")
        return self._categories[key]

    def _is_thing(self, category: Category) -> bool:
        return category.is_thing or not self._has_things or self.task is not Task.PANOPTIC

    def _report(self, record: str, problem: str) -> None:
        self.file.problems.report(f"{record}: {problem}")

    def _panoptic_masks(self) -> dict[str, Path]:
        """They lie in a folder that is named like the file, or else in one called panoptic."""
        path = self.file.path
        pictures = self._delivery.with_suffix(".png")
        masks = [mask for mask in pictures if mask.parent.name == path.stem] or [
            mask
            for mask in pictures
            if mask.parent == path.parent and "panoptic" in path.parent.name
        ]
        if masks:
            self._delivery.set_aside(masks, "mask")
        else:
            reason = f"its masks are not in a folder {path.stem}, so only their boxes are read"
            self._delivery.skip(path, reason)
        return {mask.name: mask for mask in masks}


def _reaches_past_box(shape: Shape) -> bool:
    extent = box_of_runs(shape.mask) if shape.mask else None
    if extent is None or shape.box is None:
        return False

    left, top, width, height = shape.box
    return any(
        max(left - x, top - y, x - left - width, y - top - height) > _MASK_SLACK
        for x, y in corners_of(extent)
    )
