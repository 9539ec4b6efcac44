"""One round of labelling with a detector that learns from the corrections."""

from typing import Annotated

import fiftyone as fo
from bson import json_util
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import InvalidInputError
from agenticvision.curation.detectors.clock import Clock
from agenticvision.curation.labels.concepts import Classes
from agenticvision.curation.labels.review import save_view
from agenticvision.curation.teaching.classes import settle_classes
from agenticvision.curation.teaching.course import Course, courses_of, save_course
from agenticvision.curation.teaching.editor import set_up_editor
from agenticvision.curation.teaching.frames import labels_of, read_frames
from agenticvision.curation.teaching.half_corrected import hold_back_half_corrected
from agenticvision.curation.teaching.learning import Outcome
from agenticvision.curation.teaching.report import TeachingReport, plateau_in
from agenticvision.curation.teaching.teacher import Teacher
from agenticvision.engine.edit import edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.parameters import Seed
from agenticvision.engine.reports import counted, some_of
from agenticvision.engine.run_log import require_whole_state
from agenticvision.engine.step import step
from agenticvision.storage.fields import AUTO_LABELS_FIELD
from agenticvision.storage.label_state_fields import DEFAULT_FIELD, own_label_fields
from agenticvision.storage.schema import require_field
from agenticvision.storage.selections import select_ids
from agenticvision.storage.views import image_view, require_samples, serialised
from agenticvision.vision.learning.calibration import USUAL_PRECISION

# Unfinished images that one round reads, so that reading takes a small part of its time.
_IMAGES_A_MINUTE = 300
_FEWEST_IMAGES = 1000
_MOST_IMAGES = 10_000


@step("Teach a detector", effects=Effect.ADDS_RESULTS | Effect.WRITES_FILES | Effect.TAKES_TIME)
def teach(
    samples: SampleCollection,
    classes: Annotated[
        Classes | None,
        Field(description="In plain words; by default those of your labels and the last round"),
    ] = None,
    minutes: Annotated[
        float, Field(gt=0, allow_inf_nan=False, description="The time that the round may take")
    ] = 5,
    count: Annotated[int, Field(ge=1, le=500, description="How many images to correct next")] = 25,
    precision: Annotated[
        float, Field(ge=0.5, lt=1, description="The least share of sure boxes that are right")
    ] = USUAL_PRECISION,
    field: Annotated[str, Field(description="The field with your own labels")] = DEFAULT_FIELD,
    seed: Seed = 0,
) -> TeachingReport:
    """Trains on what is labelled, pre-labels the rest, and picks the images to correct next.

    With no labels it starts from the classes' names. A fifth of the labelled images are kept aside,
    to score every round's model and to calibrate its confidence. The earlier model stays if the new
    one is worse. The boxes go to `auto_labels`, except on an image that somebody has begun to
    correct. Only images that are labelled in full are trained on, and never those of val or test.

    Returns:
        The model, its mAP, and the view of the images to correct.

    Raises:
        InvalidInputError: If nothing names a class, or `field` holds a model's results.
        NotFoundError: If `field` holds something other than boxes.
        ConflictError: If the dataset is half changed.
        WeightsUnavailableError: If a model cannot be had.

    Example:
        report = agv.teach(dataset, ["boat", "person"], minutes=1)
        print(report.mAP, len(report.view))
    """
    clock = Clock.starting_now(minutes)
    images = image_view(samples)
    edit = edit_of(samples)
    dataset = edit.dataset
    require_samples(images)
    require_whole_state(dataset)
    _require_own_boxes(dataset, field)

    course = courses_of(dataset).get(field, Course())
    held_back = hold_back_half_corrected(images, field)
    course.batch = list(dict.fromkeys([*course.batch, *map(str, held_back)]))

    most = int(min(max(_IMAGES_A_MINUTE * minutes, _FEWEST_IMAGES), _MOST_IMAGES))
    frames = read_frames(images, field, most, set(course.batch_ids), seed)
    settle_classes(dataset, field, course, classes, set(labels_of(frames.labelled)))
    edit.record(classes=list(course.classes), field=field)

    teacher = Teacher(images, field, course, frames, clock)
    outcome = teacher.learn(precision, seed)
    batch = teacher.next_batch(outcome, count)

    report = TeachingReport(
        **vars(teacher.report),
        view=dataset.select([str(frame.id) for frame in batch], ordered=True),
        aside=select_ids(dataset, [frame.id for frame in teacher.scored_on]).view(),
        trained_on=teacher.trained_on,
        curve=course.rounds,
    )
    _describe_model(report, outcome, len(teacher.scored_on), precision)
    report.notes += teacher.notes + _notes_on(course, frames.unread, len(held_back))

    course.view = json_util.dumps(serialised(images))
    course.settings = {"minutes": minutes, "count": count, "precision": precision, "seed": seed}
    course.notes = report.notes
    set_up_editor(edit, field, course.classes)
    save_course(edit, field, course)

    advice = "The images that teach picked. Correct them in the Teach panel, and teach again."
    report.review_view = save_view(f"Teach {field}", report.view, advice)
    return report


def _require_own_boxes(dataset: fo.Dataset, field: str) -> None:
    is_ours = field == AUTO_LABELS_FIELD
    if field != DEFAULT_FIELD or dataset.has_field(field):
        require_field(dataset, field, fo.Detections)
        is_ours = is_ours or field not in own_label_fields(dataset)
    if is_ours:
        raise InvalidInputError(
            f"{field} holds a model's results; name a field of your own labels."
        )


def _describe_model(
    report: TeachingReport, outcome: Outcome | None, aside: int, precision: float
) -> None:
    if outcome is None:
        report.notes.append(
            "There is no box to learn from yet, so the pre-labels go by the classes' names, "
            "and none is sure."
        )
        return

    report.model = outcome.model
    report.mAP = outcome.pupil.mAP
    report.kept_earlier = outcome.worse_mAP is not None
    report.sure_from = outcome.pupil.calibration.sure_from

    name = f"Model {outcome.model.number}"
    if report.mAP is None:
        report.notes.append(f"{name} has no score, since no image with a box could be kept aside.")
    else:
        images = counted(aside, "image")
        report.notes.append(f"{name} has an mAP of {report.mAP:.3f} on the {images} kept aside.")
    if report.kept_earlier:
        report.notes.append(f"It stays, since the new one scored {outcome.worse_mAP:.3f}.")

    share = f"{100 * precision:g}%"
    if report.sure_from:
        names = some_of(report.sure_from)
        report.notes.append(f"At least {share} of sure boxes are right. Only {names} can be sure.")
    else:
        report.notes.append(
            f"No box is sure yet: the images aside do not show that {share} are right."
        )

    if plateau := plateau_in(report.curve, aside):
        report.has_plateaued = True
        report.notes.append(plateau)


def _notes_on(course: Course, unread: int, held_back: int) -> list[str]:
    notes = []
    if held_back:
        notes.append(
            f"Marked {counted(held_back, 'image')} as partly labelled: boxes were drawn beside "
            "pre-labels that have no verdict. Finish in the Teach panel, or call set_label_state."
        )
    if course.left_out_classes:
        notes.append(
            f"Your labels also have {some_of(course.left_out_classes)}, which are not taught. "
            "Draw those too, or the images that you finish will show them as background."
        )
    if unread:
        images = counted(unread, "more image")
        notes.append(f"{images} did not fit into one round; auto_label takes any number.")
    return notes
