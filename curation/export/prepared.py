"""The formats for trainers and labelling tools, whose images are checked and turned upright."""

from collections.abc import Iterator
from pathlib import Path

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import StepFailedError, unknown_name
from agenticvision.curation.export.boxes import BoxFilter
from agenticvision.curation.export.contents import Contents, everything, training_set
from agenticvision.curation.export.formats import (
    CLASS_TYPES,
    RICH_FORMATS,
    WRITERS,
    field_types_of,
    writer_of,
)
from agenticvision.curation.export.images import ExportedImage, fields_to_read, write_images
from agenticvision.curation.export.label_reader import LabelReader
from agenticvision.curation.export.labels import ImageLabels
from agenticvision.curation.export.outlines import OutlineSupplier
from agenticvision.curation.export.report import ExportReport
from agenticvision.curation.export.request import ExportRequest
from agenticvision.curation.export.tally import TALLIED_FIELDS, Tally
from agenticvision.curation.export.writer import Writer
from agenticvision.curation.ontology import class_lists
from agenticvision.engine.progress import progress_bar
from agenticvision.engine.reports import Skipped
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.label_state_fields import DEFAULT_FIELD, own_label_fields
from agenticvision.storage.labels import LabelFields, labels_in
from agenticvision.storage.targets import is_ignored_class
from agenticvision.storage.views import boxes_field, count_samples, image_view, label_path


def field_for(format: str, dataset: fo.Dataset, field: str) -> str:
    """A format for classes of whole images takes those that lie beside a field of boxes."""
    takes_only_classes = format in WRITERS and field_types_of(format) == CLASS_TYPES
    holds_classes = field in dataset.get_field_schema(embedded_doc_type=CLASS_TYPES)
    beside = LabelFields(field).classes
    return (
        beside if takes_only_classes and not holds_classes and dataset.has_field(beside) else field
    )


def write_prepared(
    samples: SampleCollection, folder: Path, request: ExportRequest, report: ExportReport
) -> tuple[Contents, Tally]:
    """Writes the images and their labels into a new `folder`, and fills in the report."""
    if field_types_of(request.format):
        field_type = _field_type(samples, request)
        contents = training_set(samples, request)
    else:
        field_type = None
        contents = everything(image_view(samples), request)

    folder.mkdir()
    classes = _class_ids(contents) if field_type else {}
    writer = writer_of(request.format, field_type)(folder, classes)
    reader = LabelReader(dataset_of(samples), request.field, writer.uses_masks)
    boxes = BoxFilter(writer, request, only_boxes=boxes_field(samples) is not None)
    outlines = OutlineSupplier(writer, dataset_of(samples), request.field)
    tally = Tally()

    with writer.resources:
        for image in _written_images(contents, writer, report):
            labels = (
                boxes.apply(reader.read(image.sample, image.size))
                if writer.holds
                else ImageLabels()
            )
            counted_labels = _counted_labels(image, labels, request.field, field_type)
            for label in counted_labels:
                writer.include_class(label["label"])

            is_labelled = any(labels) or contents.is_labelled(image.sample)
            writer.losses.add(labels)
            if request.segment:
                labels = outlines.completed(labels, image)
            writer.add(image, labels if is_labelled else None)
            tally.add(image.sample, counted_labels)
            report.boxes += len(labels.objects)

        if not tally.samples:
            causes = (f" {path}: {reason}." for path, reason in report.skipped)
            raise StepFailedError(f"No image can be read.{next(causes, '')}")
        writer.finish()

    tally.classes = list(writer.classes)
    report.splits = tally.by_split
    report.not_held = {feature.value: count for feature, count in (+writer.losses.counts).items()}
    report.notes = [
        *contents.notes,
        *reader.remarks.notes(),
        *boxes.remarks.notes(),
        *writer.losses.notes(request.format, RICH_FORMATS),
        *writer.remarks.notes(),
        *writer.notes,
    ]
    return contents, tally


def _field_type(samples: SampleCollection, request: ExportRequest) -> type | None:
    """Frames that are on their way to a labelling tool have no labels yet, which is no error."""
    field = request.field
    field_types = field_types_of(request.format)
    images = image_view(samples)
    fitting_fields = images.get_field_schema(embedded_doc_type=field_types)
    if field in fitting_fields:
        found: type = fitting_fields[field].document_type
        return found

    # Predictions that nobody has accepted yet are no sign that another field was meant.
    dataset = dataset_of(images)
    candidates = set(fitting_fields)
    if field == DEFAULT_FIELD:
        candidates &= set(own_label_fields(dataset))
    if candidates or dataset.has_field(field):
        raise unknown_name(f"field of {field_types[0].__name__}", field, fitting_fields)
    return None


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
    request = contents.request
    samples = contents.read([*fields_to_read(request.field), *TALLIED_FIELDS])
    with progress_bar("Exporting", count_samples(contents.view)) as advance:
        for image in write_images(samples, request.media, writer.folder, writer.image_rules):
            advance()
            if isinstance(image, Skipped):
                report.skipped.append(image)
            else:
                yield image


def _counted_labels(
    image: ExportedImage, labels: ImageLabels, field: str, field_type: type | None
) -> list[Document]:
    """Returns the stored labels that the class list and the data card go by."""
    if field_type in CLASS_TYPES:
        stored = labels_in(image.sample.get(field))
        return [label for label in stored if label.get("label") is not None]
    return [labelled.stored | {"label": labelled.label} for labelled in labels.objects]
