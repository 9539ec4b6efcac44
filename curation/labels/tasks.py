"""The runner's tasks that label objects, or whole images."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import fiftyone as fo
from bson import ObjectId
from scipy.special import expit, logit, softmax

from agenticvision.core.errors import InvalidInputError, NotFoundError, unknown_name
from agenticvision.core.files import content_hash
from agenticvision.core.weights import identify
from agenticvision.curation.labels.concepts import own_classes
from agenticvision.curation.labels.review import keep_review
from agenticvision.engine.task import Item, Task
from agenticvision.storage.database import Document
from agenticvision.storage.fields import AUTO_LABELS_FIELD, RESTORED_FIELD, Role
from agenticvision.storage.labels import BOX_ID, REVIEW, LabelFields, labels_in, stored_labels
from agenticvision.storage.regions import CAMERA_READS, IgnoredRegions
from agenticvision.storage.schema import Media, embedded
from agenticvision.storage.vectors import vector_store
from agenticvision.vision.any_detector import load_detector
from agenticvision.vision.detection.found import (
    Detector,
    FoundObject,
    is_light,
    one_per_object,
    sure_from,
)
from agenticvision.vision.detection.hub import DETR, HubDetector
from agenticvision.vision.detection.open_vocabulary import OpenVocabulary
from agenticvision.vision.detection.tiling import detect_in_tiles
from agenticvision.vision.encoders import SIGLIP, load_encoder
from agenticvision.vision.images import load_image
from agenticvision.vision.learning.calibrated import calibration_recipe
from agenticvision.vision.pixels import Pixels
from agenticvision.vision.zero_shot import Concept, ZeroShotClassifier

_SURE_OF_AN_IMAGE = 0.8
_FEWEST_CORNERS = 3


class _Finder(NamedTuple):
    """What looks at an image for objects above a confidence, and the confidence that suits it."""

    detect: Callable[[Pixels, float], list[FoundObject]]
    usual_confidence: float
    is_light: bool
    by_class: OpenVocabulary | None = None  # If the confidence that suits it differs by class.
    sure_from: Mapping[str, float] | None = None  # If it was measured on the user's labels.

    @classmethod
    def of(
        cls,
        detector: Detector,
        detect: Callable[[Pixels, float], list[FoundObject]],
        names: Mapping[str, str],
    ) -> "_Finder":
        """`detect` calls the detector's classes by `names`. Of two with one name, both count."""
        finder = cls(detect, detector.usual_confidence, is_light(detector))
        measured = sure_from(detector)
        if measured is None:
            return finder

        least: dict[str, float] = {}
        for theirs, ours in names.items():
            least[ours] = max(least.get(ours, 0), measured.get(theirs, math.inf))
        return finder._replace(sure_from=least)


class _LabellingTask(Task):
    """Writes a model's labels of the original or the restored pixels to one field."""

    reads: Sequence[str] = (RESTORED_FIELD,)
    role = Role.PREDICTIONS

    def __init__(
        self, concepts: Sequence[Concept], confidence: float | None, field: str, media: Media
    ) -> None:
        self.concepts = concepts
        self.confidence = confidence
        self.field = field
        self.media = media
        self.key = task_key(field)

        by_name = sorted(concepts, key=lambda concept: concept.name)
        self.recipe = {"classes": list(map(_as_recipe, by_name)), "confidence": confidence}

    def inputs(self, item: Item) -> object:
        return self.restored_path(item)

    def wants_pixels(self, item: Item) -> bool:
        return not self.restored_path(item)

    def restored_path(self, item: Item) -> str | None:
        """Returns the file to look at in place of the original, if there is one."""
        return item[RESTORED_FIELD] if self.media == "restored" else None

    def pixels_of(self, item: Item) -> Pixels:
        path = self.restored_path(item)
        return load_image(path).pixels if path else item.pixels


class DetectTask(_LabellingTask):
    """Finds objects. Without a `model` it asks DETR, or open models for classes beyond DETR's."""

    def __init__(
        self,
        model: str | None = None,
        concepts: Sequence[Concept] = (),
        confidence: float | None = None,
        field: str = AUTO_LABELS_FIELD,
        media: Media = "original",
        tile: int | None = None,
        role: Role = Role.PREDICTIONS,
        regions: IgnoredRegions | None = None,
    ) -> None:
        super().__init__(concepts, confidence, field, media)
        self.model = model
        self.tile = tile
        self.role = role
        self.regions = regions or IgnoredRegions()
        self.reads = (*self.reads, LabelFields(field).polygons, *CAMERA_READS)
        self.recipe |= {"model": identify(model or DETR.name), "tile": tile}
        self.recipe |= calibration_recipe(model)
        self.fields = {field: embedded(fo.Detections, "Model-labelled objects")}

    def write_outlines(self) -> None:
        """Has the task also store the outlines that its model gives."""
        outlines = embedded(fo.Polylines, "Model-labelled outlines")
        self.fields[LabelFields(self.field).polygons] = outlines

    def inputs(self, item: Item) -> object:
        """Without a region it is what it always was, so that no stored result falls due."""
        region = self.regions.for_sample(item.stored)
        return [super().inputs(item), region.as_lists()] if region else super().inputs(item)

    def load(self) -> None:
        self.light = self._finder.is_light

    def process(self, items: Sequence[Item]) -> list[Document]:
        return [self.labels_for(item) for item in items]

    def labels_for(self, item: Item) -> Document:
        pixels = self.pixels_of(item)
        found = detect_in_tiles(self._find, pixels, self.tile) if self.tile else self._find(pixels)
        found = self.regions.for_sample(item.stored).outside(found)

        new_boxes = [
            _stored_box(found_object, [] if self._is_sure(found_object) else [REVIEW])
            for found_object in found
        ]
        boxes = keep_review(new_boxes, item[self.field])
        values = {self.field: stored_labels(fo.Detections, boxes)}

        outlines_field = LabelFields(self.field).polygons
        earlier_outlines = labels_in(item[outlines_field])
        outlines = _outlines_that_stay(earlier_outlines, boxes)
        if outlines_field in self.fields:
            outlines += [
                _stored_outline(found_object, box)
                for found_object, box in zip(found, new_boxes, strict=True)
                if len(found_object.outline) >= _FEWEST_CORNERS
            ]
        if outlines_field in self.fields or outlines != earlier_outlines:
            values[outlines_field] = stored_labels(fo.Polylines, outlines)
        return values

    @property
    def usual_confidence(self) -> float:
        return self._finder.usual_confidence

    def objects_in(self, pixels: Pixels, confidence: float) -> list[FoundObject]:
        """Returns the objects of at least this confidence, whatever the task's own is."""

        def find(part: Pixels) -> list[FoundObject]:
            return one_per_object(self._finder.detect(part, confidence))

        return detect_in_tiles(find, pixels, self.tile) if self.tile else find(pixels)

    def on_detr_scale(self, confidence: float) -> float:
        """Shifts the odds, so that what is usual for this model becomes what is usual for DETR."""
        shift = logit(HubDetector.usual_confidence) - logit(self._finder.usual_confidence)
        return float(expit(logit(confidence) + shift))

    def _is_sure(self, found: FoundObject) -> bool:
        if self._finder.sure_from is not None:
            return found.confidence >= self._finder.sure_from.get(found.label, math.inf)

        by_class = self._finder.by_class
        usual = by_class.usual_confidence_for(found.label) if by_class else None
        return found.confidence >= (1 + (usual or self._finder.usual_confidence)) / 2

    def _find(self, pixels: Pixels) -> list[FoundObject]:
        if self._finder.by_class:
            return one_per_object(self._finder.by_class.detect_as_usual(pixels))

        confidence = self._finder.usual_confidence if self.confidence is None else self.confidence
        return one_per_object(self._finder.detect(pixels, confidence))

    @cached_property
    def _finder(self) -> _Finder:
        detector = load_detector(self.model or DETR.name)
        if not self.concepts:
            if not detector.classes:
                raise InvalidInputError(f"{self.model} has no classes of its own; name some.")
            return _Finder.of(detector, detector.detect, {name: name for name in detector.classes})

        names = own_classes(self.concepts, detector.classes)
        unknown = [concept for concept in self.concepts if concept.name not in names.values()]
        needs_prompts = bool(unknown) or any(map(_is_described, self.concepts))
        if needs_prompts and self.model is None:
            open_detector = OpenVocabulary(self.concepts, names)
            by_class = open_detector if self.confidence is None else None
            return _Finder(
                open_detector.detect, OpenVocabulary.usual_confidence, is_light(detector), by_class
            )

        prompts: list[str] = []
        if needs_prompts and detector.takes_prompts:
            names = {text: concept.name for concept in self.concepts for text in concept.phrases}
            prompts = list(names)
        elif unknown:
            error = unknown_name("class", unknown[0].name, detector.classes)
            raise NotFoundError(f"{error} Without a model, any class can be looked for.")

        def detect(pixels: Pixels, confidence: float) -> list[FoundObject]:
            return renamed_objects(detector.detect(pixels, confidence, prompts), names)

        return _Finder.of(detector, detect, names)


class ClassifyTask(_LabellingTask):
    """Gives each image one class. Its vectors are stored, so other classes need no second look."""

    batch_size = 8

    def __init__(
        self, concepts: Sequence[Concept], confidence: float | None, field: str, media: Media
    ) -> None:
        super().__init__(concepts, confidence, field, media)
        self.store = vector_store(SIGLIP.name)
        self.recipe["model"] = SIGLIP.name
        self.fields = {field: embedded(fo.Classification, "The model-labelled class of the image")}

    def load(self) -> None:
        self.classifier = ZeroShotClassifier(self.concepts)

    def wants_pixels(self, item: Item) -> bool:
        return super().wants_pixels(item) and not self.store.known([item.file.hash])

    def process(self, items: Sequence[Item]) -> list[Document]:
        keys = [self._key_of(item) for item in items]
        known = self.store.known(keys)
        unseen = {key: item for key, item in zip(keys, items, strict=True) if key not in known}
        if unseen:
            pictures = [self.pixels_of(item) for item in unseen.values()]
            self.store.add(list(unseen), load_encoder(SIGLIP.name).embed_images(pictures))

        vectors = next(self.store.in_pieces(keys))
        chances = softmax(self.classifier.logits(vectors), axis=1)
        return [{self.field: self._label(int(row.argmax()), float(row.max()))} for row in chances]

    def _key_of(self, item: Item) -> str:
        path = self.restored_path(item)
        return Path(path).stem if path else item.file.hash  # A restored file is named by its hash.

    def _label(self, class_index: int, chance: float) -> fo.Classification | None:
        if chance < (self.confidence or 0):
            return None
        name = self.concepts[class_index].name
        tags = [REVIEW] if chance < _SURE_OF_AN_IMAGE else []
        return fo.Classification(label=name, confidence=chance, tags=tags)


def task_key(field: str) -> str:
    """Returns the key under which a sample records that a model has filled this field."""
    return f"labels:{field}"


def renamed_objects(found: Sequence[FoundObject], names: dict[str, str]) -> list[FoundObject]:
    """Keeps the objects whose class is in `names`, under the name that it has there."""
    return [
        replace(found_object, label=names[found_object.label])
        for found_object in found
        if found_object.label in names
    ]


def as_detection(found: FoundObject) -> fo.Detection:
    return fo.Detection(
        label=found.label, confidence=found.confidence, bounding_box=list(found.box)
    )


def _stored_box(found: FoundObject, tags: list[str]) -> Document:
    """Returns a box as FiftyOne stores it, in a fraction of the time that its own class takes."""
    return {
        "_id": ObjectId(),
        "_cls": "Detection",
        "attributes": {},
        "tags": tags,
        "label": found.label,
        "bounding_box": [float(share) for share in found.box],
        "confidence": float(found.confidence),
    }


def _stored_outline(found: FoundObject, box: Document) -> Document:
    outline = fo.Polyline(
        label=found.label,
        confidence=found.confidence,
        points=[list(found.outline)],
        closed=True,
        filled=True,
        **{BOX_ID: str(box["_id"])},
    )
    return dict(outline.to_dict())


def _outlines_that_stay(earlier: list[Document], boxes: list[Document]) -> list[Document]:
    """An outline goes with its box. One that names no box was drawn by somebody."""
    box_ids = {None, *(str(box["_id"]) for box in boxes)}
    return [outline for outline in earlier if outline.get(BOX_ID) in box_ids]


def _as_recipe(concept: Concept) -> Document:
    """Stored fingerprints depend on this form, in which no examples are written as False."""
    examples = False if concept.examples is None else content_hash(concept.examples.tobytes())
    return vars(concept) | {"examples": examples}


def _is_described(concept: Concept) -> bool:
    return bool(concept.definition) or concept.examples is not None
