"""Gives one verdict for each track."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated

from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import InvalidInputError, NotFoundError
from agenticvision.curation.track_review.naming import (
    Standing,
    fields_with_tracks,
    first_tracks,
    name_of,
    named_track,
    of_classes,
    taken_into,
)
from agenticvision.curation.track_review.reviewer import Review, Verdict, next_number
from agenticvision.curation.track_review.track_field import TrackField
from agenticvision.engine.edit import edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.footage import Footage
from agenticvision.engine.reports import Report, counted, some_of
from agenticvision.engine.step import step
from agenticvision.storage.tracks import Track

FieldOfTracks = Annotated[
    str | None, Field(description="The field with the tracks; auto_labels, or else ground_truth")
]

_DONE = {
    "accept": "accepted",
    "reject": "rejected",
    "rename": "renamed",
    "split": "split",
    "join": "joined",
    "clear": "cleared the verdict of",
}


@dataclass
class TrackReview(Report):
    """What `review_tracks` did. `processed` counts the videos or stills that changed.

    Attributes:
        verdict: The verdict that was given.
        tracks: The names of the tracks that it was given on, such as "street.mp4#3".
        new_track: After a split, the number of the later part.
        awaits_taking: Whether the tracks are accepted predictions, which `accept_labels` takes.
        field: The field that holds them.
    """

    verdict: str = ""
    tracks: list[str] = field(default_factory=list)
    new_track: int | None = None
    awaits_taking: bool = False
    field: str = ""

    def summary(self) -> list[str]:
        if not self.tracks:
            return self.led_by(f"no track here in {self.field} waits for that verdict.")

        tracks = f"{counted(len(self.tracks), 'track')} in {self.field}: {some_of(self.tracks)}"
        details = []
        if self.new_track is not None:
            details.append(f"The later part is track {self.new_track}.")
        if self.awaits_taking:
            details.append("accept_labels takes accepted tracks into your own labels.")
        return self.led_by(f"{_DONE[self.verdict]} {tracks}.", *details)


@step("Review tracks", effects=Effect.CHANGES_DATA, footage=Footage.ANY)
def review_tracks(
    samples: SampleCollection,
    verdict: Annotated[Verdict, Field(description="clear takes an earlier verdict back")],
    tracks: Annotated[
        list[str | int] | None,
        Field(min_length=1, description="Such as 3, or street.mp4#3; by default all in the view"),
    ] = None,
    label: Annotated[str | None, Field(description="For rename: the new class")] = None,
    frame: Annotated[
        int | None, Field(ge=1, description="For split: the first frame of the later part")
    ] = None,
    classes: Annotated[
        list[str] | None, Field(min_length=1, description="Only the tracks of these classes")
    ] = None,
    field: FieldOfTracks = None,
) -> TrackReview:
    """Accepts, rejects, renames, splits or joins whole tracks, in videos or on stills.

    A verdict is for all boxes of a track, even if the view shows only some. Accepting and rejecting
    tag them, and `accept_labels` then takes the accepted ones into your own labels. Without
    `tracks`, those two leave the tracks that have a verdict. A prediction that is renamed is
    accepted too. A join keeps the number of the first track, and fills a model's gaps of up to a
    second. The frames of a video, and the stills of a folder, count from 1.

    Returns:
        The tracks that were reviewed, and the number of one that was split off.

    Raises:
        NotFoundError: If there are no tracks, or none of a name or class that is given.
        InvalidInputError: If a name fits several tracks, the verdict lacks what it needs, or tracks
            that are to be joined are in different places at the same time.
        ConflictError: If `field` holds the prediction of a track that was taken from there.

    Example:
        boat = fo.Detection(label="boat", bounding_box=[0.1, 0.2, 0.3, 0.3], index=7)
        dataset.set_values("tracks", [fo.Detections(detections=[boat.copy()]) for _ in dataset])
        print(agv.review_tracks(dataset, "rename", label="tanker", classes=["boat"]))
    """
    review = Review(verdict, label, frame)
    if verdict == "join" and not tracks:
        raise InvalidInputError("Name the tracks to join, as in tracks=[3, 7].")

    if tracks:
        source, chosen = _named(tracks, samples, field, classes)
    else:
        # "Reject the rest" must not reach the user's own labels once no prediction is left.
        source, shown = first_tracks(samples, field, passes_over_done=verdict == "rename")
        chosen = [t for t in of_classes(shown, classes) if _is_meant(Standing.of(t), verdict)]

    edit = edit_of(samples)
    report = TrackReview(source.dataset, verdict=verdict, field=source.name)
    report.tracks = [name_of(track) for track in chosen]
    report.awaits_taking = source.holds_predictions and verdict in ("accept", "rename")
    if verdict == "split" and chosen:
        report.new_track = next_number(source, chosen[0])

    changed: set[ObjectId] = set()
    for revision in review.revisions(source, chosen):
        written = revision.write(edit, source)
        changed.update(written.changed)
        report.skipped += written.skipped
    report.processed = len(changed)
    edit.record(verdict=verdict, field=source.name)
    return report


def _is_meant(standing: Standing, verdict: Verdict) -> bool:
    if verdict in ("accept", "reject"):
        return standing.is_open
    return standing is not Standing.TAKEN and (standing, verdict) != (Standing.REJECTED, "rename")


def _named(
    names: Sequence[str | int],
    samples: SampleCollection,
    field: str | None,
    classes: Sequence[str] | None,
) -> tuple[TrackField, list[Track]]:
    """Looks in each field that may be meant. Tracks that have been taken stand for their copies."""
    errors = []
    for source, shown in fields_with_tracks(samples, field):
        try:
            candidates = of_classes(shown, classes)
            named = [named_track(name, candidates) for name in names]
        except NotFoundError as error:
            errors.append(error)
        else:
            chosen = list({track.id: track for track in named}.values())
            return (None if field else _copies_of(chosen, source)) or (source, chosen)
    raise errors[0]


def _copies_of(
    tracks: Sequence[Track], source: TrackField
) -> tuple[TrackField, list[Track]] | None:
    home, *other_homes = {taken_into(track) for track in tracks}
    if home is None or other_homes:
        return None

    # Without an instance, the same id in another field is only the same number.
    own = TrackField(source.dataset, home)
    with_instance = [track for track in tracks if ObjectId.is_valid(track.id)]
    copies = [c for track in with_instance for c in own.tracks_beside(track) if c.id == track.id]
    return (own, copies) if len(copies) == len(tracks) else None
