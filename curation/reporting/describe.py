"""What a dataset holds, in figures."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, NamedTuple

from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.curation.reporting.concerns import (
    Concern,
    concerns_with_classes,
    concerns_with_images,
    concerns_with_runs,
    concerns_with_states,
)
from agenticvision.curation.reporting.footage import VideoFigures, figures_of, frame_field_of
from agenticvision.curation.reporting.label_statistics import Labels, label_fields
from agenticvision.engine.effects import Effect
from agenticvision.engine.footage import Footage
from agenticvision.engine.reports import Report, counted, some_of
from agenticvision.engine.step import step
from agenticvision.storage.aggregations import (
    NO_SPLIT,
    SPLIT,
    group_counts,
    run_concurrently,
    value_of,
)
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.label_state_fields import DEFAULT_FIELD, own_label_fields
from agenticvision.storage.label_states import LabelStates, counts_in_words
from agenticvision.storage.runs import Run, unfinished_runs
from agenticvision.storage.splits import SPLITS
from agenticvision.storage.views import whole_samples

WIDTH: Document = {"$ifNull": ["$metadata.width", "$metadata.frame_width", None]}
HEIGHT: Document = {"$ifNull": ["$metadata.height", "$metadata.frame_height", None]}


class Size(NamedTuple):
    """A size in pixels, and how many images have it."""

    width: int
    height: int
    images: int


@dataclass
class Description(Report):
    """What a dataset or view holds, as `describe` returns it.

    Attributes:
        samples: How many samples there are.
        label_field: The field that was counted, if there is any.
        labels: How many labels it holds.
        state_field: The field that `states` is about. It is None for videos.
        states: How many images are "labelled", "partly_labelled" and "unlabelled".
        splits: How many samples each split has. Those in no split are under "none".
        classes: Each class's labels in each split, the commonest class first.
        sizes: The images' sizes, the commonest first. Samples without metadata are left out.
        heat_map: How many boxes have their centre in each of 12 by 12 cells, from the top left.
            Of a view of over 20,000 images, it counts about that many.
        objects_per_image: How many images have each number of labels.
        batches: How many samples came in each delivery, the largest first.
        unfinished_runs: The runs on the dataset that failed or were stopped, and that have been
            neither run again nor settled by a commit or a checkout.
        attention: What needs attention, each entry with the step that sees to it.
        video: What only videos have, and None for images. For a view of clips or frames,
            `samples` counts their videos.
    """

    samples: int = 0
    label_field: str | None = None
    labels: int = 0
    state_field: str | None = None
    states: dict[str, int] = field(default_factory=dict)
    splits: dict[str, int] = field(default_factory=dict)
    classes: dict[str, dict[str, int]] = field(default_factory=dict)
    sizes: list[Size] = field(default_factory=list)
    heat_map: list[list[int]] = field(default_factory=list)
    objects_per_image: dict[int, int] = field(default_factory=dict)
    batches: dict[str, int] = field(default_factory=dict)
    unfinished_runs: list[Run] = field(default_factory=list)
    attention: list[Concern] = field(default_factory=list)
    video: VideoFigures | None = None

    def summary(self) -> list[str]:
        contents = (
            self.video.in_words(self.samples) if self.video else counted(self.samples, "sample")
        )
        if self.label_field:
            classes = counted(len(self.classes), "class")
            contents += f", and {counted(self.labels, 'label')} of {classes} in {self.label_field}"

        lists = {
            "Classes": [f"{name} {sum(splits.values())}" for name, splits in self.classes.items()],
            **(self.video.lists() if self.video else {}),
            "Splits": [f"{name} {count}" for name, count in self.splits.items()],
            "Sizes": [f"{width}x{height} ({count})" for width, height, count in self.sizes],
            "Batches": [f"{name} ({count})" for name, count in self.batches.items()],
        }
        states = counts_in_words(self.states)
        return [
            f"{self.dataset.name}: {contents}.",
            *([f"Images in {self.state_field}: {states}."] if states else []),
            *(f"{title}: {some_of(entries)}." for title, entries in lists.items() if entries),
            *(f"{concern.text}; see {concern.action}." for concern in self.attention),
        ]


@step("Describe", effects=Effect.NONE, footage=Footage.ANY)
def describe(
    samples: SampleCollection,
    field: Annotated[
        str | None, Field(description="The labels to count; ground_truth if there is one")
    ] = None,
) -> Description:
    """Counts labelled images, classes, splits, sizes and batches, and lists what needs attention.

    It reads no file and changes nothing. What needs attention includes the runs that did not
    finish, degradations that are untreated, duplicates, leaks, doubtful labels and rare classes.
    Of videos and clips it adds their length, cameras, tracks and degraded stretches.

    Args:
        samples: The dataset or view to describe. Labels that a view hides are not counted.

    Returns:
        The figures of the App's overview panel.

    Raises:
        NotFoundError: If `field` is no field of labels.

    Example:
        description = agv.describe(dataset)
        for concern in description.attention:
            print(concern.text, concern.action)
    """
    shown = samples
    samples = whole_samples(samples)
    states = _states_of(samples, field)
    frame_field = frame_field_of(shown, field) if Footage.of(shown) else None
    field = None if frame_field else field or next(iter(label_fields(samples)), None)
    labels = Labels.of(samples, field) if field else None

    report = Description(dataset_of(samples), label_field=field)
    rows, counts, report.sizes, image_concerns, report.classes, report.heat_map = run_concurrently(
        partial(_count_groups, samples, labels),
        partial(states.counts, samples) if states else dict,
        partial(_count_sizes, samples),
        partial(concerns_with_images, samples),
        partial(labels.by_class_and_split, samples) if labels else dict,
        partial(labels.heat_map, samples) if labels else list,
    )
    if Footage.of(shown):
        report.video, frame_classes = figures_of(shown, frame_field)
        report.label_field = frame_field or field
        report.classes = frame_classes or report.classes
    _add_totals(report, rows)
    report.unfinished_runs = [record.run for record in unfinished_runs(report.dataset)]

    concerns = concerns_with_runs(report.unfinished_runs) + image_concerns
    if states:
        report.state_field = states.fields.labels
        report.states = {state.value: count for state, count in counts.items()}
        concerns += concerns_with_states(states, counts)
    if field and not report.video:
        concerns += concerns_with_classes(field, report.classes)
    report.attention = sorted(concerns, key=lambda concern: concern.kind == "unchecked")
    return report


def _states_of(samples: SampleCollection, field: str | None) -> LabelStates | None:
    """Unless it is asked for, a model's field does not stand in for labels that are missing."""
    if samples.media_type != "image":
        return None
    dataset = dataset_of(samples)
    own_fields = own_label_fields(dataset)
    shown = (name for name in label_fields(samples) if name in own_fields)
    return LabelStates(dataset, field or next(shown, DEFAULT_FIELD))


def _count_groups(samples: SampleCollection, labels: Labels | None) -> list[Document]:
    """Returns a row for each combination of split, batch and number of objects."""
    keys = {"split": SPLIT, "batch": value_of("batch")}
    if labels:
        keys["objects"] = {"$size": labels.as_list}
    return group_counts(samples, keys)


def _count_sizes(samples: SampleCollection) -> list[Size]:
    """Sizes are counted alone, since nearly every image of a collected set has its own."""
    rows = group_counts(samples, {"width": WIDTH, "height": HEIGHT})
    return [Size(row["width"], row["height"], row["count"]) for row in rows if row["width"]]


def _add_totals(report: Description, rows: list[Document]) -> None:
    splits = Counter[str]()
    batches = Counter[str]()
    objects = Counter[int]()
    for row in rows:
        splits[row["split"]] += row["count"]
        if isinstance(row["batch"], str | int):
            batches[str(row["batch"])] += row["count"]
        if "objects" in row:
            objects[row["objects"]] += row["count"]

    report.samples = splits.total()
    report.processed = report.samples
    report.labels = sum(sum(by_split.values()) for by_split in report.classes.values())
    report.splits = {name: splits[name] for name in (*SPLITS, NO_SPLIT) if splits[name]}
    report.batches = dict(batches.most_common())
    report.objects_per_image = dict(sorted(objects.items()))
