"""Holds labelled boxes against what a detector and a zero-shot classifier see."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

import fiftyone as fo
from bson import ObjectId

from agenticvision.core.errors import InvalidInputError
from agenticvision.curation.labels.adapted_check import AdaptedCheck
from agenticvision.curation.labels.comparison import Inspection
from agenticvision.curation.labels.concepts import concepts_named, own_classes
from agenticvision.curation.labels.crops import embed_boxes
from agenticvision.curation.labels.issues import as_labelled
from agenticvision.curation.labels.loose_boxes import fitted_to_masks
from agenticvision.curation.labels.survey import LabelRef
from agenticvision.curation.labels.tasks import DetectTask
from agenticvision.curation.ontology.names import why_not_a_class
from agenticvision.engine.reports import Report
from agenticvision.engine.runner import finished_samples, run_tasks
from agenticvision.storage.database import Document
from agenticvision.storage.fields import Role
from agenticvision.storage.labels import labels_in
from agenticvision.storage.sample_state import SampleState
from agenticvision.storage.views import label_path
from agenticvision.vision.any_detector import load_detector
from agenticvision.vision.detection.audit import Audit, ClassLogits
from agenticvision.vision.detection.box_classifier import BoxClassifier
from agenticvision.vision.detection.found import FoundObject
from agenticvision.vision.zero_shot import Concept

_LOWEST_CONFIDENCE = 0.05
_CREDITED_SIGHTINGS = 3  # Added to each class, so that its first few boxes do not decide alone.


class ModelCheck:
    """Call `run_models` first. `inspect` then needs no image, so it can be asked again."""

    def __init__(self, dataset: fo.Dataset, field: str, model: str | None) -> None:
        self._dataset = dataset
        self._field = field
        self._concepts = _concepts_to_check(dataset, field, model)
        self._task = DetectTask(
            model, self._concepts, _LOWEST_CONFIDENCE, f"{field}_predictions", role=Role.FINDING
        )
        self._logits: dict[ObjectId, ClassLogits] = {}
        self._sighted_shares: dict[str, float] = {}
        self.reads = [self._task.field]

        # A model that the user has named is the only one to be asked.
        adapted = AdaptedCheck(dataset, field, self._concepts, self._found_in, self.reads)
        self._adapted = None if model else adapted

    def run_models(self, ids: Sequence[ObjectId]) -> Report:
        """Detects objects, classifies the boxes that no detection bears out, and adapts."""
        run = run_tasks(self._dataset, [self._task], "Detecting", ids)

        names = {concept.name for concept in self._concepts}
        doubtful = []
        boxes = Counter(dict.fromkeys(names, _CREDITED_SIGHTINGS))
        sighted = boxes.copy()
        for sample, _ in finished_samples(run, ids, [self._field, *self.reads]):
            audit = self.audit_of(sample)
            labels = labels_in(sample.get(self._field))
            doubtful += [LabelRef.of(sample, labels[index]) for index in audit.unconfirmed()]

            shown_names = [labelled.name for labelled in audit.boxes]
            boxes.update(shown_names)
            sighted.update(compress(shown_names, audit.sighted()))

        self._sighted_shares = {name: sighted[name] / boxes[name] for name in names}
        self._classify([box for box in doubtful if box.name in names])
        if self._adapted:
            self._adapted.learn([sample["_id"] for sample, _ in finished_samples(run, ids)])
        return run

    def inspect(self, sample: Document) -> Inspection:
        audit = self.audit_of(sample)
        missing = self._adapted.findings(sample) if self._adapted else None
        findings = audit.findings(self.logits_in(sample), self._sighted_shares, missing)
        return Inspection(list(fitted_to_masks(findings, labels_in(sample.get(self._field)))))

    def logits_in(self, sample: Document) -> dict[int, ClassLogits]:
        """Returns what the classifier made of a sample's boxes, by their indices."""
        return {
            index: self._logits[box["_id"]]
            for index, box in enumerate(labels_in(sample[self._field]))
            if box.get("label") in self._logits.get(box["_id"], ())
        }

    def audit_of(self, sample: Document) -> Audit:
        file = SampleState.of(sample).file
        assert file is not None, "only samples that the detector has seen are inspected"

        boxes = [as_labelled(label) for label in labels_in(sample.get(self._field))]
        return Audit(boxes, self._found_in(sample), (file.width, file.height))

    def _found_in(self, sample: Document) -> list[FoundObject]:
        detections = labels_in(sample.get(self._task.field))
        return [self._as_found(label) for label in detections if label.get("confidence")]

    def _as_found(self, detection: Document) -> FoundObject:
        confidence = self._task.on_detr_scale(detection["confidence"])
        return FoundObject(detection["label"], confidence, as_labelled(detection).box)

    def _classify(self, boxes: list[LabelRef]) -> None:
        vectors = embed_boxes(self._dataset, self._field, boxes).vectors
        if not vectors:
            return

        classifier = BoxClassifier(self._concepts)
        self._logits = {box_id: classifier.logits(vector) for box_id, vector in vectors.items()}


def _concepts_to_check(dataset: fo.Dataset, field: str, model: str | None) -> list[Concept]:
    """Returns those of the field's classes that the model can look for."""
    names = dataset.distinct(label_path(dataset, field))
    concepts = concepts_named([name for name in names if not why_not_a_class(name)])

    if model and not load_detector(model).takes_prompts:
        known = own_classes(concepts, load_detector(model).classes).values()
        concepts = [concept for concept in concepts if concept.name in known]
    if not concepts:
        raise InvalidInputError(f"{field} has no class that {model or 'a model'} could look for.")
    return concepts
