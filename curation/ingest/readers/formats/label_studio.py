"""Label Studio's JSON, JSON-MIN and CSV: tasks, each with its image and its annotations."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from agenticvision.core.problems import problem_in
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.formats.label_studio_csv import tables_as_json
from agenticvision.curation.ingest.readers.formats.label_studio_names import StudioNames
from agenticvision.curation.ingest.readers.formats.label_studio_regions import (
    Region,
    regions_in,
    shapes_of,
    with_keypoints,
)
from agenticvision.curation.ingest.readers.formats.label_studio_tasks import Task, tasks_in
from agenticvision.curation.ingest.readers.problems import Problems
from agenticvision.curation.ingest.readers.records import ImageShapes, read_objects
from agenticvision.curation.ingest.readers.shapes import Annotation, Shape
from agenticvision.engine.reports import counted
from agenticvision.storage.shapes import Skeleton

_PER_CENT = (100.0, 100.0)  # With this for its size, per cent are an image's pixels.


def read_label_studio(delivery: Delivery) -> None:
    names = StudioNames(delivery)
    for path, content in [*delivery.json_files(), *tables_as_json(delivery)]:
        if path not in delivery.understood and (found := tasks_in(content)):
            delivery.understood.add(path)
            tasks, complaints = found
            problems = Problems(delivery, path)
            for complaint in complaints:
                problems.report(complaint)
            _read_tasks(delivery, path, tasks, names)
            _report_left_out(delivery, path, tasks)


def _read_tasks(delivery: Delivery, path: Path, tasks: Sequence[Task], names: StudioNames) -> None:
    problems = Problems(delivery, path)
    done = [task for task in tasks if task.results is not None]
    image_names = {url: names.name_for(url, path) for task in tasks for url in task.urls}
    uploads = Counter(image_names.values())

    regions: dict[str, list[Region]] = {}
    for task in done:
        try:
            regions |= _regions_by_url(task)
        except ValueError as error:
            problems.report(f"the task of {image_names[task.urls[0]]}: {problem_in(error)}")
            delivery.note_unread(image_names[task.urls[0]], path)

    every_region = [region for listed in regions.values() for region in listed]
    is_of_classes = bool(every_region) and not any(region.is_drawn for region in every_region)
    skeletons = _skeletons(regions)
    for url, listed in regions.items():
        name = image_names[url]
        if uploads[name] > 1:
            problems.report(f"{url} is one of {uploads[name]} files that were called {name}")
            continue

        size = next((region.size for region in listed if region.size), _PER_CENT)
        shapes, is_partial = _read_regions(problems, name, listed, size, skeletons)
        annotation = Annotation(path, shapes, in_pixels=True, drawn_size=size, is_submitted=True)
        delivery.attach(name, annotation, is_partial or is_of_classes)


def _regions_by_url(task: Task) -> dict[str, list[Region]]:
    regions: dict[str, list[Region]] = {url: [] for url in task.urls}
    for region in regions_in(task.results or []):
        if not region.is_drawn and region.item_index is None:
            for listed in regions.values():
                listed.append(region)
        else:
            regions[task.url_of(region.target, region.item_index)].append(region)
    return regions


def _read_regions(
    problems: Problems,
    name: str,
    regions: Sequence[Region],
    size: tuple[float, float],
    skeletons: dict[str, Skeleton],
) -> ImageShapes:
    """Keypoints that were put under an object become its own."""
    sized = [replace(region, size=region.size or size) for region in regions]
    joints = _joints_by_parent(sized)
    joint_ids = {joint.id for listed in joints.values() for joint in listed}

    def parse(region: Region) -> list[Shape]:
        shapes = shapes_of(region, is_size_known=size is not _PER_CENT)
        if region.id not in joints:
            return shapes
        return [with_keypoints(shapes[0], joints[region.id], skeletons[region.labels[0]])]

    others = [region for region in sized if region.id not in joint_ids]
    return read_objects(problems, name, others, parse)


def _joints_by_parent(regions: Sequence[Region]) -> dict[str, list[Region]]:
    objects = {region.id for region in regions if region.is_object and region.labels}
    joints: dict[str, list[Region]] = {}
    for region in regions:
        if region.is_keypoint and region.labels and region.parent_id in objects:
            siblings = joints.setdefault(str(region.parent_id), [])
            if all(sibling.labels[0] != region.labels[0] for sibling in siblings):
                siblings.append(region)
    return joints


def _skeletons(regions: dict[str, list[Region]]) -> dict[str, Skeleton]:
    """The export does not list a class's keypoints, so they are in the order of their names."""
    names: dict[str, set[str]] = {}
    for listed in regions.values():
        joints = _joints_by_parent(listed)
        for region in listed:
            for joint in joints.get(region.id, ()):
                names.setdefault(region.labels[0], set()).add(joint.labels[0])
    return {label: Skeleton(tuple(sorted(points))) for label, points in names.items()}


def _report_left_out(delivery: Delivery, path: Path, tasks: Sequence[Task]) -> None:
    open_tasks = [task for task in tasks if task.results is None]
    cancelled = sum(task.was_cancelled for task in open_tasks)
    predicted = sum(task.has_predictions and not task.was_cancelled for task in open_tasks)

    for count, outcome in (
        (cancelled, "stayed unlabelled, having only cancelled annotations"),
        (predicted, "stayed unlabelled, having only predictions that nobody has confirmed"),
    ):
        if count:
            delivery.skip(path, f"{counted(count, 'task')} {outcome}")

    if contested := sum(task.has_rivals for task in tasks):
        delivery.notes.append(
            f"In {path.name}, {counted(contested, 'task')} had several annotations. The one marked "
            "as ground truth, or else the newest, was taken."
        )
