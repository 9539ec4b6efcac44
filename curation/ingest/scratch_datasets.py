"""Takes the samples that an importer or `collect` put into a scratch dataset into the real one."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import fiftyone as fo
from bson import ObjectId

from agenticvision.core.errors import Cause, ConflictError
from agenticvision.curation.ingest import imported_values
from agenticvision.curation.ingest.corrections import READS, Corrector, Offer, Outcome
from agenticvision.curation.ingest.delivery_record import Sender, state_in
from agenticvision.curation.ingest.holdings import HeldFile
from agenticvision.curation.ingest.imported_values import MARK_KEY
from agenticvision.curation.ingest.intake import Intake
from agenticvision.curation.ingest.moves import moved_folder
from agenticvision.curation.ingest.replaced_files import reread_replaced
from agenticvision.curation.ingest.waiting_labels import LabelGroup
from agenticvision.curation.ontology import class_lists, declarations
from agenticvision.curation.ontology.ontology import Ontology
from agenticvision.engine.batching import write_batches
from agenticvision.engine.progress import progress_bar
from agenticvision.engine.reports import Skipped
from agenticvision.storage.database import Document
from agenticvision.storage.fields import BATCH_FIELD, Role, role_of
from agenticvision.storage.label_state_fields import own_label_fields
from agenticvision.storage.media import CONTENT_KEY
from agenticvision.storage.named_files import texts_in, with_texts_changed
from agenticvision.storage.sample_state import STATE_FIELD, SampleState, fingerprint
from agenticvision.storage.samples import read_samples
from agenticvision.storage.schema import NAMED_LABELS
from agenticvision.storage.snapshots import means_the_same
from agenticvision.storage.views import has_samples, label_path

_BOOKKEEPING = ("_id", "id", "filepath", "created_at", "last_modified_at", "_dataset_id", "_rand")
_NEVER_CORRECTED = (*_BOOKKEEPING, "tags", "media_reference", STATE_FIELD)
_FRAMES = "frames"
_FRAME_TIMES = "frames.last_modified_at"


class _Received(NamedTuple):
    """What became of one held sample.

    Attributes:
        outcomes: That of the offer to each group of labels.
        taken: The other fields that got the delivered value.
        differing: Those that kept another one.
    """

    sample_id: ObjectId
    outcomes: list[tuple[Corrector, Outcome]]
    taken: list[str]
    differing: list[str]


class ScratchIntake:
    """Adds the samples that the dataset lacks, and corrects those that came with other values."""

    def __init__(self, intake: Intake, scratch: fo.Dataset, place: Path) -> None:
        """`place` is where the samples come from, by which a correction is known."""
        self._intake = intake
        self._dataset = intake.dataset
        self._scratch = scratch
        self._place = place
        self._marks = {Path(sample.filepath): mark_of(_content_of(sample)) for sample in scratch}
        self._held: Mapping[Path, HeldFile] = {}

        delivered = scratch.get_field_schema()
        schema = delivered | self._dataset.get_field_schema()
        groups = [LabelGroup(name, schema) for name in own_label_fields(scratch)]
        self._correctors = [Corrector(intake, group) for group in groups if group.kinds]
        self._fields = [name for name in delivered if name not in _NEVER_CORRECTED]

        grouped = {name for group in groups for name in group.fields}
        records = {name for name in delivered if role_of(schema[name]) is Role.RECORD}
        self._value_fields = [name for name in self._fields if name not in grouped | records]
        self._own_value_fields = {
            name for name in self._value_fields if name != "metadata" and not role_of(schema[name])
        }

    def run(self) -> None:
        self._require_same_media_type()
        known = self._intake.holdings.find(self._marks)
        self._held = known.held
        if self._scratch.media_type == "image":
            reread_replaced(self._intake, known.held)

        paths = {*known.new_among(self._marks), *self._sort_out()}
        if paths:
            self._declare_fields(has_corrections=not paths.isdisjoint(known.held))
            self._merge_classes()
            self._write_all(paths)

        self._intake.follow_moves(known.held)
        self._intake.count_known(known)
        for corrector in self._correctors:
            corrector.finish()

    def _require_same_media_type(self) -> None:
        held_type = self._dataset.media_type
        delivered_type = self._scratch.media_type
        if held_type != delivered_type and has_samples(self._dataset):
            raise ConflictError(
                f"{self._dataset.name} holds {held_type} samples, not {delivered_type} ones."
            )

    def _sender(self, path: Path) -> Sender:
        return self._intake.sender_of(self._held.get(path), self._place)

    def _sort_out(self) -> set[Path]:
        """Returns the held samples for which other values are delivered than before."""
        paths = {file.sample_id: path for path, file in self._held.items()}
        due = set()
        moved_marks = {}
        for sample in read_samples(self._dataset, paths, ["filepath", BATCH_FIELD, STATE_FIELD]):
            path = paths[sample["_id"]]
            last_mark = SampleState.of(sample).done.get(MARK_KEY)
            is_forced = self._intake.options.replace_labels and last_mark != self._marks[path]
            record = imported_values.record_of(sample)
            if self._held[path].moved_from:
                moved_marks[path] = last_mark
            elif is_forced or record.is_news(self._sender(path), self._marks[path]):
                due.add(path)

        for delivered in self._scratch if moved_marks else ():
            path = Path(delivered.filepath)
            if path in moved_marks and not self._follow_move(delivered, moved_marks[path]):
                due.add(path)
        return due

    def _follow_move(self, delivered: fo.Sample, last_mark: str | None) -> bool:
        """Repoints masks and previews that moved with a sample. Returns whether that is all."""
        path = Path(delivered.filepath)
        held = self._held[path]
        content = _content_of(delivered)
        old_paths = _paths_before_move(content, Path(held.moved_from or path), path)
        new_paths = {old: new for new, old in old_paths.items()}
        fields = [name for name in self._fields if self._dataset.has_field(name)]
        is_same = mark_of(_replaced(content, old_paths)) == last_mark

        def repoint(sample: Document) -> None:
            sample.update({name: _replaced(sample.get(name), new_paths) for name in fields})
            if not (is_same and last_mark):
                return

            record = imported_values.record_of(sample)
            record.follow_move(self._sender(path), last_mark)
            record.sign_for(self._sender(path), self._marks[path])
            imported_values.store(sample, record)
            state_in(sample)["done"][MARK_KEY] = self._marks[path]
            for corrector, offer in self._offers(path, delivered.to_mongo_dict()):
                corrector.renew_record(sample, offer)

        ids = [held.sample_id]
        self._intake.edit.update(ids, [*fields, STATE_FIELD], repoint, reads=[BATCH_FIELD])
        return is_same

    def _declare_fields(self, has_corrections: bool) -> None:
        """A field keeps the role that it comes with. One without is the user's, unless labels."""
        label_fields = self._scratch.get_field_schema(embedded_doc_type=NAMED_LABELS)
        for name in self._fields:
            if self._dataset.has_field(name):
                continue
            field = self._scratch.get_field(name).copy()
            role = role_of(field) or (Role.LABELS if name in label_fields else None)
            # FiftyOne declares the fields of new samples itself, but not those of a correction.
            if role or has_corrections:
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

    def _write_all(self, paths: set[Path]) -> None:
        samples = (sample for sample in self._scratch if Path(sample.filepath) in paths)
        with progress_bar("Adding samples", len(paths), "sample") as advance:
            for batch in write_batches(samples):
                new_samples = []
                corrections = {}
                for sample in batch:
                    if held := self._held.get(Path(sample.filepath)):
                        corrections[held.sample_id] = sample
                    else:
                        new_samples.append(self._new_sample(sample))

                self._intake.add_batch(new_samples)
                self._correct(corrections)
                advance(len(batch))

    def _new_sample(self, delivered: fo.Sample) -> fo.Sample:
        path = Path(delivered.filepath)
        state = SampleState(done={CONTENT_KEY: self._intake.holdings.content_mark(path)})
        record = {"filepath": delivered.filepath, STATE_FIELD: state.to_document()}
        stored = delivered.to_mongo_dict()
        for corrector, offer in self._offers(path, stored):
            corrector.record_first(record, offer)
        values = self._values_of(delivered, stored)
        imported_values.record_first(record, self._sender(path), self._marks[path], values)

        sample = delivered.copy()
        sample.tags = list(dict.fromkeys([*sample.tags, *self._intake.options.tags]))
        for name, value in (self._intake.options.values | {STATE_FIELD: state_in(record)}).items():
            sample[name] = value
        return sample

    def _offers(self, path: Path, stored: Document) -> list[tuple[Corrector, Offer]]:
        """Each group's mark leaves the others out, so that a change to one reopens no other."""
        offers = []
        for corrector in self._correctors:
            if stored.get(corrector.group.name):
                offer = Offer(self._sender(path), "", corrector.group.present(stored))
                offers.append((corrector, offer._replace(mark=fingerprint(offer.stamps))))
        return offers

    def _values_of(self, delivered: fo.Sample, stored: Document) -> Document:
        values = {name: stored.get(name) for name in self._value_fields if name != BATCH_FIELD}
        values[_FRAMES] = _frames_of(delivered)
        return {name: value for name, value in values.items() if value is not None}

    def _correct(self, delivered: Mapping[ObjectId, fo.Sample]) -> None:
        grouped = [name for corrector in self._correctors for name in corrector.group.fields]
        fields = list(dict.fromkeys([*grouped, *self._value_fields, STATE_FIELD]))
        received: list[_Received] = []
        result = self._intake.edit.update(
            delivered,
            fields,
            partial(self._receive, delivered),
            reads=READS,
            on_done=received.append,
        )
        self._intake.report.skipped += result.skipped

        for sample_id, outcomes, taken, differing in received:
            for corrector, outcome in outcomes:
                corrector.count(sample_id, outcome)
            if taken:
                self._intake.count_changed([sample_id])
            if differing:
                reason = f"it differs in {', '.join(differing)}, where the dataset's value was kept"
                path = delivered[sample_id].filepath
                self._intake.report.skipped.append(Skipped(path, reason, Cause.EDITED, sample_id))

    def _receive(self, samples: Mapping[ObjectId, fo.Sample], sample: Document) -> _Received:
        delivered = samples[sample["_id"]]
        path = Path(delivered.filepath)
        stored = delivered.to_mongo_dict()
        outcomes = [
            (corrector, corrector.receive(sample, offer))
            for corrector, offer in self._offers(path, stored)
            if corrector.is_due(sample, offer)
        ]

        values = self._values_of(delivered, stored)
        video = self._dataset.select(str(sample["_id"])).first() if _FRAMES in values else None
        present = sample | {_FRAMES: _frames_of(video) if video else None}
        pairs = {name: (present.get(name), value) for name, value in values.items()}
        taken, differing = imported_values.choose(
            sample, self._sender(path), self._marks[path], pairs
        )
        differing = [name for name in differing if name in (*self._own_value_fields, _FRAMES)]
        if self._intake.options.replace_labels:
            taken += self._in_version(sample, differing)
            differing = [name for name in differing if name not in taken]

        sample.update({name: values[name] for name in taken if name != _FRAMES})
        if video and _FRAMES in taken:
            # Frames lie in a collection of their own, which only FiftyOne's writer reaches.
            self._intake.edit.begin()
            video.frames.merge(delivered.frames, merge_lists=False)
            video.frames.save()
        return _Received(sample["_id"], outcomes, taken, differing)

    def _in_version(self, sample: Document, names: Sequence[str]) -> list[str]:
        """Returns those of the fields that nobody has edited since the version was saved."""
        if not names:
            return []
        saved = self._intake.as_saved(sample["_id"])
        unedited = [name for name in names if means_the_same(saved.get(name), sample.get(name))]
        if _FRAMES in unedited:
            frames = self._dataset.select(str(sample["_id"]))
            if any(map(self._intake.is_since_start, frames.distinct(_FRAME_TIMES))):
                unedited.remove(_FRAMES)
        return unedited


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


def _frames_of(sample: fo.Sample) -> Document | None:
    """Returns the labels of a video's frames, if it has any."""
    if sample.media_type != "video":
        return None
    return {str(number): frame.to_dict() for number, frame in sample.frames.items()} or None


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
