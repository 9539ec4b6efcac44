"""The one rule of `split`, `augment`, `export` and `train`: only labelled images are training data.

A detector learns every object without a box as background, so an image whose labels are missing or
unfinished does harm. So does one in which `check_cameras` has found the camera at fault.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Literal

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import InvalidInputError
from agenticvision.engine.reports import counted
from agenticvision.storage.conflicts import in_conflict
from agenticvision.storage.database import dataset_of
from agenticvision.storage.faults import faulty_ids
from agenticvision.storage.fields import PARENT_FIELD
from agenticvision.storage.label_states import LabelState, LabelStates, image_ids
from agenticvision.storage.selections import select_ids
from agenticvision.storage.views import read_view, sample_ids

Include = Annotated[
    list[Literal["partly_labelled", "unlabelled", "camera_fault"]] | None,
    Field(description="Also take such images; by default only sound, labelled ones are taken"),
]

CAMERA_FAULT = "camera_fault"
"""The one reason for leaving an image out that is no state of its labels."""


@dataclass(frozen=True)
class TrainingImages:
    """Those of some samples that are training data.

    Attributes:
        view: The samples to use. It hides the same labels, or holds the same kind of patches, as
            the view that was given.
        left_out: How many images were left out, by the name of their state or as `CAMERA_FAULT`.
        included: How many images are in `view` although they are not labelled, likewise.
        has_labels: False if the dataset has no labels at all in the field. Nothing is then left
            out, and no image is known to be background.
        is_empty: Whether there were images, and all were left out.
        conflicts: How many were left out because delivered labels wait beside theirs.
    """

    view: SampleCollection
    left_out: dict[str, int]
    included: dict[str, int]
    has_labels: bool = True
    is_empty: bool = False
    conflicts: int = 0

    @property
    def notes(self) -> list[str]:
        """The sentences for a report. There are none if every image is labelled."""
        notes = []
        if self.left_out:
            notes.append(f"Left out {_in_words(self.left_out)}; {self._remedy}.")
        if self.conflicts:
            notes.append(f"{self._conflict_remedy}.")

        waiting = self.included.get(LabelState.PARTLY_LABELLED)
        if self.has_labels and self.included:
            risk = "an object without a label counts as background"
            notes.append(f"Included {_in_words(self.included)}, in which {risk}.")
        elif waiting:
            notes.append(
                f"No image has labels yet; the predictions on {counted(waiting, 'image')} "
                "wait for accept_labels."
            )
        return notes

    def require_any(self) -> None:
        """Refuses to go on if every image was left out."""
        if self.is_empty and set(self.left_out) == {CAMERA_FAULT}:
            raise InvalidInputError(f"There are only {_in_words(self.left_out)}; {self._remedy}.")
        if self.is_empty:
            advice = "Finish their labels or call set_label_state"
            raise InvalidInputError(
                f"No image here is labelled: there are only {_in_words(self.left_out)}. "
                f"{self._conflict_remedy if self.conflicts else advice}; otherwise {self._remedy}."
            )

    @property
    def _conflict_remedy(self) -> str:
        return f"Call settle_conflicts for the {counted(self.conflicts, 'image')} in conflict"

    @property
    def _remedy(self) -> str:
        return f"include={list(self.left_out)} takes them"


def training_images(
    samples: SampleCollection, field: str, include: Iterable[str] | None = None
) -> TrainingImages:
    """Applies the rule to a dataset, a view or patches. It writes nothing.

    The states are those of the stored samples, whatever the view hides. An augmented copy is left
    out with its original.

    Args:
        samples: What the step was given.
        field: The field of labels, which need not exist.
        include: The states that pass besides `labelled`, and `CAMERA_FAULT` if that does.
    """
    states = LabelStates(dataset_of(samples), field)
    has_labels = states.has_labels()
    passing = {LabelState.LABELLED.value, *(include or ())}
    if not has_labels:
        passing |= {state.value for state in LabelState}

    reasons = {key: state.value for key, state in states.unfinished().items()}
    if CAMERA_FAULT not in passing:
        reasons |= dict.fromkeys(faulty_ids(states.dataset), CAMERA_FAULT)
    if not reasons:
        return TrainingImages(samples, {}, {}, has_labels)
    _pass_to_copies(states.dataset, reasons)

    kept_ids = []
    found: dict[ObjectId, str] = {}
    for item_id, image_id in image_ids(samples):
        reason = reasons.get(image_id)
        if reason:
            found[image_id] = reason
        if reason is None or reason in passing:
            kept_ids.append(item_id)

    counts = sorted(Counter(found.values()).items())
    left_out = {reason: count for reason, count in counts if reason not in passing}
    included = {reason: count for reason, count in counts if reason in passing}
    if not left_out:
        return TrainingImages(samples, {}, included, has_labels)

    conflict_ids = sample_ids(in_conflict(states.dataset, states.fields.labels))
    conflicts = sum(key in found and found[key] not in passing for key in conflict_ids)
    view = select_ids(samples, kept_ids)
    return TrainingImages(view, left_out, included, is_empty=not kept_ids, conflicts=conflicts)


def reason_in_words(reason: str) -> str:
    """Returns the words that follow a count of images, such as "partly labelled"."""
    return "with a camera fault" if reason == CAMERA_FAULT else reason.replace("_", " ")


def _pass_to_copies(dataset: fo.Dataset, reasons: dict[ObjectId, str]) -> None:
    """A copy is no more fit to train on than its original is now known to be."""
    if dataset.has_sample_field(PARENT_FIELD):
        for copy in read_view(dataset.exists(PARENT_FIELD), [PARENT_FIELD]):
            parent = copy[PARENT_FIELD]
            if ObjectId.is_valid(parent) and ObjectId(parent) in reasons:
                reasons.setdefault(copy["_id"], reasons[ObjectId(parent)])


def _in_words(counts: dict[str, int]) -> str:
    return " and ".join(_images_with(reason, count) for reason, count in counts.items())


def _images_with(reason: str, count: int) -> str:
    if reason == CAMERA_FAULT:
        return f"{counted(count, 'image')} {reason_in_words(reason)}"
    return counted(count, f"{LabelState(reason).words} image")
