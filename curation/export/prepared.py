"""The formats for trainers and labelling tools, whose images are checked and turned upright."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import InvalidInputError, StepFailedError, unknown_name
from agenticvision.curation.export import fiftyone_exporters, yolo
from agenticvision.curation.export.boxes import BoxFilter
from agenticvision.curation.export.coco import CocoWriter
from agenticvision.curation.export.contents import Contents, everything, training_set
from agenticvision.curation.export.csv_boxes import TableWriter
from agenticvision.curation.export.fiftyone_exporters import FiftyOneWriter
from agenticvision.curation.export.images import ExportedImage, fields_to_read, write_images
from agenticvision.curation.export.report import ExportReport
from agenticvision.curation.export.request import ExportRequest
from agenticvision.curation.export.tally import TALLIED_FIELDS, Tally
from agenticvision.curation.export.writer import Writer
from agenticvision.curation.ontology import class_lists
from agenticvision.engine.progress import progress_bar
from agenticvision.engine.reports import Skipped
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.label_state_fields import DEFAULT_FIELD, own_label_fields
from agenticvision.storage.labels import labels_in
from agenticvision.storage.targets import is_ignored_class
from agenticvision.storage.views import count_samples, image_view, label_path

WRITERS: dict[str, Callable[[Path, dict[str, int]], Writer]] = {
    "coco": CocoWriter,
    "yolo": partial(yolo.YoloWriter, coordinates=yolo.box_coordinates),
    "yolo_segments": partial(yolo.YoloWriter, coordinates=yolo.segment_coordinates),
    "yolo_obb": partial(yolo.YoloWriter, coordinates=yolo.oriented_coordinates),
    "csv": TableWriter,
    **{name: partial(FiftyOneWriter, format_name=name) for name in fiftyone_exporters.FORMATS},
}


def write_prepared(
    samples: SampleCollection, folder: Path, request: ExportRequest, report: ExportReport
) -> tuple[Contents, Tally]:
    """Writes the images and their labels into a new `folder`, and fills in the report."""
    if samples.media_type == "video":
        raise InvalidInputError(
            f"{request.format} holds images. Ingest the videos as frames, or export them as "
            "fiftyone."
        )
    label_type = _label_type_of(request.format)
    has_labels = label_type is not None and _has_labels(samples, request.field, label_type)
    if label_type is None:
        contents = everything(image_view(samples), request)
    else:
        contents = training_set(samples, request)

    folder.mkdir()
    writer = WRITERS[request.format](folder, _class_ids(contents) if has_labels else {})
    boxes = BoxFilter(writer, request.targets_only)
    tally = Tally()
    with writer.resources:
        for image in _written_images(contents, writer, report):
            if label_type is fo.Detections:
                image = boxes.apply(image)
            labels = _labels_to_write(image, label_type)
            for label in labels:
                writer.include_class(label["label"])
            report.boxes += writer.add(image)
            tally.add(image.sample, labels)

        if not tally.samples:
            causes = (f" {path}: {reason}." for path, reason in report.skipped)
            raise StepFailedError(f"No image can be read.{next(causes, '')}")
        writer.finish()

    tally.classes = list(writer.classes)
    report.splits = tally.by_split
    report.notes = [*contents.notes, *boxes.notes(), *writer.notes]
    return contents, tally


def _label_type_of(format: str) -> type | None:
    if format in fiftyone_exporters.FORMATS:
        return fiftyone_exporters.FORMATS[format].label_type
    return fo.Detections


def _has_labels(samples: SampleCollection, field: str, label_type: type) -> bool:
    """Frames that are on their way to a labelling tool have no labels yet, which is no error."""
    images = image_view(samples)
    fitting_fields = images.get_field_schema(embedded_doc_type=label_type)
    if field in fitting_fields:
        return True

    # Predictions that nobody has accepted yet are no sign that another field was meant.
    dataset = dataset_of(images)
    candidates = set(fitting_fields)
    if field == DEFAULT_FIELD:
        candidates &= set(own_label_fields(dataset))
    if candidates or dataset.has_field(field):
        raise unknown_name(f"field of {label_type.__name__}", field, fitting_fields)
    return False


def _class_ids(contents: Contents) -> dict[str, int]:
    """They are the whole dataset's, so that views which are exported apart agree on them."""
    request = contents.request
    dataset = dataset_of(contents.view)
    path = label_path(dataset, request.field)
    names = class_lists.in_order(
        dataset, request.field, dataset.distinct(path) + contents.view.distinct(path)
    )
    if request.targets_only:
        names = [name for name in names if not is_ignored_class(name)]

    ids = class_lists.numbered(dataset, request.field, names)
    if request.classes is None:
        return ids
    return {name: ids[name] for name in request.classes if name in ids}


def _written_images(
    contents: Contents, writer: Writer, report: ExportReport
) -> Iterator[ExportedImage]:
    """Writes the file of every image that can be read. The others are listed as skipped."""
    field = contents.request.field
    samples = contents.read([*fields_to_read(field), *TALLIED_FIELDS])
    with progress_bar("Exporting", count_samples(contents.view)) as advance:
        for image in write_images(samples, field, contents.request.media, writer.folder):
            advance()
            if isinstance(image, Skipped):
                report.skipped.append(image)
            elif image.labels is None and contents.is_labelled(image.sample):
                yield replace(image, labels={})  # Somebody has checked it, and it is empty.
            else:
                yield image


def _labels_to_write(image: ExportedImage, label_type: type | None) -> list[Document]:
    if label_type is fo.Detections:
        return [labelled.stored | {"label": labelled.label} for labelled in image.objects]
    if label_type is None:
        return []
    return [label for label in labels_in(image.labels) if label.get("label") is not None]
