"""Adds the images that were kept of a download to the dataset."""

from collections.abc import Mapping
from pathlib import Path

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.collect.report import Collection
from agenticvision.curation.collect.source import Candidate
from agenticvision.curation.ingest.holdings import FRAMES, Holdings
from agenticvision.curation.ingest.intake import Intake, Options
from agenticvision.curation.ingest.scratch_datasets import ScratchIntake
from agenticvision.curation.ontology.names import aligned_with
from agenticvision.engine.edit import Edit
from agenticvision.storage.fields import PREVIEW_FIELD
from agenticvision.storage.labels import LabelFields
from agenticvision.storage.schema import NAMED_LABELS
from agenticvision.storage.splits import SPLITS, in_splits, split_tags
from agenticvision.storage.views import count_samples, has_samples, label_path

QUERY_FIELD = "collected_for"
ORIGIN_SCHEMA = {
    "origin": fo.StringField(description="Where the sample was collected"),
    "licence": fo.StringField(description="The licence that its origin states"),
    QUERY_FIELD: fo.StringField(description="The query that it was collected for"),
}

_LABELS_FIELD = "ground_truth"
_KEPT_FIELDS = (*LabelFields(_LABELS_FIELD).all, PREVIEW_FIELD, "camera", "captured_at", *FRAMES)


def give_classes(download: fo.Dataset, classes: Mapping[Path, str], target: fo.Dataset) -> None:
    """Gives images their one class, beside the boxes if either dataset has any."""
    labels = {
        path: fo.Classification(label=classes[Path(path)])
        for path in download.values("filepath")
        if Path(path) in classes
    }
    has_boxes = any(
        _LABELS_FIELD in dataset.get_field_schema(embedded_doc_type=fo.Detections)
        for dataset in (download, target)
    )
    if labels:
        field = LabelFields(_LABELS_FIELD).classes if has_boxes else _LABELS_FIELD
        download.set_values(field, labels, key_field="filepath")


def merge_download(
    edit: Edit, kept: SampleCollection, candidate: Candidate, query: str, report: Collection
) -> None:
    """They join the training split at most, since the source's splits would change the tests."""
    tags = ["train"] if has_samples(in_splits(edit.dataset, "train")) else []
    intake = Intake(edit, report, Holdings(edit.dataset), Options(candidate.address, tags=tags))
    origin = {"origin": candidate.url, "licence": candidate.licence, QUERY_FIELD: query}

    delivery = kept.select_fields([name for name in _KEPT_FIELDS if kept.has_field(name)]).clone()
    try:
        delivery.untag_samples(split_tags(*SPLITS))
        for name, value in origin.items():
            delivery.set_values(name, [value] * count_samples(delivery))
        report.respelled |= _align_classes(delivery, edit.dataset)
        ScratchIntake(intake, delivery, Path(candidate.address)).run()
    finally:
        delivery.delete()


def _align_classes(delivery: fo.Dataset, dataset: fo.Dataset) -> dict[str, str]:
    """Gives plurals and sure synonyms the name that the dataset has, and returns the renamings."""
    if not (delivery.has_field(_LABELS_FIELD) and dataset.has_field(_LABELS_FIELD)):
        return {}
    delivered = delivery.distinct(label_path(delivery, _LABELS_FIELD))
    known = dataset.distinct(label_path(dataset, _LABELS_FIELD))
    aligned = aligned_with(delivered, known)
    renamings = {old: new for old, new in aligned.items() if new != old}

    if renamings:
        for field in delivery.get_field_schema(embedded_doc_type=NAMED_LABELS):
            delivery.map_labels(field, renamings).save(field)
    delivery.classes = {_LABELS_FIELD: list(dict.fromkeys(aligned.values()))}
    delivery.save()
    return renamings
