"""Rates the eight degradations, and tags those that are present."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import InvalidInputError
from agenticvision.core.settings import PerceiverName
from agenticvision.curation.quality.rating import Rating
from agenticvision.curation.quality.score_quality import ScoreTask
from agenticvision.curation.quality.sketches import SketchInPassing
from agenticvision.curation.quality.statistics import current_severities, rated_kinds
from agenticvision.curation.quality.stretches import Stretches, count_stretches, stretches_in_words
from agenticvision.curation.quality.video_rating import Judge, rate_videos
from agenticvision.engine.edit import edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.footage import Footage
from agenticvision.engine.reports import Report, counted
from agenticvision.engine.runner import run_tasks
from agenticvision.engine.step import step
from agenticvision.engine.task import Item, Task
from agenticvision.storage.clips import shows_clips
from agenticvision.storage.database import Document
from agenticvision.storage.fields import DEGRADATIONS_FIELD, SCORE_FIELD, Role, severity_field
from agenticvision.storage.roles import fields_with_role
from agenticvision.storage.schema import embedded
from agenticvision.storage.selections import select_ids
from agenticvision.storage.views import GET_FRAMES, count_samples, image_view, noun_of, sample_ids
from agenticvision.vision.kinds import KINDS, PRESENT, Kind, Levels, Severity


@dataclass
class DegradationsReport(Report):
    """What `tag_degradations` found, over all the given samples.

    Attributes:
        degradations: How many images have each kind at medium severity or more, the commonest
            first. A kind that none has is left out. A video or a clip counts if it has the kind for
            half of its time or more.
        stretches: For videos and clips, the `count`, `seconds` and `videos` of the stretches of
            each kind, the longest first.
        noun: What was counted: "image", "video" or "clip".

    Example:
        report = agv.tag_degradations(dataset)
        print(report.degradations.get("haze", 0), "are hazy")
    """

    degradations: dict[Kind, int] = field(default_factory=dict)
    stretches: dict[str, Stretches] = field(default_factory=dict)
    noun: str = "image"

    def summary(self) -> list[str]:
        counts = [
            f"{kind.replace('_', ' ')} in {counted(count, self.noun)}"
            for kind, count in self.degradations.items()
        ]
        if not self.stretches:
            return self.led_by(f"found {', '.join(counts) or 'no degradations'}.")

        lasting = f"{', '.join(counts)}," if counts else f"no {self.noun} that is degraded"
        details = stretches_in_words(self.stretches)
        return self.led_by(f"found {lasting} for half of the time or more.", *details)


@step("Tag degradations", effects=Effect.ADDS_RESULTS, footage=Footage.VIDEOS | Footage.CLIPS)
def tag_degradations(
    samples: SampleCollection,
    kinds: Annotated[
        list[Kind] | None, Field(description="The degradations to rate; all eight by default")
    ] = None,
    thresholds: Annotated[
        dict[Kind, Annotated[float, Field(gt=0, lt=4)]] | None,
        Field(description="The level from which a kind is tagged, such as haze=2; 1.5 at first"),
    ] = None,
    min_long_side: Annotated[
        int | None,
        Field(ge=1, description="The long side under which resolution is low; 300 px at first"),
    ] = None,
    perceiver: Annotated[
        PerceiverName | None,
        Field(description="The bundled network, a vision-language model, or both where in doubt"),
    ] = None,
) -> DegradationsReport:
    """Rates noise, blur, JPEG artefacts, rain, haze, darkness and low resolution from 0 to 4.

    It writes `severity_<kind>`, and lists the kinds at 2 (medium) or more in `degradations`. It
    also writes the `quality_score` that follows from them. Given the whole dataset, it remembers
    `thresholds`, `min_long_side` and `perceiver` for later steps. New thresholds need no second
    pass over the pixels.

    A video is looked at once a second. The parts that have a kind go to `degraded_stretches`, and
    the video itself has the kinds that last for half of it or more. A clip gets its own severities
    in its view, and its whole video is tagged too.

    Args:
        samples: The images, videos or clips to rate.

    Returns:
        How many images have each degradation, and those that could not be rated.

    Raises:
        InvalidInputError: If `thresholds` names low_resolution, which goes by `min_long_side`, or
            if a vision-language model is to rate videos.

    Example:
        agv.tag_degradations(dataset, thresholds={"haze": 2})
        print(dataset.count_values("degradations.classifications.label"))
    """
    if "low_resolution" in (thresholds or {}):
        raise InvalidInputError("The threshold for low_resolution is min_long_side, in pixels.")

    edit = edit_of(samples)
    dataset = edit.dataset
    rating = Rating.of(dataset).updated(Rating(thresholds, min_long_side, perceiver))
    if Footage.of(samples):
        return _tag_videos(samples, rating, kinds or KINDS)

    images = image_view(samples)
    ids = sample_ids(images)  # They are fixed now, since tagging may change what the view holds.

    tasks = tagging_tasks(dataset, rating, kinds or KINDS)
    if not _has_users_own_score(dataset):
        tasks.append(ScoreTask(rating))
    run = run_tasks(images, [SketchInPassing(), *tasks], "Tagging degradations", ids)

    if len(ids) == count_samples(dataset):
        rating.remember(edit)
    return DegradationsReport(**vars(run), degradations=_count_degraded(select_ids(dataset, ids)))


def _tag_videos(
    samples: SampleCollection, rating: Rating, kinds: Sequence[Kind]
) -> DegradationsReport:
    if rating.perceiver_in_use != "network":
        raise InvalidInputError(
            "A vision-language model rates images; for videos, choose the perceiver network. "
            f"{GET_FRAMES}"
        )

    edit = edit_of(samples)
    dataset = edit.dataset
    all_kinds = _with_rated_kinds(dataset, kinds)
    fields = TagTask(rating, all_kinds).fields
    if not _has_users_own_score(dataset):
        fields |= ScoreTask(rating).fields

    # They are fixed now, since tagging may change what the view holds.
    ids = sample_ids(samples)
    fixed = samples if shows_clips(samples) else select_ids(dataset, ids)
    run = rate_videos(fixed, Judge(rating, fields, all_kinds), "Tagging degradations")

    if not shows_clips(samples) and len(ids) == count_samples(dataset):
        rating.remember(edit)
    return DegradationsReport(
        **vars(run),
        degradations=_count_degraded(fixed),
        stretches=count_stretches(fixed),
        noun=noun_of(samples),
    )


def _has_users_own_score(dataset: fo.Dataset) -> bool:
    is_ours = SCORE_FIELD in fields_with_role(dataset, Role.FINDING)
    return dataset.has_field(SCORE_FIELD) and not is_ours


def _count_degraded(samples: SampleCollection) -> dict[Kind, int]:
    severities = current_severities(samples)
    counts = Counter({kind: sum(counts[PRESENT:]) for kind, counts in severities.items()})
    return {kind: count for kind, count in counts.most_common() if count}


def rating_tasks(dataset: fo.Dataset) -> list[Task]:
    """Returns the tasks that tag all kinds and score, as the user has chosen for the dataset."""
    rating = Rating.of(dataset)
    return [*tagging_tasks(dataset, rating), ScoreTask(rating)]


def tagging_tasks(dataset: fo.Dataset, rating: Rating, kinds: Sequence[Kind] = KINDS) -> list[Task]:
    all_kinds = _with_rated_kinds(dataset, kinds)
    return [*rating.tasks(all_kinds), TagTask(rating, all_kinds)]


def _with_rated_kinds(dataset: fo.Dataset, kinds: Sequence[Kind]) -> list[Kind]:
    """Kinds that were rated before stay rated, or `degradations` would lose them."""
    wanted = {*kinds, *rated_kinds(dataset)}
    return [kind for kind in KINDS if kind in wanted]


def severity_fields(kinds: Sequence[Kind]) -> dict[str, fo.Field]:
    description = "From 0, very low, to 4, very high"
    return {severity_field(kind): fo.IntField(description=description) for kind in kinds}


class TagTask(Task):
    """Rounds the levels to severities, and lists the degradations that are present."""

    key = "tags"
    light = True
    needs_pixels = False

    def __init__(self, rating: Rating, kinds: Sequence[Kind]) -> None:
        self.rating = rating
        self.kinds = kinds
        self.recipe = {**rating.recipe, "kinds": list(kinds)}

        tags = embedded(fo.Classifications, "The degradations of medium severity or more")
        self.fields = {DEGRADATIONS_FIELD: tags, **severity_fields(kinds)}

    def process(self, items: Sequence[Item]) -> list[Document]:
        return [self._tag(self.rating.levels(item)) for item in items]

    def _tag(self, levels: Levels) -> Document:
        severities = {kind: int(Severity.of(levels[kind])) for kind in self.kinds}
        tags = [fo.Classification(label=kind) for kind in self.kinds if severities[kind] >= PRESENT]
        return {
            DEGRADATIONS_FIELD: fo.Classifications(classifications=tags),
            **{severity_field(kind): severity for kind, severity in severities.items()},
        }
