"""The images of an export: upright, readable by any trainer, and each under a name of its own."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from agenticvision.core.errors import SampleError
from agenticvision.curation.export.names import UniqueNames
from agenticvision.engine.reports import Skipped
from agenticvision.engine.threads import in_threads
from agenticvision.storage.database import Document
from agenticvision.storage.fields import RESTORED_FIELD
from agenticvision.storage.labels import LabelFields
from agenticvision.storage.schema import Media
from agenticvision.storage.splits import split_of
from agenticvision.vision.images import LoadedImage, encode, load_image, pixel_count

# Every trainer reads these formats, so their files are copied as they are.
_SUFFIXES_BY_FORMAT: dict[str, tuple[str, ...]] = {
    "BMP": (".bmp",),
    "JPEG": (".jpg", ".jpeg"),
    "PNG": (".png",),
    "WEBP": (".webp",),
}
_ONLY_JPEG: dict[str, tuple[str, ...]] = {"JPEG": (".jpg",)}
_LOSSY_FORMATS = ("AVIF", "HEIF", "JPEG", "MPO", "WEBP")
_NAMING_FIELDS = ("filepath", "video_filepath", "timestamp", "pdf_filepath", "page")


@dataclass(frozen=True)
class ImageRules:
    """What a format asks of the images' files.

    Attributes:
        only_jpeg: Whether each must be a JPEG that ends in `.jpg`.
        only_pixels: Whether each is encoded anew, and so loses its EXIF data and the like.
        spell: Turns a file's name into one that the format can hold.
    """

    only_jpeg: bool = False
    only_pixels: bool = False
    spell: Callable[[str], str] = str


@dataclass(frozen=True)
class ExportedImage:
    """An image that has been written.

    Attributes:
        sample: What was read of its sample.
        was_compressed: Whether it was lossless, and had to become a JPEG.
    """

    sample: Document
    path: Path
    split: str
    width: int
    height: int
    was_compressed: bool = False

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height


class _Job(NamedTuple):
    sample: Document
    source: Path
    name: str


def fields_to_read(field: str) -> list[str]:
    """Returns the fields that an export needs of each sample."""
    return [*_NAMING_FIELDS, "tags", RESTORED_FIELD, *LabelFields(field).all]


def write_images(
    samples: Iterable[Document],
    media: Media,
    folder_of: Callable[[str], Path],
    rules: ImageRules,
    stem_of: Callable[[Document], str] | None = None,
) -> Iterator[ExportedImage | Skipped]:
    """Writes each image into the folder of its split, or says why it cannot be read.

    Without `stem_of`, the files are named after their sources.
    """
    names = UniqueNames()
    wanted_stem = stem_of or _stem_of

    def plan(sample: Document) -> _Job:
        restored = sample.get(RESTORED_FIELD) if media == "restored" else None
        name = names.new(rules.spell(wanted_stem(sample)))
        return _Job(sample, Path(restored or sample["filepath"]), name)

    def write(job: _Job) -> ExportedImage | Skipped:
        try:
            image = load_image(job.source)
        except SampleError as error:
            return Skipped.of(job.source, error, job.sample["_id"])

        split = split_of(job.sample.get("tags") or ())
        path = _save(image, job, folder_of(split), rules)
        was_compressed = rules.only_jpeg and image.format not in _LOSSY_FORMATS
        return ExportedImage(job.sample, path, split, image.width, image.height, was_compressed)

    return in_threads(write, map(plan, samples), lambda job: pixel_count(job.source))


def _stem_of(sample: Document) -> str:
    """A frame or a page is stored under its hash, so it is named after its source instead."""
    if sample.get("video_filepath") and sample.get("timestamp") is not None:
        milliseconds = round(1000 * sample["timestamp"])
        return f"{Path(sample['video_filepath']).stem}_{milliseconds:08}"
    if sample.get("pdf_filepath") and sample.get("page"):
        return f"{Path(sample['pdf_filepath']).stem}_{sample['page']:04}"
    return Path(sample["filepath"]).stem


def _save(image: LoadedImage, job: _Job, folder: Path, rules: ImageRules) -> Path:
    """Trainers disagree on EXIF rotation, so a turned photo is saved upright."""
    folder.mkdir(parents=True, exist_ok=True)
    suffixes = (_ONLY_JPEG if rules.only_jpeg else _SUFFIXES_BY_FORMAT).get(image.format)

    if suffixes and image.orientation == 1 and not (image.needs_preview or rules.only_pixels):
        own_suffix = job.source.suffix.lower()
        suffix = own_suffix if own_suffix in suffixes else suffixes[0]
        return shutil.copyfile(job.source, folder / f"{job.name}{suffix}")

    suffix = ".jpg" if rules.only_jpeg or image.format in _LOSSY_FORMATS else ".png"
    path = folder / f"{job.name}{suffix}"
    path.write_bytes(encode(image.pixels, suffix))
    return path
