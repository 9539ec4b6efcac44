"""A folder of images and annotation files, and what the readers find in it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any
from xml.etree.ElementTree import ParseError

from pydantic import ValidationError
from yaml import YAMLError

from agenticvision.core.errors import first_line
from agenticvision.curation.reports import Skipped
from agenticvision.vision.boxes import Box
from agenticvision.vision.images import IMAGE_SUFFIXES, find_files

_SPLIT = re.compile(r"(?i)(train(?=\d|ing|$)|val|test)(?:ing|id|idation)?[-_]?\d*")


@dataclass(frozen=True)
class LabelledBox:
    label: str
    box: Box
    attributes: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Annotation:
    """One image's labels.

    Attributes:
        source: The file that they came from.
        in_pixels: Whether the boxes are in pixels, rather than in shares of the image.
        drawn_size: The width and height of the image that they were drawn on, if the file says.
    """

    source: Path
    boxes: list[LabelledBox]
    in_pixels: bool = False
    drawn_size: tuple[float, float] | None = None


def class_name(text: str) -> str:
    """Without the stray and non-breaking spaces that would make two classes of one."""
    return " ".join(text.split())


def split_named(name: str) -> str | None:
    """ "train", "val" or "test" for names such as Training, valid and val2017."""
    match = _SPLIT.fullmatch(name)
    return match[1].lower() if match else None


def _comparable(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _shared_start(a: Sequence[str], b: Sequence[str]) -> int:
    differences = (i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y)
    return next(differences, min(len(a), len(b)))


class Delivery:
    """Readers fill in `annotations`, `splits`, `classes`, `skipped` and `understood`."""

    def __init__(self, source: Path) -> None:
        self.root = source if source.is_dir() else source.parent
        self.files = find_files(source) if source.is_dir() else [source]
        self.images = [path for path in self.files if path.suffix.lower() in IMAGE_SUFFIXES]
        self.annotations: dict[Path, Annotation] = {}
        self.splits: dict[Path, str] = {}
        self.classes: list[str] = []
        self.skipped: list[Skipped] = []
        self.understood: set[Path] = set()
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for image in self.images:
            self._by_stem[_comparable(image.stem)].append(image)
            folders = reversed(image.parent.relative_to(self.root.parent).parts)
            if split := next(filter(None, map(split_named, folders)), None):
                self.splits[image] = split

    def with_suffix(self, suffix: str) -> list[Path]:
        return [path for path in self.files if path.suffix.lower() == suffix]

    def ignored(self) -> list[Path]:
        labels = {annotation.source for annotation in self.annotations.values()}
        known = {*self.images, *labels, *self.understood, *(Path(path) for path, _ in self.skipped)}
        return [path for path in self.files if path not in known]

    def add_classes(self, names: list[str]) -> None:
        self.classes = list(dict.fromkeys([*self.classes, *map(class_name, names)]))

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
        except (OSError, ValueError, ParseError, YAMLError) as error:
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

    def attach(self, name: str, annotation: Annotation) -> Path | None:
        """Gives labels to the image that `name` means, and returns it; or reports why not."""
        images = self.candidates(name, annotation.source)
        if len(images) == 1:
            self.annotations.setdefault(images[0], annotation)
            return images[0]
        problem = f"fits {len(images)} images equally" if images else "is not in the folder"
        self.skip(annotation.source, f"it labels {name}, which {problem}")
        return None
