"""Finds which of a delivery's files a dataset holds already, and which of those have moved."""

import os
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

import fiftyone as fo
from bson import ObjectId

from agenticvision.core.files import file_hash
from agenticvision.curation.ingest.readers.image_names import shared_ending
from agenticvision.engine.progress import progress_bar
from agenticvision.storage.database import Document
from agenticvision.storage.media import ORIGIN_PATH
from agenticvision.storage.sample_state import STATE_FIELD, SampleState, fingerprint
from agenticvision.storage.samples import value_at
from agenticvision.storage.views import read_view

CONTENT_KEY = "imported_file"
"""In the record of a sample whose file was never decoded, that file's size and hash."""


class Mark(NamedTuple):
    """Where a sample records the fingerprint of what was delivered for it.

    Attributes:
        key: The entry in the sample's record.
        field: The field of the delivered labels, if the mark only counts while that has a value.
    """

    key: str
    field: str | None = None


class PartKind(NamedTuple):
    """The fields in which a frame or a page names its file, and its place in that file."""

    file_field: str
    position_field: str


FRAMES = PartKind("video_filepath", "timestamp")
PAGES = PartKind("pdf_filepath", "page")


@dataclass(frozen=True, slots=True)
class HeldFile:
    """The sample that stands for a delivered file.

    Attributes:
        mark: The fingerprint of what was last delivered for it.
        moved_from: The path that the sample names, if no file is there any more.
    """

    sample_id: ObjectId
    mark: str | None
    moved_from: str | None = None


class MovedPart(NamedTuple):
    """A frame or a page whose video or PDF is now at `path`."""

    sample_id: ObjectId
    origin: str
    old_path: str
    path: Path


class _Candidate(NamedTuple):
    """A sample whose file may be a delivered one under another path."""

    path: str
    held: HeldFile


@dataclass
class _Candidates:
    """Samples by the hash of their file, or by its name and size where no hash can be had."""

    by_hash: dict[str, list[_Candidate]] = field(default_factory=lambda: defaultdict(list))
    by_name: dict[tuple[str, int], list[_Candidate]] = field(
        default_factory=lambda: defaultdict(list)
    )
    sizes: set[int] = field(default_factory=set)


class Holdings:
    """Compares files with a dataset's samples. It reads no labels, and hashes each file once."""

    def __init__(self, dataset: fo.Dataset) -> None:
        self.dataset = dataset
        self.hash_of = cache(_hash_of)

    def find(self, paths: Collection[Path], mark: Mark | None = None) -> dict[Path, HeldFile]:
        """Returns the sample of each file that the dataset has, by its path or by its bytes."""
        if not paths:
            return {}
        paths_by_text = {str(path): path for path in paths}
        held = {
            paths_by_text[sample["filepath"]]: HeldFile(sample["_id"], _mark_on(sample, mark))
            for sample in self._read(mark)
            if sample["filepath"] in paths_by_text
        }

        sizes = {path: _size_of(path) for path in paths if path not in held}
        if sizes:
            elsewhere = (
                sample for sample in self._read(mark) if sample["filepath"] not in paths_by_text
            )
            held |= self._find_by_content(sizes, elsewhere, mark)
        return held

    def moved_parts(self, kind: PartKind, paths: Collection[Path]) -> Iterator[MovedPart]:
        """Yields the frames or pages whose file is gone, and is one of `paths` by its bytes."""
        if not paths or not self.dataset.has_field(kind.file_field):
            return
        paths_by_name = defaultdict(list)
        for path in paths:
            paths_by_name[path.name].append(path)

        successors: dict[str, list[Path]] = {}
        for sample in read_view(self.dataset.exists(kind.file_field), [*kind, ORIGIN_PATH]):
            old_path = sample[kind.file_field]
            if old_path not in successors:
                namesakes = paths_by_name[Path(old_path).name]
                successors[old_path] = self._successors(sample, kind, namesakes, paths)

            for path in successors[old_path]:
                if self._is_cut_from(sample, kind, path):
                    yield MovedPart(sample["_id"], value_at(sample, ORIGIN_PATH), old_path, path)
                    break

    def content_mark(self, path: Path) -> str:
        """Returns what to store under `CONTENT_KEY`, so that the file is known after a move."""
        return f"{_size_of(path)}:{self.hash_of(path) or ''}"

    def _successors(
        self, sample: Document, kind: PartKind, namesakes: list[Path], paths: Iterable[Path]
    ) -> list[Path]:
        """Returns the paths to which a part's file may have moved, the likeliest first."""
        old_path = Path(sample[kind.file_field])
        if not _is_gone(str(old_path)):
            return []

        nearest_first = sorted(namesakes, key=lambda path: -shared_ending(path, old_path))
        if any(self._is_cut_from(sample, kind, path) for path in nearest_first):
            return nearest_first
        renamed = [path for path in paths if self._is_cut_from(sample, kind, path)]
        return renamed + nearest_first

    def _is_cut_from(self, sample: Document, kind: PartKind, path: Path) -> bool:
        origin = fingerprint(self.hash_of(path), sample.get(kind.position_field))
        return bool(origin == value_at(sample, ORIGIN_PATH))

    def _read(self, mark: Mark | None) -> Iterator[Document]:
        fields = ["filepath", "metadata.size_bytes", STATE_FIELD]
        if mark and mark.field:
            fields.append(f"{mark.field}._cls")  # It shows that there is a value, in a few bytes.
        return (sample for sample in read_view(self.dataset, fields) if sample.get("filepath"))

    def _find_by_content(
        self, sizes: dict[Path, int], samples: Iterable[Document], mark: Mark | None
    ) -> dict[Path, HeldFile]:
        """Only a file that has the size of some sample's is hashed."""
        index = self._index(samples, {*sizes.values()} - {0}, mark)
        alike = sorted(path for path, size in sizes.items() if size in index.sizes)

        paths_by_hash = defaultdict(list)
        with progress_bar("Comparing files", len(alike), "file") as advance:
            for path in alike:
                paths_by_hash[self.hash_of(path)].append(path)
                advance()
        held: dict[Path, HeldFile] = {}
        for content_hash, candidates in index.by_hash.items():
            held.update(_pair_up(paths_by_hash.get(content_hash, []), candidates))

        paths_by_name = defaultdict(list)
        for path in alike:
            if path not in held:
                paths_by_name[path.name, sizes[path]].append(path)
        for name_and_size, candidates in index.by_name.items():
            held.update(_pair_up(paths_by_name.get(name_and_size, []), candidates))
        return held

    def _index(
        self, samples: Iterable[Document], sizes: Collection[int], mark: Mark | None
    ) -> _Candidates:
        """Keeps only the samples whose file has one of these sizes."""
        index = _Candidates()
        for sample in samples:
            path = sample["filepath"]
            size, content_hash = _known_content(sample)
            if size not in sizes:
                continue

            index.sizes.add(size)
            moved_from = path if _is_gone(path) else None
            held = HeldFile(sample["_id"], _mark_on(sample, mark), moved_from)
            candidate = _Candidate(path, held)
            content_hash = content_hash or self.hash_of(Path(path))
            if content_hash:
                index.by_hash[content_hash].append(candidate)
            elif moved_from:
                index.by_name[Path(path).name, size].append(candidate)
        return index


def _pair_up(paths: list[Path], candidates: list[_Candidate]) -> Iterator[tuple[Path, HeldFile]]:
    """Pairs files with samples of the same bytes. Those whose paths end alike are paired first.

    Each gets one partner, since a delivery may hold copies that have labels of their own.
    """
    if len(paths) == len(candidates) == 1:
        yield paths[0], candidates[0].held
        return

    # Several samples may name one file, and they all move with it.
    candidates = list({candidate.path: candidate for candidate in candidates}.values())
    deepest = max((len(path.parts) for path in paths), default=0)
    for length in range(deepest, -1, -1):
        waiting: dict[tuple[str, ...], deque[_Candidate]] = defaultdict(deque)
        for candidate in sorted(candidates, key=lambda candidate: not candidate.held.moved_from):
            waiting[_ending(Path(candidate.path), length)].append(candidate)

        unpaired = []
        for path in paths:
            partners = waiting[_ending(path, length)]
            if partners:
                yield path, partners.popleft().held
            else:
                unpaired.append(path)
        paths = unpaired
        candidates = [candidate for partners in waiting.values() for candidate in partners]


def _ending(path: Path, length: int) -> tuple[str, ...]:
    return path.parts[::-1][:length]


def _known_content(sample: Document) -> tuple[int, str | None]:
    """Returns the size of a sample's file, and its hash if that was recorded."""
    state = SampleState.of(sample)
    if state.file:
        return state.file.size_bytes, state.file.hash
    if CONTENT_KEY in state.done:
        size, _, content_hash = state.done[CONTENT_KEY].partition(":")
        return int(size), content_hash
    return _size_of(sample["filepath"]) or value_at(sample, "metadata.size_bytes") or 0, None


def _mark_on(sample: Document, mark: Mark | None) -> str | None:
    if mark is None or (mark.field and not sample.get(mark.field)):
        return None
    return SampleState.of(sample).done.get(mark.key)


def _is_gone(path: str) -> bool:
    """A file that merely cannot be reached, as for lack of permission, has not moved."""
    try:
        os.stat(path)
    except (OSError, ValueError) as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def _size_of(path: str | Path) -> int:
    with suppress(OSError, ValueError):
        return os.path.getsize(path)
    return 0


def _hash_of(path: Path) -> str | None:
    with suppress(OSError):
        return file_hash(path)
    return None
