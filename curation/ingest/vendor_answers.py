"""Sorts what a vendor's files say of the sent images into work done and work skipped."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agenticvision.curation.ingest.readers.annotation_store import AnnotationStore
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.shapes import Annotation, class_name
from agenticvision.curation.ingest.vendor_report import PrelabelChanges, changes_between
from agenticvision.storage.vendor_packages import CHECKED_TAG, Package, SentImage
from agenticvision.vision.boxes import clip
from agenticvision.vision.detection.findings import LabelledBox


@dataclass(frozen=True)
class Answer:
    """What one file says of one sent image.

    Attributes:
        place: Its key among `Answers.annotations`.
        is_done: Whether it shows that somebody has labelled the image.
        is_emptied: Whether the image had pre-labels, and has no box now.
        is_partial: Whether it has further shapes, which could not be read.
        written_at: When the file or its archive was last written.
    """

    place: Path
    source: Path
    changes: dict[str, PrelabelChanges]
    is_done: bool
    is_emptied: bool
    is_partial: bool
    written_at: float


class Answers:
    """Takes the labels of one package's images out of the deliveries.

    Attributes:
        by_key: The answer that counts for each image: of those that are done, the newest.
        annotations: Their labels, without the tag that only says that an image was checked.
        superseded: How many images had another answer that was done, and differed.
    """

    def __init__(self, package: Package, deliveries: Sequence[Delivery]) -> None:
        self._package = package
        self.annotations = AnnotationStore()

        answers = []
        for delivery in deliveries:
            places = [place for place in delivery.annotations if place.name in package.images]
            answers += [self._take(delivery, place) for place in places]
        if package.tool == "cvat":
            answers = _with_emptied_as_done(answers)

        answers.sort(key=lambda answer: (answer.is_done, answer.written_at, answer.source))
        self.by_key = {answer.place.name: answer for answer in answers}
        self.superseded = len(
            {
                answer.place.name
                for answer in answers
                if answer.is_done and answer.changes != self.by_key[answer.place.name].changes
            }
        )

    def done(self) -> Iterator[Annotation]:
        """Yields the labels of the images that are done."""
        return (self.annotations[each.place] for each in self.by_key.values() if each.is_done)

    def _take(self, delivery: Delivery, place: Path) -> Answer:
        delivered = delivery.annotations[place]
        delivery.annotations.remove(place)
        annotation = _without_checked_tag(delivered)
        self.annotations.add(place, annotation)

        image = self._package.images[place.name]
        sent = [LabelledBox(name, box) for name, box in image.prelabels]
        returned = boxes_of(annotation, image, self._package.classes)
        changes = changes_between(sent, returned, image.size)

        # Label Studio exports no predictions as labels. CVAT gives pre-labels back as they came.
        total = sum(changes.values(), PrelabelChanges())
        is_untouched = self._package.tool == "cvat" and total.kept == len(sent) == len(returned)
        is_vouched_for = delivered.is_submitted or annotation != delivered
        is_partial = place in delivery.partly_read
        is_done = (bool(returned) and not is_untouched) or is_vouched_for
        return Answer(
            place,
            delivery.lasting_path(annotation.source),
            changes,
            is_done=is_done and (bool(returned) or not is_partial),
            is_emptied=bool(sent) and not (returned or is_partial),
            is_partial=is_partial,
            written_at=(delivery.archive or annotation.source).stat().st_mtime,
        )


def boxes_of(
    annotation: Annotation, image: SentImage, names: Mapping[str, str]
) -> list[LabelledBox]:
    """Returns an answer's objects under our `names` for their classes, in shares of the image."""
    width, height = (annotation.drawn_size or image.size) if annotation.in_pixels else (1, 1)
    boxes = []
    for shape in annotation.shapes:
        if shape.box and shape.is_object:
            left, top, across, down = shape.box
            place = clip((left / width, top / height, across / width, down / height))
            name = class_name(shape.label)
            boxes.append(LabelledBox(names.get(name, name), place))
    return boxes


def _without_checked_tag(annotation: Annotation) -> Annotation:
    if CHECKED_TAG not in (*annotation.classes, *(shape.label for shape in annotation.shapes)):
        return annotation
    return replace(
        annotation,
        shapes=[shape for shape in annotation.shapes if shape.label != CHECKED_TAG],
        classes=[name for name in annotation.classes if name != CHECKED_TAG],
    )


def _with_emptied_as_done(answers: list[Answer]) -> list[Answer]:
    """Somebody deleted such an image's pre-labels, if its file shows that they were ever loaded."""
    with_prelabels = {
        answer.source for answer in answers if any(each.kept for each in answer.changes.values())
    }
    return [
        replace(answer, is_done=True)
        if answer.is_emptied and answer.source in with_prelabels
        else answer
        for answer in answers
    ]
