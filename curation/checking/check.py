"""Answers whether a dataset is fit to train on."""

from dataclasses import dataclass, field
from typing import Annotated

from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import unknown_name
from agenticvision.curation.checking import labels, splits, videos
from agenticvision.curation.checking.classes import missing_classes
from agenticvision.curation.checking.conditions import unseen_conditions
from agenticvision.curation.checking.files import broken_files
from agenticvision.curation.checking.problems import Problem, ProblemKind
from agenticvision.curation.training_rule import training_images
from agenticvision.engine.effects import Effect
from agenticvision.engine.footage import Footage
from agenticvision.engine.locks import dataset_lock
from agenticvision.engine.reports import Report, counted
from agenticvision.engine.run_log import require_whole_state
from agenticvision.engine.step import step
from agenticvision.storage.database import dataset_of
from agenticvision.storage.label_state_fields import DEFAULT_FIELD, own_label_fields
from agenticvision.storage.schema import NAMED_LABELS, require_field
from agenticvision.storage.tracks import box_fields, holds_videos
from agenticvision.storage.views import (
    boxes_field,
    by_image,
    count_samples,
    is_whole,
    require_samples,
)


@dataclass
class CheckReport(Report):
    """Whether some samples are fit to train on. `processed` counts their images.

    Attributes:
        problems: What is wrong, each with its count, its view and the step that mends it.
        allowed: The problems of the kinds that the caller has chosen to live with.
        training_images: How many of the images are training data as they are now.
        notes: What is no problem but worth knowing, such as one camera being in every split.

    Example:
        report = agv.check(dataset)
        print(report.passed, [problem.kind for problem in report.problems])
    """

    problems: list[Problem] = field(default_factory=list)
    allowed: list[Problem] = field(default_factory=list)
    training_images: int = 0
    notes: list[str] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        """True if there is no problem. Otherwise the command exits with 2, and a workflow fails."""
        return not self.problems

    def summary(self) -> list[str]:
        if self.problems:
            verdict = f"is not yet fit to train on: {counted(len(self.problems), 'problem')}"
        else:
            verdict = "is fit to train on"
        noun = "video" if holds_videos(self.dataset) else "image"
        labelled = f"{self.training_images:,} of {counted(self.processed, noun)}"
        return [
            f"{self.dataset.name} {verdict}. Labelled: {labelled}.",
            *map(str, self.problems),
            *(f"Allowed: {problem.text}" for problem in self.allowed),
            *self.notes,
        ]


@step("Check fitness for training", effects=Effect.READS_WHOLE_STATE, footage=Footage.VIDEOS)
def check(
    samples: SampleCollection,
    field: Annotated[str, Field(description="The field with the labels")] = DEFAULT_FIELD,
    allow: Annotated[
        list[ProblemKind] | None, Field(description="Kinds of problem that do not fail the check")
    ] = None,
) -> CheckReport:
    """Says whether the samples are fit to train on, and what would mend them.

    It looks for leaks between splits, broken files, unlabelled and partly labelled images, classes
    that a split or a batch lacks, degenerate boxes, stale augmented copies, and conditions that
    only val or test show. It changes no label, tag or score, and saves no version. The first check
    looks at every image, and later ones only at those that are new. A track that lies in two
    splits is a leak. Of whole videos, it checks the splits and the states of the frames' labels.

    Returns:
        The problems, each with its count, a view and the step that mends it.

    Raises:
        NotFoundError: If `field` is no field of labels.
        InvalidInputError: If there are no samples.
        ConflictError: If a stopped step has left its work half done.

    Example:
        print(agv.check(dataset))
    """
    dataset = dataset_of(samples)
    field = boxes_field(samples) or field
    with dataset_lock(dataset, check.label):
        require_whole_state(dataset)
        check_some = _check_videos if holds_videos(samples) else _check_images
        report = CheckReport(dataset)
        problems = check_some(samples, field, report)

    for problem in problems:
        listed = report.allowed if problem.kind in (allow or ()) else report.problems
        listed.append(problem)
    return report


def _check_images(samples: SampleCollection, field: str, report: CheckReport) -> list[Problem]:
    images = by_image(samples)
    require_samples(images)
    _require_labels(samples, field)

    training = training_images(images, field)
    report.processed = count_samples(images)
    report.training_images = count_samples(training.view) if training.has_labels else 0
    files, report.skipped = broken_files(images)
    leaks, report.notes = splits.leaks(images, field)
    classes, notes = missing_classes(images, training.view, field)
    report.notes += notes
    return [
        *files,
        *labels.conflicts(images, field),
        *labels.unfinished_labels(images, field),
        *leaks,
        *cheap_problems(training.view, field, is_whole(samples)),
        *classes,
        *labels.stale_augmented_copies(training.view, field),
        *unseen_conditions(training.view, rates=True),
    ]


def _check_videos(samples: SampleCollection, field: str, report: CheckReport) -> list[Problem]:
    require_samples(samples)
    field = field.removeprefix("frames.")
    if field != DEFAULT_FIELD and field not in box_fields(samples):
        raise unknown_name("field of boxes on frames", field, box_fields(samples))

    unfinished = videos.unfinished_labels(samples, field)
    report.processed = count_samples(samples)
    report.training_images = report.processed - sum(problem.count for problem in unfinished)
    report.notes.append(videos.NOT_CHECKED)
    return [
        *unfinished,
        *videos.leaks(samples, field),
        *splits.missing_splits(samples, field, is_whole(samples)),
    ]


def cheap_problems(images: SampleCollection, field: str, is_whole: bool) -> list[Problem]:
    """Returns the problems of training images that the database alone can show."""
    problems = list(splits.missing_splits(images, field, is_whole))
    if field in images.get_field_schema(embedded_doc_type=NAMED_LABELS):
        problems += labels.classes_spelt_twice(images, field)
        problems += labels.classes_missing_from_batches(images, field)
        problems += labels.degenerate_boxes(images, field)
    return problems


def _require_labels(samples: SampleCollection, field: str) -> None:
    """A dataset that has only our predictions and tags is unlabelled, which is no mistake."""
    dataset = dataset_of(samples)
    if field != DEFAULT_FIELD or dataset.has_field(field) or own_label_fields(dataset):
        require_field(dataset, field, *NAMED_LABELS)
