"""The Teach panel: the batch to correct, the reviewer's keys, and the learning curve."""

from dataclasses import dataclass
from functools import partial
from pathlib import PurePath
from typing import Literal

from bson import ObjectId, json_util

from agenticvision.core.errors import NotFoundError, unknown_name
from agenticvision.curation.reporting.charts.chart import ORANGE, Chart, titled
from agenticvision.curation.teaching.corrections import Corrections, is_doubtful, proposals_in
from agenticvision.curation.teaching.course import Course, courses_of
from agenticvision.curation.teaching.editor import offered_classes
from agenticvision.curation.teaching.teach import teach
from agenticvision.panels.request import Request
from agenticvision.storage.database import Document, dataset_id, reload_if_stale
from agenticvision.storage.fields import AUTO_LABELS_FIELD, PREVIEW_FIELD
from agenticvision.storage.label_states import LabelState, LabelStates
from agenticvision.storage.labels import REJECTED, boxes_in, tags_of
from agenticvision.storage.samples import read_samples
from agenticvision.storage.views import load_view


@dataclass(frozen=True)
class Box:
    """A pre-label, or one of the user's own labels, which have no confidence."""

    id: ObjectId
    label: str | None
    box: list[float]
    confidence: float | None
    status: Literal["doubtful", "kept", "rejected"]


@dataclass(frozen=True)
class Image:
    id: ObjectId
    name: str
    picture: str
    is_done: bool
    boxes: list[Box]


@dataclass(frozen=True)
class Batch:
    """The last round of `teach`.

    Attributes:
        classes: Those that a box can be given.
        arguments: Those of that call, for the form of the next.
        curve: None until a model has been scored.
    """

    field: str
    classes: list[str]
    images: list[Image]
    notes: list[str]
    arguments: Document
    curve: Chart | None


def batch(request: Request) -> Batch | None:
    """Returns None if nothing has been taught."""
    dataset = request.dataset
    reload_if_stale(dataset)
    courses = courses_of(dataset)
    if not courses:
        return None

    field, course = courses.popitem()
    states = LabelStates(dataset, field)
    fields = {*states.reads, AUTO_LABELS_FIELD, PREVIEW_FIELD}
    stored = {each["_id"]: each for each in read_samples(dataset, course.batch_ids, list(fields))}
    images = [_image_of(stored[key], states) for key in course.batch_ids if key in stored]
    arguments = {"field": field, **course.settings}
    return Batch(field, _classes_of(course), images, course.notes, arguments, _curve_of(course))


def judge(request: Request, field: str, sample_id: str, label_id: str, is_right: bool) -> None:
    _corrections(request, field, sample_id).judge(label_id, is_right)


def accept_all(request: Request, field: str, sample_id: str) -> None:
    _corrections(request, field, sample_id).accept_all()


def rename(request: Request, field: str, sample_id: str, label_id: str, name: str) -> None:
    classes = _classes_of(_course_of(request, field))
    if name not in classes:
        raise unknown_name("class", name, classes)
    _corrections(request, field, sample_id).rename(label_id, name)


def take_for_editing(request: Request, field: str, sample_id: str) -> None:
    _corrections(request, field, sample_id).take_for_editing()


def finish(request: Request, field: str, sample_id: str) -> None:
    _corrections(request, field, sample_id).finish()


def again(request: Request, field: str) -> str:
    """Starts a round on the view of the last one, whatever the grid shows now."""
    course = _course_of(request, field)
    samples = load_view(str(dataset_id(request.dataset)), json_util.loads(course.view))
    return request.start_job(teach.label, partial(teach, samples, field=field, **course.settings))


def _course_of(request: Request, field: str) -> Course:
    reload_if_stale(request.dataset)
    courses = courses_of(request.dataset)
    if field not in courses or not request.dataset.has_field(field):
        raise NotFoundError(f"{field} is not being taught; run teach first.")
    return courses[field]


def _corrections(request: Request, field: str, sample_id: str) -> Corrections:
    _course_of(request, field)
    return Corrections(request.dataset, field, ObjectId(sample_id))


def _classes_of(course: Course) -> list[str]:
    return offered_classes([*course.classes, *course.left_out_classes])


def _image_of(sample: Document, states: LabelStates) -> Image:
    field = states.fields.labels
    is_done = states.of(sample) is LabelState.LABELLED
    stored = boxes_in(sample.get(field)) + ([] if is_done else proposals_in(sample, field))
    return Image(
        id=sample["_id"],
        name=PurePath(sample["filepath"]).name,
        picture=sample.get(PREVIEW_FIELD) or sample["filepath"],
        is_done=is_done,
        boxes=sorted(map(_box_of, stored), key=lambda box: box.box),
    )


def _box_of(stored: Document) -> Box:
    box = partial(
        Box, stored["_id"], stored.get("label"), stored["bounding_box"], stored.get("confidence")
    )
    if REJECTED in tags_of(stored):
        return box("rejected")
    return box("doubtful" if is_doubtful(stored) else "kept")


def _curve_of(course: Course) -> Chart | None:
    points = [each for each in course.rounds if each.mAP is not None]
    if not points:
        return None

    trace = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": [point.labelled for point in points],
        "y": [point.mAP for point in points],
        "customdata": [point.model for point in points],
        "hovertemplate": "Model %{customdata}: %{y:.3f} from %{x} images<extra></extra>",
        "marker": {"color": ORANGE, "size": 8},
        "cliponaxis": False,
    }
    layout = {
        "xaxis": titled("Images labelled", rangemode="tozero", tickformat=",d"),
        "yaxis": titled("mAP", rangemode="tozero"),
    }
    note = "Every round's model is scored on the images that are kept aside now."
    return Chart("teaching", "Learning curve", [trace], [None], layout, note, height=190)
