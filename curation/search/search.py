"""Embeds images, objects, videos and tracks, and finds them by text or by likeness."""

import logging
from datetime import date, datetime
from pathlib import Path
from typing import Annotated

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import BeforeValidator, Field

from agenticvision.core.errors import NotFoundError
from agenticvision.curation.search.embedding import DEFAULT_FPS, EmbedTask, index_keys
from agenticvision.curation.search.filters import SearchFilter
from agenticvision.curation.search.finding import Finder
from agenticvision.curation.search.hit_views import view_of_hits
from agenticvision.curation.search.hits import Hit, Hits
from agenticvision.curation.search.queries import example_name, query_of
from agenticvision.curation.search.subjects import Among, Subject
from agenticvision.curation.search.track_vectors import embed_tracks, tracks_in
from agenticvision.engine.effects import Effect
from agenticvision.engine.footage import Footage
from agenticvision.engine.reports import Report
from agenticvision.engine.step import step
from agenticvision.storage.database import dataset_of, load_dataset, reload_if_stale
from agenticvision.storage.mongodb import ensure_mongodb
from agenticvision.storage.search_record import Search
from agenticvision.storage.tracks import box_fields
from agenticvision.storage.views import has_samples, require_samples
from agenticvision.vision.encoders import SIGLIP

logger = logging.getLogger(__name__)

EncoderName = Annotated[
    str | Path | None,
    Field(
        description="A Hugging Face name or folder, or open_clip:ARCHITECTURE:TAG_OR_FILE; by "
        "default that of the dataset's newest index, or else SigLIP"
    ),
]
Text = Annotated[str | None, Field(description="What to look for, in plain words")]
Like = Annotated[
    str | Path | fo.Sample | Hit | None,
    BeforeValidator(lambda like: None if like is None else example_name(like)),
    Field(description="An image file, or the id of a sample, box or track, to find the likes of"),
]
Count = Annotated[int, Field(ge=1, title="Results", description="How many results to return")]
Objects = Annotated[
    str | None,
    Field(description="A field of boxes, to take its objects or tracks instead of whole pictures"),
]
Parts = Annotated[
    Among,
    Field(description="Whether to look at whole frames or at tracks; in videos, all means both"),
]
Cameras = Annotated[list[str] | None, Field(description="Only what these cameras took")]
Since = Annotated[
    str | datetime | date | None,
    Field(description="Only what was taken from then on, such as 2026-03-01 or 2026-03-01 08:30"),
]
Before = Annotated[
    str | datetime | date | None, Field(description="Only what was taken before that day or time")
]
HoursOfDay = Annotated[
    str | None,
    Field(description="Only these hours of each day, such as 08:00-09:00 or 22:00-06:00"),
]
Zone = Annotated[
    str | None,
    Field(
        title="Time zone",
        description="The zone of those times, such as Europe/London; by default that of the App",
    ),
]
OnlyMatches = Annotated[
    bool, Field(description="Leave out the hits that are merely the nearest, and not like the text")
]


@step("Build search index", effects=Effect.ADDS_RESULTS, footage=Footage.VIDEOS | Footage.CLIPS)
def build_index(
    samples: SampleCollection,
    model: EncoderName = None,
    objects: Objects = None,
    fps: Annotated[
        float, Field(ge=0.0166, le=60, description="How many frames a second of a video are seen")
    ] = DEFAULT_FPS,
) -> Report:
    """Embeds the images or videos that are not yet embedded, for our search and FiftyOne's own.

    Vectors are kept by a file's content and apart from the dataset, so no file is embedded twice.
    Of videos that have tracks, it also embeds a few crops of each track.
    The model becomes the one that this dataset is searched with by default.

    Returns:
        How many samples were embedded, had their vectors already, or were skipped.

    Raises:
        NotFoundError: If `objects` names no field of boxes.
        WeightsUnavailableError: If the model cannot be had.

    Example:
        ```python
        print(agv.build_index(dataset))
        ```
    """
    task = EmbedTask.for_dataset(dataset_of(samples), model)
    subject = Subject.of(samples, objects)

    report = task.run(samples, None if subject.takes_tracks else subject.field, fps)
    if subject.takes_tracks:
        embed_tracks(report.dataset, tracks_in(subject.samples, subject.field), task)
    task.register_index(report.dataset)
    return report


@step("Search", effects=Effect.NONE, footage=Footage.VIDEOS | Footage.CLIPS)
def search(
    samples: SampleCollection,
    text: Text = None,
    like: Like = None,
    k: Count = 25,
    model: EncoderName = None,
    objects: Objects = None,
    among: Parts = "all",
    camera: Cameras = None,
    since: Since = None,
    before: Before = None,
    hours: HoursOfDay = None,
    timezone: Zone = None,
    only_matches: OnlyMatches = False,
) -> fo.DatasetView:
    """Finds images, objects, moments of videos or tracks, by a description or by likeness.

    Only the given samples are searched, and only what the cameras and times let through. In a video
    the time is that of each moment. What is not indexed yet is embedded first. If nothing is like
    the text, it logs a warning, and returns the nearest unless `only_matches` is set.

    Returns:
        A view, best first: of images, of patches if objects were searched, or of clips for videos.
        Each has a `score`. A clip also has a `start` and an `end` in seconds, and that of a track
        has `track`, `track_index` and `label`. `hits_of` lists all that is known of them.

    Raises:
        InvalidInputError: If both or neither of `text` and `like` are given, or if `like` or a
            time is unreadable.
        NotFoundError: If `like`, `objects`, `camera` or `timezone` names nothing, or if times or
            tracks are asked for and the dataset has none.

    Example:
        ```python
        trucks = agv.search(dataset, "a truck at night", k=10)
        similar = agv.search(dataset, like=trucks.first())
        print(similar.values("score"))
        ```
    """
    dataset = dataset_of(samples)
    subject = Subject.of(samples, objects, among)
    limits = SearchFilter.given(camera, since, before, hours, timezone)
    limits.check([dataset])
    require_samples(samples)

    task = EmbedTask.for_dataset(dataset, model)
    query = query_of(text, [str(like)] if like else [], [dataset], task)
    subject = subject.suited_to(query, among)

    hits, outcome = Finder(query, task, k, limits, only_matches).run([subject])
    _warn_if_unlike(hits, outcome)
    return view_of_hits(samples, hits, outcome, subject.field)


@step("Search all datasets", effects=Effect.NONE)
def search_all(
    text: Text = None,
    like: Like = None,
    k: Count = 25,
    datasets: Annotated[
        list[str | SampleCollection] | None,
        Field(description="The datasets to search; by default all that have an index"),
    ] = None,
    model: EncoderName = None,
    objects: Objects = None,
    among: Parts = "all",
    camera: Cameras = None,
    since: Since = None,
    before: Before = None,
    hours: HoursOfDay = None,
    timezone: Zone = None,
    only_matches: OnlyMatches = False,
) -> Hits:
    """Searches several datasets, of images or videos, and returns the best hits of them all.

    Only one model's scores can be compared, so datasets whose indexes differ in their model are
    all searched with SigLIP.

    Returns:
        A list of the hits, best first. Its `found_nothing` says if none is like the text.

    Raises:
        InvalidInputError: If both or neither of `text` and `like` are given.
        NotFoundError: If a named dataset does not exist, if none is named and none has an index,
            or if none of them has a `camera`.

    Example:
        ```python
        for hit in agv.search_all("a truck at night", k=5, datasets=[dataset]):
            print(hit.dataset, hit.filepath, hit.score)
        ```
    """
    ensure_mongodb()
    if datasets:
        searched = [load_dataset(given) if isinstance(given, str) else given for given in datasets]
    else:
        searched = _indexed_datasets(objects)
    whole_datasets = [dataset_of(samples) for samples in searched]
    for dataset in whole_datasets:
        reload_if_stale(dataset)

    limits = SearchFilter.given(camera, since, before, hours, timezone)
    limits.check(whole_datasets)

    models = {EmbedTask.for_dataset(dataset, model).model for dataset in whole_datasets}
    task = EmbedTask(models.pop() if len(models) == 1 else SIGLIP.name)
    query = query_of(text, [str(like)] if like else [], whole_datasets, task)

    subjects = [
        Subject.of(samples, objects, among).suited_to(query, among)
        for samples in filter(has_samples, searched)
    ]
    hits, outcome = Finder(query, task, k, limits, only_matches).run(subjects)
    _warn_if_unlike(hits, outcome)
    return Hits(hits, outcome)


def _warn_if_unlike(hits: list[Hit], outcome: Search) -> None:
    if hits and outcome.found_nothing:
        logger.warning("%s The hits are merely the nearest.", outcome.notice([]))


def _indexed_datasets(objects: str | None) -> list[fo.Dataset]:
    indexed = [
        dataset for dataset in map(fo.load_dataset, fo.list_datasets()) if index_keys(dataset)
    ]
    if objects:
        indexed = [each for each in indexed if objects.removeprefix("frames.") in box_fields(each)]
    if not indexed:
        raise NotFoundError("No such dataset has an index; run build_index, or name some.")
    return indexed
