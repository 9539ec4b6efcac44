"""Writes tracked stills in a format for tracks."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from statistics import median

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.export.contents import Contents, training_set
from agenticvision.curation.export.images import fields_to_read, write_images
from agenticvision.curation.export.names import UniqueNames
from agenticvision.curation.export.report import ExportReport
from agenticvision.curation.export.sequence_labels import SequenceLabels, StoredFrame
from agenticvision.curation.export.sequence_writer import SequenceInfo
from agenticvision.curation.export.tally import TALLIED_FIELDS
from agenticvision.engine.progress import progress_bar
from agenticvision.engine.reports import Skipped, counted
from agenticvision.storage.database import dataset_of
from agenticvision.storage.label_states import LabelState, LabelStates
from agenticvision.storage.labels import labels_in, tags_of
from agenticvision.storage.moments import USUAL_FRAME_RATE, Moment, still_sequences, title_of
from agenticvision.storage.selections import select_ids
from agenticvision.storage.splits import split_of
from agenticvision.storage.views import by_image, read_view
from agenticvision.vision.video import VIDEO_SUFFIXES


def write_still_sequences(
    samples: SampleCollection, labels: SequenceLabels, report: ExportReport
) -> Contents:
    """Writes the stills of each video or folder, and of each split apart. They count from 1."""
    contents = training_set(samples, labels.request)
    splits = {s["_id"]: split_of(tags_of(s)) for s in read_view(contents.view, ["tags"])}
    stills = by_image(samples)
    empty_ids = _found_empty(stills, labels.request.field) - splits.keys()

    names = UniqueNames()
    in_sequences = 0
    with progress_bar("Exporting", len(splits)) as advance:
        for sequence, moments in sorted(still_sequences(dataset_of(samples)).items()):
            by_split = _by_split(moments, splits, empty_ids)
            for split, run in by_split.items():
                name = _name_of(sequence) + (f"_{split}" if len(by_split) > 1 else "")
                _write_run(stills, run, names.new(name), split, labels, report)

                count = sum(moment.sample_id in splits for moment in run)
                labels.remarks.add(_EMPTY_NOTE, "still", len(run) - count)
                in_sequences += count
                advance(count)

    if copies := len(splits) - in_sequences:
        contents.notes.append(f"Left out {counted(copies, 'augmented image')}, as no sequence's.")
    return contents


_EMPTY_NOTE = "Wrote {} in which the tracker saw nothing as empty, to keep their sequences whole."


def _found_empty(stills: SampleCollection, field: str) -> set[ObjectId]:
    """Returns the unlabelled stills that a model has been over, and has seen nothing in."""
    states = LabelStates(dataset_of(stills), field)
    predictions = states.fields.predictions
    found = set()
    for still in read_view(states.view(stills, LabelState.UNLABELLED), ["_id", *predictions]):
        values = [still[name] for name in predictions if still.get(name) is not None]
        if values and not any(map(labels_in, values)):
            found.add(still["_id"])
    return found


def _by_split(
    moments: Sequence[Moment], splits: Mapping[ObjectId, str], empty_ids: set[ObjectId]
) -> dict[str, list[Moment]]:
    """A still that was found empty has no split, and goes with the one before it."""
    current = next((splits[m.sample_id] for m in moments if m.sample_id in splits), None)
    by_split = defaultdict(list)
    for moment in moments:
        current = splits.get(moment.sample_id, current)
        if current and (moment.sample_id in splits or moment.sample_id in empty_ids):
            by_split[current].append(moment)
    return by_split


def _name_of(sequence: str) -> str:
    title = Path(title_of(sequence))
    return title.stem if title.suffix.lower() in VIDEO_SUFFIXES else title.name


def _write_run(
    stills: SampleCollection,
    run: Sequence[Moment],
    name: str,
    split: str,
    labels: SequenceLabels,
    report: ExportReport,
) -> None:
    frames = list(
        _written_stills(stills, run, labels.writer.stills_folder(name, split), labels, report)
    )
    if not frames:
        return

    sizes = {frame.size for frame in frames}
    steps = [later.seconds - earlier.seconds for earlier, later in pairwise(run)]
    info = SequenceInfo(
        name=name,
        split=split,
        frames=range(1, len(frames) + 1),
        length=len(frames),
        frame_rate=1 / median(steps) if steps else USUAL_FRAME_RATE,
        size=sizes.pop() if len(sizes) == 1 else None,
    )
    labels.write(info, lambda: frames)
    for frame in frames:
        labels.tally.add_sample(frame.stored | {"tags": [split]})


def _written_stills(
    stills: SampleCollection,
    run: Sequence[Moment],
    folder: Path,
    labels: SequenceLabels,
    report: ExportReport,
) -> Iterator[StoredFrame]:
    """A still gets its number once it is known to be readable, so that none is missing."""
    request, writer = labels.request, labels.writer
    ids = [moment.sample_id for moment in run]
    fields = [*fields_to_read(request.field), *TALLIED_FIELDS]
    stored = {still["_id"]: still for still in read_view(select_ids(stills, ids), fields)}

    in_order = (stored[key] for key in ids if key in stored)
    images = write_images(
        in_order, request.media, lambda _: folder, writer.image_rules, lambda s: str(s["_id"])
    )
    number = 0
    for image in images:
        if isinstance(image, Skipped):
            report.skipped.append(image)
        else:
            number += 1
            image.path.rename(image.path.with_stem(writer.still_name(number)))
            yield StoredFrame(number, image.sample, image.size)
