"""Notices images on which somebody drew only the boxes that the pre-labels lacked."""

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.labels.set_label_state import set_label_state
from agenticvision.curation.teaching.corrections import proposals_in
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.fields import AUTO_LABELS_FIELD
from agenticvision.storage.label_states import LabelState, LabelStates
from agenticvision.storage.labels import REJECTED, tags_of
from agenticvision.storage.samples import read_samples
from agenticvision.storage.selections import select_ids
from agenticvision.storage.targets import has_size, targets_in
from agenticvision.storage.views import sample_ids
from agenticvision.vision.boxes import overlaps

_SAME_OBJECT = 0.3


def hold_back_half_corrected(images: SampleCollection, field: str) -> list[ObjectId]:
    """Marks such images as partly labelled, and returns them.

    A box that is drawn outside the Teach panel makes its image labelled. All the objects that the
    pre-labels show would then be taught as background.
    """
    dataset = dataset_of(images)
    if not (dataset.has_field(field) and dataset.has_field(AUTO_LABELS_FIELD)):
        return []

    states = LabelStates(dataset, field)
    with_both = dataset.exists(field).exists(AUTO_LABELS_FIELD)
    candidates = set(sample_ids(with_both)).intersection(sample_ids(images))
    samples = read_samples(dataset, sorted(candidates), states.reads)

    ids = [sample["_id"] for sample in samples if _is_half_corrected(states, sample)]
    if ids:
        set_label_state(select_ids(dataset, ids), "partly_labelled", field)
    return ids


def _is_half_corrected(states: LabelStates, sample: Document) -> bool:
    """Its own boxes came after the pre-labels, are fewer, and lie on none of them."""
    record = states.record_of(sample)
    if record.mark or record.origin == "people" or states.of(sample) is not LabelState.LABELLED:
        return False

    field = states.fields.labels
    own = [box["bounding_box"] for box in targets_in(sample.get(field))]
    proposed = [
        box["bounding_box"]
        for box in proposals_in(sample, field)
        if has_size(box) and REJECTED not in tags_of(box)
    ]
    if not own or len(proposed) <= len(own):
        return False
    return bool(overlaps(own, proposed).max() < _SAME_OBJECT)
