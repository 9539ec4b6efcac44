"""Gives `count` its rows for videos and clips, whose boxes lie in their frames."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Any

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.reporting.footage import FrameLabelCounts, count_frame_labels
from agenticvision.storage.database import Document
from agenticvision.storage.label_states import image_ids
from agenticvision.storage.views import aggregate, whole_samples


def video_rows(
    samples: SampleCollection,
    field: str | None,
    classes: Collection[str] | None,
    by: str | None,
    key: Any,
) -> list[Document]:
    """Returns each group's `key`, and its numbers of `images`, `boxes` and `tracks`.

    Args:
        samples: The videos, clips or frames, which the rows count as `images`.
        field: The field of frames whose labels to count, if there is one.
        classes: Only labels of these.
        by: The name of the grouping.
        key: The expression for a video's group, unless the groups are classes.
    """
    shown = Counter(video_id for _, video_id in image_ids(samples))
    counts: dict[ObjectId, FrameLabelCounts] = count_frame_labels(samples, field) if field else {}
    group_of_video = {"$literal": None} if by in (None, "class") else key

    rows: dict[Any, Counter[str]] = defaultdict(Counter)
    for video in aggregate(whole_samples(samples), [{"$project": {"key": group_of_video}}]):
        found = counts.get(video["_id"], FrameLabelCounts())
        names = [name for name in found.labels if not classes or name in classes]
        if by == "class":
            groups = {name: [name] for name in names}
        elif by == "tag":
            groups = dict.fromkeys(video["key"] or (), names)
        else:
            groups = {video["key"]: names}

        for group, members in groups.items():
            rows[group]["images"] += shown[video["_id"]]
            rows[group]["boxes"] += sum(found.labels[name] for name in members)
            rows[group]["tracks"] += sum(found.tracks[name] for name in members)
    return [{"key": group, **totals} for group, totals in rows.items()]
