"""Labels objects with a detector."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import AgenticVisionError, unknown_name
from agenticvision.core.weights import identify
from agenticvision.curation.database import Document
from agenticvision.curation.reports import Report
from agenticvision.curation.runner import run_tasks
from agenticvision.curation.schema import embedded
from agenticvision.curation.step import step
from agenticvision.curation.task import Item, Task
from agenticvision.vision.detectors import DETR, Detector, load_detector
from agenticvision.vision.pixels import Pixels

DEFAULT_FIELD = "auto_labels"


@step("Label objects")
def auto_label(
    samples: SampleCollection,
    classes: Annotated[
        list[str] | None, Field(description="The classes to keep; all of the model's by default")
    ] = None,
    model: Annotated[
        str | Path | None,
        Field(
            description="A Hugging Face name or folder, or a YOLO name or .pt file; DETR by default"
        ),
    ] = None,
    confidence: Annotated[
        float | None,
        Field(
            ge=0, le=1, description="The lowest confidence to keep; by default it suits the model"
        ),
    ] = None,
    field: Annotated[
        str, Field(description="The field to write the detections to")
    ] = DEFAULT_FIELD,
) -> Report:
    """Finds objects with a detector, and writes them to a field of their own."""
    if field == "ground_truth":
        raise AgenticVisionError("auto_label never writes to ground_truth; choose another field.")
    task = Detect(str(model or DETR.name), classes, confidence, field)
    return run_tasks(samples, [task], "auto_label", "Labelling")


class Detect(Task):
    def __init__(
        self,
        model: str = DETR.name,
        classes: Sequence[str] | None = None,
        confidence: float | None = None,
        field: str = DEFAULT_FIELD,
    ) -> None:
        self.model, self.confidence, self.field = model, confidence, field
        self.classes = sorted({name.lower() for name in classes or ()})
        self.key = f"labels:{field}"
        self.recipe = {"model": identify(model), "classes": self.classes, "confidence": confidence}
        self.fields = {field: embedded(fo.Detections, "Model-labelled objects")}

    @cached_property
    def detector(self) -> Detector:
        return load_detector(self.model)

    def load(self) -> None:
        known = {name.lower() for name in self.detector.classes}
        for name in self.classes:
            if name not in known:
                raise unknown_name("class", name, known)

    def process(self, items: Sequence[Item]) -> list[Document]:
        return [{self.field: self.detect(item)} for item in items]

    def detect(self, item: Item) -> fo.Detections:
        return self.detect_in(item.pixels)

    def detect_in(self, pixels: Pixels) -> fo.Detections:
        lowest = self.detector.usual_confidence if self.confidence is None else self.confidence
        detections = [
            fo.Detection(
                label=found.label, confidence=found.confidence, bounding_box=list(found.box)
            )
            for found in self.detector.detect(pixels, lowest)
            if not self.classes or found.label.lower() in self.classes
        ]
        return fo.Detections(detections=detections)
