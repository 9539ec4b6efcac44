"""Remembers which versions of a dataset were exported."""

from dataclasses import asdict, dataclass

import fiftyone as fo
from fiftyone.operators.store import ExecutionStore

from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.storage.database import dataset_id

_STORE = "agenticvision_exports"


@dataclass(frozen=True)
class ExportNote:
    """An export of a version.

    Attributes:
        images: How many images it holds.
        is_whole: Whether it is of the whole dataset, and not of a view.
    """

    version: int
    images: int
    is_whole: bool


def note_export(dataset: fo.Dataset, note: ExportNote) -> None:
    """Of one version's exports, it keeps the one that holds the most."""
    same_version = [other for other in export_notes(dataset) if other.version == note.version]
    fullest = max([note, *same_version], key=lambda each: (each.is_whole, each.images))
    _store_of(dataset).set(str(note.version), {"format": FORMAT, **asdict(fullest)})


def export_notes(dataset: fo.Dataset) -> list[ExportNote]:
    """Returns one for each exported version, the latest version first."""
    store = _store_of(dataset)
    notes = []
    for stored in map(store.get, store.list_keys()):
        require_readable(stored["format"], f"The note of an export of {dataset.name}")
        notes.append(ExportNote(stored["version"], stored["images"], stored["is_whole"]))
    return sorted(notes, key=lambda note: -note.version)


def _store_of(dataset: fo.Dataset) -> ExecutionStore:
    """FiftyOne's store is in no version, and is backed up and deleted with its dataset."""
    return ExecutionStore.create(_STORE, dataset_id(dataset))
