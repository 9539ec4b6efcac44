"""Measures detectors against a dataset's labels, on original and on restored pixels."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import AgenticVisionError, unknown_name
from agenticvision.curation import database
from agenticvision.curation.evaluation import Evaluation, measure
from agenticvision.curation.fingerprints import fingerprint
from agenticvision.curation.restoration.traces import TRACE_FIELD
from agenticvision.curation.runner import finished_samples, run_tasks
from agenticvision.curation.schema import RESTORED_FIELD, Media
from agenticvision.curation.step import step
from agenticvision.curation.steps.auto_label import Detect
from agenticvision.curation.steps.restore import rating_tasks, restore
from agenticvision.curation.task import Item
from agenticvision.curation.versions import History
from agenticvision.vision.detectors import DETR, load_detector
from agenticvision.vision.images import load_image

_LOWEST_CONFIDENCE = 0.05  # mAP ranks detections, so even doubtful ones count.


@step("Evaluate detectors")
def evaluate(
    samples: SampleCollection,
    models: Annotated[
        list[str] | None, Field(description="Detectors, as auto_label takes them; DETR by default")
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

    Samples whose `field` is empty count as unlabelled, and are left out.
    """
    dataset, labelled = database.dataset_of(samples), _labelled(samples, field)
    ids, truth = labelled.values("_id"), labelled.distinct(f"{field}.detections.label")
    media = media or (
        ["original", "restored"] if dataset.has_field(RESTORED_FIELD) else ["original"]
    )
    names = {model: _class_names(model, truth, aliases or {}) for model in models or [DETR.name]}
    if "restored" in media:
        missing = (
            labelled.exists(TRACE_FIELD, False) if dataset.has_field(TRACE_FIELD) else labelled
        )
        if len(missing):
            restore(missing)
    tasks = [
        _Predict(model, names[model], pixels, reuses_original="original" in media)
        for model in names
        for pixels in sorted(set(media))
    ]
    run = run_tasks(labelled, [*rating_tasks(dataset), *tasks], "evaluate", "Detecting", ids)
    done = [str(sample["_id"]) for sample, _ in finished_samples(run, ids)]
    if not done:
        raise AgenticVisionError(f"No image could be used; {': '.join(run.skipped[0])}.")
    History(dataset).safeguard("evaluate")  # FiftyOne notes each match on the user's own boxes.
    results = [
        measure(
            dataset.select(done).filter_labels(
                field, fo.ViewField("label").is_in(task.wanted), only_matches=False
            ),
            field,
            task.wanted,
            task.model,
            task.media,
            task.evaluation_key,
        )
        for task in tasks
    ]
    unknown = {model: sorted({*truth} - {*known.values()}) for model, known in names.items()}
    return Evaluation(**vars(run), results=results, unknown_classes=unknown)


def _labelled(samples: SampleCollection, field: str) -> SampleCollection:
    images = database.image_view(samples)
    boxes = images.get_field_schema(embedded_doc_type=fo.Detections)
    if field not in boxes:
        raise unknown_name("field of boxes", field, boxes)
    if not images.count(f"{field}.detections"):
        raise AgenticVisionError(f"These samples have no boxes in {field} to measure against.")
    return images.exists(field)


def _class_names(model: str, truth: list[str], aliases: Mapping[str, str]) -> dict[str, str]:
    """From the model's classes, in lower case, to the user's."""
    known = {name.lower() for name in load_detector(model).classes}
    names = {name.lower(): name for name in truth} | {k.lower(): v for k, v in aliases.items()}
    for alias in aliases.values():
        if alias not in truth:
            raise unknown_name("labelled class", alias, truth)
    if shared := {ours: theirs for ours, theirs in names.items() if ours in known}:
        return shared
    raise AgenticVisionError(
        f"{model} has none of the labelled classes ({', '.join(truth[:8])}); "
        "pair them up with aliases, such as boat=ship."
    )


class _Predict(Detect):
    reads = (RESTORED_FIELD,)

    def __init__(
        self, model: str, names: dict[str, str], media: Media, reuses_original: bool
    ) -> None:
        stem = re.sub(r"[^a-zA-Z0-9]+", "_", Path(model).stem)
        prefix = f"eval_{stem}_{fingerprint(model)[:4]}"
        self.evaluation_key, self.media = f"{prefix}_{media}", media
        super().__init__(model, list(names), _LOWEST_CONFIDENCE, f"{self.evaluation_key}_labels")
        self.names, self.wanted = names, sorted({*names.values()})
        self.recipe["names"] = names
        self.original_field = f"{prefix}_original_labels" if reuses_original else None

    def inputs(self, item: Item) -> object:
        return item[RESTORED_FIELD] if self.media == "restored" else None

    def detect(self, item: Item) -> fo.Detections:
        restored = self.inputs(item)
        if self.media == "restored" and not restored and self.original_field:
            boxes = fo.Detections.from_dict(item[self.original_field]).detections
        else:
            pixels = load_image(str(restored)).pixels if restored else item.pixels
            boxes = self.detect_in(pixels).detections
            for box in boxes:
                box.label = self.names[box.label.lower()]
        return fo.Detections(
            detections=[
                fo.Detection(label=b.label, confidence=b.confidence, bounding_box=b.bounding_box)
                for b in boxes
            ]
        )
