"""Chooses the boxes that go with an image, and keeps known labels out of them."""

from collections.abc import Collection

import fiftyone as fo

from agenticvision.curation.ingest.earlier_work import is_reviewed
from agenticvision.curation.labels.review import taken_into
from agenticvision.curation.ontology import class_lists
from agenticvision.storage.database import Document
from agenticvision.storage.labels import MODEL_LABELLED, REJECTED, boxes_in, tags_of
from agenticvision.storage.targets import has_size
from agenticvision.storage.views import label_path
from agenticvision.vision.boxes import clip, overlaps
from agenticvision.vision.detection.findings import LabelledBox
from agenticvision.vision.detection.pairing import pair_up

_COPIED_FROM = 0.995  # No model overlaps a person's box so well, unless one was made of the other.


class Prelabeller:
    """Reads the pre-labels of samples that have the fields in `reads`.

    Args:
        field: The field of own labels.
        source: The field of predictions, if there is one.
        classes: The only classes of predictions to send, or None for all.
    """

    def __init__(
        self, dataset: fo.Dataset, field: str, source: str | None, classes: Collection[str] | None
    ) -> None:
        self.reads = [field, source] if source else [field]
        self._field = field
        self._source = source
        self._classes = classes

        names = dataset.distinct(label_path(dataset, source)) if source else []
        self._spellings = class_lists.respellings(dataset, field, names)

    def unfinished(self, sample: Document) -> list[LabelledBox]:
        """Returns an image's own boxes, and the open predictions on other objects."""
        own = [_as_labelled(box) for box in _usable(sample.get(self._field))]
        predictions = self.predictions(sample)
        is_open = [box for box in predictions if taken_into(self._field) not in tags_of(box)]

        predicted = list(map(_as_labelled, is_open))
        repeated = pair_up(predicted, own)
        return own + [box for index, box in enumerate(predicted) if index not in repeated]

    def blind(self, sample: Document) -> list[LabelledBox]:
        """Returns the predictions on a labelled image, or none if they could betray its labels."""
        own = _usable(sample.get(self._field))
        stored = boxes_in(sample.get(self._source)) if self._source else []
        if any(map(is_reviewed, stored)) or any(MODEL_LABELLED in tags_of(box) for box in own):
            return []

        predicted = list(map(_as_labelled, self.predictions(sample)))
        overlap = overlaps([box.box for box in predicted], [_as_labelled(box).box for box in own])
        return [] if (overlap >= _COPIED_FROM).any() else predicted

    def predictions(self, sample: Document) -> list[Document]:
        """Returns those that nobody has rejected, with their classes as the field spells them."""
        stored = _usable(sample.get(self._source)) if self._source else []
        spelt = [box | {"label": self._spellings.get(box["label"], box["label"])} for box in stored]
        return [box for box in spelt if self._classes is None or box["label"] in self._classes]


def _usable(value: Document | None) -> list[Document]:
    named = (box for box in boxes_in(value) if box.get("label"))
    return [box for box in named if has_size(box) and REJECTED not in tags_of(box)]


def _as_labelled(box: Document) -> LabelledBox:
    return LabelledBox(box["label"], clip(tuple(box["bounding_box"])))
