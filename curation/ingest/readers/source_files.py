"""The files of one source: which there are, how they are read, and which could not be used."""

import csv
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from bs4.dammit import EncodingDetector
from yaml import YAMLError

from agenticvision.core.access import PathPolicy
from agenticvision.core.documents import parse_json, parse_xml
from agenticvision.core.errors import Cause
from agenticvision.core.problems import problem_in
from agenticvision.core.settings import settings
from agenticvision.core.text import MAX_TEXT_BYTES, EncodingError, LimitError, decode, read_bytes
from agenticvision.engine.reports import Skipped
from agenticvision.vision.images import find_files

MAX_LINES_BYTES = 200_000_000
"""The largest text file with a line for each object or image."""

ENCODING_REMEDY = "or name it, as in encoding='gbk'"

OUR_OWN_FILES = frozenset({"data_card.md", "cvat_labels.json"})
"""Our exports have them."""

_LARGE_JSON_BYTES = 16_000_000
_XML_DECLARATION_BYTES = 1024


class SourceFiles:
    """A folder's files. Call `text`, `lines` and `xml` inside `reading`.

    Attributes:
        root: The source's folder.
        files: Every file of the source.
        understood: The files that are media, or that a reader has taken.
        skipped: What could not be used.
        assumed_encodings: The code page that each file which is not in Unicode was taken to be in.
    """

    def __init__(
        self, source: Path, encoding: str | None = None, only: Sequence[Path] | None = None
    ) -> None:
        """With `only`, the folder is taken to hold no other files."""
        self._encoding = encoding
        self._policy = PathPolicy() if settings().confined else None
        self._json_files: list[tuple[Path, Any]] | None = None
        self._failed: set[Path] = set()
        self.root = source if source.is_dir() else source.parent
        self.understood: set[Path] = set()
        self.skipped: list[Skipped] = []
        self.assumed_encodings: dict[Path, str] = {}

        self.files: list[Path] = []
        for path in only or (find_files(source) if source.is_dir() else [source]):
            if self._is_allowed(path):
                self.files.append(path)
            else:
                self.skip(path, "it leads out of the data folders", Cause.INACCESSIBLE)
        self._suffixes = [sys.intern(path.suffix.lower()) for path in self.files]

    def with_suffix(self, *suffixes: str) -> list[Path]:
        pairs = zip(self.files, self._suffixes, strict=True)
        return [path for path, suffix in pairs if suffix in suffixes]

    def untouched(self, *suffixes: str) -> list[Path]:
        """Returns the files with these suffixes that no reader has taken or reported."""
        reported = self.reported()
        paths = self.with_suffix(*suffixes)
        return [path for path in paths if path not in self.understood and path not in reported]

    def reported(self) -> set[Path]:
        return {Path(skipped.path) for skipped in self.skipped}

    def ignored(self) -> list[Path]:
        """Returns the files that were neither understood nor reported."""
        reported = self.reported()
        others = (path for path in self.files if path.name not in OUR_OWN_FILES)
        return [path for path in others if path not in self.understood and path not in reported]

    def may_read(self, path: Path) -> bool:
        """Whether a file, which may lie outside the source, exists and is open to the user."""
        try:
            return path.is_file() and self._is_allowed(path)
        except OSError:
            return False

    def text(self, path: Path, limit: int = MAX_TEXT_BYTES, encoding: str | None = None) -> str:
        """Returns a file's text. `encoding` is a code page that the file itself states."""
        text = decode(read_bytes(path, limit), encoding or self._encoding)
        if text.assumed_encoding:
            self.assumed_encodings[path] = text.assumed_encoding
        return text.content

    def lines(self, path: Path) -> list[str]:
        """Programs that write Windows' line ends in text mode double the carriage return."""
        return self.text(path, MAX_LINES_BYTES).replace("\r\r\n", "\n").splitlines()

    def xml(self, path: Path) -> Element:
        """Returns the root of an XML file."""
        with path.open("rb") as file:
            declared = EncodingDetector.find_declared_encoding(file.read(_XML_DECLARATION_BYTES))
        # Tools declare UTF-8 whatever they write.
        is_code_page = declared and not declared.startswith("utf")
        return parse_xml(self.text(path, encoding=declared if is_code_page else None))

    def large_json_files(self) -> list[Path]:
        """Returns the JSON files that are worth streaming.

        A reader that streams one adds it to `understood` before it calls `json_files`.
        """
        paths = filter(Path.is_file, self.with_suffix(".json"))
        return [path for path in paths if path.stat().st_size > _LARGE_JSON_BYTES]

    def json_files(self) -> list[tuple[Path, Any]]:
        """Parses each JSON file once, for all the readers that know their format by its content.

        Those that were understood or reported before the first call are left out.
        """
        if self._json_files is None:
            self._json_files = []
            for path in self.untouched(".json"):
                with self.reading(path, "JSON"):
                    content = parse_json(self.text(path))
                    if isinstance(content, dict):
                        content.pop("imageData", None)  # LabelMe puts the whole image in its file.
                    self._json_files.append((path, content))
        return self._json_files

    def finish_reading(self) -> None:
        """Frees the memory that only the readers needed."""
        self._json_files = None

    def skip(self, path: Path, reason: str, cause: Cause = Cause.UNUSABLE) -> None:
        self.skipped.append(Skipped(path, reason, cause))

    def pass_over(self, loser: Path, winner: Path, reason: str) -> None:
        """Reports a file or a folder of labels that was left out in favour of another."""
        self.skip(
            loser,
            f"it was passed over for {self.shown(winner)}, since {reason}; "
            "to read it, add it by itself",
        )

    def shown(self, path: Path) -> str:
        """Returns a path as a report names it."""
        return path.relative_to(self.root).as_posix() if self.root in path.parents else path.name

    @contextmanager
    def reading(self, path: Path, what: str) -> Iterator[None]:
        """Reports a file that cannot be read as `what`, and goes on with the others."""
        try:
            yield
        except LimitError as error:
            self._fail(path, str(error), Cause.TOO_LARGE)
        except EncodingError as error:
            self._fail(path, f"{error}, {ENCODING_REMEDY}", Cause.UNUSABLE)
        except (ValueError, ParseError, YAMLError, csv.Error) as error:
            self._fail(path, f"not valid {what} ({problem_in(error)})", Cause.DAMAGED)
        except OSError as error:
            self._fail(path, f"the file cannot be read ({error.strerror})", Cause.INACCESSIBLE)

    def _fail(self, path: Path, reason: str, cause: Cause) -> None:
        """Several readers may try one file. The first says what is wrong with it."""
        if path not in self._failed:
            self._failed.add(path)
            self.skip(path, reason, cause)

    def _is_allowed(self, path: Path) -> bool:
        """In a guarded App, a link may lead to a file that the user must not read."""
        return self._policy is None or self._policy.has(path)
