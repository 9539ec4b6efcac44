"""The formats for trainers and labelling tools, whose images are checked and turned upright."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import InvalidInputError, StepFailedError, unknown_name
from agenticvision.curation.export import fiftyone_exporters, yolo
from agenticvision.curation.export.coco import CocoWriter
from agenticvision.curation.export.csv_boxes import TableWriter
from agenticvision.curation.export.fiftyone_exporters import FiftyOneWriter
from agenticvision.curation.export.images import fields_to_read, write_images
from agenticvision.curation.export.report import ExportReport
from agenticvision.curation.export.writer import Writer
from agenticvision.curation.ontology import class_lists
from agenticvision.engine.progress import progress_bar
from agenticvision.engine.reports import Skipped
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.labels import labels_in, names_in
from agenticvision.storage.schema import Media
from agenticvision.storage.views import count_samples, image_view, label_path, read_view

WRITERS: dict[str, Callable[[Path, dict[str, int]], Writer]] = {
    "coco": CocoWriter,
    "yolo": partial(yolo.YoloWriter, coordinates=yolo.box_coordinates),
    "yolo_segments": partial(yolo.YoloWriter, coordinates=yolo.segment_coordinates),
    "yolo_obb": partial(yolo.YoloWriter, coordinates=yolo.oriented_coordinates),
    "csv": TableWriter,
    **{name: partial(FiftyOneWriter, format_name=name) for name in fiftyone_exporters.FORMATS},
}


def write_prepared(
    samples: SampleCollection,
    folder: Path,
    format: str,
    media: Media,
    field: str,
    report: ExportReport,
) -> None:
    """Writes the images and their labels into a new `folder`, and fills in the report."""
    if samples.media_type == "video":
        raise InvalidInputError(
            f"{format} holds images. Ingest the videos as frames, or export them as fiftyone."
        )
    images = image_view(samples)
    label_type = _label_type_of(format)
    is_labelled = label_type is not None and _has_labels(images, field, label_type)

    folder.mkdir()
    writer = WRITERS[format](folder, _class_ids(images, field, is_labelled))
    with writer.resources:
        label_count = _fill(writer, images, field, media, report)
        writer.finish()

    report.notes = writer.notes
    if label_type is not None and not is_labelled:
        report.notes.append("The dataset has no labels, so only its images were written.")
    if label_type is fo.Detections and label_count > report.boxes:
        left_out = label_count - report.boxes
        report.notes.append(
            f"{left_out} boxes were left out: they lack a class, a place or an image."
        )


def _label_type_of(format: str) -> type | None:
    if format in fiftyone_exporters.FORMATS:
        return fiftyone_exporters.FORMATS[format].label_type
    return fo.Detections


def _has_labels(images: SampleCollection, field: str, label_type: type) -> bool:
    """Frames that are on their way to a labelling tool have no labels yet, which is no error."""
    fitting_fields = images.get_field_schema(embedded_doc_type=label_type)
    if field in fitting_fields:
        return True
    if fitting_fields or images.has_field(field):
        raise unknown_name(f"field of {label_type.__name__}", field, fitting_fields)
    return False


def _class_ids(images: SampleCollection, field: str, is_labelled: bool) -> dict[str, int]:
    """They are the whole dataset's, so that views which are exported apart agree on them."""
    dataset = dataset_of(images)
    present = []
    if is_labelled:
        path = label_path(images, field)
        present = dataset.distinct(path) + images.distinct(path)
    return class_lists.numbered(dataset, field, class_lists.in_order(dataset, field, present))


def _fill(
    writer: Writer, images: SampleCollection, field: str, media: Media, report: ExportReport
) -> int:
    """Gives the writer every image that can be read. Returns how many labels there were in all."""
    label_count = 0

    def read_samples() -> Iterator[Document]:
        nonlocal label_count
        for sample in read_view(images, fields_to_read(field)):
            label_count += len(labels_in(sample.get(field)))
            yield sample

    splits = Counter[str]()
    with progress_bar("Exporting", count_samples(images)) as advance:
        for image in write_images(read_samples(), field, media, writer.folder):
            advance()
            if isinstance(image, Skipped):
                report.skipped.append(image)
                continue
            for name in names_in(image.labels):
                writer.include_class(name)
            report.boxes += writer.add(image)
            splits[image.split] += 1

    if not splits:
        causes = (f" {path}: {reason}." for path, reason in report.skipped)
        raise StepFailedError(f"No image can be read.{next(causes, '')}")
    report.processed = splits.total()
    report.splits = dict(splits)
    return label_count
