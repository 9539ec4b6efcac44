"""Answers questions of how many, which and what share."""

from pathlib import PurePath
from typing import Annotated, Any, Literal

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.curation.answers.answer import Answer
from agenticvision.engine.effects import Effect
from agenticvision.engine.footage import Footage
from agenticvision.engine.reports import counted, some_of
from agenticvision.engine.step import step
from agenticvision.storage.aggregations import SPLIT, group_counts, value_of
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.expressions import TIME_FIELD, labels_of, measure_of, time_as
from agenticvision.storage.fields import SCENE_FIELD
from agenticvision.storage.views import by_image, is_generated

Counted = Literal["images", "boxes"]
Grouping = Literal["class", "camera", "batch", "split", "tag", "scene", "day", "hour", "image"]
Rank = Literal["most", "fewest"]
Averaged = Literal["boxes", "confidence", "side", "width", "height", "area"]

_GROUPS_NAMED = 30
_MEASURES_IN_WORDS = {
    "confidence": "confidence",
    "side": "longer side, in pixels,",
    "width": "width, in pixels,",
    "height": "height, in pixels,",
    "area": "area, in square pixels,",
}
_ONE_ROW_PER_LABEL: Document = {"$unwind": "$labels"}


@step("Count", effects=Effect.NONE, footage=Footage.ANY)
def count(
    samples: SampleCollection,
    what: Annotated[Counted, Field(description="What to count")] = "images",
    by: Annotated[Grouping | None, Field(description="Give a count for each of these")] = None,
    rank: Annotated[Rank | None, Field(description="Name the one that has this")] = None,
    average: Annotated[
        Averaged | None, Field(description="Give the mean, least and most of this instead")
    ] = None,
    classes: Annotated[list[str] | None, Field(description="Only boxes of these classes")] = None,
    field: Annotated[str, Field(description="The field with the labels")] = "ground_truth",
) -> Answer:
    """Counts the images or boxes that a view shows, in all or by class, camera, day and so on.

    It reads no file and changes nothing. Labels of any kind count as boxes.

    Returns:
        A sentence with the figures, and the view that was counted.

    Example:
        print(agv.count(dataset, "boxes", by="class", rank="most"))
    """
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


def _breakdown(rows: list[Document], what: Counted, by: Grouping, rank: Rank | None) -> str:
    noun = "box" if what == "boxes" else "image"
    named = [row for row in rows if row["key"] is not None]
    if not named:
        return "0 images." if by == "image" else f"No {noun} has a {by}."

    is_in_order = by in ("day", "hour") or (by == "image" and what == "images")
    named.sort(key=lambda row: str(row["key"]))
    if rank or not is_in_order:
        named.sort(key=lambda row: row[what], reverse=rank != "fewest")
    if rank:
        return _leaders(named, what, by, rank)

    if by == "image" and what == "images":
        return f"{counted(len(named), by)}: {some_of(map(_file_of, named), _GROUPS_NAMED)}."
    entries = [f"{_name_of(row, by)} ({counted(row[what], noun)})" for row in named]
    text = f"{counted(len(named), by)}: {some_of(entries, _GROUPS_NAMED)}."
    unnamed = sum(row[what] for row in rows if row["key"] is None)
    return f"{text} There is no {by} for {counted(unnamed, noun)}." if unnamed else text


def _leaders(rows: list[Document], what: Counted, by: Grouping, rank: Rank) -> str:
    amount = rows[0][what]
    leaders = [_name_of(row, by) for row in rows if row[what] == amount]
    figure = counted(amount, "box" if what == "boxes" else "image")
    among = f"Of {counted(len(rows), by)}"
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
