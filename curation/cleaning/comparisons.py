"""Compares files, and keeps the verdicts by their content hashes so that none is reached twice."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from agenticvision.core.errors import SampleError, StepFailedError
from agenticvision.core.files import content_hash
from agenticvision.curation.quality.sketches import SketchTask
from agenticvision.engine.progress import check_cancelled, progress_bar
from agenticvision.engine.threads import in_threads, opencv_on_one_core
from agenticvision.storage.vectors import vector_store
from agenticvision.vision.duplicates.candidates import CandidateSearch, Pair
from agenticvision.vision.duplicates.comparison import Original, Relation, compare
from agenticvision.vision.duplicates.grouping import find_originals
from agenticvision.vision.duplicates.matching import match
from agenticvision.vision.duplicates.placement import Placement
from agenticvision.vision.images import LoadedImage, load_image
from agenticvision.vision.pixels import Floats

_IDENTITY = "comparisons-1"
_STORED_TYPE = "<f4"
_NOT_COPIES = -1
_SKETCHES_HELD = 1024


class ImageFile(NamedTuple):
    """A file whose sketch is in the store."""

    hash: str
    path: str
    pixels: int


class Comparisons:
    """A key in the store is one file's hash, "#", and what that file was compared with."""

    def __init__(self) -> None:
        self._store = vector_store(_IDENTITY, _STORED_TYPE)
        self._sketch_of = lru_cache(_SKETCHES_HELD)(SketchTask().sketch_of)

    def originals_of(
        self, files: Sequence[ImageFile], known_pairs: Iterable[tuple[str, str]] = ()
    ) -> dict[str, str]:
        """Returns the hash of each copy's original, by the copy's hash.

        Args:
            files: Each has its own hash. Where pixels do not tell, the earlier is the original.
            known_pairs: The hashes of files that were taken for copies before.
        """
        if len(files) < 2:
            return {}

        hashes = sorted(file.hash for file in files)
        key = f"{hashes[0]}#set:{content_hash(''.join(hashes).encode())}"
        stored = self._store.get(key)
        if stored is not None:
            return {hashes[copy]: hashes[row] for copy, row in _as_pairs(stored) if copy != row}

        originals = self._search(files, known_pairs)
        places = {file_hash: place for place, file_hash in enumerate(hashes)}
        pairs = [(0, 0), *((places[copy], places[of]) for copy, of in originals.items())]
        self._store.add([key], np.array(pairs, np.float32).reshape(1, -1))
        return originals

    def relations(self, pairs: Sequence[tuple[ImageFile, ImageFile]]) -> list[Relation | None]:
        """Returns how the files of each pair are related, or None where they are not copies.

        Raises:
            StepFailedError: If a file is no longer what it was a moment ago.
        """
        check_cancelled()
        in_order = {_key_of(*pair): sorted(pair) for pair in pairs if pair[0].hash != pair[1].hash}
        verdicts = {key: self._store.get(key) for key in in_order}

        new_keys = [key for key, verdict in verdicts.items() if verdict is None]
        if new_keys:
            new_pairs = [in_order[key] for key in new_keys]
            found = np.stack(list(in_threads(self._verdict_on, new_pairs, _pixels_in)))
            self._store.add(new_keys, found)
            verdicts.update(zip(new_keys, found, strict=True))

        return [_relation_of(*pair, verdicts.get(_key_of(*pair))) for pair in pairs]

    def _search(
        self, files: Sequence[ImageFile], known_pairs: Iterable[tuple[str, str]]
    ) -> dict[str, str]:
        def judge(pairs: Sequence[Pair]) -> list[int | None]:
            relations = self.relations([(files[first], files[second]) for first, second in pairs])
            return [
                relation and (second if relation.original is Original.SECOND else first)
                for (first, second), relation in zip(pairs, relations, strict=True)
            ]

        rows = {file.hash: row for row, file in enumerate(files)}
        known_rows = [(rows[one], rows[other]) for one, other in known_pairs if one != other]

        # The products and pictures are small, so further threads would only spin between them.
        with (
            threadpool_limits(1, "blas"),
            opencv_on_one_core,
            progress_bar("Looking for copies", len(files)) as advance,
        ):
            search = CandidateSearch(len(files), lambda row: self._sketch_of(files[row].hash))
            originals = find_originals(search, judge, known_rows, advance)

        copies = np.flatnonzero(originals != np.arange(len(files))).tolist()
        return {files[row].hash: files[int(originals[row])].hash for row in copies}

    def _verdict_on(self, pair: Sequence[ImageFile]) -> Floats:
        first, second = pair
        rough = match(self._sketch_of(first.hash), self._sketch_of(second.hash))
        relation = compare(_read(first), _read(second), rough.placement) if rough.is_close else None
        if relation is None:
            return np.array([_NOT_COPIES, *Placement()], np.float32)
        return np.array([relation.original, *relation.placement], np.float32)


def _key_of(first: ImageFile, second: ImageFile) -> str:
    return "#".join(sorted([first.hash, second.hash]))


def _relation_of(first: ImageFile, second: ImageFile, verdict: Floats | None) -> Relation | None:
    """Equal files need no verdict."""
    if verdict is None:
        return Relation(Placement(), Original.UNKNOWN)
    if verdict[0] == _NOT_COPIES:
        return None

    relation = Relation(Placement(*verdict[1:].tolist()), Original(int(verdict[0])))
    return relation if first.hash < second.hash else relation.reversed()


def _as_pairs(values: Floats) -> list[list[int]]:
    pairs: list[list[int]] = values.astype(int).reshape(-1, 2).tolist()
    return pairs


def _pixels_in(pair: Sequence[ImageFile]) -> int:
    return sum(file.pixels for file in pair)


def _read(file: ImageFile) -> LoadedImage:
    try:
        image = load_image(file.path)
    except SampleError as error:
        raise StepFailedError(f"{file.path} could not be read a second time: {error}.") from error
    if image.content_hash != file.hash:
        raise StepFailedError(f"{file.path} changed while it was compared. Run the step again.")
    return image
