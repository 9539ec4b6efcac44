"""Measures detectors against a dataset's labels, on original and on restored pixels."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import InvalidInputError, StepFailedError, unknown_name
from agenticvision.curation.augmentation.originals import ancestry
from agenticvision.curation.detectors.matches import scratch_copy, store_matches
from agenticvision.curation.detectors.metrics import (
    CAMERA_FIELD,
    Evaluation,
    Trial,
    match_boxes,
    measure,
)
from agenticvision.curation.labels.auto_label import DetectorName
from agenticvision.curation.labels.concepts import concepts_named, own_classes
from agenticvision.curation.labels.tasks import DetectTask, as_detection, renamed_objects
from agenticvision.curation.quality.tag_degradations import rating_tasks
from agenticvision.curation.restoration.restore import ensure_restored
from agenticvision.curation.training_rule import Include, TrainingImages, training_images
from agenticvision.engine.effects import Effect
from agenticvision.engine.reports import counted, some_of
from agenticvision.engine.runner import finished_samples, run_tasks
from agenticvision.engine.step import step
from agenticvision.engine.task import Item
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.fields import DEGRADATIONS_FIELD, RESTORED_FIELD, Role
from agenticvision.storage.label_states import LabelState
from agenticvision.storage.labels import labels_in
from agenticvision.storage.models import Model, detector_name, owner_of
from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.schema import Media, require_field
from agenticvision.storage.selections import select_ids
from agenticvision.storage.splits import in_splits
from agenticvision.storage.views import has_samples, image_view, label_path, sample_ids
from agenticvision.vision.any_detector import load_uncalibrated
from agenticvision.vision.detection.found import FoundObject
from agenticvision.vision.detection.hub import DETR

_LOWEST_CONFIDENCE = 0.05  # mAP ranks detections, so even doubtful ones count.


@step("Evaluate detectors", effects=Effect.ADDS_RESULTS | Effect.WRITES_FILES | Effect.TAKES_TIME)
def evaluate(
    samples: SampleCollection,
    models: Annotated[
        list[DetectorName] | None,
        Field(description="Detectors, as auto_label takes them; DETR by default"),
    ] = None,
    media: Annotated[
        list[Media] | None,
        Field(description="The pixels to detect in; both if the dataset has been restored"),
    ] = None,
    field: Annotated[str, Field(description="The field with the true boxes")] = "ground_truth",
    aliases: Annotated[
        dict[str, str] | None,
        Field(description="Your name for a model's class where they differ, such as boat=ship"),
    ] = None,
    include: Include = None,
) -> Evaluation:
    """Gives detectors' mAP by class, camera and degradation, on original and restored pixels.

    Unlabelled and partly labelled images are left out. With a model from `train` among them, all
    are measured on the test split, less any image that one was trained on. Each result is also
    stored as a FiftyOne evaluation, which notes its matches on the boxes.

    Returns:
        A result for each model and each kind of pixels.

    Raises:
        NotFoundError: If `field` holds no boxes, or a model or an aliased class is unknown.
        InvalidInputError: If there is no box to measure against, or a model knows none of them.
        StepFailedError: If no image could be used.

    Example:
        print(agv.evaluate(dataset))
    """
    dataset = dataset_of(samples)
    trained = [model for model in map(owner_of, models or ()) if model]
    images, notes = _unseen_by(trained, image_view(samples))
    chosen = _labelled(images, field, include)
    labelled = chosen.view
    ids = sample_ids(labelled)

    true_classes = labelled.distinct(label_path(labelled, field))
    if not media:
        media = ["original", "restored"] if dataset.has_field(RESTORED_FIELD) else ["original"]
    tasks = _tasks_for(models or [DETR.name], media, true_classes, aliases or {})

    if "restored" in media:
        ensure_restored(labelled)
    run = run_tasks(labelled, [*rating_tasks(dataset), *tasks], "Detecting", ids)
    usable_ids = [sample["_id"] for sample, _ in finished_samples(run, ids)]
    if not usable_ids:
        raise StepFailedError(f"No image could be used; {': '.join(run.skipped[0])}.")

    report = Evaluation(**vars(run), notes=[*notes, *chosen.notes])
    titles = {model.weights: f"model {model.number}" for model in trained}
    trials = [task.trial(titles.get(task.detector, task.detector), field) for task in tasks]
    _run_trials(select_ids(dataset, usable_ids), field, trials, report)
    for trial in trials:
        report.unknown_classes[trial.model] = sorted(set(true_classes) - set(trial.classes))
    return report


class _PredictTask(DetectTask):
    """Takes a model's boxes as they come, with none merged."""

    def __init__(
        self, model: str, names: dict[str, str], media: Media, reuses_original: bool
    ) -> None:
        """`names` has the user's name for each of the model's classes that counts."""
        stem = re.sub(r"[^a-zA-Z0-9]+", "_", Path(model).stem)
        prefix = f"eval_{stem}_{fingerprint(model)[:4]}"
        field = f"{prefix}_{media}_labels"
        super().__init__(model, (), _LOWEST_CONFIDENCE, field, media, role=Role.FINDING)

        self.detector = model
        self.names = names
        self.evaluation_key = f"{prefix}_{media}"
        self.original_field = f"{prefix}_original_labels" if reuses_original else None
        self.recipe["names"] = sorted(names.items())

    def trial(self, title: str, truth: str) -> Trial:
        classes = sorted(set(self.names.values()))
        return Trial(title, self.media, self.evaluation_key, truth, classes)

    def labels_for(self, item: Item) -> Document:
        was_left_alone = self.media == "restored" and not self.restored_path(item)
        if was_left_alone and self.original_field:
            found = [
                FoundObject(box["label"], box["confidence"], box["bounding_box"])
                for box in labels_in(item[self.original_field])
            ]
        else:
            detector = load_uncalibrated(self.detector)  # So that all lose the same tail of boxes.
            found = detector.detect(self.pixels_of(item), _LOWEST_CONFIDENCE)
            found = renamed_objects(found, self.names)
        return {self.field: fo.Detections(detections=list(map(as_detection, found)))}


def _unseen_by(
    trained: list[Model], images: SampleCollection
) -> tuple[SampleCollection, list[str]]:
    """Returns the images on which these models can be measured fairly, and notes that say so."""
    if not trained:
        return images, []

    notes = []
    for split in ("test", "val"):
        if has_samples(in_splits(images, split)):
            images = in_splits(images, split)
            notes.append(f"Measured on the {split} split.")
            break

    seen_hashes = set().union(*(model.images_trained_on() for model in trained))
    seen_ids = {sample["_id"] for sample, hashes in ancestry(images) if hashes & seen_hashes}
    if not seen_ids:
        return images, notes

    unseen_ids = [sample_id for sample_id in sample_ids(images) if sample_id not in seen_ids]
    if not unseen_ids:
        raise InvalidInputError("A model was trained on all of these images; give it others.")
    notes.append(f"Left out {counted(len(seen_ids), 'image')} that a model was trained on.")
    return select_ids(images, unseen_ids), notes


def _labelled(images: SampleCollection, field: str, include: Include) -> TrainingImages:
    """A model that finds an object whose label is missing would be charged with a mistake."""
    require_field(images, field, fo.Detections)
    chosen = training_images(images, field, include)
    if chosen.left_out.get(LabelState.PARTLY_LABELLED):
        chosen.require_any()
    if not chosen.view.count(f"{field}.detections"):
        raise InvalidInputError(f"These samples have no boxes in {field} to measure against.")
    return chosen


def _tasks_for(
    models: Sequence[DetectorName],
    media: Sequence[Media],
    true_classes: list[str],
    aliases: Mapping[str, str],
) -> list[_PredictTask]:
    """The original pixels come first, since an image that was left alone reuses their boxes."""
    for name in aliases.values():
        if name not in true_classes:
            raise unknown_name("labelled class", name, true_classes)

    tasks = []
    for model in dict.fromkeys(map(detector_name, models)):
        names = _class_names(model, true_classes, aliases)
        for pixels in sorted(set(media)):
            tasks.append(_PredictTask(model, names, pixels, reuses_original="original" in media))
    return tasks


def _class_names(model: str, true_classes: list[str], aliases: Mapping[str, str]) -> dict[str, str]:
    """Maps the model's classes to the user's."""
    model_classes = load_uncalibrated(model).classes
    names = own_classes(concepts_named(true_classes), model_classes)

    paired = {theirs.lower(): ours for theirs, ours in aliases.items()}
    names |= {name: paired[name.lower()] for name in model_classes if name.lower() in paired}
    if not names:
        raise InvalidInputError(
            f"{model} has none of the labelled classes ({some_of(true_classes)}); "
            "pair them up with aliases, such as boat=ship."
        )
    return names


def _run_trials(
    samples: SampleCollection, field: str, trials: list[Trial], report: Evaluation
) -> None:
    fields = [field, DEGRADATIONS_FIELD, CAMERA_FIELD, *(trial.predictions for trial in trials)]
    with scratch_copy(samples, fields) as copy:
        for trial in trials:
            view = trial.view_of(copy)
            matches = match_boxes(view, trial, trial.key)
            report.results.append(measure(view, trial, matches))
            report.skipped += store_matches(samples, copy, trial, matches)
