"""Takes one sample's predictions or fixes into its own labels, on the stored document."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from bson import ObjectId

from agenticvision.curation.labels.issues import FIX_ATTRIBUTES, as_labelled, state_of
from agenticvision.curation.labels.loose_boxes import shrink_to_mask
from agenticvision.curation.labels.review import taken_into
from agenticvision.curation.labels.track_identities import Identities
from agenticvision.storage.boxed_objects import without_model_shapes
from agenticvision.storage.database import Document
from agenticvision.storage.labels import (
    ACCEPTED,
    BOX_ID,
    CORRECTED,
    MODEL_LABELLED,
    REJECTED,
    REVIEW,
    LabelFields,
    boxes_in,
    labels_in,
    tags_of,
)
from agenticvision.storage.placed_boxes import note_places
from agenticvision.storage.shapes import DETECTED_CONFIDENCE, DETECTED_LABEL
from agenticvision.storage.tracks import track_id
from agenticvision.vision.boxes import overlaps

_SAME_OBJECT_OVERLAP = 0.5
_SAME_BOX_OVERLAP = 0.8  # Above it, two boxes are one object even if their classes differ.
_OF_THE_MODEL = ("confidence", DETECTED_LABEL, DETECTED_CONFIDENCE)


class Outcome(Enum):
    """What became of one prediction or fix."""

    ADDED = auto()
    CHANGED = auto()
    REMOVED = auto()
    KNOWN = auto()
    OUTDATED = auto()


@dataclass
class MergeTally:
    """How many labels had each outcome, and the classes of those that were added or changed."""

    outcomes: Counter[Outcome] = field(default_factory=Counter)
    classes: set[str] = field(default_factory=set)

    def add(self, other: "MergeTally") -> None:
        self.outcomes.update(other.outcomes)
        self.classes |= other.classes


@dataclass(frozen=True)
class LabelMerger:
    """Takes labels from one field into another.

    Attributes:
        source: The fields with the predictions or fixes.
        own: The fields with the user's own labels.
        spellings: The user's names for those of the source's classes that are spelt otherwise.
        evaluation_attributes: What evaluations have noted on the source's labels.
        identities: What the boxes of each of the source's tracks become.
    """

    source: LabelFields
    own: LabelFields
    spellings: Mapping[str, str]
    evaluation_attributes: Collection[str]
    identities: Identities = field(default_factory=dict)

    def offered(self, sample: Document) -> list[Document]:
        """Returns the source's labels that were neither rejected nor taken before."""
        closing_tags = {REJECTED, taken_into(self.own.boxes)}
        return [
            label
            for label in labels_in(sample.get(self.source.boxes))
            if label.get("label") is not None and closing_tags.isdisjoint(tags_of(label))
        ]

    def is_found_empty(self, sample: Document) -> bool:
        """Whether an image has no labels, and a reviewer has rejected every box of a model's."""
        boxes = boxes_in(sample.get(self.source.boxes))
        are_all_rejected = all(REJECTED in tags_of(box) and not box.get("fix") for box in boxes)
        return bool(boxes) and are_all_rejected and sample.get(self.own.boxes) is None

    def take(
        self, sample: Document, offered: list[Document], owner: ObjectId | str = ""
    ) -> MergeTally:
        """Alters a sample or a frame in place.

        Args:
            offered: Some of the labels in its source field.
            owner: The id of a frame's video, or the sequence of a still.
        """
        tally = MergeTally()
        added_ids: set[ObjectId] = set()
        for stored in offered:
            label = stored | {"label": self.spellings.get(stored["label"], stored["label"])}
            if label["_cls"] == "Classification":
                outcome = self._classify(sample, label)
            elif identity := self.identities.get(track_id(label, owner) or ""):
                label |= identity
                outcome = self._add_to_track(sample, label, added_ids)
            elif label.get("fix") in (None, "add"):
                outcome = self._add(sample, label, added_ids)
            else:
                outcome = self._fix(sample, label)
            self._retire(sample, stored)

            tally.outcomes[outcome] += 1
            if outcome in (Outcome.ADDED, Outcome.CHANGED):
                tally.classes.add(label["label"])
        return tally

    def mark_as_taken(self, prediction: Document) -> None:
        tags = [tag for tag in tags_of(prediction) if tag != REVIEW]
        prediction["tags"] = [*tags, taken_into(self.own.boxes)]

    def _retire(self, sample: Document, stored: Document) -> None:
        """Keeps a label of the source from being offered again."""
        if stored.get("fix"):
            labels_in(sample[self.source.boxes]).remove(stored)
        else:
            self.mark_as_taken(stored)

    def _classify(self, sample: Document, label: Document) -> Outcome:
        """Only a class that somebody has accepted overrules the user's own."""
        own = sample.get(self.own.boxes)
        if own and (own.get("label") == label["label"] or ACCEPTED not in tags_of(label)):
            return Outcome.KNOWN
        sample[self.own.boxes] = self._as_own(label)
        return Outcome.CHANGED if own else Outcome.ADDED

    def _add(self, sample: Document, box: Document, added_ids: set[ObjectId]) -> Outcome:
        # The model has told its own neighbouring boxes apart already.
        own_boxes = boxes_in(sample.get(self.own.boxes))
        if _is_among(box, [own for own in own_boxes if own["_id"] not in added_ids]):
            return Outcome.KNOWN
        self._copy(sample, box, added_ids)
        return Outcome.ADDED

    def _add_to_track(self, sample: Document, box: Document, added_ids: set[ObjectId]) -> Outcome:
        """A box on another track is another object, however much the two overlap just here."""
        own_boxes = boxes_in(sample.get(self.own.boxes))
        has_track = any(track_id(own, "") == track_id(box, "") for own in own_boxes)
        loose = [own for own in own_boxes if not (track_id(own, "") or own["_id"] in added_ids)]
        if has_track or _is_among(box, loose):
            return Outcome.KNOWN

        self._copy(sample, box, added_ids)
        note_places(sample[self.own.boxes])
        return Outcome.ADDED

    def _copy(self, sample: Document, box: Document, added_ids: set[ObjectId]) -> None:
        added = self._as_own(box)
        _append(sample, self.own.boxes, "Detections", added)
        added_ids.add(added["_id"])

        for outline in labels_in(sample.get(self.source.polygons)):
            if outline.get(BOX_ID) == str(box["_id"]):
                copy = self._as_own(outline) | {BOX_ID: str(added["_id"]), "label": box["label"]}
                _append(sample, self.own.polygons, "Polylines", copy)

    def _fix(self, sample: Document, fix: Document) -> Outcome:
        boxes = labels_in(sample.get(self.own.boxes))
        box = next((own for own in boxes if str(own["_id"]) == fix["label_id"]), None)
        if box is None or state_of(box) != fix["was"]:
            return Outcome.OUTDATED

        outlines = labels_in(sample.get(self.own.polygons))
        keypoints = labels_in(sample.get(self.own.keypoints))
        if fix["fix"] == "remove":
            boxes.remove(box)
            for labels in (outlines, keypoints):
                labels[:] = [label for label in labels if label.get(BOX_ID) != fix["label_id"]]
            return Outcome.REMOVED

        box["label"] = fix["label"]
        box["tags"] = [tag for tag in tags_of(box) if tag != fix["issue"]]
        place = tuple(fix["bounding_box"])
        if box["bounding_box"] != fix["bounding_box"] and not shrink_to_mask(box, outlines, place):
            _drop_model_shapes(box, outlines)
        if not box.get("mask"):  # A mask is stretched over its box, and would move with it.
            box["bounding_box"] = fix["bounding_box"]
        for label in (*outlines, *keypoints):
            if label.get(BOX_ID) == fix["label_id"]:
                label["label"] = fix["label"]
        return Outcome.CHANGED

    def _as_own(self, label: Document) -> Document:
        left_out = {*_OF_THE_MODEL, *FIX_ATTRIBUTES, *self.evaluation_attributes}
        copy = {name: value for name, value in label.items() if name not in left_out}

        # A disagreement has a score, but its box is another vendor's.
        is_by_model = label.get("confidence") is not None and label.get("issue") != "disagreement"
        tags = [MODEL_LABELLED] if is_by_model else []
        if CORRECTED in tags_of(label):
            tags.append(CORRECTED)
        return copy | {"_id": ObjectId(), "tags": tags}


def _drop_model_shapes(box: Document, outlines: list[Document]) -> None:
    """Takes off what `segment` gave a box, in place."""
    (bare_box,), outlines[:] = without_model_shapes([box], outlines)
    for name in box.keys() - bare_box.keys():
        del box[name]


def _is_among(box: Document, others: list[Document]) -> bool:
    places = [as_labelled(other).box for other in others]
    for other, overlap in zip(others, overlaps([as_labelled(box).box], places)[0], strict=True):
        is_same_class = other.get("label") == box["label"]
        if overlap > (_SAME_OBJECT_OVERLAP if is_same_class else _SAME_BOX_OVERLAP):
            return True
    return False


def _append(sample: Document, field: str, kind: str, label: Document) -> None:
    stored = sample.get(field) or {"_cls": kind}
    sample[field] = stored | {kind.lower(): [*labels_in(stored), label]}
