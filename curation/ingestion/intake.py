"""What the kinds of media share on their way into a dataset."""

import os
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

import fiftyone as fo

from agenticvision.core.errors import SampleError
from agenticvision.core.files import file_hash, store_by_content
from agenticvision.curation import database
from agenticvision.curation.database import Document
from agenticvision.curation.fingerprints import STATE_FIELD, FileRecord, State, file_status
from agenticvision.curation.ingestion.report import IngestReport
from agenticvision.curation.projects import current_project
from agenticvision.curation.reports import Skipped
from agenticvision.curation.versions import History
from agenticvision.vision.images import encode
from agenticvision.vision.pixels import Pixels

ORIGIN_KEY = "origin"
"""In a sample's record: the video, PDF or image that it was made of, and where or how."""

_SAMPLES_PER_WRITE = 100
_SECONDS_BETWEEN_WRITES = 2


@dataclass
class Intake:
    dataset: fo.Dataset
    batch: str
    tags: list[str]
    camera: str | None
    report: IngestReport

    def sample(
        self,
        path: Path,
        split: str | None,
        state: State,
        camera: str | None = None,
        captured_at: datetime | None = None,
        **fields: Any,
    ) -> fo.Sample:
        fields |= {"camera": self.camera or camera, "captured_at": captured_at}
        return fo.Sample(
            filepath=str(path),
            tags=list(dict.fromkeys([split, *self.tags] if split else self.tags)),
            batch=self.batch,
            **{name: value for name, value in fields.items() if value is not None},
            **{STATE_FIELD: state.to_document()},
        )

    def cut_out(self, pixels: Pixels, origin: str, split: str | None, **fields: Any) -> fo.Sample:
        """Saves a frame or a page as an image of its own."""
        path, state, metadata = store_image(pixels, current_project().frames, "jpeg", origin)
        return self.sample(path, split, state, metadata=metadata, **fields)

    def add(self, samples: Iterable[fo.Sample]) -> None:
        """Writes as it goes, so that a killed run keeps nearly all that it had done."""
        for some in in_bursts(samples):
            self.dataset.add_samples(some, dynamic=True, progress=False)
            self.report.processed += len(some)

    def skip(self, path: Path, error: SampleError | OSError) -> None:
        self.report.skipped.append(Skipped(printable(path), str(error)))

    def safeguard(self) -> None:
        if not self.report.saved_version:
            version = History(self.dataset).safeguard("ingest", for_good=True)
            self.report.saved_version = version.number

    def already_held(
        self, paths: Iterable[Path], fields: Iterable[str] = ()
    ) -> dict[Path, Document]:
        """The sample for each of these files that the dataset has: by its path, or by its bytes."""
        new, held, others = set(paths), {}, defaultdict(list)
        names = ["filepath", "tags", STATE_FIELD, *fields]
        for stored in database.read_samples(self.dataset, self.dataset.values("_id"), names):
            if (path := Path(stored["filepath"])) in new:
                held[path] = stored
            else:
                record = State.of(stored).file
                others[record.size_bytes if record else _size(path)].append(stored)
        by_hash: dict[str, list[Document]] = defaultdict(list)
        for path in sorted(new - held.keys()):
            if (size := _size(path)) and size in others:
                for stored in others[size]:
                    record = State.of(stored).file
                    by_hash[record.hash if record else _hash(stored["filepath"])].append(stored)
                others[size] = []
                # One each, or a second ingest would add the copies that a delivery has in itself.
                if (key := _hash(path)) and by_hash[key]:
                    held[path] = by_hash[key].pop(0)
        return held


def store_image(
    pixels: Pixels, folder: Path, format: Literal["jpeg", "png"], origin: str
) -> tuple[Path, State, fo.ImageMetadata]:
    suffix, (height, width) = ".png" if format == "png" else ".jpg", pixels.shape[:2]
    path = store_by_content(folder, data := encode(pixels, suffix), suffix)
    record = FileRecord(path.stem, file_status(str(path)), len(data), width, height)
    return path, State(record, {ORIGIN_KEY: origin}), record.metadata(f"image/{format}")


def origins_in(dataset: fo.Dataset) -> set[str]:
    found = database.sample_collection(dataset).find(
        {f"{STATE_FIELD}.done.{ORIGIN_KEY}": {"$exists": True}}, [f"{STATE_FIELD}.done"]
    )
    return {sample[STATE_FIELD]["done"][ORIGIN_KEY] for sample in found}


def in_bursts(samples: Iterable[fo.Sample]) -> Iterator[list[fo.Sample]]:
    some: list[fo.Sample] = []
    began = time.monotonic()
    for sample in samples:
        some.append(sample)
        if len(some) == _SAMPLES_PER_WRITE or time.monotonic() - began > _SECONDS_BETWEEN_WRITES:
            yield some
            some, began = [], time.monotonic()
    if some:
        yield some


def printable(path: Path) -> str:
    return str(path).encode(errors="backslashreplace").decode()


def require_storable(path: Path) -> None:
    if printable(path) != str(path):
        raise SampleError("the name is not valid UTF-8; rename the file")


def _size(path: Path) -> int:
    return os.path.getsize(path) if os.path.isfile(path) else 0


def _hash(path: str | Path) -> str:
    try:
        return file_hash(path)
    except OSError:
        return ""
