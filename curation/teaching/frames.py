"""Reads the images of a round, and sorts them by what each may be used for."""

from collections.abc import Iterable
from dataclasses import dataclass

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.cameras.verdicts import faults_among
from agenticvision.curation.detectors.examples import truth_in
from agenticvision.engine.reports import Skipped
from agenticvision.engine.runner import finished_samples, run_tasks
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.faults import faulty_ids
from agenticvision.storage.fields import PARENT_FIELD
from agenticvision.storage.label_states import LabelState, LabelStates
from agenticvision.storage.labels import ACCEPTED, MODEL_LABELLED, REJECTED, labels_in, tags_of
from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.selections import select_ids
from agenticvision.storage.splits import GAP_TAG, split_of
from agenticvision.storage.views import read_view
from agenticvision.vision.learning.examples import Example, Truth


@dataclass(frozen=True)
class Frame:
    """A readable image that is no augmented copy.

    Attributes:
        truth: None unless it is labelled in full.
        place: Its split, or the gap between two.
        rank: Orders frames at random, and alike in every round.
        is_unchecked: Whether its labels are a model's, which were accepted unseen.
    """

    id: ObjectId
    path: str
    hash: str
    truth: Truth | None
    place: str
    rank: str
    is_unchecked: bool

    @property
    def example(self) -> Example:
        return Example(self.path, self.hash, self.truth)

    @property
    def may_be_trained_on(self) -> bool:
        return self.place not in ("val", "test", GAP_TAG)

    @property
    def may_be_aside(self) -> bool:
        return self.place not in ("test", GAP_TAG)


@dataclass(frozen=True)
class Frames:
    """The frames of a round, by their rank.

    Attributes:
        labelled: Those that may be trained on or kept aside.
        unfinished: Those that wait for labels.
        unread: How many more wait, which were too many for this round.
    """

    labelled: list[Frame]
    unfinished: list[Frame]
    unread: int
    skipped: list[Skipped]


def read_frames(
    images: SampleCollection, field: str, most_unfinished: int, first: set[ObjectId], seed: int
) -> Frames:
    """Reads all labelled images, and so many of the others, beginning with those in `first`.

    Labels are read as they are stored. A box that the view hides would become background. Images
    with a camera fault are left out.
    """
    dataset = dataset_of(images)
    states = LabelStates(dataset, field)
    unfinished = states.unfinished()

    marked = faulty_ids(dataset)
    ranks = {
        sample["_id"]: fingerprint(seed, sample["filepath"])
        for sample in read_view(images, ["filepath", PARENT_FIELD])
        if not (sample.get(PARENT_FIELD) or sample["_id"] in marked)
    }
    waiting = sorted(ranks.keys() & unfinished, key=lambda key: (key not in first, ranks[key]))
    # A card or a turned view is unlike all else, and would be picked first.
    faults = faults_among(dataset, waiting[:most_unfinished])
    ids = sorted({*ranks.keys() - unfinished, *waiting[:most_unfinished]} - faults.keys())
    if not ids:
        return Frames([], [], 0, [])
    run = run_tasks(select_ids(dataset, ids), [], "Reading images", ids)

    frames = []
    for sample, file in finished_samples(run, ids, ["tags", *states.reads]):
        is_labelled = states.of(sample) is LabelState.LABELLED
        if is_labelled or not _waits_for_a_delivery(states, sample):
            truth = truth_in(sample.get(field)) if is_labelled else None
            tags = tags_of(sample)
            place = GAP_TAG if GAP_TAG in tags else split_of(tags)
            key = sample["_id"]
            is_unchecked = is_labelled and _is_unchecked(states, sample)
            frames.append(
                Frame(key, sample["filepath"], file.hash, truth, place, ranks[key], is_unchecked)
            )

    frames.sort(key=lambda frame: frame.rank)
    return Frames(
        labelled=[frame for frame in frames if frame.truth and frame.may_be_aside],
        unfinished=[frame for frame in frames if not frame.truth],
        unread=max(len(waiting) - most_unfinished, 0),
        skipped=run.skipped,
    )


def ids_of(frames: Iterable[Frame]) -> set[ObjectId]:
    return {frame.id for frame in frames}


def labels_of(frames: Iterable[Frame]) -> list[str]:
    """Returns the class of each box on the labelled ones."""
    return [label for frame in frames if frame.truth for label in frame.truth.labels]


def _is_unchecked(states: LabelStates, sample: Document) -> bool:
    own = labels_in(sample.get(states.fields.labels))
    if not own or not all(MODEL_LABELLED in tags_of(box) for box in own):
        return False

    predictions = (box for name in states.fields.predictions for box in labels_in(sample.get(name)))
    has_verdict = any({ACCEPTED, REJECTED}.intersection(tags_of(box)) for box in predictions)
    return not (has_verdict or states.record_of(sample).mark)


def _waits_for_a_delivery(states: LabelStates, sample: Document) -> bool:
    """Correcting a model's boxes would neither settle a conflict nor read the unread shapes."""
    is_in_conflict = any(sample.get(name) is not None for name in states.fields.conflicts)
    return is_in_conflict or states.record_of(sample).has_unread_shapes
