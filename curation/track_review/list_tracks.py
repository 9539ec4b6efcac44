"""Says which tracks there are, and how far their review has come."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Annotated

from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.curation.track_review.naming import Standing, first_tracks, name_of, of_classes
from agenticvision.curation.track_review.review_tracks import FieldOfTracks
from agenticvision.curation.track_review.track_field import TrackField
from agenticvision.engine.effects import Effect
from agenticvision.engine.footage import Footage
from agenticvision.engine.reports import Report, counted
from agenticvision.engine.step import step
from agenticvision.storage.tracks import Track

_TRACKS_SHOWN = 20


@dataclass(frozen=True)
class ListedTrack:
    """One track.

    Attributes:
        id: Unique in its field. `review_tracks` takes it, as it does `name` and `number`.
        name: Such as "street.mp4#3".
        number: The `index` of its boxes.
        label: Its class.
        confidence: That of the model which found it.
        first_frame: Frames and stills count from 1.
        last_frame: The last that has a box of it.
        boxes: How many boxes it has.
        standing: "doubtful", "unreviewed", "accepted", "rejected", or "taken" into your own labels.
    """

    id: str
    name: str
    number: int | None
    label: str | None
    confidence: float | None
    first_frame: int
    last_frame: int
    boxes: int
    standing: str

    def __str__(self) -> str:
        chance = "" if self.confidence is None else f" {self.confidence:.0%}"
        frames = f"frames {self.first_frame} to {self.last_frame}"
        return f"{self.name}: {self.label}{chance}, {frames}, {self.standing}."


@dataclass
class TrackList(Report):
    """What `list_tracks` found.

    Attributes:
        tracks: By their video, and then in the order in which they begin.
        field: The field that holds them.
    """

    tracks: list[ListedTrack] = field(default_factory=list)
    field: str = ""

    def summary(self) -> list[str]:
        standings = Counter(track.standing for track in self.tracks)
        counts = ", ".join(f"{count:,} {standing}" for standing, count in standings.most_common())
        unlisted = len(self.tracks) - _TRACKS_SHOWN
        return [
            f"{self.dataset.name}: {counted(len(self.tracks), 'track')} in {self.field}: {counts}.",
            *map(str, self.tracks[:_TRACKS_SHOWN]),
            *([f"There are {unlisted:,} more."] if unlisted > 0 else []),
            "The Tracks panel shows each by its best crops, and takes your verdict.",
        ]


@step("List tracks", effects=Effect.NONE, footage=Footage.ANY)
def list_tracks(
    samples: SampleCollection,
    classes: Annotated[
        list[str] | None, Field(min_length=1, description="Only the tracks of these classes")
    ] = None,
    field: FieldOfTracks = None,
) -> TrackList:
    """Lists the tracks of which the view shows any box, each with its frames and its verdict.

    Returns:
        The tracks, with the names that `review_tracks` takes.

    Raises:
        NotFoundError: If there are no tracks, or none of a class that is given.

    Example:
        boat = fo.Detection(label="boat", bounding_box=[0.1, 0.2, 0.3, 0.3], index=7)
        dataset.set_values("tracks", [fo.Detections(detections=[boat.copy()]) for _ in dataset])
        print([track.name for track in agv.list_tracks(dataset).tracks])
    """
    source, tracks = first_tracks(samples, field, passes_over_done=True)
    tracks = of_classes(tracks, classes)
    return TrackList(source.dataset, tracks=[listed(source, t) for t in tracks], field=source.name)


def listed(source: TrackField, track: Track) -> ListedTrack:
    first_frame, last_frame = source.span_of(track)
    return ListedTrack(
        id=track.id,
        name=name_of(track),
        number=track.index,
        label=track.label,
        confidence=track.confidence,
        first_frame=first_frame,
        last_frame=last_frame,
        boxes=track.box_count,
        standing=Standing.of(track).value,
    )
