"""Writes a dataset out in the format that a trainer takes."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated, Any

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.access import allowed_path
from agenticvision.core.errors import (
    ConflictError,
    NotFoundError,
    StorageError,
    first_line,
    unknown_name,
)
from agenticvision.core.files import atomic_path, require_space
from agenticvision.curation.export import unprepared
from agenticvision.curation.export.card import CARD_NAME, DataCard
from agenticvision.curation.export.clips import cut_out
from agenticvision.curation.export.contents import Contents
from agenticvision.curation.export.findings import add_problems
from agenticvision.curation.export.formats import BOX_FORMATS, WRITERS
from agenticvision.curation.export.prepared import field_for, write_prepared
from agenticvision.curation.export.report import ExportReport
from agenticvision.curation.export.request import ExportRequest
from agenticvision.curation.export.sequences import (
    SEQUENCE_WRITERS,
    frame_field_for,
    is_for_sequences,
    write_sequences,
)
from agenticvision.curation.export.tally import Tally
from agenticvision.curation.export.thinned import thinned_set
from agenticvision.curation.training_rule import Include
from agenticvision.engine.effects import Effect
from agenticvision.engine.footage import Footage
from agenticvision.engine.locks import dataset_lock
from agenticvision.engine.parameters import VERSION_NUMBER
from agenticvision.engine.run_log import require_whole_state
from agenticvision.engine.step import step
from agenticvision.storage.database import dataset_of
from agenticvision.storage.exports import ExportNote, note_export
from agenticvision.storage.fields import RESTORED_FIELD
from agenticvision.storage.history import History
from agenticvision.storage.schema import Media
from agenticvision.storage.tracks import holds_videos
from agenticvision.storage.views import boxes_field, is_whole, read_view, require_samples

FORMATS = list(dict.fromkeys([*WRITERS, *SEQUENCE_WRITERS, *unprepared.FORMATS]))
VIDEO_FORMATS = list(dict.fromkeys([*SEQUENCE_WRITERS, *unprepared.VIDEO_FORMATS]))

# Programs take every file of such a folder for a picture, so it gets no data card.
_BARE_FILES = ("unlabelled", "media_directory")


def _needs_stills(arguments: Mapping[str, Any]) -> str | None:
    format = arguments["format"].lower()
    if format in (*VIDEO_FORMATS, *BOX_FORMATS) or format not in FORMATS:
        return None
    return f"{format} holds images; videos and clips are written as {', '.join(VIDEO_FORMATS)}."


@step(
    "Export",
    effects=Effect.READS_WHOLE_STATE | Effect.WRITES_FILES,
    footage=Footage.VIDEOS | Footage.CLIPS,
    needs_stills=_needs_stills,
)
def export(
    samples: SampleCollection,
    dest: Annotated[Path, Field(title="Folder", description="A folder that is new or empty")],
    format: Annotated[str, Field(description="The format to write", examples=FORMATS)] = "coco",
    media: Annotated[
        Media, Field(description="Which pixels; an image with no restored copy keeps its own")
    ] = "original",
    field: Annotated[str, Field(description="The field with the labels")] = "ground_truth",
    version: Annotated[
        int | None, VERSION_NUMBER, Field(description="An earlier version, instead of the present")
    ] = None,
    classes: Annotated[
        list[str] | None, Field(min_length=1, description="Only these classes, in this order")
    ] = None,
    include: Include = None,
    targets_only: Annotated[
        bool, Field(description="Keep crowds, DontCare and boxes of no size from being objects")
    ] = True,
    frames_per_track: Annotated[
        int | None,
        Field(
            ge=1, description="Only so many varied frames of each track; for videos, 5 by default"
        ),
    ] = None,
    segment: Annotated[
        bool, Field(description="For yolo_segments and yolo_obb, have SAM outline bare boxes")
    ] = True,
) -> ExportReport:
    """Writes images, labels and splits as COCO, YOLO, VOC, CVAT, MOT or another format.

    Only labelled images are written, unless the dataset has no labels at all. Of a view of patches,
    only those boxes are written. The classes are numbered as in the whole dataset, so views that
    are exported apart agree on them. A data card beside the files names their version and sources.

    Outlines, masks, keypoints and attributes are written wherever the format has a place for them.
    The report and the card count those for which it has none. `yolo_segments` and `yolo_obb` hold
    only shapes, so SAM outlines the boxes that have none, which takes seconds an image on a CPU.

    `mot` and `cvat_video` hold tracks. A format of boxes on images gets a few varied frames of each
    track of a video. Each has all of its boxes, and none has a track that waits for review.

    Clips are cut out of their videos, exactly to the frame, and their labels are shifted to match.

    The export waits for any step that is changing the dataset, and its folder appears only once it
    is complete.

    Returns:
        The folder, the counts of images and boxes, what was left out, and the problems that remain.

    Raises:
        ConflictError: If the folder is not empty, or a stopped step has left its work half done.
        NotFoundError: If the format, the field, a class or the version does not exist.
        InvalidInputError: If there are no labelled images, or the format cannot hold them.
        StorageError: If the folder cannot be written.
        StepFailedError: If no image can be read, or FiftyOne's exporter fails.
        WeightsUnavailableError: If SAM is needed, and cannot be had.

    Example:
        report = agv.export(dataset, "exported", format="yolo")
        print(report.path, report.splits)
    """
    format = format.lower()
    if format not in FORMATS:
        raise unknown_name("format", format, FORMATS)
    dest = free_folder(allowed_path(dest, writing=True))

    dataset = dataset_of(samples)
    field = boxes_field(samples) or field
    if holds_videos(dataset):
        field = frame_field_for(dataset, field)
    written_field = field_for(format, dataset, field)
    request = ExportRequest(
        format, media, written_field, classes, include or (), targets_only, segment
    )
    report = ExportReport(dataset, path=str(dest))

    with (
        _whole_state(samples, version) as shown,
        nullcontext(shown) if format in BOX_FORMATS else cut_out(shown, dest, report) as view,
        thinned_set(view, request, frames_per_track, dest.parent) as thinned,
        filling(dest, thinned.samples, media) as folder,
    ):
        report.version = _version_of(dataset, version)
        contents, tally = _write(thinned.samples, folder, request, report)
        thinned.add_to(report)
        if written_field != field:
            report.notes.append(f"Wrote {written_field}, since {format} cannot hold {field}.")
        add_problems(contents, is_whole(samples), report)
        if format not in _BARE_FILES:
            DataCard.of(report, request, tally, is_whole(samples)).write(folder)
            report.card = str(dest / CARD_NAME)

    note_export(dataset, ExportNote(report.version, report.processed, is_whole(samples)))
    return report


def export_for_training(
    dest: Path, samples: SampleCollection, request: ExportRequest
) -> ExportReport:
    """Exports a state that cannot change to a folder of our own, with no card and no checks."""
    report = ExportReport(dataset_of(samples), path=str(dest))
    with filling(free_folder(dest), samples, request.media) as folder:
        _write(samples, folder, request, report)
    return report


def free_folder(dest: Path) -> Path:
    """Returns the real path of a folder that is new or empty."""
    dest = Path(os.path.realpath(dest))
    if dest.exists() and (not dest.is_dir() or any(dest.iterdir())):
        raise ConflictError(f"{dest} is not empty, and nothing is overwritten; choose another.")
    return dest


@contextmanager
def _whole_state(samples: SampleCollection, version: int | None) -> Iterator[SampleCollection]:
    """Yields the samples as they are now or were in a version, and keeps other steps out."""
    dataset = dataset_of(samples)
    with dataset_lock(dataset, export.label):
        if version is None:
            require_whole_state(dataset)
            yield samples
        else:
            history = History(dataset)
            with history.opened(history.numbered(version), samples) as earlier:
                yield earlier


def _version_of(dataset: fo.Dataset, asked_for: int | None) -> int:
    """Returns the version that is exported, and keeps it for good, since the card names it."""
    history = History(dataset)
    if asked_for is None:
        return history.ensure_saved("export", permanent=True).number

    number = history.numbered(asked_for)
    history.keep(number)
    return number


@contextmanager
def filling(dest: Path, samples: SampleCollection, media: Media) -> Iterator[Path]:
    """Yields the place to write to, which becomes `dest` once it is complete."""
    require_samples(samples)
    if media == "restored" and not dataset_of(samples).has_field(RESTORED_FIELD):
        raise NotFoundError("Nothing here has been restored; run restore first.")

    try:
        with atomic_path(dest) as folder:
            _require_space(samples, dest.parent)
            yield folder
    except OSError as error:
        cause = error.strerror or first_line(error)
        raise StorageError(f"Cannot write {dest} ({cause}).") from error


def _write(
    samples: SampleCollection, folder: Path, request: ExportRequest, report: ExportReport
) -> tuple[Contents, Tally]:
    if is_for_sequences(samples, request):
        write = write_sequences
    else:
        write = write_prepared if request.format in WRITERS else unprepared.write_unprepared
    contents, tally = write(samples, folder, request, report)
    report.processed = tally.samples.total()
    report.left_out = contents.left_out
    return contents, tally


def _require_space(samples: SampleCollection, folder: Path) -> None:
    paths = (sample.get("filepath") or "" for sample in read_view(samples, ["filepath"]))
    needed_bytes = sum(os.path.getsize(path) for path in paths if os.path.isfile(path))
    require_space(folder, needed_bytes, "choose fewer samples or another place")
