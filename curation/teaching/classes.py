"""Settles which classes a round teaches."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import fiftyone as fo

from agenticvision.core.errors import InvalidInputError
from agenticvision.curation.labels.concepts import Classes, definitions_in
from agenticvision.curation.ontology.declarations import listed_in_fiftyone
from agenticvision.curation.ontology.names import aligned_with, by_spelling
from agenticvision.curation.ontology.ontology import Ontology
from agenticvision.curation.teaching.course import Course
from agenticvision.curation.teaching.frames import Frame
from agenticvision.storage.targets import is_ignored_class
from agenticvision.vision.learning.examples import Truth


def settle_classes(
    dataset: fo.Dataset, field: str, course: Course, given: Classes | None, present: Collection[str]
) -> None:
    """Sets the course's classes: those that are given, or else its earlier ones and any new ones.

    Args:
        present: The classes that the labelled images have boxes of.

    Raises:
        InvalidInputError: If nothing names a class.
    """
    if given:
        course.classes = _as_spelt(definitions_in(given), present, course.classes)
        course.left_out_classes = sorted(set(present) - course.classes.keys())
        return

    new = sorted(set(present) - set(course.left_out_classes))
    if not course.classes:  # A listed class needs its key in the panel before it has a box.
        listed = [name for name in listed_in_fiftyone(dataset, field) if not is_ignored_class(name)]
        course.classes = dict.fromkeys([*new, *listed])
    course.classes = _as_spelt(course.classes, present, {})
    course.classes |= {name: None for name in new if name not in course.classes}
    if not course.classes:
        defined = [each.name for each in Ontology.load().classes]
        course.classes = {name: None for name in defined if not is_ignored_class(name)}
    if not course.classes:
        raise InvalidInputError(
            f'Nothing is labelled in {field} yet; name the classes, as in classes=["car", "van"].'
        )


def only_of(classes: Collection[str], frames: Sequence[Frame]) -> list[Frame]:
    """Returns labelled frames without the boxes of other classes."""

    def narrowed(truth: Truth) -> Truth:
        rows = [row for row, label in enumerate(truth.labels) if label in classes]
        labels = [truth.labels[row] for row in rows]
        return Truth(labels, [truth.boxes[row] for row in rows], truth.regions)

    return [replace(frame, truth=narrowed(frame.example.known_truth)) for frame in frames]


def _as_spelt(
    definitions: Mapping[str, str | None],
    present: Collection[str],
    earlier: Mapping[str, str | None],
) -> dict[str, str | None]:
    """Names each class as the labels do, or else as the ontology does."""
    spellings = by_spelling(definitions)
    in_labels = aligned_with(list(definitions), present)
    in_ontology = Ontology.load().renamings(list(definitions))

    classes: dict[str, str | None] = {}
    for given, definition in definitions.items():
        name = in_labels[given]
        if name not in present:
            name = in_ontology.get(given, spellings[given])
        classes[name] = definition or classes.get(name) or earlier.get(name)
    return classes
