"""The formats for tracks, which hold videos or runs of stills."""

from pathlib import Path

from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import InvalidInputError, StepFailedError, unknown_name
from agenticvision.curation.export.contents import Contents
from agenticvision.curation.export.cvat_video import CvatVideoWriter
from agenticvision.curation.export.mot import MotWriter
from agenticvision.curation.export.report import ExportReport
from agenticvision.curation.export.request import ExportRequest
from agenticvision.curation.export.sequence_labels import SequenceLabels
from agenticvision.curation.export.sequence_writer import SequenceWriter
from agenticvision.curation.export.still_sequences import write_still_sequences
from agenticvision.curation.export.tally import Tally
from agenticvision.curation.export.video_sequences import VideoSequences
from agenticvision.curation.ontology import class_lists
from agenticvision.storage.database import dataset_of
from agenticvision.storage.frame_states import FrameStates
from agenticvision.storage.label_state_fields import DEFAULT_FIELD
from agenticvision.storage.track_fields import has_tracked_stills, track_fields
from agenticvision.storage.tracks import box_fields, holds_videos
from agenticvision.storage.views import GET_FRAMES, label_path

SEQUENCE_WRITERS: dict[str, type[SequenceWriter]] = {
    "mot": MotWriter,
    "cvat_video": CvatVideoWriter,
}


def frame_field_for(videos: SampleCollection, field: str) -> str:
    """Returns the field of boxes on frames that is meant, if there is one, without `frames.`.

    FiftyOne's importers call it `detections`, so the user's only field needs no name.
    """
    name = field.removeprefix("frames.")
    if name in box_fields(videos):
        return name

    predictions = FrameStates(dataset_of(videos), name).predictions
    own = [other for other in track_fields(videos) if other not in predictions]
    return own[0] if field == DEFAULT_FIELD and len(own) == 1 else field


def is_for_sequences(samples: SampleCollection, request: ExportRequest) -> bool:
    """FiftyOne's own writer of CVAT takes the videos that have lines or points, or no labels."""
    if request.format == "cvat_video" and holds_videos(samples):
        is_other_kind = samples.has_field(request.field)
        return bool(box_fields(samples)) and (
            request.field in box_fields(samples) or not is_other_kind
        )
    return request.format in SEQUENCE_WRITERS


def write_sequences(
    samples: SampleCollection, folder: Path, request: ExportRequest, report: ExportReport
) -> tuple[Contents, Tally]:
    """Writes the videos or stills and their tracks into a new `folder`, and fills in the report."""
    require_tracks(samples, request)
    folder.mkdir()
    writer = SEQUENCE_WRITERS[request.format](folder, classes_to_write(samples, request))
    labels = SequenceLabels(dataset_of(samples), writer, request)

    if holds_videos(samples):
        contents = VideoSequences(samples, labels, report).write()
    else:
        contents = write_still_sequences(samples, labels, report)
    if not labels.tally.samples:
        causes = (f" {path}: {reason}." for path, reason in report.skipped)
        raise StepFailedError(f"No file can be read.{next(causes, '')}")
    writer.finish()

    labels.tally.classes = writer.classes
    report.boxes = labels.tally.label_count
    report.splits = labels.tally.by_split
    report.not_held = {feature.value: count for feature, count in (+writer.losses.counts).items()}
    report.notes = [*contents.notes, *labels.notes()]
    return contents, labels.tally


def require_tracks(samples: SampleCollection, request: ExportRequest) -> None:
    """Refuses samples whose field has no tracks, and says what would give it some."""
    dataset = dataset_of(samples)
    field = request.field
    if holds_videos(dataset) and request.media == "restored":
        raise InvalidInputError("Videos are written from their original files only.")
    if field in box_fields(dataset) and (
        holds_videos(dataset) or has_tracked_stills(dataset, field)
    ):
        return

    others = [name for name in track_fields(dataset) if name != field]
    if field != DEFAULT_FIELD and field not in box_fields(dataset):
        raise unknown_name("field of tracks", field, others)
    if others:
        raise InvalidInputError(
            f"There are no tracks in {field}. Run accept_labels to take those of a model, or give "
            f"field={others[0]!r} to write them as they are."
        )
    lack = f"To be written as {request.format}, these need tracks, and {field} has none."
    advice = f"Run track first. {GET_FRAMES}" if holds_videos(dataset) else "Run track first."
    raise InvalidInputError(f"{lack} {advice}")


def classes_to_write(samples: SampleCollection, request: ExportRequest) -> list[str]:
    """They are the whole dataset's, so that views which are exported apart agree on them."""
    dataset = dataset_of(samples)
    path = f"frames.{request.field}" if holds_videos(dataset) else request.field
    known = class_lists.in_order(
        dataset, request.field, dataset.distinct(label_path(dataset, path))
    )
    for name in request.classes or ():
        if name not in known:
            raise unknown_name("class", name, known)
    return list(request.classes or known)
