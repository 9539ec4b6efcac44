"""Takes the samples that an importer or `collect` put into a scratch dataset into the real one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import fiftyone as fo
from bson import ObjectId

from agenticvision.core.errors import Cause, ConflictError
from agenticvision.curation.ingest.corrections import Correction, Corrector
from agenticvision.curation.ingest.holdings import CONTENT_KEY, HeldFile, Mark
from agenticvision.curation.ingest.intake import BATCH_FIELD, Intake
from agenticvision.curation.ingest.moves import moved_folder
from agenticvision.curation.ontology import class_lists, declarations
from agenticvision.curation.ontology.ontology import Ontology
from agenticvision.engine.batching import write_batches
from agenticvision.engine.edit import EDITED_REASON
from agenticvision.engine.progress import progress_bar
from agenticvision.engine.reports import Skipped
from agenticvision.storage.database import Document
from agenticvision.storage.fields import Role, role_of
from agenticvision.storage.named_files import texts_in, with_texts_changed
from agenticvision.storage.sample_state import STATE_FIELD, SampleState, fingerprint
from agenticvision.storage.schema import NAMED_LABELS
from agenticvision.storage.views import has_samples, label_path

_MARK = Mark("imported")
_BOOKKEEPING = ("_id", "id", "filepath", "created_at", "last_modified_at", "_dataset_id", "_rand")
_NEVER_CORRECTED = (*_BOOKKEEPING, "tags", "media_reference", STATE_FIELD)


class ScratchIntake:
    """Adds the samples that the dataset lacks, and corrects those that came with other values."""

    def __init__(self, intake: Intake, scratch: fo.Dataset) -> None:
        self._intake = intake
        self._dataset = intake.dataset
        self._scratch = scratch
        self._fields = [name for name in scratch.get_field_schema() if name not in _NEVER_CORRECTED]
        self._marks = {Path(sample.filepath): mark_of(_content_of(sample)) for sample in scratch}
        self._ids_to_correct: dict[Path, ObjectId] = {}
        self._frame_times: dict[ObjectId, object] = {}

    def run(self) -> None:
        self._require_same_media_type()
        held = self._intake.holdings.find(self._marks, _MARK)
        self._sort_out(held)
        corrector = Corrector(self._intake, self._fields, self._ids_to_correct.values())
        self._intake.follow_moves(held)

        paths = (self._marks.keys() - held.keys()) | self._ids_to_correct.keys()
        if not paths:
            return
        self._declare_fields()
        self._merge_classes()

        samples = (sample for sample in self._scratch if Path(sample.filepath) in paths)
        with progress_bar("Adding samples", len(paths), "sample") as advance:
            for batch in write_batches(samples):
                self._write(batch, corrector)
                advance(len(batch))

    def _require_same_media_type(self) -> None:
        held_type = self._dataset.media_type
        delivered_type = self._scratch.media_type
        if held_type != delivered_type and has_samples(self._dataset):
            raise ConflictError(
                f"{self._dataset.name} holds {held_type} samples, not {delivered_type} ones."
            )

    def _sort_out(self, held: Mapping[Path, HeldFile]) -> None:
        """Notes a held sample for correction if other values were delivered for it before."""
        differing = {path: file for path, file in held.items() if file.mark != self._marks[path]}
        self._intake.report.unchanged += sum(
            not file.moved_from for path, file in held.items() if path not in differing
        )
        if not differing:
            return

        for sample in self._scratch:
            path = Path(sample.filepath)
            if path in differing and not self._follow_named_files(sample, differing[path]):
                sample_id = differing[path].sample_id
                self._ids_to_correct[path] = sample_id
                self._frame_times[sample_id] = self._read_frame_times(sample_id)

    def _follow_named_files(self, delivered: fo.Sample, held: HeldFile) -> bool:
        """Repoints masks and previews that moved with a sample, if nothing else has changed."""
        if not held.moved_from:
            return False
        path = Path(delivered.filepath)
        content = _content_of(delivered)
        old_paths = _paths_before_move(content, Path(held.moved_from), path)
        if mark_of(_replaced(content, old_paths)) != held.mark:
            return False

        new_paths = {old: new for new, old in old_paths.items()}
        fields = [name for name in self._fields if self._dataset.has_field(name)]

        def repoint(sample: Document) -> None:
            sample.update({name: _replaced(sample.get(name), new_paths) for name in fields})
            sample[STATE_FIELD]["done"][_MARK.key] = self._marks[path]

        self._intake.edit.update([held.sample_id], [*fields, STATE_FIELD], repoint)
        return True

    def _declare_fields(self) -> None:
        """A field keeps the role that it comes with. One without is the user's, unless labels."""
        label_fields = self._scratch.get_field_schema(embedded_doc_type=NAMED_LABELS)
        for name in self._fields:
            if self._dataset.has_field(name):
                continue
            field = self._scratch.get_field(name).copy()
            role = role_of(field) or (Role.LABELS if name in label_fields else None)
            # FiftyOne declares the fields of new samples itself, but not those of a correction.
            if role or self._ids_to_correct:
                self._intake.edit.declare({name: field}, role)

    def _merge_classes(self) -> None:
        for field, names in self._scratch.classes.items():
            class_lists.merge(self._dataset, field, dict.fromkeys(names))

        ontology = Ontology.load()
        for field in self._scratch.get_field_schema(embedded_doc_type=NAMED_LABELS):
            used = self._scratch.distinct(label_path(self._scratch, field))
            names = {*used, *declarations.listed_in_fiftyone(self._scratch, field)}
            apart = class_lists.kept_apart(self._dataset, field, names)
            self._intake.report.kept_apart |= apart
            class_lists.declare(self._dataset, field, names)

            renamings = ontology.renamings(name for name in used if name not in apart)
            if renamings:
                self._scratch.map_labels(field, renamings).save(field)
                self._intake.report.respelled |= renamings

    def _write(self, samples: list[fo.Sample], corrector: Corrector) -> None:
        new_samples = []
        corrected: dict[ObjectId, fo.Sample] = {}
        for sample in samples:
            sample_id = self._ids_to_correct.get(Path(sample.filepath))
            if sample_id is None:
                new_samples.append(self._new_sample(sample))
            elif self._correct_frames(sample_id, sample):
                corrected[sample_id] = sample

        self._intake.add_batch(new_samples)
        corrector.write({key: self._correction(sample) for key, sample in corrected.items()})

    def _new_sample(self, delivered: fo.Sample) -> fo.Sample:
        path = Path(delivered.filepath)
        marks = {
            _MARK.key: self._marks[path],
            CONTENT_KEY: self._intake.holdings.content_mark(path),
        }
        sample = delivered.copy()
        sample.tags = list(dict.fromkeys([*sample.tags, *self._intake.tags]))
        sample[BATCH_FIELD] = self._intake.batch
        sample[STATE_FIELD] = SampleState(done=marks).to_document()
        return sample

    def _correction(self, delivered: fo.Sample) -> Correction:
        stored = delivered.to_mongo_dict()
        values = {name: stored[name] for name in self._fields if stored.get(name) is not None}
        return Correction(values, {_MARK.key: self._marks[Path(delivered.filepath)]})

    def _correct_frames(self, sample_id: ObjectId, delivered: fo.Sample) -> bool:
        """Replaces a video's frame labels. Returns False if somebody has edited them meanwhile."""
        if self._dataset.media_type != "video":
            return True
        if self._read_frame_times(sample_id) != self._frame_times[sample_id]:
            skipped = Skipped(delivered.filepath, EDITED_REASON, Cause.EDITED, sample_id)
            self._intake.report.skipped.append(skipped)
            return False

        # Frames lie in a collection of their own, which only FiftyOne's writer reaches.
        self._intake.edit.begin()
        for video in self._dataset.select(str(sample_id)):
            video.frames.merge(delivered.frames, merge_lists=False)
            video.frames.save()
        return True

    def _read_frame_times(self, sample_id: ObjectId) -> object:
        """Returns something that differs once a frame of the video has been edited."""
        if self._dataset.media_type != "video":
            return None
        times = self._dataset.select(str(sample_id)).values("frames.last_modified_at", unwind=True)
        return len(times), max(times, default=None)


def mark_of(content: Document) -> str:
    """Fingerprints a delivered sample, without the ids and times that each reading makes anew."""

    def lasting(value: object) -> object:
        if isinstance(value, dict):
            return {key: lasting(item) for key, item in value.items() if key not in _BOOKKEEPING}
        if isinstance(value, list):
            return [lasting(item) for item in value]
        return repr(value)

    return fingerprint(lasting(content))


def _content_of(sample: fo.Sample) -> Document:
    return sample.to_dict(include_frames=True)


def _paths_before_move(content: Document, old_path: Path, new_path: Path) -> dict[str, str]:
    """Maps the paths that a sample names to where they were, had they moved like its file."""
    folders = moved_folder(old_path, new_path)
    if folders is None:
        return {}
    old_root, new_root = folders
    return {
        text: str(old_root / Path(text).relative_to(new_root))
        for text in texts_in(content)
        if Path(text).is_relative_to(new_root)
    }


def _replaced(value: Any, paths: Mapping[str, str]) -> Any:
    return with_texts_changed(value, lambda text: paths.get(text, text))
