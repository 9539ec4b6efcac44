"""A folder of images and annotation files, and what the readers find in it."""

import csv
import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import filterfalse
from pathlib import Path, PurePosixPath
from typing import Any
from xml.etree.ElementTree import ParseError

from pydantic import ValidationError
from yaml import YAMLError

from agenticvision.core.access import PathPolicy
from agenticvision.core.errors import first_line
from agenticvision.core.settings import settings
from agenticvision.curation.ingest.readers.shapes import Annotation, Shape, class_name
from agenticvision.engine.reports import Skipped
from agenticvision.vision.images import IMAGE_SUFFIXES, find_files
from agenticvision.vision.video import VIDEO_SUFFIXES

_SPLIT = re.compile(r"(?i)(train(?=\d|ing|$)|val|test)(?:ing|id|idation)?[-_]?\d*")


def split_named(name: str) -> str | None:
    """ "train", "val" or "test" for names such as Training, valid and val2017."""
    match = _SPLIT.fullmatch(name)
    return match[1].lower() if match else None


def _comparable(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _slimmed(entry: dict[str, Any]) -> dict[str, Any]:
    entry.pop("imageData", None)  # LabelMe puts the whole image in its file.
    return entry


def _shared_start(a: Sequence[str], b: Sequence[str]) -> int:
    differences = (i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y)
    return next(differences, min(len(a), len(b)))


class Delivery:
    """Readers fill in `annotations`, `splits`, `classes`, `skipped` and `understood`.

    Attributes:
        is_labels_only: It has no media, so `images` are those that the dataset already `holds`.
        classes: In their order, with the ids that the source gave them.
    """

    def __init__(self, source: Path, holds: Callable[[], Iterable[str]] = tuple) -> None:
        self.root = source if source.is_dir() else source.parent
        self.files = find_files(source) if source.is_dir() else [source]
        self.skipped: list[Skipped] = []
        if settings().confined:
            outside = set(filterfalse(PathPolicy().has, self.files))
            self.skipped += [
                Skipped(str(path), "it leads out of the data folders") for path in outside
            ]
            self.files = [path for path in self.files if path not in outside]
        self.images = self.with_suffix(*IMAGE_SUFFIXES)
        self.videos = self.with_suffix(*VIDEO_SUFFIXES)
        self.documents = self.with_suffix(".pdf")
        self.annotations: dict[Path, Annotation] = {}
        self.folder_classes: dict[Path, str] = {}
        self.splits: dict[Path, str] = {}
        self.classes: dict[str, int | None] = {}
        self.understood = {*self.images, *self.videos, *self.documents}
        for path in self.understood:
            folders = reversed(path.parent.relative_to(self.root.parent).parts)
            if split := next(filter(None, map(split_named, folders)), None):
                self.splits[path] = split
        self.is_labels_only = not (self.images or self.videos)
        if self.is_labels_only:
            self.images = list(map(Path, holds()))
        self._json: list[tuple[Path, Any]] | None = None
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for image in self.images:
            self._by_stem[_comparable(image.stem)].append(image)

    @property
    def brings_anything(self) -> bool:
        return bool(self.annotations or self.documents) or not self.is_labels_only

    def with_suffix(self, *suffixes: str) -> list[Path]:
        return [path for path in self.files if path.suffix.lower() in suffixes]

    def json_files(self) -> list[tuple[Path, Any]]:
        """Parsed once, for all the readers that tell their format by its content."""
        if self._json is None:
            self._json = []
            for path in self.with_suffix(".json"):
                with self.reading(path, "JSON"):
                    self._json.append((path, json.loads(path.read_bytes(), object_hook=_slimmed)))
        return self._json

    def ignored(self) -> list[Path]:
        known = {*self.understood, *(Path(path) for path, _ in self.skipped)}
        return [path for path in self.files if path not in known]

    def add_classes(self, names: Iterable[str]) -> None:
        for name in names:
            self.classes.setdefault(class_name(name), None)

    def add_numbered_classes(self, names: dict[int, str], used: Collection[int] = ()) -> None:
        """Roboflow lists a name twice, for the class and for its parent: the one in use counts."""
        self.add_classes(names.values())
        for number in sorted(names, key=lambda number: number not in used):
            if self.classes[name := class_name(names[number])] is None:
                self.classes[name] = number

    @staticmethod
    def split_in_name(path: Path) -> str | None:
        return next(filter(None, map(split_named, re.split(r"[-_.]", path.stem))), None)

    def skip(self, path: Path, reason: str) -> None:
        self.skipped.append(Skipped(str(path), reason))

    @contextmanager
    def reading(self, path: Path, what: str) -> Iterator[None]:
        """Reports a file that cannot be read, and goes on with the others."""
        try:
            yield
        except ValidationError as error:
            problem = error.errors()[0]
            place = ".".join(map(str, problem["loc"]))
            self.skip(path, f"not valid {what} ({place}: {problem['msg']})")
        except (OSError, ValueError, ParseError, YAMLError, csv.Error) as error:
            self.skip(path, f"not valid {what} ({first_line(error)})")

    def candidates(self, name: str, near: Path) -> list[Path]:
        """The images that best fit a name written in the annotation file `near`."""
        wanted = PurePosixPath(_comparable(name.strip()).replace("\\", "/"))
        hint = _comparable(near.stem)

        def fit(image: Path) -> tuple[int, ...]:
            parts = [_comparable(part) for part in reversed(image.parts)]
            return (
                _shared_start(parts, wanted.parts[::-1]),
                _shared_start(image.parts, near.parts),
                any(folder in hint for folder in parts[1:3]),
            )

        found = self._by_stem.get(wanted.stem) or self._by_stem.get(wanted.name, [])
        best = max(map(fit, found), default=None)
        return [image for image in found if fit(image) == best]

    def attach_own(self, name: str, annotation: Annotation) -> None:
        """For a file of one image's labels. People rename both, and the name inside goes stale."""
        path = annotation.source
        beside = self.candidates(path.name, path)
        is_stale = not name or (beside and not {*self.candidates(name, path)} & {*beside})
        self.attach(path.name if is_stale else name, annotation)

    def attach_lines(
        self,
        path: Path,
        lines: Sequence[str],
        parse: Callable[[str], Shape],
        in_pixels: bool = False,
        name: str | None = None,
    ) -> None:
        """For a text file with a line for each object. A bad line costs only itself."""
        shapes, problems = [], len(self.skipped)
        for number, line in enumerate(lines, 1):
            try:
                shapes += [parse(line)] if line.strip() else []
            except ValidationError as error:
                self.skip(path, f"line {number}: {error.errors()[0]['input']} is not a number")
            except ValueError as error:
                self.skip(path, f"line {number}: {error}")
        # A file of bad lines must not pass for an image with no objects.
        if shapes or len(self.skipped) == problems:
            self.attach(name or path.name, Annotation(path, shapes, in_pixels))

    def attach(self, name: str, annotation: Annotation) -> Path | None:
        """Gives labels to the image that `name` means, and returns it; or reports why not."""
        images = self.candidates(name, annotation.source)
        if len(images) == 1:
            if self.annotations.setdefault(images[0], annotation) is annotation:
                self.understood.add(annotation.source)
                self.add_classes(shape.label for shape in annotation.shapes)
            return images[0]
        place = "dataset" if self.is_labels_only else "folder"
        problem = f"fits {len(images)} images equally" if images else f"is not in the {place}"
        self.skip(annotation.source, f"it labels {name}, which {problem}")
        return None
