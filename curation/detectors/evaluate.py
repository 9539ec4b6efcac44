"""Measures detectors against a dataset's labels, on original and on restored pixels."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import AgenticVisionError, unknown_name
from agenticvision.curation.augmentation.originals import ancestry
from agenticvision.curation.detectors.metrics import Evaluation, measure
from agenticvision.curation.labels.auto_label import DetectorName
from agenticvision.curation.labels.concepts import concepts_named, own_classes
from agenticvision.curation.labels.tasks import DetectTask, as_detection
from agenticvision.curation.quality.tag_degradations import rating_tasks
from agenticvision.curation.restoration.restore import ensure_restored
from agenticvision.engine.effects import Effect
from agenticvision.engine.runner import finished_samples, run_tasks
from agenticvision.engine.step import step
from agenticvision.engine.task import Item
from agenticvision.storage import database
from agenticvision.storage.database import Document
from agenticvision.storage.fields import RESTORED_FIELD
from agenticvision.storage.history import History
from agenticvision.storage.labels import labels_in
from agenticvision.storage.models import Model, detector_name, trained_model
from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.schema import Media, require_field
from agenticvision.storage.views import image_view
from agenticvision.vision.detection.found import FoundObject
from agenticvision.vision.detection.hub import DETR
from agenticvision.vision.detection.loading import load_detector

_LOWEST_CONFIDENCE = 0.05  # mAP ranks detections, so even doubtful ones count.


@step("Evaluate detectors", effects=Effect.ADDS_RESULTS | Effect.TAKES_TIME)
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
) -> Evaluation:
    """Gives detectors' mAP by class, camera and degradation, on original and restored pixels.

    Samples whose `field` is empty count as unlabelled, and are left out. With a model from `train`
    among them, all are measured on the test split, less any image that one was trained on.
    """
    trained = [each for each in map(trained_model, models or ()) if each]
    shown = {each.weights: f"model {each.number}" for each in trained}
    samples, notes = _held_out(image_view(samples), trained)
    dataset, labelled = database.dataset_of(samples), _labelled(samples, field)
    ids, truth = labelled.values("_id"), labelled.distinct(f"{field}.detections.label")
    media = media or (
        ["original", "restored"] if dataset.has_field(RESTORED_FIELD) else ["original"]
    )
    detectors = map(detector_name, models or [DETR.name])
    names = {model: _class_names(model, truth, aliases or {}) for model in detectors}
    if "restored" in media:
        ensure_restored(labelled)
    tasks = [
        _Predict(model, names[model], pixels, reuses_original="original" in media)
        for model in names
        for pixels in sorted(set(media))
    ]
    run = run_tasks(labelled, [*rating_tasks(dataset), *tasks], "Detecting", ids)
    done = [str(sample["_id"]) for sample, _ in finished_samples(run, ids)]
    if not done:
        raise AgenticVisionError(f"No image could be used; {': '.join(run.skipped[0])}.")
    History(dataset).ensure_saved("evaluate")  # FiftyOne notes each match on the user's own boxes.
    results = [
        measure(
            dataset.select(done).filter_labels(
                field, fo.ViewField("label").is_in(task.wanted), only_matches=False
            ),
            field,
            task.wanted,
            shown.get(task.detector, task.detector),
            task.media,
            task.evaluation_key,
        )
        for task in tasks
    ]
    unknown = {shown.get(m, m): sorted({*truth} - {*known.values()}) for m, known in names.items()}
    return Evaluation(**vars(run), results=results, unknown_classes=unknown, notes=notes)


def _held_out(images: SampleCollection, trained: list[Model]) -> tuple[SampleCollection, list[str]]:
    if not trained:
        return images, []
    notes = []
    if split := next((name for name in ("test", "val") if len(images.match_tags(name))), None):
        images, notes = images.match_tags(split), [f"Measured on the {split} split."]
    seen = set().union(*(each.images_trained_on() for each in trained))
    if known := [str(sample["_id"]) for sample, hashes in ancestry(images) if hashes & seen]:
        if len(known) == len(images):
            raise AgenticVisionError("A model was trained on all of these images; give it others.")
        notes.append(f"Left out {len(known)} images that a model was trained on.")
    return images.exclude(known), notes


def _labelled(images: SampleCollection, field: str) -> SampleCollection:
    require_field(images, field, fo.Detections)
    if not images.count(f"{field}.detections"):
        raise AgenticVisionError(f"These samples have no boxes in {field} to measure against.")
    return images.exists(field)


def _class_names(model: str, truth: list[str], aliases: Mapping[str, str]) -> dict[str, str]:
    """From the model's classes to the user's."""
    known, paired = load_detector(model).classes, {k.lower(): v for k, v in aliases.items()}
    names = own_classes(concepts_named(truth), known)
    for alias in aliases.values():
        if alias not in truth:
            raise unknown_name("labelled class", alias, truth)
    if shared := names | {name: paired[name.lower()] for name in known if name.lower() in paired}:
        return shared
    raise AgenticVisionError(
        f"{model} has none of the labelled classes ({', '.join(truth[:8])}); "
        "pair them up with aliases, such as boat=ship."
    )


class _Predict(DetectTask):
    """Takes a model's boxes as they come, with none merged."""

    def __init__(
        self, model: str, names: dict[str, str], media: Media, reuses_original: bool
    ) -> None:
        stem = re.sub(r"[^a-zA-Z0-9]+", "_", Path(model).stem)
        prefix = f"eval_{stem}_{fingerprint(model)[:4]}"
        self.evaluation_key, self.detector = f"{prefix}_{media}", model
        super().__init__(model, (), _LOWEST_CONFIDENCE, f"{self.evaluation_key}_labels", media)
        self.names, self.wanted = names, sorted({*names.values()})
        self.recipe["names"] = sorted(names.items())
        self.original_field = f"{prefix}_original_labels" if reuses_original else None

    def labels_for(self, item: Item) -> Document:
        if self.media == "restored" and not self.inputs(item) and self.original_field:
            stored = labels_in(item[self.original_field])
            found = [FoundObject(b["label"], b["confidence"], b["bounding_box"]) for b in stored]
        else:
            found = load_detector(self.detector).detect(self.pixels_of(item), _LOWEST_CONFIDENCE)
            found = [replace(f, label=self.names[f.label]) for f in found if f.label in self.names]
        return {self.field: fo.Detections(detections=list(map(as_detection, found)))}
