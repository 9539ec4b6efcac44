"""Counts what a format cannot hold, so that nothing is dropped in silence."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from enum import StrEnum

from agenticvision.curation.export.attributes import Attributes
from agenticvision.curation.export.labels import ImageLabels, LabelledObject, Line
from agenticvision.curation.export.masks import has_mask
from agenticvision.engine.reports import counted

_MOST_NAMES_SHOWN = 8


class Feature(StrEnum):
    """Something that labels can have. Its value is a key of the report's `not_held`."""

    BOXES = "boxes"
    OUTLINES = "outlines"
    ROTATIONS = "rotations"
    MASKS = "masks"
    KEYPOINTS = "keypoints"
    CUBOIDS = "cuboids"
    PARTS = "parts"
    LINES = "lines"
    POINTS = "points"
    IMAGE_CLASSES = "image_classes"
    SEMANTIC_MASKS = "semantic_masks"
    CONFIDENCES = "confidences"
    TRACK_IDS = "track_ids"
    GROUPS = "groups"
    ATTRIBUTES = "attributes"


ALL_ATTRIBUTES = frozenset(
    {Feature.CONFIDENCES, Feature.TRACK_IDS, Feature.GROUPS, Feature.ATTRIBUTES}
)

# A phrase for each, and the noun that is counted in it.
_PHRASES = {
    Feature.BOXES: ("{}", "box"),
    Feature.OUTLINES: ("the outlines of {}", "object"),
    Feature.ROTATIONS: ("the rotation of {}", "box"),
    Feature.MASKS: ("the masks of {}", "object"),
    Feature.KEYPOINTS: ("the keypoints of {}", "object"),
    Feature.CUBOIDS: ("the cuboids of {}", "object"),
    Feature.PARTS: ("{} of objects", "part"),
    Feature.LINES: ("{}", "line"),
    Feature.POINTS: ("{} of points of no object", "set"),
    Feature.IMAGE_CLASSES: ("{} of whole images", "class"),
    Feature.SEMANTIC_MASKS: ("{}", "semantic mask"),
    Feature.CONFIDENCES: ("the confidences of {}", "label"),
    Feature.TRACK_IDS: ("the track ids of {}", "label"),
    Feature.GROUPS: ("the groups of {}", "label"),
    Feature.ATTRIBUTES: ("attributes of {}", "label"),
}


class Remarks:
    """Counts the labels that were left out or changed, under a sentence for each cause."""

    def __init__(self) -> None:
        self._counts = Counter[tuple[str, str]]()

    def add(self, sentence: str, noun: str, count: int = 1) -> None:
        """The total and its `noun` will take the place of `{}` in the sentence."""
        if count:
            self._counts[sentence, noun] += count

    def notes(self) -> list[str]:
        return [
            sentence.format(counted(count, noun))
            for (sentence, noun), count in self._counts.items()
        ]


class Losses:
    """What one format could not hold of the labels that it was given.

    Args:
        holds: The features that it has a place for.
        own_attributes: The attributes that it has places for, although it cannot hold all.
    """

    def __init__(self, holds: Collection[Feature], own_attributes: Collection[str] = ()) -> None:
        self.counts = Counter[Feature]()
        self._holds = holds
        self._own_attributes = own_attributes
        self._attribute_names: set[str] = set()

    def add(self, labels: ImageLabels) -> None:
        """Counts what is lost of one image's labels. A label that is lost whole counts once."""
        for labelled in labels.objects:
            if self._keeps(Feature.BOXES, labelled.attributes):
                self.counts.update(set(_shapes_of(labelled)).difference(self._holds))
        for line in labels.lines:
            self._keeps(_feature_of(line), line.attributes)
        for point_set in labels.points:
            self._keeps(Feature.POINTS, point_set.attributes)
        for image_class in labels.classes:
            self._keeps(Feature.IMAGE_CLASSES, image_class.attributes)
        for area in labels.semantic:
            self._keeps(Feature.SEMANTIC_MASKS, area.attributes)

    def add_attributes(self, names: Collection[str]) -> None:
        """Counts a label that has lost these attributes."""
        if names:
            self.counts[Feature.ATTRIBUTES] += 1
            self._attribute_names.update(names)

    def notes(self, format: str, holds_by_format: Mapping[str, Collection[Feature]]) -> list[str]:
        """Returns a sentence on what was lost, and one on the formats that would hold it all."""
        lost = [feature for feature in Feature if self.counts[feature]]
        if not lost:
            return []

        note = f"The format {format} cannot hold {_listed(list(map(self._phrase, lost)), 'or')}."
        fuller = [
            name
            for name, holds in holds_by_format.items()
            if all(feature in holds and feature not in self._holds for feature in lost)
        ]
        return [f"{note} To keep all of that, export as {_listed([*fuller, 'fiftyone'], 'or')}."]

    def _keeps(self, feature: Feature, attributes: Attributes) -> bool:
        if feature not in self._holds:
            self.counts[feature] += 1
            return False

        stated = {
            Feature.CONFIDENCES: attributes.confidence,
            Feature.TRACK_IDS: attributes.track,
            Feature.GROUPS: attributes.group,
        }
        for other, value in stated.items():
            if value is not None and other not in self._holds:
                self.counts[other] += 1

        lost_names = set(attributes.unwritable)
        if Feature.ATTRIBUTES not in self._holds:
            # A flag that is off says no more than a missing one.
            lost_names |= {name for name, value in attributes.others.items() if value is not False}
        self.add_attributes(lost_names.difference(self._own_attributes))
        return True

    def _phrase(self, feature: Feature) -> str:
        template, noun = _PHRASES[feature]
        phrase = template.format(counted(self.counts[feature], noun))
        if feature is not Feature.ATTRIBUTES:
            return phrase

        names = sorted(self._attribute_names)
        shown = names[:_MOST_NAMES_SHOWN] + (["…"] if names[_MOST_NAMES_SHOWN:] else [])
        return f"{phrase} ({', '.join(shown)})"


def _shapes_of(labelled: LabelledObject) -> Iterator[Feature]:
    if labelled.outlines:
        yield Feature.ROTATIONS if labelled.rotated_box else Feature.OUTLINES
    if has_mask(labelled.stored):
        yield Feature.MASKS
    if labelled.keypoints:
        yield Feature.KEYPOINTS
    if labelled.cuboid:
        yield Feature.CUBOIDS


def _feature_of(line: Line) -> Feature:
    return Feature.PARTS if line.is_part else Feature.LINES


def _listed(items: list[str], conjunction: str) -> str:
    *first, last = items
    return f"{', '.join(first)} {conjunction} {last}" if first else last
