"""Finds a delivery's COCO files, and holds each one's records on disk, by their image."""

import marshal
import os
import re
import weakref
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum, auto
from functools import partial
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple

from agenticvision.core.errors import Cause
from agenticvision.core.json_stream import NotStreamableError, stream_lists
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.problems import Problems
from agenticvision.curation.ingest.readers.records import finite_number, whole_number
from agenticvision.curation.ingest.readers.shapes import stated_size

_BYTES_KEPT_IN_MEMORY = 1024 * 1024
_NAME_KEYS = ("file_name", "filename", "path")

Record = dict[str, Any]


class Task(Enum):
    """What a file is for. Where several list one image, the earlier gives it its objects."""

    INSTANCES = auto()
    KEYPOINTS = auto()
    PANOPTIC = auto()
    STUFF = auto()
    IMAGE_CLASSES = auto()
    NO_LABELS = auto()
    """Captions, or a list of images alone."""


# A file's task is that of the first of these keys that any of its records has.
_TASKS_BY_KEY = {
    "segments_info": Task.PANOPTIC,
    "keypoints": Task.KEYPOINTS,
    "bbox": Task.INSTANCES,
    "segmentation": Task.INSTANCES,
    "caption": Task.NO_LABELS,
    "category_id": Task.IMAGE_CLASSES,
}


class ImageEntry(NamedTuple):
    """An image that a file lists.

    Attributes:
        names: What the file calls it, with the likeliest name first.
        is_exhaustive: False where LVIS says that some of its objects were not labelled.
    """

    id: str | None
    names: tuple[str, ...]
    size: tuple[float, float] | None
    licence_id: str | None
    is_exhaustive: bool


class CocoFile:
    """One file. Its records are kept as they were written, until their image is labelled.

    Attributes:
        lists: The names of the lists that it has, such as "images".
        problems: Reports the records that cannot be read.
    """

    def __init__(self, delivery: Delivery, path: Path) -> None:
        self.path = path
        self.problems = Problems(delivery, path)
        self.lists: set[str] = set()
        self.images: list[ImageEntry] = []
        self.categories: list[Any] = []
        self.licences: dict[str | None, str] = {}
        self.record_count = 0
        self.used_category_ids: set[str | None] = set()

        self._keys = Counter[str]()
        self._offsets: dict[str | None, array[int]] = defaultdict(partial(array, "q"))
        self._spool = SpooledTemporaryFile(_BYTES_KEPT_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._spool.close)

    @property
    def takers(self) -> dict[str, Callable[[Any], None]]:
        """What takes the entries of each of a file's lists."""
        return {
            "images": self._add_image,
            "annotations": self._add_record,
            "categories": self.categories.append,
            "licenses": self._add_licence,
        }

    @property
    def is_coco(self) -> bool:
        if "categories" in self.lists:
            return "annotations" in self.lists or any(image.names for image in self.images)
        return "images" in self.lists and self._keys.total() > 0

    @property
    def task(self) -> Task:
        words = re.findall(r"[a-z]+", self.path.stem.lower())
        if not self.record_count:
            # With classes and an empty list, a file says that its images show none of them.
            says_so = "annotations" in self.lists and self.categories and "info" not in words
            return Task.INSTANCES if says_so else Task.NO_LABELS

        tasks = (task for key, task in _TASKS_BY_KEY.items() if self._keys[key])
        task = next(tasks, Task.INSTANCES)
        return Task.STUFF if task is Task.INSTANCES and "stuff" in words else task

    def has_records(self, image_id: str | None) -> bool:
        return image_id in self._offsets

    def records(self, image_id: str | None) -> Iterator[tuple[int, Any]]:
        """Yields an image's records, each with its number in the file."""
        places = self._offsets.get(image_id, ())
        for offset, length in zip(places[::2], places[1::2], strict=True):
            self._spool.seek(offset)
            yield marshal.loads(self._spool.read(length))

    def unlisted_image_ids(self) -> list[str | None]:
        listed = {image.id for image in self.images if image.id is not None}
        return [image_id for image_id in self._offsets if image_id not in listed]

    def _add_record(self, record: Any) -> None:
        self.record_count += 1
        values = record if isinstance(record, dict) else {}
        self._keys.update(key for key in _TASKS_BY_KEY if values.get(key) not in (None, []))
        self._keys["bbox"] += "bbox" in values
        self.used_category_ids.add(id_of(values.get("category_id")))

        packed = marshal.dumps((self.record_count, record))
        offset = self._spool.seek(0, os.SEEK_END)
        self._spool.write(packed)
        self._offsets[id_of(values.get("image_id"))].extend((offset, len(packed)))

    def _add_image(self, entry: Any) -> None:
        values = entry if isinstance(entry, dict) else {}
        size = stated_size(finite_number(values.get("width")), finite_number(values.get("height")))
        licence_id = id_of(values.get("license"))
        is_exhaustive = not values.get("not_exhaustive_category_ids")
        names = _names_in(values)
        self.images.append(
            ImageEntry(id_of(values.get("id")), names, size, licence_id, is_exhaustive)
        )

    def _add_licence(self, entry: Any) -> None:
        if isinstance(entry, dict):
            self.licences[id_of(entry.get("id"))] = str(entry.get("name") or entry.get("url") or "")


def coco_files(delivery: Delivery) -> list[CocoFile]:
    """Streams the large JSON files, and picks the small ones from those that all readers share."""
    files = []
    for path in delivery.large_json_files():
        if path in delivery.understood:
            continue
        with delivery.reading(path, "JSON"), suppress(NotStreamableError):
            file = CocoFile(delivery, path)
            file.lists = stream_lists(path, file.takers)
            if file.is_coco:
                files.append(file)
                delivery.understood.add(path)

    for path, content in delivery.json_files():
        is_candidate = isinstance(content, dict) and content.keys() & {"annotations", "categories"}
        if is_candidate and path not in delivery.understood:
            file = CocoFile(delivery, path)
            _fill(file, content)
            if file.is_coco:
                files.append(file)
    return [file for file in files if _is_whole(delivery, file)]


def id_of(value: object) -> str | None:
    """Tools write an id as a number in one list and as text in another, and pandas as 17.0."""
    if value is None or isinstance(value, int):
        return None if value is None else str(value)

    text = str(value).strip()
    is_float = isinstance(value, float) or text.endswith(".0")
    number = whole_number(value) if is_float else None
    return text if number is None else str(number)


def _is_whole(delivery: Delivery, file: CocoFile) -> bool:
    """Reports a file that lacks a list which all of its records refer to."""
    needed = set() if file.task is Task.NO_LABELS else {"categories", "images"}
    missing = sorted(needed - file.lists)
    if missing:
        delivery.skip(file.path, f"not valid COCO JSON ({missing[0]} is missing)", Cause.DAMAGED)
    return not missing


def _fill(file: CocoFile, content: Record) -> None:
    for name, take in file.takers.items():
        if isinstance(content.get(name), list):
            file.lists.add(name)
            for entry in content[name]:
                take(entry)


def _names_in(image: Record) -> tuple[str, ...]:
    """LVIS names an image only by its address, or also by the name that it had in COCO 2014."""
    stated = [str(image[key]) for key in _NAME_KEYS if image.get(key) not in (None, "")][:1]
    address = image.get("coco_url")
    if not (isinstance(address, str) and address):
        return tuple(stated)

    *_, folder, name = ["", *address.split("/")]
    if (stated and stated[0].endswith(f"/{name}")) or stated == [name]:
        return tuple(stated)
    return *stated, f"{folder}/{name}".lstrip("/"), name
