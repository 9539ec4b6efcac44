"""The results of a search."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import InvalidInputError
from agenticvision.storage.database import dataset_of
from agenticvision.storage.expressions import shown_zone
from agenticvision.storage.search_record import Search, SearchRecord
from agenticvision.storage.times import in_zone
from agenticvision.storage.views import is_generated, patches_field


@dataclass(frozen=True, kw_only=True)
class Hit:
    """One result of a search: an image, an object, a moment of a video, or a track.

    Attributes:
        dataset: The name of its dataset.
        filepath: The image or the video.
        sample_id: The id of that sample.
        score: How well it fits a text, from 0 to 1. From 0.5 on it is a match. In a search by
            likeness, or with another model than the default, it is the `similarity`.
        similarity: The cosine similarity to the query; for a moment, that of its best frame.
        is_match: False if it is merely among the nearest. None if its score does not tell.
        label_id: The id of its box, if it is an object or a track of stills.
        start: When a moment or a track begins, in seconds. None for an image.
        end: When it ends.
        camera: The camera of its sample.
        captured_at: When the image was taken, or when the clip begins.
        track: The id of its track, if it is one.
        track_index: The `index` that the track's boxes have.
        label: The track's class.
        box: The one of the track's boxes that fits best.
        box_at: The second of the video at which that box is.
    """

    dataset: str
    filepath: str
    sample_id: str
    score: float
    similarity: float | None = None
    is_match: bool | None = None
    label_id: str | None = None
    start: float | None = None
    end: float | None = None
    camera: str | None = None
    captured_at: datetime | None = None
    track: str | None = None
    track_index: int | None = None
    label: str | None = None
    box: list[float] | None = None
    box_at: float | None = None

    def __str__(self) -> str:
        moment = "" if self.start is None else f" from {self.start:.1f} to {self.end:.1f} s"
        parts = [f"{self.score:.3f} {self.dataset}: {self.filepath}{moment}", self.track_name]
        verdict = "no match" if self.is_match is False else ""
        return ", ".join(filter(None, [*parts, self.origin, verdict]))

    @property
    def track_name(self) -> str:
        """Words such as "boat track 3". They are empty if it is no track."""
        parts = [self.label, "track", self.track_index] if self.track else []
        return " ".join(str(part) for part in parts if part is not None)

    @property
    def origin(self) -> str:
        """Its camera and time in words, as far as they are known."""
        if self.captured_at is None:
            return self.camera or ""
        zone = shown_zone()
        moment = f"{in_zone(self.captured_at, zone):%Y-%m-%d %H:%M:%S} {zone}"
        return " at ".join(filter(None, [self.camera, moment]))


class Hits(list[Hit]):
    """A list of hits, best first.

    Attributes:
        found_nothing: Whether nothing is like the text, so that any hits are merely the nearest.
        notice: That in words, with the cameras and times that were searched. It may be empty.
    """

    def __init__(self, hits: Iterable[Hit], search: Search) -> None:
        super().__init__(hits)
        self.found_nothing = search.found_nothing
        self.notice = search.notice([hit.score for hit in self])

    def __str__(self) -> str:
        return "\n".join(filter(None, [self.notice, *map(str, self)])) or "Nothing was found."


def hits_of(view: SampleCollection) -> Hits:
    """Lists the hits in a view that `search` has made, also once it is saved or narrowed down.

    Args:
        view: A view of images, patches or clips.

    Returns:
        A hit for each of its samples, in its order.

    Raises:
        InvalidInputError: If no search has made the view.

    Example:
        ```python
        hits = agv.hits_of(agv.search(dataset, "a submarine", k=3))
        print(hits.found_nothing, hits[0].score, hits[0].is_match)
        ```
    """
    record = SearchRecord.of(view)
    if record is None:
        raise InvalidInputError("This view has no hits; give hits_of the view that search returns.")
    return Hits(hits_by_id(view, record).values(), record)


def hits_by_id(view: SampleCollection, record: SearchRecord) -> dict[str, Hit]:
    """Returns the hits by the ids that the view has for them."""
    owner = "sample_id" if is_generated(view) else "id"
    rows = zip(*view.values(["id", owner, "filepath"]), record.hits_in(view), strict=True)
    return {
        own_id: Hit(
            **recorded.model_dump(exclude={"key"}),
            dataset=dataset_of(view).name,
            filepath=filepath,
            sample_id=sample_id,
            is_match=record.matches(recorded.score),
            label_id=own_id if patches_field(view) else None,
        )
        for own_id, sample_id, filepath, recorded in rows
        if recorded
    }
