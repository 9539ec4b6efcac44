"""Problems with the labels. None of them takes a look at the pixels."""

from collections import defaultdict
from collections.abc import Iterator

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.augmentation.following import stale_copies, summary_of
from agenticvision.curation.checking.problems import Problem
from agenticvision.curation.labels.class_gaps import find_class_gaps
from agenticvision.curation.labels.misshapen_boxes import find_misshapen_boxes
from agenticvision.curation.ontology.names import letters
from agenticvision.engine.reports import counted, some_of
from agenticvision.storage.conflicts import in_conflict
from agenticvision.storage.database import dataset_of
from agenticvision.storage.label_states import LabelState, LabelStates
from agenticvision.storage.labels import LabelFields
from agenticvision.storage.selections import select_ids
from agenticvision.storage.views import count_samples, label_path

_NAMES_SHOWN = 3


def unfinished_labels(images: SampleCollection, field: str) -> Iterator[Problem]:
    """Yields the images that `split`, `augment`, `export` and `train` leave out."""
    states = LabelStates(dataset_of(images), field)

    unlabelled = states.view(images, LabelState.UNLABELLED)
    if count := count_samples(unlabelled):
        yield Problem(
            kind="unlabelled",
            count=count,
            text=f"Nobody has labelled {counted(count, 'image')}, which training leaves out.",
            view=unlabelled,
            remedy="auto_label",
            mends_view=True,
            advice="Run auto_label on them, or set_label_state if they show nothing.",
        )

    # Images in conflict are partly labelled too, but they have a problem and a remedy of their own.
    remaining = states.view(images, LabelState.PARTLY_LABELLED)
    remaining = remaining.match({LabelFields(field).conflicts: None})
    for source in (*states.fields.predictions, *states.fields.fixes):
        has_labels = {label_path(dataset_of(images), source): {"$type": "string"}}
        yield from _waiting_for_review(remaining.match(has_labels), field, source)
        remaining = remaining.match({"$nor": [has_labels]})

    if count := count_samples(remaining):
        yield Problem(
            kind="partly_labelled",
            count=count,
            text=f"Some labels are missing from {counted(count, 'image')}, which training "
            "leaves out.",
            view=remaining,
            remedy="set_label_state",
            params={"state": LabelState.LABELLED.value, "field": field},
            mends_view=True,
            advice="Finish their labels, and then mark them with set_label_state.",
        )


def _waiting_for_review(view: SampleCollection, field: str, source: str) -> Iterator[Problem]:
    if count := count_samples(view):
        yield Problem(
            kind="partly_labelled",
            count=count,
            text=f"Labels in {source} wait on {counted(count, 'image')}, which training "
            "leaves out.",
            view=view,
            remedy="accept_labels",
            params={"source": source, "field": field},
            mends_view=True,
            advice="Review them and run accept_labels, or set_label_state if the images are done.",
        )


def conflicts(images: SampleCollection, field: str) -> Iterator[Problem]:
    view = in_conflict(images, field)
    if count := count_samples(view):
        yield Problem(
            kind="conflicting_labels",
            count=count,
            text=f"A delivery disagrees with the labels of {counted(count, 'image')}.",
            view=view,
            remedy="settle_conflicts",
            params={"field": field},
            mends_view=True,
            advice=f"Compare {field} with {LabelFields(field).conflicts}, and run "
            "settle_conflicts.",
        )


def classes_spelt_twice(images: SampleCollection, field: str) -> Iterator[Problem]:
    path = label_path(images, field)
    spellings = defaultdict(list)
    for name in images.distinct(path):
        spellings[letters(name)].append(name)

    groups = [names for names in spellings.values() if len(names) > 1]
    if groups:
        examples = some_of(("/".join(names) for names in groups), _NAMES_SHOWN)
        yield Problem(
            kind="class_spelt_twice",
            count=len(groups),
            text=f"Names that differ only in spelling would be learnt apart: {examples}.",
            view=images.match({path: {"$in": [name for names in groups for name in names]}}),
            remedy="standardize_labels",
            params={"field": field, "apply": True},
            advice="Run standardize_labels.",
        )


def classes_missing_from_batches(images: SampleCollection, field: str) -> Iterator[Problem]:
    for gap in find_class_gaps(images, field):
        yield Problem(
            kind="class_missing_from_batch",
            count=len(gap.classes),
            text=str(gap),
            view=gap.view,
            remedy="auto_label",
            params={"classes": gap.classes},
            mends_view=True,
            advice="Look for them with auto_label, or merge names with standardize_labels. If it "
            "shows none, allow this kind.",
        )


def degenerate_boxes(images: SampleCollection, field: str) -> Iterator[Problem]:
    if dataset_of(images).get_field(field).document_type is not fo.Detections:
        return

    faults = {
        "degenerate": "with no size, or mostly outside the image",
        "sliver": "holding only a sliver of an object on the border",
    }
    for kind, found in find_misshapen_boxes(images, field).items():
        yield Problem(
            kind="degenerate_boxes",
            count=found.count,
            text=f"Found {counted(found.count, 'box')} {faults[kind]}.",
            view=found.view,
            remedy="remove_labels",
            params={"field": field},
            mends_view=True,
            advice="Run remove_labels on them, or find_label_issues for a fix to each.",
        )


def stale_augmented_copies(images: SampleCollection, field: str) -> Iterator[Problem]:
    if stale := stale_copies(images, field):
        yield Problem(
            kind="stale_copies",
            count=len(stale),
            text=" ".join(summary_of(stale)),
            view=select_ids(images, list(stale)),
            remedy="augment",
            params={"field": field, "copies": 0},
            advice="Run augment with copies=0, which only brings them up to date.",
        )
