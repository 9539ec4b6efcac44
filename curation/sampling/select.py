"""Picks the images that are most worth labelling."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

import fiftyone as fo
import numpy as np
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import InvalidInputError
from agenticvision.curation.cameras.verdicts import faults_among
from agenticvision.curation.labels.tasks import DetectTask
from agenticvision.curation.quality.rating import Rating
from agenticvision.curation.quality.score_quality import scoring_tasks
from agenticvision.curation.sampling.diversity import pick_varied
from agenticvision.curation.search.embedding import EmbedTask
from agenticvision.engine.edit import edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.reports import Report, counted
from agenticvision.engine.runner import finished_samples, run_tasks
from agenticvision.engine.step import step
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.fields import AUTO_LABELS_FIELD, PARENT_FIELD, SCORE_FIELD, Role
from agenticvision.storage.label_states import LabelState, LabelStates
from agenticvision.storage.labels import labels_in, names_in, tags_of
from agenticvision.storage.regions import IgnoredRegions
from agenticvision.storage.samples import read_samples
from agenticvision.storage.schema import NAMED_LABELS, require_field
from agenticvision.storage.vectors import VectorStore
from agenticvision.storage.views import image_view, sample_ids
from agenticvision.vision.pixels import Floats

_SHORTLIST_FACTOR = 3  # A detector is too slow to be asked about every frame.
_SHORTLIST_FIELD = "selection_predictions"
_SHORTLIST_CONFIDENCE = 0.3
_FAIR_QUALITY = 40


@dataclass
class Selection(Report):
    """What `select` picked.

    Attributes:
        ids: The chosen samples, the most valuable first.
        tag: The tag that they were given.

    Example:
        selection = agv.select(dataset, 2)
        print(selection.view.values("filepath"))
    """

    ids: list[str] = field(default_factory=list)
    tag: str = ""

    @property
    def view(self) -> fo.DatasetView:
        """The chosen samples, in order."""
        return self.dataset.select(self.ids, ordered=True)

    def to_show(self) -> fo.DatasetView:
        return self.view

    def summary(self) -> list[str]:
        return [f"{self.dataset.name}: tagged {counted(len(self.ids), 'sample')} as {self.tag}."]


class _Image(NamedTuple):
    """A readable original. `classes` has one for each label, or is None unless it is labelled."""

    id: ObjectId
    hash: str
    quality: float
    classes: list[str] | None


class _Prediction(NamedTuple):
    name: str | None
    confidence: float


@step(
    "Select what to label",
    effects=Effect.CHANGES_DATA | Effect.ADDS_RESULTS | Effect.TAKES_TIME,
)
def select(
    samples: SampleCollection,
    count: Annotated[int, Field(ge=1, description="How many images to pick")],
    tag: Annotated[str, Field(min_length=1, description="The tag that they get")] = "to_label",
    field: Annotated[str, Field(description="The field with the labels so far")] = "ground_truth",
    predictions: Annotated[
        str, Field(description="A model's labels; without them, DETR looks at a shortlist")
    ] = AUTO_LABELS_FIELD,
) -> Selection:
    """Tags the images most worth labelling: varied ones, with rare classes, that a model doubts.

    It picks among the unlabelled and partly labelled images, or among all if there are none. It
    passes over those with a camera fault. The tag is taken off any others in the view, under a
    version.

    Returns:
        The chosen samples, the most valuable first.

    Raises:
        NotFoundError: If `field` or `predictions` is given, and holds no labels.
        InvalidInputError: If the view has no readable image but augmented copies.

    Example:
        selection = agv.select(dataset, 2)
        print(selection.ids)
    """
    dataset = dataset_of(samples)
    view = image_view(samples)
    for name in {field, predictions} - {"ground_truth", AUTO_LABELS_FIELD}:
        require_field(dataset, name, *NAMED_LABELS)

    ids = sample_ids(view)
    tagged_ids = set(sample_ids(dataset.match_tags(tag))).intersection(ids)
    embed = EmbedTask.for_dataset(dataset)
    run = run_tasks(view, [*scoring_tasks(Rating.of(dataset)), embed], "Looking", ids)
    images = _without_faults(dataset, _read_images(run, ids, field))
    picked_ids = _pick(dataset, images, embed.store, predictions, count)

    edit_of(samples).record(count=count, tag=tag, predictions=predictions)
    report = Selection(dataset, skipped=run.skipped, ids=list(map(str, picked_ids)), tag=tag)
    _move_tag(tagged_ids, set(picked_ids), report)
    report.unchanged = run.processed + run.unchanged - report.processed
    return report


def _read_images(run: Report, ids: Sequence[ObjectId], field: str) -> list[_Image]:
    states = LabelStates(run.dataset, field)
    images = []
    for sample, file in finished_samples(run, ids, [*states.reads, SCORE_FIELD, PARENT_FIELD]):
        if not sample.get(PARENT_FIELD):
            is_labelled = states.of(sample) is LabelState.LABELLED
            classes = names_in(sample.get(field)) if is_labelled else None
            images.append(_Image(sample["_id"], file.hash, sample[SCORE_FIELD], classes))

    if not images:
        raise InvalidInputError("None of these is a readable image that is not an augmented copy.")
    return images


def _without_faults(dataset: fo.Dataset, images: list[_Image]) -> list[_Image]:
    """A card or a turned view is unlike all else, and would be picked first."""
    faulty = faults_among(dataset, [image.id for image in images])
    return [image for image in images if image.id not in faulty] or images


def _pick(
    dataset: fo.Dataset, images: list[_Image], store: VectorStore, predictions: str, count: int
) -> list[ObjectId]:
    candidates = [image for image in images if image.classes is None]
    labelled = [image for image in images if image.classes is not None]
    class_counts = Counter(name for image in labelled for name in image.classes or ())
    if not candidates:
        candidates, labelled = labelled, []

    hashes = [image.hash for image in candidates + labelled]
    vectors, covered = np.split(np.concatenate(list(store.in_pieces(hashes))), [len(candidates)])

    # Blank and ruined frames are unlike everything, and teach nothing.
    weights = np.array([min(image.quality / _FAIR_QUALITY, 1) for image in candidates], np.float32)
    ids = [image.id for image in candidates]

    if not dataset.has_field(predictions):
        shortlist = pick_varied(vectors, covered, weights, _SHORTLIST_FACTOR * count)
        ids = [ids[index] for index in shortlist]
        vectors = vectors[shortlist]
        weights = weights[shortlist]
        predictions = _detect(dataset, ids)

    weights *= _interest(_read_predictions(dataset, ids, predictions), class_counts)
    return [ids[index] for index in pick_varied(vectors, covered, weights, count)]


def _detect(dataset: fo.Dataset, ids: list[ObjectId]) -> str:
    """Returns the field that the detections are in."""
    task = DetectTask(
        confidence=_SHORTLIST_CONFIDENCE,
        field=_SHORTLIST_FIELD,
        role=Role.FINDING,
        regions=IgnoredRegions.of(dataset),
    )
    run_tasks(dataset, [task], "Detecting", ids)
    return task.field


def _read_predictions(
    dataset: fo.Dataset, ids: list[ObjectId], field: str
) -> list[list[_Prediction]]:
    """Returns a list for each id, also for a sample that has been deleted meanwhile."""
    found: dict[ObjectId, list[_Prediction]] = {sample_id: [] for sample_id in ids}
    for sample in read_samples(dataset, ids, [field]):
        for label in labels_in(sample.get(field)):
            found[sample["_id"]].append(
                _Prediction(label.get("label"), label.get("confidence") or 1)
            )
    return list(found.values())


def _interest(by_image: list[list[_Prediction]], labelled: Counter[str]) -> Floats:
    """From 1 to 3: a point for the most doubtful prediction, and one for the rarest class."""
    counts = Counter(name for predictions in by_image for name, _ in predictions)
    counts.update(labelled)
    most = max(counts.values(), default=1)

    interest = []
    for predictions in by_image:
        doubts = [4 * confidence * (1 - confidence) for _, confidence in predictions]
        rarities = [confidence * (1 - counts[name] / most) for name, confidence in predictions]
        interest.append(1 + max(doubts, default=0) + max(rarities, default=0))
    return np.array(interest, np.float32)


def _move_tag(tagged_ids: set[ObjectId], picked_ids: set[ObjectId], report: Selection) -> None:
    """Goes by the samples that had the tag at the start, so that one tagged meanwhile keeps it."""

    def retag(sample: Document) -> None:
        tags = tags_of(sample)
        if sample["_id"] not in picked_ids:
            sample["tags"] = [tag for tag in tags if tag != report.tag]
        elif report.tag not in tags:
            sample["tags"] = [*tags, report.tag]

    report.count(edit_of(report.dataset).update(sorted(tagged_ids ^ picked_ids), ["tags"], retag))
