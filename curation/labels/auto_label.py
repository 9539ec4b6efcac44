"""Labels objects or whole images with a model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import AgenticVisionError
from agenticvision.curation.labels.concepts import Classes, concepts_for, with_examples
from agenticvision.curation.labels.review import (
    ACCEPTED,
    REJECTED,
    awaiting_review,
    save_review_view,
)
from agenticvision.curation.labels.tasks import ClassifyTask, DetectTask
from agenticvision.curation.restoration.restore import ensure_restored
from agenticvision.engine.effects import Effect
from agenticvision.engine.reports import Report, counted
from agenticvision.engine.runner import run_tasks
from agenticvision.engine.step import step
from agenticvision.storage import database
from agenticvision.storage.fields import AUTO_LABELS_FIELD
from agenticvision.storage.history import History
from agenticvision.storage.models import Model, detector_name
from agenticvision.storage.sample_state import STATE_FIELD
from agenticvision.storage.schema import NAMED_LABELS, Media
from agenticvision.storage.selections import select_ids
from agenticvision.storage.views import image_view, label_path
from agenticvision.vision.detection.loading import load_detector

DetectorName = str | Path | int | Model


@dataclass
class LabellingReport(Report):
    """`uncertain` of the `labels` in these samples wait in the saved view `review_view`."""

    labels: int = 0
    uncertain: int = 0
    review_view: str = ""

    def summary(self) -> list[str]:
        review = f"; {self.uncertain} wait in the saved view {self.review_view!r}"
        labels = counted(self.labels, "label")
        return [*super().summary(), f"{labels}{review if self.uncertain else ''}."]


@step("Label objects", effects=Effect.ADDS_RESULTS | Effect.TAKES_TIME)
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

    Uncertain ones go to a review view. Only `accept_labels` changes your own labels.
    """
    dataset, images = database.dataset_of(samples), image_view(samples)
    if field == "ground_truth" or _holds_own_labels(dataset, field):
        raise AgenticVisionError(f"auto_label never writes to {field}; choose another field.")
    name = None if model is None else detector_name(model)
    concepts = concepts_for(classes or [])
    if examples is not None and (name or whole_images or not concepts):
        raise AgenticVisionError("Example boxes need classes, and no model or whole_images.")
    if whole_images and (name or tile or len(concepts) < 2):
        raise AgenticVisionError("whole_images needs two classes or more, and no model or tile.")
    if examples is not None:
        concepts = with_examples(concepts, examples, dataset)
    task: ClassifyTask | DetectTask
    if whole_images:
        task = ClassifyTask(concepts, confidence, field, media)
    else:
        task = DetectTask(name, concepts, confidence, field, media, tile)
        if name and load_detector(name).gives_outlines:
            task.with_outlines()
    ids = images.values("_id")
    if media == "restored":
        task.load()  # Before anything is written.
        ensure_restored(images)
    is_filled = field in dataset.get_field_schema(embedded_doc_type=NAMED_LABELS)
    reviewed = is_filled and {ACCEPTED, REJECTED} & {*dataset.count_label_tags(field)}
    report = LabellingReport(**vars(run_tasks(images, [task], "Labelling", ids)))
    if reviewed and report.saved_version:
        History(dataset).keep(report.saved_version)
    if dataset.has_field(field):
        path = label_path(dataset, field)
        report.labels = select_ids(dataset, ids).count(path)
        report.uncertain = select_ids(awaiting_review(dataset, field), ids).count(path)
        report.review_view = save_review_view(dataset, field)
    return report


def _holds_own_labels(dataset: fo.Dataset, field: str) -> bool:
    """Labels that we did not write, and that have no confidence, are people's."""
    if field not in dataset.get_field_schema(embedded_doc_type=NAMED_LABELS):
        return False
    theirs = dataset.match({f"{STATE_FIELD}.done.labels:{field}": {"$exists": False}})
    named, scored = (label_path(dataset, field, key) for key in ("label", "confidence"))
    return bool(theirs.count(named) > theirs.count(scored))
