"""COCO JSON: gives each image what the files for its several tasks say of it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from scipy.optimize import linear_sum_assignment

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.formats.coco_files import ImageEntry, Task, coco_files
from agenticvision.curation.ingest.readers.formats.coco_labels import CocoLabels
from agenticvision.curation.ingest.readers.image_names import Fit
from agenticvision.curation.ingest.readers.layout_names import split_in_name
from agenticvision.curation.ingest.readers.shapes import Annotation, Shape
from agenticvision.engine.reports import counted
from agenticvision.vision.boxes import overlaps

_SAME_OBJECT_OVERLAP = 0.5


class _Listing(NamedTuple):
    """An image as one file lists it, and the name by which it was found."""

    labels: CocoLabels
    entry: ImageEntry
    name: str

    @property
    def has_records(self) -> bool:
        return self.labels.file.has_records(self.entry.id)


class _Place(NamedTuple):
    """Listings that agree in all of this surely mean one image. The delivery judges the others."""

    name: str
    folder: Path
    split: str | None
    fit: Fit


_Listings = dict[Path, dict[_Place, list[_Listing]]]


def read_coco(delivery: Delivery) -> None:
    # Where files for one task overlap, the fullest is the delivery and the others are excerpts.
    # If it turns out to hold predictions or old labels, the delivery is read again without it.
    files = [CocoLabels(delivery, file) for file in coco_files(delivery)]
    files.sort(key=lambda labels: (labels.task.value, -labels.file.record_count))

    listings: _Listings = defaultdict(lambda: defaultdict(list))
    for labels in files:
        _find_images(delivery, labels, listings)
        if labels.task in (Task.INSTANCES, Task.KEYPOINTS):
            labels.list_classes()

    joiner = _Joiner(delivery)
    for image, by_place in listings.items():
        bundles = [sorted(listed, key=_precedence) for listed in by_place.values()]
        for listed in sorted(bundles, key=lambda listed: _precedence(listed[0])):
            joiner.label(image, listed)
    joiner.report()

    for labels in files:
        delivery.understood.add(labels.file.path)
        if labels.task is Task.NO_LABELS and labels.file.record_count:
            delivery.notes.append(f"The captions in {labels.file.path.name} are not stored.")
        if labels.cut_masks:
            masks = counted(labels.cut_masks, "mask")
            delivery.notes.append(f"Cut {masks} in {labels.file.path.name} to the stated bbox.")


def _find_images(delivery: Delivery, labels: CocoLabels, listings: _Listings) -> None:
    file = labels.file
    if labels.task is not Task.NO_LABELS:
        for image_id in file.unlisted_image_ids():
            for number, _ in file.records(image_id):
                problem = f"is for the unlisted image {image_id}" if image_id else "has no image_id"
                file.problems.report(f"annotation {number} {problem}")

    folder = file.path.parent
    split = split_in_name(file.path)
    for number, entry in enumerate(file.images, 1):
        if not entry.names or entry.id is None:
            file.problems.report(f"image {number} lacks an id or a file_name")
            continue

        matches = [(name, delivery.names.match(name, file.path)) for name in entry.names]
        name, (images, fit, _) = next((pair for pair in matches if pair[1].images), matches[0])
        if entry.id in labels.ambiguous_ids and file.has_records(entry.id):
            file.problems.report(f"{name} shares the id {entry.id} with another image")
            delivery.note_unread(name, file.path)
        elif len(images) == 1:
            place = _Place(name, folder, split, fit)
            listings[images[0]][place].append(_Listing(labels, entry, name))
        elif labels.task is not Task.NO_LABELS:
            delivery.attach(name, Annotation(file.path, []))  # This reports what is wrong.


def _precedence(listing: _Listing) -> tuple[int, bool]:
    """A file that has labels for the image goes before one that only lists it."""
    return listing.labels.task.value, not listing.has_records


class _Joiner:
    """Makes one annotation of an image's listings, in which no other task displaces the boxes."""

    def __init__(self, delivery: Delivery) -> None:
        self._delivery = delivery
        self._not_exhaustive = Counter[Path]()
        self._with_listed_classes: set[Path] = set()

    def label(self, image: Path, listed: Sequence[_Listing]) -> None:
        """Takes listings that mean one image, in their order of precedence."""
        chosen = self._one_file_a_task(image, listed)
        if chosen and not self._attach(image, chosen):
            return

        # Any file may state the image's licence and split, even one with no labels.
        for labels, entry, _ in listed:
            if licence := labels.file.licences.get(entry.licence_id):
                self._delivery.licences.setdefault(image, licence)
            if split := split_in_name(labels.file.path):
                self._delivery.splits.setdefault(image, split)

    def report(self) -> None:
        for path, count in (+self._not_exhaustive).items():
            reason = f"it says that {counted(count, 'image')} may show objects with no label"
            self._delivery.skip(path, f"{reason} (not_exhaustive_category_ids)")

    def _attach(self, image: Path, chosen: dict[Task, list[_Listing]]) -> bool:
        """Returns whether the delivery agrees that the listings mean this image."""
        files = {listing.labels.file for listings in chosen.values() for listing in listings}
        problems_before = sum(file.problems.count for file in files)
        (task, leading), *others = chosen.items()
        shapes = _shapes_of(leading)
        for other_task, listings in others:
            if other_task is not Task.PANOPTIC or Task.STUFF not in chosen:
                offer = Annotation(listings[0].labels.file.path, _shapes_of(listings))
                self._delivery.label_sets.note_offer(image, offer)
                shapes = _joined(shapes, offer.shapes, other_task)

        labels, entry, name = leading[0]
        path = labels.file.path
        if task in (Task.PANOPTIC, Task.STUFF) and path not in self._with_listed_classes:
            labels.list_classes()
            self._with_listed_classes.add(path)

        has_unread = sum(file.problems.count for file in files) > problems_before
        lists_all_objects = entry.is_exhaustive and task is not Task.IMAGE_CLASSES
        annotation = Annotation(path, shapes, in_pixels=True, drawn_size=entry.size)
        if not self._delivery.attach(name, annotation, has_unread or not lists_all_objects):
            return False

        self._not_exhaustive[path] += not entry.is_exhaustive
        return True

    def _one_file_a_task(
        self, image: Path, listed: Sequence[_Listing]
    ) -> dict[Task, list[_Listing]]:
        chosen: dict[Task, list[_Listing]] = {}
        for listing in listed:
            if listing.labels.task is Task.NO_LABELS:
                continue

            taken = chosen.setdefault(listing.labels.task, [])
            if taken and listing.labels is not taken[0].labels:
                if listing.has_records:
                    loser, winner = listing.labels.file.path, taken[0].labels.file.path
                    self._delivery.label_sets.note_loss(image, loser, winner)
            elif all(listing.entry.id != other.entry.id for other in taken):
                taken.append(listing)  # A converter may list an image anew for each of its objects.
        return chosen


def _shapes_of(listings: Sequence[_Listing]) -> list[Shape]:
    return [shape for labels, entry, _ in listings for shape in labels.shapes(entry)]


def _joined(shapes: list[Shape], others: list[Shape], task: Task) -> list[Shape]:
    """Adds what the file for another task knows besides the objects."""
    match task:
        case Task.KEYPOINTS:
            return _with_keypoints(shapes, others)
        case Task.PANOPTIC:
            return shapes + [shape for shape in others if shape.is_semantic]
        case Task.STUFF:
            known = {shape.label for shape in shapes if shape.is_semantic}
            areas = (shape for shape in others if shape.label not in known)
            return shapes + [replace(shape, is_semantic=True) for shape in areas]
    return shapes + others


def _with_keypoints(objects: list[Shape], posed: list[Shape]) -> list[Shape]:
    """Gives each object the points of the one that has its class and place. Others are added."""
    overlap = overlaps(
        [shape.box for shape in posed if shape.box], [shape.box for shape in objects if shape.box]
    )
    for row, pose in enumerate(posed):
        for column, shape in enumerate(objects):
            if shape.label != pose.label:
                overlap[row, column] = 0
            elif shape.box == pose.box:  # Also if it has no area.
                overlap[row, column] = 1

    result = list(objects)
    unmatched = dict(enumerate(posed))
    for row, column in zip(*linear_sum_assignment(overlap, maximize=True), strict=True):
        if overlap[row, column] >= _SAME_OBJECT_OVERLAP:
            pose = unmatched.pop(row)
            result[column] = replace(
                result[column],
                points=pose.points,
                visibility=pose.visibility,
                skeleton=pose.skeleton,
            )
    return result + list(unmatched.values())
