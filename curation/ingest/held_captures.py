"""Corrects the camera, the time and the named fields of samples that the dataset holds."""

from collections.abc import Mapping
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import fiftyone as fo
from bson import ObjectId

from agenticvision.core.errors import Cause, SampleError
from agenticvision.curation.ingest.capture.record import CAMERA_FIELD, RECORD_KEY, Capture, Reading
from agenticvision.curation.ingest.delivery_record import state_in
from agenticvision.curation.ingest.holdings import FRAMES
from agenticvision.curation.ingest.intake import Intake
from agenticvision.engine.reports import Skipped
from agenticvision.storage.database import Document
from agenticvision.storage.expressions import TIME_FIELD
from agenticvision.storage.sample_state import STATE_FIELD
from agenticvision.storage.samples import in_chunks, read_samples
from agenticvision.vision.images import header_camera_and_time
from agenticvision.vision.video import VIDEO_SUFFIXES, Video


class _Correction(NamedTuple):
    """What to write to one sample, and the fields in which somebody's edit stays instead."""

    capture: Capture
    values: Document
    edited: list[str]


def header_of(path: Path) -> Reading:
    """Returns what a file says of itself, which is nothing if it cannot be read."""
    if path.suffix.lower() not in VIDEO_SUFFIXES:
        return Reading(*header_camera_and_time(path))
    try:
        video = Video.open(path)
    except SampleError:
        return Reading()
    return Reading(video.camera, video.recorded_at)


def correct_captures(
    intake: Intake, files: Mapping[ObjectId, Path], are_parts: bool = False
) -> set[ObjectId]:
    """Gives held samples what this call says of their files. Returns those whose values changed.

    Args:
        files: The delivered file of each sample.
        are_parts: Whether the samples were cut out of those files, and may lie some way into them.
    """
    corrector = _Corrector(intake, files, are_parts)
    changed = set()
    for ids in in_chunks(sorted(files, key=files.__getitem__)):
        changed |= corrector.correct(ids)
    intake.count_changed(changed)
    return changed


class _Corrector:
    def __init__(self, intake: Intake, files: Mapping[ObjectId, Path], are_parts: bool) -> None:
        self._intake = intake
        self._files = files
        self._are_parts = are_parts
        self._said_of = lru_cache(maxsize=1)(intake.captures.said_of)
        self._header_of = lru_cache(maxsize=1)(header_of)
        self._last: tuple[Path, Capture, Capture] | None = None

    def correct(self, ids: list[ObjectId]) -> set[ObjectId]:
        due: dict[ObjectId, _Correction] = {}
        for sample in read_samples(self._intake.dataset, ids, self._fields_to_read()):
            if correction := self._correction_for(sample):
                due[sample["_id"]] = correction
        if not due:
            return set()

        def apply(sample: Document) -> None:
            """Somebody may have edited the sample since it was read."""
            if correction := self._correction_for(sample):
                due[sample["_id"]] = correction
                sample.update(correction.values)
                state_in(sample)[RECORD_KEY] = correction.capture.to_document()

        names = {name for correction in due.values() for name in correction.values}
        self._intake.declare_for(names)
        fields = [*names, STATE_FIELD]
        result = self._intake.edit.update(due, fields, apply, reads=self._fields_to_read())

        self._intake.report.skipped += result.skipped
        for sample_id in result.changed:
            if edited := due[sample_id].edited:
                reason = f"its {' and '.join(edited)} had been edited, and the edit was kept"
                skipped = Skipped(self._files[sample_id], reason, Cause.EDITED, sample_id)
                self._intake.report.skipped.append(skipped)
        return {sample_id for sample_id in result.changed if due[sample_id].values}

    def _fields_to_read(self) -> list[str]:
        """An earlier pattern may have filled any of the plain fields."""
        schema = self._intake.dataset.get_field_schema()
        plain = [name for name, field in schema.items() if _is_plain(field)]
        return [*{*plain, CAMERA_FIELD, TIME_FIELD, FRAMES.position_field}, STATE_FIELD]

    def _correction_for(self, sample: Document) -> _Correction | None:
        path = self._files[sample["_id"]]
        said = self._said_of(path)
        stored = Capture.of(sample)
        if not (stored or said.goes_beyond_header):
            return None

        earlier = stored or Capture().with_header(self._header_of(path))
        capture = self._updated(path, earlier, said)
        offset = (sample.get(FRAMES.position_field) or 0) if self._are_parts else 0
        old_values, new_values = earlier.values(offset), capture.values(offset)
        named_now = said.named_by_user()

        values = {}
        edited = []
        for name in sorted(old_values.keys() | new_values.keys()):
            present, old, new = (
                _as_read(sample.get(name)),
                old_values.get(name),
                new_values.get(name),
            )
            # With no record of what we gave it, only the user's own word can overrule a value.
            is_overruled = name in named_now and (present is None or not stored)
            if present == new or (new == old and not is_overruled):
                continue
            if is_overruled or present in (None, old):
                values[name] = new
            elif stored:
                edited.append(name)
        return _Correction(capture, values, edited) if values or capture != stored else None

    def _updated(self, path: Path, earlier: Capture, said: Capture) -> Capture:
        """The frames of a video come one after another, and count as one file."""
        if self._last is None or self._last[:2] != (path, earlier):
            capture = self._intake.captures.complete(path, earlier.updated_by(said))
            self._last = path, earlier, capture
        return self._last[2]


def _is_plain(field: fo.Field) -> bool:
    return isinstance(field, fo.StringField | fo.IntField | fo.FloatField | fo.BooleanField)


def _as_read(value: object) -> object:
    if isinstance(value, datetime):
        return value.replace(tzinfo=value.tzinfo or UTC)
    return value
