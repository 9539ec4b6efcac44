"""A view of hits carries its query and scores, so that they last for as long as the view does."""

from collections.abc import Sequence

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import BaseModel

from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.storage.views import serialised

_KEY = "agv_search"


class RecordedHit(BaseModel):
    """`key` is the id of an image or an object, or a video's id with the moment's first frame."""

    key: str
    score: float
    start: float | None = None
    end: float | None = None


class SearchRecord(BaseModel):
    """What a search found. It is the comment of a last stage, which matches everything.

    Attributes:
        text: What was searched for. None for a search by likeness.
        stages: How many stages the search has added, including that one.
    """

    format: int = FORMAT
    text: str | None = None
    stages: int
    hits: list[RecordedHit]

    @classmethod
    def of(cls, samples: SampleCollection) -> "SearchRecord | None":
        """Returns the record of the last search among a view's stages."""
        for stage in reversed(serialised(samples)):
            match dict(stage["kwargs"]):
                case {"filter": {"$comment": dict(comment)}} if _KEY in comment:
                    require_readable(comment[_KEY]["format"], "A saved search")
                    return cls.model_validate(comment[_KEY])
        return None


def with_record(
    found: fo.DatasetView, searched: SampleCollection, hits: Sequence[RecordedHit], text: str | None
) -> fo.DatasetView:
    """Adds the record to the view `found`, which a search of `searched` has made."""
    earlier_stages = serialised(searched)
    stages = serialised(found)
    builds_on_them = stages[: len(earlier_stages)] == earlier_stages
    added_count = len(stages) + 1 - (len(earlier_stages) if builds_on_them else 0)

    record = SearchRecord(text=text, stages=added_count, hits=list(hits))
    return found.match({"$comment": {_KEY: record.model_dump(exclude_none=True)}})
