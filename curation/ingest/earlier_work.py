"""What people had done on an image before it went to a vendor, and what stays of that."""

from collections.abc import Callable

from agenticvision.curation.ingest.corrections import Corrector, Offer, Outcome
from agenticvision.curation.ingest.delivery_record import DeliveryRecord, Stamp
from agenticvision.curation.ingest.intake import Intake
from agenticvision.curation.ingest.vendor_report import is_same_place
from agenticvision.curation.ingest.waiting_labels import LabelGroup, Labels, joined
from agenticvision.storage.database import Document
from agenticvision.storage.labels import BOX_ID, REVIEW, labels_in, tags_of
from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.targets import has_size
from agenticvision.vision.detection.findings import LabelledBox
from agenticvision.vision.detection.pairing import pair_up

_BOX = "bounding_box"
_MASK_KEYS = ("mask", "mask_path")
_OUR_KEYS = ("_id", "tags", "attributes")


class ReturnCorrector(Corrector):
    """A vendor's first labels replace what they were sent, and nothing that was done since."""

    def __init__(
        self, intake: Intake, group: LabelGroup, is_as_sent: Callable[[Document], bool]
    ) -> None:
        super().__init__(intake, group)
        self._is_as_sent = is_as_sent

    def is_due(self, sample: Document, offer: Offer) -> bool:
        """An image with no value may have its labels waiting already, or have had them settled."""
        record = self.group.record_of(sample)
        if record.owner or self._intake.options.replace_labels or self._is_as_sent(sample):
            return super().is_due(sample, offer)
        return record.is_news(offer.sender, offer.mark)

    def _decide(
        self, sample: Document, record: DeliveryRecord, batch: str, offer: Offer
    ) -> tuple[Outcome, Labels]:
        if record.owner != batch:
            if self._is_as_sent(sample):
                return Outcome.REPLACED, offer.labels

            # Having no label may be somebody's verdict, which the usual rules would overwrite.
            is_blank = not joined(self.group.present(sample))
            if is_blank and joined(offer.labels) and not self._intake.options.replace_labels:
                return Outcome.WAITING, offer.labels
        return super()._decide(sample, record, batch, offer)


def work_mark(sample: Document, group: LabelGroup, prelabels_field: str | None) -> str:
    """Returns what changes when somebody edits a sample's labels, or reviews its predictions."""
    predictions = labels_in(sample.get(prelabels_field)) if prelabels_field else []
    labels = [*joined(group.comparable(sample)), *filter(is_reviewed, predictions)]
    return fingerprint(sample.get(group.name) is None, sorted(map(Stamp.of, labels)))


def is_reviewed(prediction: Document) -> bool:
    """Whether a box in a field of predictions has a verdict, or was drawn by hand."""
    return prediction.get("confidence") is None or bool(set(tags_of(prediction)) - {REVIEW})


def on_top_of(present: Labels, returned: Labels, field: str, size: tuple[int, int]) -> Labels:
    """Gives a vendor's labels what a package does not carry, since it has only classes and boxes.

    An object keeps its id, tags and attributes, and its outline unless it was moved. Lines and
    classes of the whole image stay, unless the vendor has sent their own.
    """
    old_boxes = list(filter(has_size, present[field]))
    new_boxes = list(returned[field])
    pairs = pair_up(list(map(_as_labelled, old_boxes)), list(map(_as_labelled, new_boxes)))

    new_ids = {}
    unmoved = {}
    for old_index, new_index in pairs.items():
        old, new = old_boxes[old_index], new_boxes[new_index]
        is_unmoved = is_same_place(old[_BOX], new[_BOX], size)
        new_boxes[new_index] = _succeeding(old, new, is_unmoved)
        new_ids[str(new["_id"])] = str(old["_id"])
        if is_unmoved:
            unmoved[str(old["_id"])] = new.get("label")

    labels = {field: new_boxes}
    for name in returned.keys() - {field}:
        theirs = [
            label | {BOX_ID: new_ids[label[BOX_ID]]} if label.get(BOX_ID) in new_ids else label
            for label in returned[name]
        ]
        labels[name] = [*_staying(present[name], theirs, unmoved), *theirs]
    return labels


def _as_labelled(box: Document) -> LabelledBox:
    return LabelledBox(box.get("label") or "", tuple(box[_BOX]))


def _succeeding(old: Document, new: Document, is_unmoved: bool) -> Document:
    theirs = {
        key: value for key, value in new.items() if value is not None and key not in _OUR_KEYS
    }
    if is_unmoved:
        return old | theirs | {_BOX: old[_BOX]}
    return {key: value for key, value in old.items() if key not in _MASK_KEYS} | theirs


def _staying(
    ours: list[Document], theirs: list[Document], unmoved: dict[str, str | None]
) -> list[Document]:
    """`unmoved` has the present class of each box that stayed in its place, by its id."""
    redrawn = {label.get(BOX_ID) for label in theirs}
    staying = []
    for label in ours:
        box_id = label.get(BOX_ID)
        if box_id is None and None not in redrawn:
            staying.append(label)
        elif box_id in unmoved and box_id not in redrawn:
            staying.append(label | {"label": unmoved[box_id]})
    return staying
