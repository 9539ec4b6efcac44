"""Writes a dataset out in the format that a trainer takes."""

import os
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Annotated

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.access import LABEL_FILES, allowed_path, is_media, require_administrator
from agenticvision.core.errors import AgenticVisionError, unknown_name
from agenticvision.core.files import atomic_path, require_space
from agenticvision.core.settings import settings
from agenticvision.curation.export import fiftyone_exporters, yolo
from agenticvision.curation.export.coco import CocoWriter
from agenticvision.curation.export.csv_boxes import TableWriter
from agenticvision.curation.export.images import write_pictures
from agenticvision.curation.export.writer import Writer
from agenticvision.curation.ontology import class_lists
from agenticvision.engine.effects import Effect
from agenticvision.engine.parameters import VERSION_NUMBER
from agenticvision.engine.reports import Report, counted
from agenticvision.engine.step import step
from agenticvision.storage import database
from agenticvision.storage.fields import RESTORED_FIELD
from agenticvision.storage.fiftyone_formats import FIFTYONE_TYPES
from agenticvision.storage.history import History
from agenticvision.storage.labels import LabelFields
from agenticvision.storage.schema import Media
from agenticvision.storage.views import image_view, is_generated, require_samples

_WRITERS: dict[str, Callable[[Path, dict[str, int]], Writer]] = {
    "coco": CocoWriter,
    "yolo": partial(yolo.YoloWriter, numbers=yolo.box_numbers),
    "yolo_segments": partial(yolo.YoloWriter, numbers=yolo.segment_numbers),
    "yolo_obb": partial(yolo.YoloWriter, numbers=yolo.oriented_numbers),
    "csv": TableWriter,
    **{
        name: partial(fiftyone_exporters.ForeignWriter, name=name)
        for name in fiftyone_exporters.FORMATS
    },
}
_FOR_VIDEO = ("cvat_video", "fiftyone_video_labels", "fiftyone_temporal_detection", "activitynet")
# These take samples as they are, videos too. The first two write every field.
_UNPREPARED = (
    "fiftyone", "fiftyone_legacy", "media_directory", "geojson", "fiftyone_image_labels",
    "segmentation_masks", *_FOR_VIDEO,
)  # fmt: skip
FORMATS = [*_WRITERS, *_UNPREPARED]


@dataclass
class ExportReport(Report):
    """`boxes` is how many were written, and `splits` how many images each split has."""

    path: str = ""
    boxes: int = 0
    splits: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def summary(self) -> list[str]:
        splits = ", ".join(f"{count} in {split}" for split, count in self.splits.items())
        what = counted(self.processed, "sample") + (
            f" ({splits}) and {counted(self.boxes, 'box')}" if splits else ""
        )
        return [f"Wrote {what} to {self.path}; {len(self.skipped)} skipped.", *self.notes]


@step("Export", effects=Effect.READS_WHOLE_STATE | Effect.WRITES_FILES)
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
) -> ExportReport:
    """Writes images, labels and splits as COCO, YOLO, VOC, CVAT or another format."""
    if (format := format.lower()) not in FORMATS:
        raise unknown_name("format", format, FORMATS)
    return export_to(allowed_path(dest, writing=True), samples, format, media, field, version)


def export_to(
    dest: Path,
    samples: SampleCollection,
    format: str,
    media: Media,
    field: str,
    version: int | None,
) -> ExportReport:
    """For a folder that the user may write to, or one of our own."""
    dest = Path(os.path.realpath(dest))
    if dest.exists() and (not dest.is_dir() or any(dest.iterdir())):
        raise AgenticVisionError(
            f"{dest} is not empty, and nothing is overwritten; choose another."
        )
    report = ExportReport(database.dataset_of(samples), path=str(dest))
    history = History(report.dataset)
    with nullcontext(samples) if version is None else history.opened(version, samples) as view:
        require_samples(view)
        if media == "restored" and not database.dataset_of(view).has_field(RESTORED_FIELD):
            raise AgenticVisionError("Nothing here has been restored; run restore first.")
        try:
            with atomic_path(dest) as folder:
                _require_space(view, dest.parent)
                write = _write_unprepared if format in _UNPREPARED else _write
                write(view, folder, format, media, field, report)
        except OSError as error:
            raise AgenticVisionError(f"Cannot write {dest} ({error.strerror}).") from error
    return report


def _write(
    view: SampleCollection,
    folder: Path,
    format: str,
    media: Media,
    field: str,
    report: ExportReport,
) -> None:
    if view.media_type == "video":
        raise AgenticVisionError(
            f"{format} holds images. Ingest the videos as frames, or export them as fiftyone."
        )
    view, dataset = image_view(view), database.dataset_of(view)
    takes = (
        fiftyone_exporters.FORMATS[format].takes
        if format in fiftyone_exporters.FORMATS
        else fo.Detections
    )
    present: list[str] = []
    # Frames that are on their way to a labelling tool have no labels yet.
    is_labelled = view.has_field(field) or view.get_field_schema(embedded_doc_type=takes)
    if takes is not None and is_labelled:
        if field not in (fitting := view.get_field_schema(embedded_doc_type=takes)):
            raise unknown_name(f"field of {takes.__name__}", field, fitting)
        # The whole dataset's, so that views which are exported apart agree on the classes.
        path = f"{field}.detections.label" if takes is fo.Detections else f"{field}.label"
        present = dataset.distinct(path) + view.distinct(path)
    names = class_lists.in_order(dataset, field, present)
    writer, splits = (
        _WRITERS[format](folder, class_lists.numbered(dataset, field, names)),
        Counter[str](),
    )
    for picture in write_pictures(view, field, media, writer.folder, report):
        report.boxes += writer.add(picture)
        splits[picture.split] += 1
    if not splits:
        raise AgenticVisionError(f"No image can be read; {': '.join(report.skipped[0])}.")
    writer.finish()
    report.splits, report.notes = dict(splits), writer.notes
    if takes is not None and not is_labelled:
        report.notes.append("The dataset has no labels, so only its images were written.")
    elif takes is fo.Detections and (lost := view.count(f"{field}.detections") - report.boxes):
        report.notes.append(f"{lost} boxes were left out: they lack a class, a place or an image.")


def _write_unprepared(
    view: SampleCollection,
    folder: Path,
    format: str,
    media: Media,
    field: str,
    report: ExportReport,
) -> None:
    if media == "restored":
        raise AgenticVisionError(f"{format} is written from the original files only.")
    if format in _FOR_VIDEO and view.media_type != "video":
        raise AgenticVisionError(f"{format} holds videos, and these samples are not.")
    if settings().confined:
        _require_only_media(view)
    takes_field = format not in ("fiftyone", "fiftyone_legacy", "media_directory", "geojson")
    options = {"label_field": field} if takes_field and view.has_field(field) else {}
    fiftyone_exporters.export_with_fiftyone(view, folder, format, FIFTYONE_TYPES[format], options)
    report.processed = len(view)
    if format == "media_directory" and view.media_type == "video" and is_generated(view):
        report.notes.append("Clips are not cut out: their whole videos were written.")
    if format == "segmentation_masks" and view.has_field(f"{field}.detections"):
        polygons = LabelFields(field).polygons
        advice = f" The outlines are in the field {polygons}." if view.has_field(polygons) else ""
        report.notes.append(f"Only boxes that have a mask were drawn.{advice}")


def _require_only_media(view: SampleCollection) -> None:
    """FiftyOne copies whatever a sample names, and the App's users can edit that."""
    if view.media_type not in ("image", "video"):
        require_administrator("export groups and 3D scenes, which name further files")
    in_frames = (f"frames.{name}" for name in view.get_frame_field_schema(flat=True) or ())
    masks = [n for n in (*view.get_field_schema(flat=True), *in_frames) if n.endswith(LABEL_FILES)]
    for name in {"filepath", *masks, *filter(view.has_field, view.app_config.media_fields)}:
        for path in filter(None, view.values(name, unwind=True)):
            if not is_media(path):
                allowed_path(Path(os.path.abspath(path)))


def _require_space(view: SampleCollection, folder: Path) -> None:
    needed = sum(os.path.getsize(path) for path in view.values("filepath") if os.path.isfile(path))
    require_space(folder, needed, "choose fewer samples or another place")
