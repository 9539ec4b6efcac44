"""Answers questions of how many, which and what share."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import Annotated, Any, Literal

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.curation.answers.answer import Answer
from agenticvision.curation.answers.video_counts import video_rows
from agenticvision.curation.reporting.footage import frame_field_of, seconds_shown
from agenticvision.engine.effects import Effect
from agenticvision.engine.footage import Footage
from agenticvision.engine.reports import counted, length_in_words, some_of
from agenticvision.engine.step import step
from agenticvision.storage.aggregations import SPLIT, group_counts, value_of
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.expressions import TIME_FIELD, labels_of, measure_of, time_as
from agenticvision.storage.fields import SCENE_FIELD
from agenticvision.storage.views import by_image, is_generated, noun_of

Counted = Literal["images", "boxes"]
Grouping = Literal["class", "camera", "batch", "split", "tag", "scene", "day", "hour", "image"]
Rank = Literal["most", "fewest"]
Averaged = Literal["boxes", "confidence", "side", "width", "height", "area"]

_DEFAULT_FIELD = "ground_truth"
_GROUPS_NAMED = 30
_MEASURES_IN_WORDS = {
    "confidence": "confidence",
    "side": "longer side, in pixels,",
    "width": "width, in pixels,",
    "height": "height, in pixels,",
    "area": "area, in square pixels,",
}
_ONE_ROW_PER_LABEL: Document = {"$unwind": "$labels"}


def _needs_stills(arguments: Mapping[str, Any]) -> str | None:
    return "Averages of boxes are taken over images." if arguments["average"] else None


@step("Count", effects=Effect.NONE, footage=Footage.ANY, needs_stills=_needs_stills)
def count(
    samples: SampleCollection,
    what: Annotated[Counted, Field(description="What to count")] = "images",
    by: Annotated[Grouping | None, Field(description="Give a count for each of these")] = None,
    rank: Annotated[Rank | None, Field(description="Name the one that has this")] = None,
    average: Annotated[
        Averaged | None, Field(description="Give the mean, least and most of this instead")
    ] = None,
    classes: Annotated[list[str] | None, Field(description="Only boxes of these classes")] = None,
    field: Annotated[str, Field(description="The field with the labels")] = _DEFAULT_FIELD,
) -> Answer:
    """Counts the images or boxes that a view shows, in all or by class, camera, day and so on.

    It reads no file and changes nothing. Labels of any kind count as boxes. Of videos and clips,
    it counts the boxes and tracks of their frames.

    Returns:
        A sentence with the figures, and the view that was counted.

    Example:
        print(agv.count(dataset, "boxes", by="class", rank="most"))
    """
    if Footage.of(samples):
        text = _count_in_videos(samples, what, by, rank, classes, field)
        return Answer(dataset_of(samples), text=text, view=samples.view())

    shown = by_image(samples) if is_generated(samples) else samples
    labels = labels_of(shown, field)
    if classes:
        is_wanted = {"$in": ["$$this.label", {"$literal": classes}]}
        labels = {"$filter": {"input": labels, "cond": is_wanted}}

    if average:
        text = _averages(shown, labels, average, by)
    elif by:
        text = _breakdown(_rows(shown, labels, by), what, by, rank)
    else:
        text = _totals(_rows(shown, labels, None), what)
    return Answer(dataset_of(samples), text=text, view=samples.view())


def _count_in_videos(
    samples: SampleCollection,
    what: Counted,
    by: Grouping | None,
    rank: Rank | None,
    classes: list[str] | None,
    field: str,
) -> str:
    """Tracks that nobody has reviewed yet are all the labels that many videos have."""
    frame_field = frame_field_of(samples, field)
    if frame_field is None and field == _DEFAULT_FIELD:
        frame_field = frame_field_of(samples, None)

    key = _key_of(by, dataset_of(samples)).get("key")
    rows = video_rows(samples, frame_field, classes, by, key)
    noun = noun_of(samples)
    if by:
        text = _breakdown(rows, what, by, rank, noun)
        return (
            f"{text} The boxes are of {frame_field}." if frame_field and what == "boxes" else text
        )

    shown = counted(sum(row["images"] for row in rows), noun)
    if seconds := sum(seconds_shown(samples).values()):
        shown += f" ({length_in_words(seconds)})"
    if frame_field is None:
        return f"{shown}, with no boxes."
    boxes = counted(sum(row["boxes"] for row in rows), "box")
    tracks = counted(sum(row["tracks"] for row in rows), "track")
    return f"{shown}, with {boxes} of {tracks} in {frame_field}."


def _key_of(by: Grouping | None, samples: SampleCollection) -> dict[str, Any]:
    is_dated = isinstance(samples.get_field(TIME_FIELD), fo.DateTimeField)
    keys = {
        "class": value_of("labels.label"),
        "split": SPLIT,
        "tag": value_of("tags"),
        "scene": value_of(SCENE_FIELD),
        "day": time_as("%Y-%m-%d") if is_dated else None,
        "hour": time_as("%H:00") if is_dated else None,
        "image": "$filepath",
    }
    return {"key": keys.get(by, value_of(by))} if by else {}


def _rows(samples: SampleCollection, labels: Any, by: Grouping | None) -> list[Document]:
    """Returns each group's `key`, and its numbers of `images` and `boxes`."""
    stages: list[Document] = [{"$set": {"labels": labels}}]
    keys = _key_of(by, samples)
    boxes: Any = {"$size": "$labels"}
    if by == "tag":
        stages.append({"$unwind": "$tags"})
    elif by == "class":
        per_image = {"_id": {"image": "$_id", **keys}, "boxes": {"$sum": 1}}
        stages += [_ONE_ROW_PER_LABEL, {"$group": per_image}]
        keys, boxes = {"key": "$_id.key"}, "$boxes"

    rows = group_counts(samples, keys, {"boxes": {"$sum": boxes}}, stages)
    return [row | {"images": row["count"]} for row in rows]


def _totals(rows: list[Document], what: Counted) -> str:
    images = counted(sum(row["images"] for row in rows), "image")
    boxes = counted(sum(row["boxes"] for row in rows), "box")
    return f"{boxes} in {images}." if what == "boxes" else f"{images}, with {boxes}."


def _breakdown(
    rows: list[Document], what: Counted, by: Grouping, rank: Rank | None, sample_noun: str = "image"
) -> str:
    noun = "box" if what == "boxes" else sample_noun
    group_noun = "video" if by == "image" and sample_noun != "image" else by
    named = [row for row in rows if row["key"] is not None]
    if not named:
        return f"0 {sample_noun}s." if by == "image" else f"No {noun} has a {by}."

    is_in_order = by in ("day", "hour") or (by == "image" and what == "images")
    named.sort(key=lambda row: str(row["key"]))
    if rank or not is_in_order:
        named.sort(key=lambda row: row[what], reverse=rank != "fewest")
    if rank:
        return _leaders(named, what, by, rank, (noun, group_noun))

    if by == "image" and what == "images":
        return f"{counted(len(named), group_noun)}: {some_of(map(_file_of, named), _GROUPS_NAMED)}."
    entries = [f"{_name_of(row, by)} ({counted(row[what], noun)})" for row in named]
    text = f"{counted(len(named), group_noun)}: {some_of(entries, _GROUPS_NAMED)}."
    unnamed = sum(row[what] for row in rows if row["key"] is None)
    return f"{text} There is no {by} for {counted(unnamed, noun)}." if unnamed else text


def _leaders(
    rows: list[Document], what: Counted, by: Grouping, rank: Rank, nouns: tuple[str, str]
) -> str:
    """`nouns` name what was counted, and a group."""
    noun, group_noun = nouns
    amount = rows[0][what]
    leaders = [_name_of(row, by) for row in rows if row[what] == amount]
    figure = counted(amount, noun)
    among = f"Of {counted(len(rows), group_noun)}"
    if len(leaders) > 1:
        return f"{among}, {some_of(leaders)} have the {rank}: {figure} each."
    return f"{among}, {leaders[0]} has the {rank}: {figure}."


def _averages(samples: SampleCollection, labels: Any, name: Averaged, by: Grouping | None) -> str:
    stages: list[Document] = [{"$set": {"labels": labels}}]
    if by == "tag":
        stages.append({"$unwind": "$tags"})
    if name == "boxes":
        value: Any = {"$size": "$labels"}
        subject = "number of boxes per image"
    else:
        stages.append(_ONE_ROW_PER_LABEL)
        value = measure_of(name, "$labels")
        subject = f"{_MEASURES_IN_WORDS[name]} of the boxes"

    by = None if name == "boxes" and by in ("class", "image") else by
    sums = {"mean": {"$avg": value}, "least": {"$min": value}, "most": {"$max": value}}
    rows = group_counts(samples, _key_of(by, samples), sums, stages)
    figures = [
        f"{round(row['mean'], 2):g} (from {row['least']:.4g} to {row['most']:.4g})"
        + (f" for {_name_of(row, by)}" if by else "")
        for row in rows
        if row["mean"] is not None
    ]
    if not figures:
        return f"There is no {subject} to average."
    return f"The mean {subject} is {some_of(figures, _GROUPS_NAMED)}."


def _name_of(row: Document, by: Grouping) -> str:
    return _file_of(row) if by == "image" else str(row["key"])


def _file_of(row: Document) -> str:
    return PurePath(row["key"]).name
