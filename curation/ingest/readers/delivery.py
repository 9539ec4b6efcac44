"""A folder of images and annotation files, and what the readers find in it."""

import csv
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from bs4.dammit import EncodingDetector
from pydantic import ValidationError
from yaml import YAMLError

from agenticvision.core.access import PathPolicy
from agenticvision.core.documents import parse_json, parse_xml
from agenticvision.core.errors import Cause
from agenticvision.core.problems import problem_in
from agenticvision.core.settings import settings
from agenticvision.core.text import LimitError, decode, read_bytes
from agenticvision.curation.ingest.readers.annotation_store import AnnotationStore
from agenticvision.curation.ingest.readers.image_names import ImageNames
from agenticvision.curation.ingest.readers.shapes import Annotation, Shape, class_name
from agenticvision.engine.reports import Skipped
from agenticvision.vision.images import IMAGE_SUFFIXES, find_files
from agenticvision.vision.video import VIDEO_SUFFIXES

_DATA_CARD = "data_card.md"  # Our own exports have one.
_LARGE_JSON_BYTES = 16_000_000
_SPLIT = re.compile(r"(?i)(train(?=\d|ing|$)|val|test)(?:ing|id|idation)?[-_]?\d*")


def split_named(name: str) -> str | None:
    """Returns "train", "val" or "test" for names such as Training, valid and val2017."""
    match = _SPLIT.fullmatch(name)
    return match[1].lower() if match else None


def split_in_name(path: Path) -> str | None:
    """Returns the split that a file such as instances_val2017.json is named after."""
    return _first_split(re.split(r"[-_.]", path.stem))


class Delivery:
    """The files of one source. The readers fill in what they find.

    Attributes:
        root: The source's folder.
        files: Every file of the source.
        images: Its images. If it has only labels, these are the dataset's images.
        videos: Its videos.
        documents: Its PDFs.
        is_labels_only: Whether it has neither images nor videos.
        annotations: The labels of each image that has any.
        folder_classes: The class of each image, where its folder's name gives one.
        partly_read: The images that have labels of which some could not be read.
        licences: The licence of each image for which the source states one.
        origins: The address that each image was published at, likewise.
        splits: The split of each media file that has one.
        classes: The classes in their order, with the ids that the source gave them.
        understood: The files that are media, or that a reader has taken.
        skipped: What could not be used.
    """

    def __init__(
        self,
        source: Path,
        held_images: Callable[[], Iterable[str]] = tuple,
        archive: Path | None = None,
        encoding: str | None = None,
    ) -> None:
        self._encoding = encoding
        self.assumed_encodings: dict[Path, str] = {}
        self.side_files: dict[Path, str] = {}
        self._archive = archive
        self.root = source if source.is_dir() else source.parent
        self.skipped: list[Skipped] = []
        self.files = self._allowed(find_files(source) if source.is_dir() else [source])
        self.images = self.with_suffix(*IMAGE_SUFFIXES)
        self.videos = self.with_suffix(*VIDEO_SUFFIXES)
        self.documents = self.with_suffix(".pdf")
        self.understood = {*self.images, *self.videos, *self.documents}
        self.splits = _splits_by_folder(self.understood, self.root)

        self.is_labels_only = not (self.images or self.videos)
        if self.is_labels_only:
            self.images = list(map(Path, held_images()))
        self.annotations = AnnotationStore()
        self.folder_classes: dict[Path, str] = {}
        self.partly_read: set[Path] = set()
        self.licences: dict[Path, str] = {}
        self.origins: dict[Path, str] = {}
        self.classes: dict[str, int | None] = {}
        self._image_names: ImageNames | None = None
        self._json_files: list[tuple[Path, Any]] | None = None

    @property
    def brings_anything(self) -> bool:
        return bool(self.annotations or self.documents) or not self.is_labels_only

    def with_suffix(self, *suffixes: str) -> list[Path]:
        return [path for path in self.files if path.suffix.lower() in suffixes]

    def ignored(self) -> list[Path]:
        """Returns the files that were neither understood nor reported."""
        reported = {Path(skipped.path) for skipped in self.skipped}
        others = (path for path in self.files if path.name != _DATA_CARD)
        return [path for path in others if path not in self.understood and path not in reported]

    def lasting_path(self, file: Path | None) -> Path:
        """Returns a path for a file, or for the whole source, that a new edition of it keeps.

        Each edition of an archive is unpacked to another folder.
        """
        place = file or self.root
        if self._archive and place.is_relative_to(self.root):
            return self._archive / place.relative_to(self.root)
        return place

    def text(self, path: Path, stated_encoding: str | None = None) -> str:
        """Returns a file's text. Call it, like `lines` and `xml`, inside `reading`."""
        text = decode(read_bytes(path), stated_encoding or self._encoding)
        if text.assumed_encoding:
            self.assumed_encodings[path] = text.assumed_encoding
        return text.content

    def lines(self, path: Path) -> list[str]:
        return self.text(path).splitlines()

    def xml(self, path: Path) -> Element:
        """Returns the root of an XML file."""
        with path.open("rb") as file:
            declared = EncodingDetector.find_declared_encoding(file.read(1024))
        # Tools declare UTF-8 whatever they write.
        is_code_page = declared and not declared.startswith("utf")
        return parse_xml(self.text(path, declared if is_code_page else None))

    def large_json_files(self) -> list[Path]:
        """Returns the JSON files that are worth streaming.

        A reader that streams one adds it to `understood` before it calls `json_files`.
        """
        paths = self.with_suffix(".json")
        return [path for path in paths if path.is_file() and _is_large(path)]

    def json_files(self) -> list[tuple[Path, Any]]:
        """Parses each JSON file once, for all the readers that know their format by its content.

        Those that were understood or reported before the first call are left out.
        """
        if self._json_files is None:
            self._json_files = []
            reported = {Path(skipped.path) for skipped in self.skipped}
            for path in self.with_suffix(".json"):
                if path in self.understood or path in reported:
                    continue
                with self.reading(path, "JSON"):
                    content = parse_json(self.text(path))
                    if isinstance(content, dict):
                        content.pop("imageData", None)  # LabelMe puts the whole image in its file.
                    self._json_files.append((path, content))
        return self._json_files

    def set_aside(self, paths: Iterable[Path], kind: str) -> None:
        """Keeps images that belong to others, such as masks, from becoming samples.

        `kind` is a noun for the report, such as "mask". Give many paths in one call.
        """
        self.side_files |= dict.fromkeys(paths, kind)
        self.images = [image for image in self.images if image not in self.side_files]
        self._image_names = None

    def candidates(self, name: str, near: Path, subset: str | None = None) -> list[Path]:
        """Returns the images that best fit a name which the annotation file `near` states."""
        if self._image_names is None:
            self._image_names = ImageNames(self.images)
        return self._image_names.candidates(name, near)

    def finish_reading(self) -> None:
        """Frees the memory that only the readers needed."""
        self._image_names = None
        self._json_files = None

    def skip(self, path: Path, reason: str, cause: Cause = Cause.UNUSABLE) -> None:
        self.skipped.append(Skipped(path, reason, cause))

    @contextmanager
    def reading(self, path: Path, what: str) -> Iterator[None]:
        """Reports a file that cannot be read as `what`, and goes on with the others."""
        try:
            yield
        except LimitError as error:
            self.skip(path, str(error), Cause.TOO_LARGE)
        except (ValueError, ParseError, YAMLError, csv.Error) as error:
            self.skip(path, f"not valid {what} ({problem_in(error)})", Cause.DAMAGED)
        except OSError as error:
            self.skip(path, f"the file cannot be read ({error.strerror})", Cause.INACCESSIBLE)

    def add_classes(self, names: Iterable[str]) -> None:
        for name in names:
            self.classes.setdefault(class_name(name), None)

    def add_numbered_classes(self, names: dict[int, str], used_ids: Collection[int] = ()) -> None:
        """Roboflow lists a name twice, for the class and for its parent. The id in use counts."""
        self.add_classes(names.values())
        for class_id in sorted(names, key=lambda class_id: class_id not in used_ids):
            name = class_name(names[class_id])
            if self.classes[name] is None:
                self.classes[name] = class_id

    def attach(
        self, name: str, annotation: Annotation, is_partial: bool = False, subset: str | None = None
    ) -> Path | None:
        """Gives labels to the image that `name` means, unless it has some, and returns it.

        A name that fits no image, or several, is reported. `is_partial` says that the file has
        further shapes for the image, which could not be read. `subset` is the split or subset that
        the file states for the image, as it is written there.
        """
        images = self.candidates(name, annotation.source, subset)
        if len(images) != 1:
            place = "dataset" if self.is_labels_only else "folder"
            problem = f"fits {len(images)} images equally" if images else f"is not in the {place}"
            self.skip(annotation.source, f"it labels {name}, which {problem}")
            return None

        (image,) = images
        if split := split_named(subset or ""):
            self.splits[image] = split
        if image not in self.annotations:
            self.annotations.add(image, annotation)
            self.understood.add(annotation.source)
            self.add_classes(annotation.listed_classes)
            if is_partial:
                self.partly_read.add(image)
            else:
                self.partly_read.discard(image)
        return image

    def note_unread(self, name: str, near: Path, subset: str | None = None) -> None:
        """Notes that the file `near` has labels for this image, and that none could be read."""
        images = self.candidates(name, near, subset)
        if len(images) == 1 and images[0] not in self.annotations:
            self.partly_read.update(images)

    def attach_own(self, name: str, annotation: Annotation) -> None:
        """Attaches one image's own file. If people rename both, the name inside is stale."""
        path = annotation.source
        namesakes = set(self.candidates(path.name, path))
        is_stale = not name or (namesakes and namesakes.isdisjoint(self.candidates(name, path)))
        self.attach(path.name if is_stale else name, annotation)

    def attach_lines(
        self,
        path: Path,
        lines: Sequence[str],
        parse: Callable[[str], Shape],
        in_pixels: bool = False,
        name: str | None = None,
    ) -> None:
        """Attaches a text file with a line for each object. A bad line costs only itself."""
        shapes = []
        problems = []
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                shapes.append(parse(line))
            except ValidationError as error:
                problems.append(f"line {number}: {error.errors()[0]['input']} is not a number")
            except ValueError as error:
                problems.append(f"line {number}: {error}")

        for problem in problems:
            self.skip(path, problem)
        # A file of bad lines must not pass for an image with no objects.
        if shapes or not problems:
            self.attach(name or path.name, Annotation(path, shapes, in_pixels), bool(problems))
        else:
            self.note_unread(name or path.name, path)

    def _allowed(self, files: list[Path]) -> list[Path]:
        """In a guarded App, a link may lead to a file that the user must not read."""
        if not settings().confined:
            return files
        policy = PathPolicy()
        allowed = []
        for path in files:
            if policy.has(path):
                allowed.append(path)
            else:
                self.skip(path, "it leads out of the data folders", Cause.INACCESSIBLE)
        return allowed


def _splits_by_folder(paths: Iterable[Path], root: Path) -> dict[Path, str]:
    """The nearest folder that is named after a split decides, up to the source's own."""

    @cache
    def split_of(folder: Path) -> str | None:
        return _first_split(reversed(folder.relative_to(root.parent).parts))

    return {path: split for path in paths if (split := split_of(path.parent))}


def _first_split(names: Iterable[str]) -> str | None:
    for name in names:
        if split := split_named(name):
            return split
    return None


def _is_large(path: Path) -> bool:
    return path.stat().st_size > _LARGE_JSON_BYTES
