"""Reads a held file again if other bytes have taken its place, so that its size is right."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import fiftyone as fo
from bson import ObjectId

from agenticvision.core.errors import SampleError
from agenticvision.curation.ingest.delivery_record import state_in
from agenticvision.curation.ingest.holdings import HeldFile
from agenticvision.curation.ingest.intake import Intake
from agenticvision.engine.batching import write_batches
from agenticvision.engine.threads import in_threads
from agenticvision.storage import schema
from agenticvision.storage.arrivals import ARRIVAL_FIELDS, Arrival, size_of
from agenticvision.storage.database import Document
from agenticvision.storage.fields import PREVIEW_FIELD
from agenticvision.storage.media import save_preview
from agenticvision.storage.sample_state import STATE_FIELD, FileRecord, SampleState, file_status
from agenticvision.storage.samples import read_samples, value_at
from agenticvision.vision.images import load_image, pixel_count


class FileFacts(NamedTuple):
    """What a sample says of its file."""

    record: FileRecord
    metadata: fo.Metadata
    preview: str | None


def image_facts(path: Path) -> FileFacts:
    status = file_status(str(path))  # Taken first: a write meanwhile then shows next time.
    image = load_image(path)
    preview = save_preview(image) if image.needs_preview else None
    return FileFacts(FileRecord.of(image, status), schema.metadata_of(image), preview)


def reread_replaced(
    intake: Intake, held: Mapping[Path, HeldFile], read: Callable[[Path], FileFacts] = image_facts
) -> set[ObjectId]:
    """Brings the samples of replaced files up to date, and returns those of another shape now."""

    def try_to_read(path: Path) -> FileFacts | SampleError:
        try:
            return read(path)
        except SampleError as error:
            return error

    paths = list(_replaced_among(intake, held))
    outcomes = zip(paths, in_threads(try_to_read, paths, pixel_count), strict=True)

    resized: set[ObjectId] = set()
    for batch in write_batches(outcomes):
        facts = {}
        for path, outcome in batch:
            if isinstance(outcome, SampleError):
                intake.skip(path, outcome, held[path].sample_id)
            else:
                facts[held[path].sample_id] = outcome
        resized |= _write(intake, facts)
    return resized


def _replaced_among(intake: Intake, held: Mapping[Path, HeldFile]) -> Iterator[Path]:
    """Only a file whose size or date has changed is hashed."""
    ids = (file.sample_id for file in held.values())
    for sample in read_samples(intake.dataset, ids, ARRIVAL_FIELDS):
        path = Path(sample["filepath"])
        known = Arrival.of(sample)
        file = SampleState.of(sample).file
        size = size_of(path) if path in held and known.size else 0
        if not size:  # It is a copy of the sample's file, or nothing is known to compare it with.
            continue

        is_touched = file and file.status != file_status(str(path))
        if size != known.size or (is_touched and intake.holdings.hash_of(path) != known.hash):
            yield path


def _write(intake: Intake, facts: Mapping[ObjectId, FileFacts]) -> set[ObjectId]:
    resized = set()

    def renew(sample: Document) -> None:
        record, metadata, preview = facts[sample["_id"]]
        shape = value_at(sample, "metadata.width"), value_at(sample, "metadata.height")
        if shape != (record.width, record.height):
            resized.add(sample["_id"])

        state_in(sample)["file"] = asdict(record)
        sample["metadata"] = metadata.to_dict()
        sample[PREVIEW_FIELD] = preview

    if any(fact.preview for fact in facts.values()):
        intake.declare_optional(PREVIEW_FIELD)
    result = intake.edit.update(facts, ["metadata", PREVIEW_FIELD, STATE_FIELD], renew)

    intake.report.skipped += result.skipped
    intake.report.replaced_files += len(result.changed)
    intake.count_changed(result.changed)
    intake.arrivals.note(result.changed)
    return resized
