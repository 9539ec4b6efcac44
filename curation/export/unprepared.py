"""The formats in which FiftyOne writes samples as they are, videos too."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from fiftyone.core.collections import SampleCollection

from agenticvision.core.access import LABEL_FILES, allowed_path, is_media, require_administrator
from agenticvision.core.errors import InvalidInputError
from agenticvision.core.settings import settings
from agenticvision.curation.export.contents import Contents, everything, training_set
from agenticvision.curation.export.fiftyone_exporters import export_with_fiftyone
from agenticvision.curation.export.report import ExportReport
from agenticvision.curation.export.request import ExportRequest
from agenticvision.curation.export.tally import TALLIED_FIELDS, Tally
from agenticvision.engine.reports import counted
from agenticvision.storage.fiftyone_formats import FIFTYONE_TYPES
from agenticvision.storage.labels import LabelFields, labels_in
from agenticvision.storage.schema import NAMED_LABELS
from agenticvision.storage.views import has_samples, label_path, read_view

_WITHOUT_LABEL_FIELD = ("fiftyone", "fiftyone_legacy", "media_directory", "geojson")
_FOR_VIDEO = ("cvat_video", "fiftyone_video_labels", "fiftyone_temporal_detection", "activitynet")
_FOR_TRAINING = ("fiftyone_image_labels", "segmentation_masks")
FORMATS = (*_WITHOUT_LABEL_FIELD, *_FOR_TRAINING, *_FOR_VIDEO)
VIDEO_FORMATS = (*_WITHOUT_LABEL_FIELD, *_FOR_VIDEO)


def write_unprepared(
    samples: SampleCollection, folder: Path, request: ExportRequest, report: ExportReport
) -> tuple[Contents, Tally]:
    """Has FiftyOne write the samples into a new `folder`, and fills in the report."""
    format = request.format
    field = request.field
    if request.media == "restored":
        raise InvalidInputError(f"{format} is written from the original files only.")
    if format in _FOR_VIDEO and samples.media_type != "video":
        raise InvalidInputError(f"{format} holds videos, and these samples are not.")

    contents = _contents_of(samples, request)
    samples = contents.view
    if settings().confined:
        _require_only_media(samples)

    if format == "fiftyone" and _are_plain_files(samples):
        _export_through_links(samples, folder, format)
    else:
        takes_field = format not in _WITHOUT_LABEL_FIELD and samples.has_field(field)
        options = {"label_field": field} if takes_field else {}
        export_with_fiftyone(samples, folder, format, FIFTYONE_TYPES[format], options)

    report.notes += contents.notes + _notes_on(samples, format, field)
    return contents, _tally_of(contents)


def _contents_of(samples: SampleCollection, request: ExportRequest) -> Contents:
    if request.format not in _FOR_TRAINING or samples.media_type != "image":
        return everything(samples, request)

    # FiftyOne writes the stored labels, so a copy cannot be given fresh ones on the way.
    contents = training_set(samples, request)
    contents.leave_out(set(contents.relabelled), "relabelled_copies")
    return contents


def _tally_of(contents: Contents) -> Tally:
    field = contents.request.field
    holds_labels = contents.request.format not in ("media_directory", "geojson")
    is_counted = holds_labels and field in contents.view.get_field_schema(
        embedded_doc_type=NAMED_LABELS
    )

    tally = Tally()
    for sample in read_view(contents.view, [*TALLIED_FIELDS, *([field] if is_counted else [])]):
        tally.add(sample, labels_in(sample.get(field)) if is_counted else [])
    return tally


def _are_plain_files(samples: SampleCollection) -> bool:
    """FiftyOne makes no links for a sample that refers to a part of another file."""
    referring = samples.limit(1).match({"media_reference": {"$ne": None}})
    return samples.media_type in ("image", "video") and not has_samples(referring)


def _export_through_links(samples: SampleCollection, folder: Path, format: str) -> None:
    """This exporter copies files under an open cursor, which the database drops if that is slow.

    So it only makes links, and the files are copied afterwards.
    """
    with TemporaryDirectory() as scratch:
        linked = Path(scratch, "export")
        options = {"export_media": "symlink"}
        export_with_fiftyone(samples, linked, format, FIFTYONE_TYPES[format], options)
        shutil.copytree(linked, folder, copy_function=shutil.copyfile)


def _notes_on(samples: SampleCollection, format: str, field: str) -> list[str]:
    if format not in _FOR_TRAINING:
        return []

    notes = []
    if format == "segmentation_masks" and samples.has_field(f"{field}.detections"):
        notes.append("Only boxes that have a mask were drawn.")

    _, *fields_beside = LabelFields(field).all
    for name in filter(samples.has_field, fields_beside):
        if count := samples.count(label_path(samples, name)):
            labels = counted(count, "label")
            notes.append(f"Left out {labels} in {name}, since the format holds only one field.")
    return notes


def _require_only_media(samples: SampleCollection) -> None:
    """FiftyOne copies whatever a sample names, and the App's users can edit that."""
    if samples.media_type not in ("image", "video"):
        require_administrator("export groups and 3D scenes, which name further files")

    frame_fields = (f"frames.{name}" for name in samples.get_frame_field_schema(flat=True) or ())
    all_fields = (*samples.get_field_schema(flat=True), *frame_fields)
    mask_fields = [name for name in all_fields if name.endswith(LABEL_FILES)]
    media_fields = filter(samples.has_field, samples.app_config.media_fields)
    for name in {"filepath", *mask_fields, *media_fields}:
        for path in filter(None, samples.values(name, unwind=True)):
            if not is_media(path):
                allowed_path(Path(os.path.abspath(path)))
