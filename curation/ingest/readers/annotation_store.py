"""Keeps a delivery's annotations in a temporary file, since millions of boxes fill gigabytes."""

import os
import pickle
import threading
import weakref
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import SpooledTemporaryFile

from agenticvision.curation.ingest.readers.shapes import Annotation

_BYTES_KEPT_IN_MEMORY = 4 * 1024 * 1024


class AnnotationStore(Mapping[Path, Annotation]):
    """The annotation of each image. Several threads may read it at once."""

    def __init__(self) -> None:
        self._offsets: dict[Path, int] = {}
        self._lock = threading.Lock()
        self._file = SpooledTemporaryFile(_BYTES_KEPT_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def add(self, image: Path, annotation: Annotation) -> None:
        with self._lock:
            self._offsets[image] = self._file.seek(0, os.SEEK_END)
            self._file.write(pickle.dumps(annotation))

    def remove(self, image: Path) -> None:
        del self._offsets[image]

    def __getitem__(self, image: Path) -> Annotation:
        with self._lock:
            self._file.seek(self._offsets[image])
            return pickle.load(self._file)

    def __contains__(self, image: object) -> bool:
        return image in self._offsets

    def __iter__(self) -> Iterator[Path]:
        return iter(self._offsets)

    def __len__(self) -> int:
        return len(self._offsets)
