"""Finds which of a delivery's files a dataset holds, which have moved, and which were removed."""

import os
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Sequence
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
from agenticvision.storage.arrivals import ARRIVAL_FIELDS, Arrival, size_of
from agenticvision.storage.database import Document
from agenticvision.storage.media import ORIGIN_PATH
from agenticvision.storage.removals import take_stock
from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.samples import value_at
from agenticvision.storage.views import read_view


class PartKind(NamedTuple):
    """The fields in which a frame or a page names its file, and its place in that file."""

    file_field: str
    position_field: str


FRAMES = PartKind("video_filepath", "timestamp")
PAGES = PartKind("pdf_filepath", "page")

TWIN_MARK = "-"
"""In a part's origin, what follows it tells apart recordings that have the very same bytes."""


@dataclass(frozen=True, slots=True)
class HeldFile:
    """The sample that stands for a delivered file.

    Attributes:
        moved_from: The path that the sample names, if no file is there any more.
        copy_of: The sample's own file, if that is still there, elsewhere.
    """

    sample_id: ObjectId
    moved_from: str | None = None
    copy_of: str | None = None


class KnownFiles(NamedTuple):
    """Those of some files that are not new to a dataset.

    Attributes:
        held: The sample of each file that it has.
        removed: The files whose sample was deleted.
    """

    held: dict[Path, HeldFile]
    removed: set[Path]

    def new_among(self, paths: Iterable[Path]) -> list[Path]:
        return [path for path in paths if path not in self.held and path not in self.removed]


class MovedPart(NamedTuple):
    """A frame or a page whose video or PDF is now at `path`."""

    sample_id: ObjectId
    origin: str
    old_path: str
    path: Path


class _Candidate(NamedTuple):
    """A sample whose file may be a delivered one. `held` is None if the sample was deleted."""

    path: str
    held: HeldFile | None

    @property
    def rank(self) -> int:
        """Of equally fitting samples, one that has lost its file gets the delivered one."""
        if self.held is None:
            return 2
        return 0 if self.held.moved_from else 1


@dataclass
class _Candidates:
    """Samples by the hash of their file, or by its name and size where no hash can be had."""

    by_hash: dict[str, list[_Candidate]] = field(default_factory=lambda: defaultdict(list))
    by_name: dict[tuple[str, int], list[_Candidate]] = field(
        default_factory=lambda: defaultdict(list)
    )
    removed_hashes: set[str] = field(default_factory=set)
    sizes: set[int] = field(default_factory=set)


class Holdings:
    """Compares files with a dataset's samples. It reads no labels, and hashes each file once.

    Attributes:
        removed_origins: The origins of the frames and pages that were deleted.
    """

    def __init__(self, dataset: fo.Dataset, removed: Sequence[Arrival] = ()) -> None:
        self.dataset = dataset
        self.hash_of = cache(_hash_of)
        self.removed_origins = {arrival.origin for arrival in removed if arrival.origin}
        self._removed = removed

    @classmethod
    def of(cls, dataset: fo.Dataset, include_removed: bool) -> "Holdings":
        """With `include_removed`, the files of deleted samples count as new."""
        removed = take_stock(dataset)
        return cls(dataset, [] if include_removed else removed)

    def find(self, paths: Collection[Path]) -> KnownFiles:
        """Knows a file by its path if the dataset holds that, and otherwise by its bytes."""
        known = KnownFiles({}, set())
        if not paths:
            return known

        paths_by_text = {str(path): path for path in paths}
        for sample in read_view(self.dataset, ["filepath"]):
            if path := paths_by_text.get(sample.get("filepath", "")):
                known.held[path] = HeldFile(sample["_id"])

        sizes = {path: size_of(path) for path in known.new_among(paths)}
        if sizes:
            self._find_by_content(sizes, self._index(sizes, paths_by_text), known)
        return known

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
                if self.is_cut_from(sample, kind, path):
                    yield MovedPart(sample["_id"], value_at(sample, ORIGIN_PATH), old_path, path)
                    break

    def content_mark(self, path: Path) -> str:
        """Returns what to store under `CONTENT_KEY`, so that the file is known after a move."""
        return f"{size_of(path)}:{self.hash_of(path) or ''}"

    def _successors(
        self, sample: Document, kind: PartKind, namesakes: list[Path], paths: Iterable[Path]
    ) -> list[Path]:
        """Returns the paths to which a part's file may have moved, the likeliest first."""
        old_path = Path(sample[kind.file_field])
        if not _is_gone(str(old_path)):
            return []

        nearest_first = sorted(namesakes, key=lambda path: -shared_ending(path, old_path))
        if any(self.is_cut_from(sample, kind, path) for path in nearest_first):
            return nearest_first
        renamed = [path for path in paths if self.is_cut_from(sample, kind, path)]
        return renamed + nearest_first

    def is_cut_from(self, sample: Document, kind: PartKind, path: Path) -> bool:
        origin = fingerprint(self.hash_of(path), sample.get(kind.position_field))
        return origin == (value_at(sample, ORIGIN_PATH) or "").partition(TWIN_MARK)[0]

    def _find_by_content(
        self, sizes: dict[Path, int], index: _Candidates, known: KnownFiles
    ) -> None:
        """Only a file that has the size of some sample's is hashed."""
        alike = sorted(path for path, size in sizes.items() if size in index.sizes)

        paths_by_hash = defaultdict(list)
        with progress_bar("Comparing files", len(alike), "file") as advance:
            for path in alike:
                paths_by_hash[self.hash_of(path)].append(path)
                advance()
        for content_hash, candidates in index.by_hash.items():
            _note_pairs(paths_by_hash.get(content_hash, []), candidates, known)

        paths_by_name = defaultdict(list)
        for path in known.new_among(alike):
            paths_by_name[path.name, sizes[path]].append(path)
        for name_and_size, candidates in index.by_name.items():
            _note_pairs(paths_by_name.get(name_and_size, []), candidates, known)

        for content_hash in index.removed_hashes:
            known.removed.update(known.new_among(paths_by_hash.get(content_hash, [])))

    def _index(self, sizes: dict[Path, int], delivered: Collection[str]) -> _Candidates:
        """Keeps only the samples whose file has one of these sizes."""
        index = _Candidates()
        wanted_sizes = {*sizes.values()} - {0}

        for sample in read_view(self.dataset, ARRIVAL_FIELDS):
            if not sample.get("filepath") or sample["filepath"] in delivered:
                continue
            arrival = Arrival.of(sample)
            if not arrival.hash:  # Its metadata may be older than its file.
                arrival = arrival._replace(size=size_of(arrival.path) or arrival.size)
            if arrival.size in wanted_sizes:
                if _is_gone(arrival.path):
                    held = HeldFile(arrival.sample_id, moved_from=arrival.path)
                else:
                    held = HeldFile(arrival.sample_id, copy_of=arrival.path)
                self._add(index, arrival, held)

        for arrival in self._removed:
            if arrival.size in wanted_sizes:
                self._add_removed(index, arrival, Path(arrival.path) in sizes)
        return index

    def _add_removed(self, index: _Candidates, arrival: Arrival, is_delivered: bool) -> None:
        """A copy from elsewhere is paired with a twin that was kept, if there is one."""
        is_gone = _is_gone(arrival.path)
        if not (arrival.hash or is_gone or size_of(arrival.path) == arrival.size):
            return  # Another picture has taken its name.

        index.sizes.add(arrival.size)
        if content_hash := arrival.hash or self.hash_of(Path(arrival.path)):
            index.removed_hashes.add(content_hash)
        if is_delivered or is_gone:
            self._add(index, arrival, None)

    def _add(self, index: _Candidates, arrival: Arrival, held: HeldFile | None) -> None:
        index.sizes.add(arrival.size)
        candidate = _Candidate(arrival.path, held)
        if content_hash := arrival.hash or self.hash_of(Path(arrival.path)):
            index.by_hash[content_hash].append(candidate)
        elif _is_gone(arrival.path):
            index.by_name[Path(arrival.path).name, arrival.size].append(candidate)


def _note_pairs(paths: list[Path], candidates: list[_Candidate], known: KnownFiles) -> None:
    for path, held in _pair_up(paths, candidates):
        if held:
            known.held[path] = held
        else:
            known.removed.add(path)


def _pair_up(
    paths: list[Path], candidates: list[_Candidate]
) -> Iterator[tuple[Path, HeldFile | None]]:
    """Pairs files with samples of the same bytes. Those whose paths end alike are paired first.

    Each gets one partner, since a delivery may hold copies that have labels of their own.
    """
    if len(paths) == len(candidates) == 1:
        yield paths[0], candidates[0].held
        return

    # Several samples may name one file, and they all move with it.
    by_path: dict[str, _Candidate] = {}
    for candidate in sorted(candidates, key=lambda candidate: candidate.rank):
        by_path.setdefault(candidate.path, candidate)
    candidates = list(by_path.values())

    deepest = max((len(path.parts) for path in paths), default=0)
    for length in range(deepest, -1, -1):
        waiting: dict[tuple[str, ...], deque[_Candidate]] = defaultdict(deque)
        for candidate in sorted(candidates, key=lambda candidate: candidate.rank):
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


def _is_gone(path: str) -> bool:
    """A file that merely cannot be reached, as for lack of permission, has not moved."""
    try:
        os.stat(path)
    except (OSError, ValueError) as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def _hash_of(path: Path) -> str | None:
    with suppress(OSError):
        return file_hash(path)
    return None
