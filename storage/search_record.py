"""A view of hits carries its query and scores, so that they last for as long as the view does."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import BaseModel

from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.storage.views import comments_of, is_generated, serialised

_KEY = "agv_search"
_DOUBTFUL_FROM = 0.2  # Small things that are there often score between this and a match.
_SMALL_THINGS = "Small things are lost in wide frames; for those, search tracks or boxes."


class RecordedHit(BaseModel):
    """What a view keeps of a `Hit`, under the `key` that `hit_keys` gives for its sample."""

    key: str
    score: float
    similarity: float | None = None
    start: float | None = None
    end: float | None = None
    camera: str | None = None
    captured_at: datetime | None = None
    track: str | None = None
    track_index: int | None = None
    label: str | None = None
    box: list[float] | None = None
    box_at: float | None = None


class Search(BaseModel):
    """What was looked for, and where.

    Attributes:
        text: What was searched for. None for a search by likeness.
        within: The cameras and times to which it was limited, in words.
        limits: The same, as arguments of `search`.
        least_score: The score from which a hit matches. None if its scores do not tell that.
        best_score: That of the nearest, even if it was left out. None if there was nothing at all.
        left_out: How many hits were dropped for being no match.
        saw_only_frames: Whether it saw whole pictures alone, and no crops.
    """

    text: str | None = None
    within: str = ""
    limits: dict[str, Any] = {}
    least_score: float | None = None
    best_score: float | None = None
    left_out: int = 0
    saw_only_frames: bool = False

    def matches(self, score: float) -> bool | None:
        return None if self.least_score is None else score >= self.least_score

    @property
    def found_nothing(self) -> bool:
        """Whether all that it looked at is unlike the text."""
        return self.best_score is not None and self.matches(self.best_score) is False

    def notice(self, scores: Sequence[float]) -> str:
        """Returns what must be said along with hits of these scores. It may be nothing."""
        if self.found_nothing:
            place = f"in what is {self.within}" if self.within else "here"
            verdict = "clearly like" if (self.best_score or 0) >= _DOUBTFUL_FROM else "like"
            advice = f" {_SMALL_THINGS}" if self.saw_only_frames else ""
            return (
                f"There is nothing {verdict} “{self.text}” {place}. The nearest scores "
                f"{self.best_score:.2f}, and a match needs {self.least_score:.2f}.{advice}"
            )
        if not scores:
            return f"Nothing is {self.within}." if self.within else ""

        sentences = [f"Searched what is {self.within}."] if self.within else []
        if unlike := sum(self.matches(score) is False for score in scores):
            verb = "is" if unlike == 1 else "are"
            sentences.append(f"{unlike} of the {len(scores)} hits {verb} not like “{self.text}”.")
        return " ".join(sentences)


class SearchRecord(Search):
    """What a search found. It is the comment of a last stage, which matches everything.

    Attributes:
        stages: How many stages the search has added, including that one.
    """

    format: int = FORMAT
    stages: int
    hits: list[RecordedHit]

    @classmethod
    def of(cls, samples: SampleCollection) -> "SearchRecord | None":
        """Returns the record of the last search among a view's stages."""
        comments = comments_of(samples, _KEY)
        if not comments:
            return None
        require_readable(comments[-1]["format"], "A saved search")
        return cls.model_validate(comments[-1])

    def hits_in(self, view: SampleCollection) -> list[RecordedHit | None]:
        """Returns the hit for each sample of the view, in its order."""
        by_key = {hit.key: hit for hit in self.hits}
        # Release 0.1.0 named a clip by its video and its first frame alone.
        return [by_key.get(key) or by_key.get(key.rpartition(":")[0]) for key in hit_keys(view)]


def clip_key(video_id: str, first_frame: int, last_frame: int) -> str:
    """Unlike a clip's id, it stays the same when FiftyOne generates the clips anew."""
    return f"{video_id}:{first_frame}:{last_frame}"


def hit_keys(view: SampleCollection) -> list[str]:
    """Returns the id of each image or patch, or the key of each clip."""
    if not (is_generated(view) and view.has_field("support")):
        return list(view.values("id"))
    rows = zip(*view.values(["sample_id", "support"]), strict=True)
    return [clip_key(video_id, *support) for video_id, support in rows]


def notice_of(view: SampleCollection) -> str:
    """Returns what must be said along with a view, if a search made it."""
    record = SearchRecord.of(view)
    if record is None:
        return ""
    return record.notice([hit.score for hit in record.hits_in(view) if hit])


def with_record(
    found: fo.DatasetView, searched: SampleCollection, hits: Sequence[RecordedHit], search: Search
) -> fo.DatasetView:
    """Adds the record to the view `found`, which a search of `searched` has made."""
    earlier_stages = serialised(searched)
    stages = serialised(found)
    builds_on_them = stages[: len(earlier_stages)] == earlier_stages
    added_count = len(stages) + 1 - (len(earlier_stages) if builds_on_them else 0)

    record = SearchRecord(**dict(search), stages=added_count, hits=list(hits))
    return found.match({"$comment": {_KEY: record.model_dump(mode="json", exclude_none=True)}})
