"""The images of an export: upright, readable by any trainer, and each under a name of its own."""

import os
import re
import shutil
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import fiftyone as fo
import numpy as np
from fiftyone.core.collections import SampleCollection
from numpy.typing import NDArray

from agenticvision.core.errors import SampleError
from agenticvision.engine.progress import progress_bar
from agenticvision.engine.reports import Report, Skipped
from agenticvision.engine.threads import in_threads
from agenticvision.storage.database import Document
from agenticvision.storage.fields import RESTORED_FIELD
from agenticvision.storage.labels import BOX_ID, LabelFields
from agenticvision.storage.schema import Media, split_of
from agenticvision.storage.views import read_view
from agenticvision.vision.boxes import Box, Point, clip
from agenticvision.vision.images import encode, load_image, pixel_count
from agenticvision.vision.masks import whole_mask

_AS_THEY_ARE = {"BMP": (".bmp",), "JPEG": (".jpg", ".jpeg"), "PNG": (".png",), "WEBP": (".webp",)}
_LOSSY = ("AVIF", "HEIF", "JPEG", "MPO", "WEBP")
_LONGEST_NAME = 200  # Bytes.


@dataclass(frozen=True)
class Thing:
    """A labelled object, in shares of the image."""

    label: str
    box: Box
    outlines: list[list[Point]]
    points: list[Point]
    stored: Document


@dataclass(frozen=True)
class Picture:
    """`labels` is the field's stored value; None for an image that nobody has labelled."""

    path: Path
    split: str
    width: int
    height: int
    labels: Document | None
    things: list[Thing]

    def in_pixels(self, box: Box) -> Box:
        return box[0] * self.width, box[1] * self.height, box[2] * self.width, box[3] * self.height

    def mask_of(self, thing: Thing) -> NDArray[np.uint8] | None:
        if not (thing.stored.get("mask") or thing.stored.get("mask_path")):
            return None
        in_box = fo.Detection.from_dict(thing.stored).get_mask()
        return whole_mask(in_box, thing.box, self.width, self.height)


def safe_name(text: str) -> str:
    """One part of a path on any system, that is plain text in XML too."""
    name = re.sub(r"""[<>:"'&/\\|?*\x00-\x1f]|^[. ]+|[. ]+$""", "_", text)
    return name.encode()[:_LONGEST_NAME].decode(errors="ignore") or "_"


class Names:
    """Gives out names that differ even where case and accents' encodings do not count."""

    def __init__(self) -> None:
        self._numbers: dict[str, Iterator[int]] = {}

    def new(self, wanted: str) -> str:
        name = base = safe_name(wanted)
        while self._key(name) in self._numbers:
            name = f"{base}_{next(self._numbers[self._key(base)])}"
        self._numbers[self._key(name)] = count(2)
        return name

    @staticmethod
    def _key(name: str) -> str:
        return unicodedata.normalize("NFC", name).casefold()


def write_pictures(
    samples: SampleCollection,
    field: str,
    media: Media,
    folder: Callable[[str], Path],
    report: Report,
) -> Iterator[Picture]:
    """Writes each image into its split's `folder`, and reports those that cannot be read."""
    fields, names, ids = LabelFields(field), Names(), samples.values("_id")
    wanted = ["filepath", "tags", "video_filepath", "timestamp", "pdf_filepath", "page"]

    def source_of(sample: Document) -> str:
        return str((media == "restored" and sample.get(RESTORED_FIELD)) or sample["filepath"])

    def write(job: tuple[Document, str]) -> Picture | Skipped:
        sample, name = job
        split = split_of(sample["tags"])
        try:
            path, width, height = _write(source_of(sample), folder(split), name)
        except SampleError as error:
            return Skipped(source_of(sample), str(error))
        return Picture(path, split, width, height, sample.get(field), _things(sample, fields))

    stored = read_view(samples, [*wanted, RESTORED_FIELD, *fields.all])
    jobs = ((sample, names.new(_stem_of(sample))) for sample in stored)
    with progress_bar("Exporting", len(ids)) as advance:
        for outcome in in_threads(write, jobs, lambda job: pixel_count(source_of(job[0]))):
            advance()
            if isinstance(outcome, Skipped):
                report.skipped.append(outcome)
            else:
                report.processed += 1
                yield outcome


def _stem_of(sample: Document) -> str:
    if sample.get("video_filepath") and sample.get("timestamp") is not None:
        return f"{Path(sample['video_filepath']).stem}_{round(1000 * sample['timestamp']):08}"
    if sample.get("pdf_filepath") and sample.get("page"):
        return f"{Path(sample['pdf_filepath']).stem}_{sample['page']:04}"
    return Path(sample["filepath"]).stem


def _write(source: str, folder: Path, name: str) -> tuple[Path, int, int]:
    """Trainers disagree on EXIF rotation, so a turned photo is saved upright."""
    image, suffix = load_image(source), os.path.splitext(source)[1].lower()
    folder.mkdir(parents=True, exist_ok=True)
    if image.format in _AS_THEY_ARE and image.orientation == 1 and not image.needs_preview:
        suffixes = _AS_THEY_ARE[image.format]
        path = folder / f"{name}{suffix if suffix in suffixes else suffixes[0]}"
        shutil.copyfile(source, path)
    else:
        path = folder / f"{name}{'.jpg' if image.format in _LOSSY else '.png'}"
        path.write_bytes(encode(image.pixels, path.suffix))
    return path, image.width, image.height


def _things(sample: Document, fields: LabelFields) -> list[Thing]:
    def by_box(field: str, key: str) -> dict[str, Any]:
        return {each.get(BOX_ID): each["points"] for each in (sample.get(field) or {}).get(key, ())}

    outlines, points = by_box(fields.polygons, "polylines"), by_box(fields.keypoints, "keypoints")
    return [
        Thing(
            found["label"],
            clip(tuple(found["bounding_box"])),
            outlines.get(str(found["_id"]), []),
            points.get(str(found["_id"]), []),
            found,
        )
        for found in (sample.get(fields.boxes) or {}).get("detections") or ()
        if found.get("label") is not None and len(found.get("bounding_box") or ()) == 4
    ]
