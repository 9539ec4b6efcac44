"""Chooses between an image's labels and the delivered ones that wait beside them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import unknown_name
from agenticvision.curation.ingest.delivery_record import DeliveryRecord, Stamp
from agenticvision.curation.ingest.label_edits import (
    Fates,
    Standardizations,
    has_box,
    on_same_objects,
)
from agenticvision.curation.ingest.waiting_labels import LabelGroup, Labels, joined, renamed
from agenticvision.curation.ontology import class_lists
from agenticvision.engine.edit import edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.reports import Report, counted
from agenticvision.engine.step import step
from agenticvision.storage.conflicts import in_conflict
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.fields import BATCH_FIELD
from agenticvision.storage.labels import BOX_ID, names_in
from agenticvision.storage.sample_state import STATE_FIELD
from agenticvision.storage.samples import read_samples
from agenticvision.storage.schema import NAMED_LABELS, require_field
from agenticvision.storage.views import count_samples, label_path, sample_ids, whole_samples

Keep = Literal["present", "delivered", "both"]

# Two people's boxes of one small object overlap much less than a detector's must.
_SAME_OBJECT_OVERLAP = 0.3


@dataclass
class Settlement(Report):
    """What `settle_conflicts` did. `processed` counts the images whose conflict it settled.

    Attributes:
        remaining: How many of the dataset's images are still in conflict.

    Example:
        print(agv.settle_conflicts(dataset, keep="present").remaining)
    """

    remaining: int = 0

    def summary(self) -> list[str]:
        _, *details = super().summary()
        settled = counted(self.processed, "conflict")
        return [f"{self.dataset.name}: settled {settled}, with {self.remaining:,} left.", *details]


@step("Settle conflicting labels", effects=Effect.CHANGES_DATA)
def settle_conflicts(
    samples: SampleCollection,
    keep: Annotated[
        Keep, Field(description="The present labels, the delivered ones, or both with no box twice")
    ],
    field: Annotated[str, Field(description="The field with the labels")] = "ground_truth",
    batch: Annotated[
        str | None, Field(description="Only this delivery's labels, where several wait")
    ] = None,
) -> Settlement:
    """Chooses between images' labels and the delivered ones that wait in `<field>_conflicts`.

    With "both", an object that both have keeps its present box, and a vendor's own corrections
    are applied to the boxes that nobody has edited. Of several deliveries, "delivered" takes the
    last. Ingesting the same labels again reopens nothing.

    Args:
        samples: The images to settle. Those that are not in conflict are left alone.

    Returns:
        How many images were settled, and how many of the dataset's are left.

    Raises:
        NotFoundError: If `field` holds no labels, or none of `batch` wait on these images.

    Example:
        print(agv.settle_conflicts(dataset, keep="both"))
    """
    dataset = dataset_of(samples)
    require_field(dataset, field, *NAMED_LABELS)
    group = LabelGroup(field, dataset.get_field_schema())
    edit = edit_of(dataset)
    edit.record(field=field, keep=keep, batch=batch)

    # The view may hide the waiting labels, so they are looked for in the dataset.
    waiting_ids = set(sample_ids(in_conflict(dataset, field)))
    ids = [key for key in sample_ids(whole_samples(samples)) if key in waiting_ids]
    if batch is not None:
        reads = ["filepath", STATE_FIELD, f"{group.conflicts_field}._cls"]
        records = map(group.record_of, read_samples(dataset, ids, reads))
        batches = {name for record in records for name in record.waiting}
        if batch not in batches:
            raise unknown_name("waiting batch", batch, sorted(batches))

    report = Settlement(dataset)
    names: set[str] = set()
    if ids:
        settle = _Settler(dataset, group, keep, batch).settle
        report.count(
            edit.update(ids, group.fields, settle, reads=[BATCH_FIELD], on_done=names.update)
        )

    unlisted = sorted(names.difference(dataset.classes.get(field) or names))
    for name in unlisted:  # One by one, since they need not be of one delivery.
        class_lists.merge(dataset, field, {name: None})
    report.remaining = count_samples(in_conflict(dataset, field))
    return report


class _Settler:
    """Settles one sample at a time, in its document."""

    def __init__(
        self, dataset: fo.Dataset, group: LabelGroup, keep: Keep, batch: str | None
    ) -> None:
        self._group = group
        self._keep = keep
        self._batch = batch
        self._renames = Standardizations(dataset, group.name)
        waiting_names = dataset.distinct(label_path(dataset, group.conflicts_field))
        self._spellings = class_lists.respellings(dataset, group.name, waiting_names)

    def settle(self, sample: Document) -> list[str]:
        """Returns the classes that the field has afterwards."""
        record = self._group.record_of(sample)
        # A sample that was copied from another dataset has waiting labels, but no record of them.
        batches = list(record.waiting) or self._group.batches_named_in(sample)
        for batch in batches:
            if self._batch in (batch, None):
                if self._keep != "present":
                    self._take(sample, record, batch)
                self._group.drop_waiting(sample, record, batch)

        self._group.store(sample, record)
        return names_in(sample.get(self._group.name))

    def _take(self, sample: Document, record: DeliveryRecord, batch: str) -> None:
        delivered = renamed(self._group.waiting(sample, batch), self._spelling_of)
        if self._keep == "delivered":
            self._group.put(sample, delivered)
        else:
            earlier = record.stamps if batch == record.owner else None
            self._group.put(sample, self._merged(self._group.present(sample), delivered, earlier))

        is_theirs = self._keep == "delivered" or batch == record.owner
        if is_theirs and batch in record.waiting:
            record.owner = batch
            record.stamps = record.waiting[batch]
            self._group.note_delivery(sample, record.last_receipt(batch))

    def _spelling_of(self, label: Document) -> str:
        name = label.get("label") or ""
        return self._spellings.get(name, name)

    def _merged(
        self, present: Labels, delivered: Labels, earlier: Sequence[Stamp] | None
    ) -> Labels:
        """Given what the same vendor delivered `earlier`, only the edits of that are kept."""
        if earlier is not None:
            fates = Fates.of(earlier, joined(present), self._renames)
            edited_ids = {str(label["_id"]) for label in fates.made_by_hand}
            edited_ids |= {label[BOX_ID] for label in fates.made_by_hand if BOX_ID in label}
            superseded = [label for label in joined(present) if _object_of(label) not in edited_ids]
            present = _without(present, superseded)

            undone = {stamp.digest for stamp in fates.undone}
            overruled = [label for label in joined(delivered) if Stamp.of(label).digest in undone]
            delivered = _without(delivered, overruled)

        delivered = _without(delivered, _repeated_in(delivered, present))
        return {field: [*present[field], *delivered[field]] for field in present}


def _repeated_in(delivered: Labels, present: Labels) -> list[Document]:
    """Returns the delivered labels of what `present` has too."""
    boxes = list(filter(has_box, joined(delivered)))
    present_boxes = list(filter(has_box, joined(present)))
    repeated = list(on_same_objects(boxes, present_boxes, _SAME_OBJECT_OVERLAP))

    stamps = set(map(Stamp.of, joined(present)))
    return repeated + [label for label in joined(delivered) if Stamp.of(label) in stamps]


def _without(labels: Labels, unwanted: Sequence[Document]) -> Labels:
    """A box takes its outline and keypoints with it."""
    ids = {str(label["_id"]) for label in unwanted}
    return {
        field: [label for label in listed if ids.isdisjoint([str(label["_id"]), _object_of(label)])]
        for field, listed in labels.items()
    }


def _object_of(label: Document) -> str:
    return str(label.get(BOX_ID) or label["_id"])
