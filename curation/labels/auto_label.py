"""Labels objects or whole images with a model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import InvalidInputError
from agenticvision.curation.labels.concepts import Classes, concepts_for, with_examples
from agenticvision.curation.labels.review import awaiting_review, save_review_view
from agenticvision.curation.labels.tasks import ClassifyTask, DetectTask, task_key
from agenticvision.curation.restoration.restore import ensure_restored
from agenticvision.engine.edit import edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.reports import Report, counted
from agenticvision.engine.runner import run_tasks
from agenticvision.engine.step import step
from agenticvision.storage.database import dataset_of
from agenticvision.storage.fields import AUTO_LABELS_FIELD, Role, role_of
from agenticvision.storage.labels import ACCEPTED, REJECTED
from agenticvision.storage.models import Model, detector_name
from agenticvision.storage.regions import IgnoredRegions
from agenticvision.storage.sample_state import STATE_FIELD
from agenticvision.storage.schema import NAMED_LABELS, Media
from agenticvision.storage.selections import select_ids
from agenticvision.storage.views import has_samples, image_view, label_path, sample_ids
from agenticvision.vision.any_detector import load_detector

DetectorName = str | Path | int | Model


@dataclass
class LabellingReport(Report):
    """What `auto_label` did.

    Attributes:
        labels: How many labels these samples now have in the field.
        uncertain: How many of those await review.
        review_view: The name of the saved view that shows all that await review.

    Example:
        report = agv.auto_label(dataset, ["boat"])
        print(report.uncertain, "of", report.labels, "wait in", report.review_view)
    """

    labels: int = 0
    uncertain: int = 0
    review_view: str = ""

    def summary(self) -> list[str]:
        line = counted(self.labels, "label")
        if self.uncertain:
            line += f"; {self.uncertain} wait in the saved view {self.review_view!r}"
        return self.led_by(f"{line}.")


@step(
    "Label objects",
    effects=Effect.ADDS_RESULTS | Effect.WRITES_FILES | Effect.TAKES_TIME,
    for_video="track",
)
def auto_label(
    samples: SampleCollection,
    classes: Annotated[
        Classes | None,
        Field(description='In plain words, such as "sailboat" or "swimmer: a person in the water"'),
    ] = None,
    model: Annotated[
        DetectorName | None,
        Field(description="A Hugging Face or YOLO name or file, or a trained model's number"),
    ] = None,
    confidence: Annotated[
        float | None,
        Field(ge=0, le=1, description="The lowest to keep; by default it suits the model"),
    ] = None,
    field: Annotated[
        str, Field(description="The field to write the labels to")
    ] = AUTO_LABELS_FIELD,
    *,
    examples: Annotated[
        str | SampleCollection | None,
        Field(description="A field of boxes that show what the classes look like"),
    ] = None,
    tile: Annotated[
        int | None, Field(ge=128, description="Also look in tiles of this side, for small objects")
    ] = None,
    media: Annotated[Media, Field(description="Which pixels to look at")] = "original",
    whole_images: Annotated[
        bool, Field(description="Give each image one of the classes, instead of boxes")
    ] = False,
) -> LabellingReport:
    """Finds objects of any classes that are named, and writes them to a field of their own.

    Uncertain ones are tagged `review`, and shown in a saved view. If you label again, your tags
    pass to the new boxes of the same objects, and the boxes that you drew stay. Only
    `accept_labels` changes your own labels. An image that is labelled stays so, and one on which
    nothing is found stays unlabelled.

    Returns:
        How many labels there are, and how many of them await review.

    Raises:
        InvalidInputError: If `field` holds people's labels, or the arguments do not go together.
        NotFoundError: If the model does not know a class, and cannot be told of new ones.
        WeightsUnavailableError: If the model cannot be had.

    Example:
        report = agv.auto_label(dataset, ["boat", "swimmer: a person in the water"])
        print(report)
    """
    dataset = dataset_of(samples)
    images = image_view(samples)
    if field == "ground_truth" or _holds_own_labels(dataset, field):
        raise InvalidInputError(f"auto_label never writes to {field}; choose another field.")

    detector = None if model is None else detector_name(model)
    concepts = concepts_for(classes or [])
    if examples is not None and (detector or whole_images or not concepts):
        raise InvalidInputError("Example boxes need classes, and no model or whole_images.")
    if whole_images and (detector or tile or len(concepts) < 2):
        raise InvalidInputError("whole_images needs two classes or more, and no model or tile.")

    ids = sample_ids(images)
    if examples is not None:
        concepts = with_examples(concepts, examples, dataset)

    task: ClassifyTask | DetectTask
    if whole_images:
        task = ClassifyTask(concepts, confidence, field, media)
    else:
        regions = IgnoredRegions.of(dataset)
        task = DetectTask(detector, concepts, confidence, field, media, tile, regions=regions)
        if detector and load_detector(detector).gives_outlines:
            task.write_outlines()

    if _holds_verdicts(dataset, field):
        edit_of(samples).keep_version()
    if media == "restored":
        task.load()  # A model that cannot be had must fail before anything is restored.
        ensure_restored(images)
    report = LabellingReport(**vars(run_tasks(images, [task], "Labelling", ids)))

    if dataset.has_field(field):
        labelled = select_ids(dataset, ids)
        names = label_path(dataset, field)
        report.labels = labelled.count(names)
        report.uncertain = awaiting_review(labelled, field).count(names)
        report.review_view = save_review_view(dataset, field)
    return report


def _holds_labels(dataset: fo.Dataset, field: str) -> bool:
    return field in dataset.get_field_schema(embedded_doc_type=NAMED_LABELS)


def _holds_own_labels(dataset: fo.Dataset, field: str) -> bool:
    """Labels that we did not write, and that have no confidence, are people's."""
    if not _holds_labels(dataset, field):
        return False
    if role_of(dataset.get_field(field)) is Role.LABELS:  # Its images may all be checked and empty.
        return True
    not_ours = dataset.match({f"{STATE_FIELD}.done.{task_key(field)}": {"$exists": False}})
    named = not_ours.count(label_path(dataset, field, "label"))
    scored = not_ours.count(label_path(dataset, field, "confidence"))
    return bool(named > scored)


def _holds_verdicts(dataset: fo.Dataset, field: str) -> bool:
    if not _holds_labels(dataset, field):
        return False
    tags = label_path(dataset, field, "tags")
    return has_samples(dataset.match({tags: {"$in": [ACCEPTED, REJECTED]}}))
