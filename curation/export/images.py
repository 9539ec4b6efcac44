"""The images of an export: upright, readable by any trainer, and each under a name of its own."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import fiftyone as fo
import numpy as np
from numpy.typing import NDArray

from agenticvision.core.errors import SampleError
from agenticvision.curation.export.names import UniqueNames
from agenticvision.engine.reports import Skipped
from agenticvision.engine.threads import in_threads
from agenticvision.storage.database import Document
from agenticvision.storage.fields import RESTORED_FIELD
from agenticvision.storage.labels import BOX_ID, LabelFields, boxes_in, labels_in
from agenticvision.storage.schema import Media
from agenticvision.storage.splits import split_of
from agenticvision.vision.boxes import Box, Point, clip
from agenticvision.vision.images import LoadedImage, encode, load_image, pixel_count
from agenticvision.vision.masks import whole_mask

# Every trainer reads these formats, so their files are copied as they are.
_SUFFIXES_BY_FORMAT = {
    "BMP": (".bmp",),
    "JPEG": (".jpg", ".jpeg"),
    "PNG": (".png",),
    "WEBP": (".webp",),
}
_LOSSY_FORMATS = ("AVIF", "HEIF", "JPEG", "MPO", "WEBP")
_NAMING_FIELDS = ("filepath", "video_filepath", "timestamp", "pdf_filepath", "page")


@dataclass(frozen=True)
class LabelledObject:
    """An object whose coordinates are shares of the image.

    Attributes:
        keypoints: One that cannot be seen has NaN for its coordinates.
        stored: Its detection as the database holds it, with any other attributes.
    """

    label: str
    box: Box
    outlines: list[list[Point]]
    keypoints: list[Point]
    stored: Document


@dataclass(frozen=True)
class ExportedImage:
    """An image that has been written, with the labels that are still to write.

    Attributes:
        sample: What was read of its sample.
        labels: The field's stored value. It is None if nobody has labelled the image.
        objects: Those of the labels that have a class and a box.
    """

    sample: Document
    path: Path
    split: str
    width: int
    height: int
    labels: Document | None
    objects: list[LabelledObject]

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    def in_pixels(self, box: Box) -> Box:
        left, top, width, height = box
        return left * self.width, top * self.height, width * self.width, height * self.height

    def mask_of(self, labelled: LabelledObject) -> NDArray[np.uint8] | None:
        """Returns the object's mask over the whole image, if it has one."""
        if not (labelled.stored.get("mask") or labelled.stored.get("mask_path")):
            return None
        mask_in_box = fo.Detection.from_dict(labelled.stored).get_mask()
        return whole_mask(mask_in_box, labelled.box, self.width, self.height)


class _Job(NamedTuple):
    sample: Document
    source: Path
    name: str


def fields_to_read(field: str) -> list[str]:
    """Returns the fields that `write_images` needs of each sample."""
    return [*_NAMING_FIELDS, "tags", RESTORED_FIELD, *LabelFields(field).all]


def write_images(
    samples: Iterable[Document], field: str, media: Media, folder_of: Callable[[str], Path]
) -> Iterator[ExportedImage | Skipped]:
    """Writes each image into the folder of its split, or says why it cannot be read."""
    names = UniqueNames()

    def plan(sample: Document) -> _Job:
        restored = sample.get(RESTORED_FIELD) if media == "restored" else None
        return _Job(sample, Path(restored or sample["filepath"]), names.new(_stem_of(sample)))

    def write(job: _Job) -> ExportedImage | Skipped:
        try:
            image = load_image(job.source)
        except SampleError as error:
            return Skipped.of(job.source, error, job.sample["_id"])

        split = split_of(job.sample.get("tags") or ())
        path = _save(image, job, folder_of(split))
        labels = job.sample.get(field)
        objects = _objects_in(job.sample, LabelFields(field))
        return ExportedImage(job.sample, path, split, image.width, image.height, labels, objects)

    return in_threads(write, map(plan, samples), lambda job: pixel_count(job.source))


def _stem_of(sample: Document) -> str:
    """A frame or a page is stored under its hash, so it is named after its source instead."""
    if sample.get("video_filepath") and sample.get("timestamp") is not None:
        milliseconds = round(1000 * sample["timestamp"])
        return f"{Path(sample['video_filepath']).stem}_{milliseconds:08}"
    if sample.get("pdf_filepath") and sample.get("page"):
        return f"{Path(sample['pdf_filepath']).stem}_{sample['page']:04}"
    return Path(sample["filepath"]).stem


def _save(image: LoadedImage, job: _Job, folder: Path) -> Path:
    """Trainers disagree on EXIF rotation, so a turned photo is saved upright."""
    folder.mkdir(parents=True, exist_ok=True)
    suffixes = _SUFFIXES_BY_FORMAT.get(image.format)

    if suffixes and image.orientation == 1 and not image.needs_preview:
        own_suffix = job.source.suffix.lower()
        suffix = own_suffix if own_suffix in suffixes else suffixes[0]
        return shutil.copyfile(job.source, folder / f"{job.name}{suffix}")

    suffix = ".jpg" if image.format in _LOSSY_FORMATS else ".png"
    path = folder / f"{job.name}{suffix}"
    path.write_bytes(encode(image.pixels, suffix))
    return path


def _objects_in(sample: Document, fields: LabelFields) -> list[LabelledObject]:
    outlines = _points_by_box(sample.get(fields.polygons))
    keypoints = _points_by_box(sample.get(fields.keypoints))
    return [
        LabelledObject(
            label=detection["label"],
            box=clip(tuple(detection["bounding_box"])),
            outlines=outlines.get(str(detection["_id"]), []),
            keypoints=keypoints.get(str(detection["_id"]), []),
            stored=detection,
        )
        for detection in boxes_in(sample.get(fields.boxes))
        if detection.get("label") is not None and None not in detection["bounding_box"]
    ]


def _points_by_box(value: Document | None) -> dict[str, Any]:
    return {label[BOX_ID]: label["points"] for label in labels_in(value) if BOX_ID in label}
