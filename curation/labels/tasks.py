"""The runner's tasks that label objects, or whole images."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import fiftyone as fo
from scipy.special import expit, logit, softmax

from agenticvision.core.errors import AgenticVisionError, unknown_name
from agenticvision.core.files import content_hash
from agenticvision.core.weights import identify
from agenticvision.curation.labels.concepts import own_classes
from agenticvision.curation.labels.review import REVIEW, keep_review
from agenticvision.engine.task import Item, Task
from agenticvision.storage.database import Document
from agenticvision.storage.fields import AUTO_LABELS_FIELD, RESTORED_FIELD
from agenticvision.storage.labels import BOX_ID, LabelFields
from agenticvision.storage.schema import Media, embedded
from agenticvision.storage.vectors import vector_store
from agenticvision.vision.detection.found import FoundObject, one_per_object
from agenticvision.vision.detection.hub import DETR, HubDetector
from agenticvision.vision.detection.loading import load_detector
from agenticvision.vision.detection.open_vocabulary import OpenVocabulary
from agenticvision.vision.detection.tiling import detect_in_tiles
from agenticvision.vision.encoders import SIGLIP, load_encoder
from agenticvision.vision.images import load_image
from agenticvision.vision.pixels import Pixels
from agenticvision.vision.zero_shot import Concept, ZeroShotClassifier

_SURE_OF_AN_IMAGE = 0.8

Finder = Callable[[Pixels, float], list[FoundObject]]


class _Labelling(Task):
    reads = (RESTORED_FIELD,)

    def __init__(
        self, concepts: Sequence[Concept], confidence: float | None, field: str, media: Media
    ) -> None:
        self.concepts, self.confidence, self.field, self.media = concepts, confidence, field, media
        self.key = f"labels:{field}"
        described = [
            vars(each)
            | {"examples": each.examples is not None and content_hash(each.examples.tobytes())}
            for each in sorted(concepts, key=lambda each: each.name)
        ]
        self.recipe = {"classes": described, "confidence": confidence}

    def inputs(self, item: Item) -> object:
        return item[RESTORED_FIELD] if self.media == "restored" else None

    def wants_pixels(self, item: Item) -> bool:
        return not self.inputs(item)

    def pixels_of(self, item: Item) -> Pixels:
        return load_image(str(restored)).pixels if (restored := self.inputs(item)) else item.pixels


class DetectTask(_Labelling):
    """Without a `model`, it is DETR where that knows every class, and otherwise an open one."""

    def __init__(
        self,
        model: str | None = None,
        concepts: Sequence[Concept] = (),
        confidence: float | None = None,
        field: str = AUTO_LABELS_FIELD,
        media: Media = "original",
        tile: int | None = None,
    ) -> None:
        super().__init__(concepts, confidence, field, media)
        self.model, self.tile = model, tile
        self.recipe |= {"model": identify(model or DETR.name), "tile": tile}
        self.fields = {field: embedded(fo.Detections, "Model-labelled objects")}

    def load(self) -> None:
        self.finder  # noqa: B018

    @cached_property
    def finder(self) -> tuple[Finder, float]:
        """What looks at an image, and the confidence that suits it."""
        detector = load_detector(self.model or DETR.name)
        if not self.concepts:
            if not detector.classes:
                raise AgenticVisionError(f"{self.model} has no classes of its own; name some.")
            return detector.detect, detector.usual_confidence
        names = own_classes(self.concepts, detector.classes)
        unknown = [each for each in self.concepts if each.name not in names.values()]
        is_described = any(each.definition or each.examples is not None for each in self.concepts)
        prompts: list[str] = []
        if self.model is None and (unknown or is_described):
            return OpenVocabulary(self.concepts, names).detect, OpenVocabulary.usual_confidence
        if detector.takes_prompts and (unknown or is_described):
            names = {phrase: each.name for each in self.concepts for phrase in each.phrases}
            prompts = list(names)
        elif unknown:
            error = unknown_name("class", unknown[0].name, detector.classes)
            raise AgenticVisionError(f"{error} Without a model, any class can be looked for.")

        def find(pixels: Pixels, confidence: float) -> list[FoundObject]:
            found = detector.detect(pixels, confidence, prompts)
            return [replace(each, label=names[each.label]) for each in found if each.label in names]

        return find, detector.usual_confidence

    def process(self, items: Sequence[Item]) -> list[Document]:
        return [self.labels_for(item) for item in items]

    def labels_for(self, item: Item) -> Document:
        (finder, usual), pixels = self.finder, self.pixels_of(item)
        find = partial(_one_each, finder, usual if self.confidence is None else self.confidence)
        found = detect_in_tiles(find, pixels, self.tile) if self.tile else find(pixels)
        boxes = [as_detection(each) for each in found]
        for box in boxes:
            box.tags = [REVIEW] if box.confidence < (1 + usual) / 2 else []
        values = {self.field: fo.Detections(detections=keep_review(boxes, item[self.field]))}
        if (outlines := LabelFields(self.field).polygons) in self.fields:
            pairs = zip(found, boxes, strict=True)
            lines = [_as_polyline(each, box.id) for each, box in pairs if len(each.outline) > 2]
            values[outlines] = fo.Polylines(polylines=lines)
        return values

    def on_detrs_scale(self, confidence: float) -> float:
        """Shifts the odds, so that what is usual for this model is what is usual for DETR."""
        shift = logit(HubDetector.usual_confidence) - logit(self.finder[1])
        return float(expit(logit(confidence) + shift))

    def with_outlines(self) -> None:
        described = embedded(fo.Polylines, "Model-labelled outlines")
        self.fields[LabelFields(self.field).polygons] = described


class ClassifyTask(_Labelling):
    """Its vectors go to the store, so other classes need no second look at the pixels."""

    batch_size = 8

    def __init__(
        self, concepts: Sequence[Concept], confidence: float | None, field: str, media: Media
    ) -> None:
        super().__init__(concepts, confidence, field, media)
        self.recipe["model"], self.store = SIGLIP.name, vector_store(SIGLIP.name)
        self.fields = {field: embedded(fo.Classification, "The model-labelled class of the image")}

    def load(self) -> None:
        self.classifier = ZeroShotClassifier(self.concepts)

    def wants_pixels(self, item: Item) -> bool:
        return super().wants_pixels(item) and not self.store.known([item.file.hash])

    def process(self, items: Sequence[Item]) -> list[Document]:
        # A restored file is named by its hash.
        keys = [Path(str(self.inputs(item) or item.file.hash)).stem for item in items]
        known = self.store.known(keys)
        if new := {key: item for key, item in zip(keys, items, strict=True) if key not in known}:
            pictures = [self.pixels_of(item) for item in new.values()]
            self.store.add(list(new), load_encoder(SIGLIP.name).embed_images(pictures))
        chances = softmax(self.classifier.logits(next(self.store.in_pieces(keys))), axis=1)
        return [{self.field: self._verdict(int(row.argmax()), float(row.max()))} for row in chances]

    def _verdict(self, index: int, chance: float) -> fo.Classification | None:
        if chance < (self.confidence or 0):
            return None
        tags = [REVIEW] if chance < _SURE_OF_AN_IMAGE else []
        return fo.Classification(label=self.concepts[index].name, confidence=chance, tags=tags)


def as_detection(found: FoundObject) -> fo.Detection:
    return fo.Detection(
        label=found.label, confidence=found.confidence, bounding_box=list(found.box)
    )


def _as_polyline(found: FoundObject, box_id: str) -> fo.Polyline:
    shape = {"points": [list(found.outline)], "closed": True, "filled": True, BOX_ID: box_id}
    return fo.Polyline(label=found.label, confidence=found.confidence, **shape)


def _one_each(finder: Finder, confidence: float, pixels: Pixels) -> list[FoundObject]:
    return one_per_object(finder(pixels, confidence))
