"""What the kinds of media share on their way into a dataset."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import fiftyone as fo

from agenticvision.core.errors import SampleError
from agenticvision.core.files import file_hash
from agenticvision.curation.ingest.report import IngestReport
from agenticvision.engine.batching import write_batches
from agenticvision.engine.reports import Skipped
from agenticvision.storage.database import Document
from agenticvision.storage.history import History
from agenticvision.storage.media import store_image
from agenticvision.storage.projects import current_project
from agenticvision.storage.sample_state import STATE_FIELD, SampleState
from agenticvision.storage.samples import read_samples
from agenticvision.vision.pixels import Pixels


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
        state: SampleState,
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
        for some in write_batches(samples):
            self.dataset.add_samples(some, dynamic=True, progress=False)
            self.report.processed += len(some)

    def skip(self, path: Path, error: SampleError | OSError) -> None:
        self.report.skipped.append(Skipped(printable(path), str(error)))

    def ensure_saved(self) -> None:
        if not self.report.saved_version:
            version = History(self.dataset).ensure_saved("ingest", permanent=True)
            self.report.saved_version = version.number

    def already_held(
        self, paths: Iterable[Path], fields: Iterable[str] = ()
    ) -> dict[Path, Document]:
        """The sample for each of these files that the dataset has: by its path, or by its bytes."""
        new, held, others = set(paths), {}, defaultdict(list)
        names = ["filepath", "tags", STATE_FIELD, *fields]
        for stored in read_samples(self.dataset, self.dataset.values("_id"), names):
            if (path := Path(stored["filepath"])) in new:
                held[path] = stored
            else:
                record = SampleState.of(stored).file
                others[record.size_bytes if record else _size(path)].append(stored)
        by_hash: dict[str, list[Document]] = defaultdict(list)
        for path in sorted(new - held.keys()):
            if (size := _size(path)) and size in others:
                for stored in others[size]:
                    record = SampleState.of(stored).file
                    by_hash[record.hash if record else _hash(stored["filepath"])].append(stored)
                others[size] = []
                # One each, or a second ingest would add the copies that a delivery has in itself.
                if (key := _hash(path)) and by_hash[key]:
                    held[path] = by_hash[key].pop(0)
        return held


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
