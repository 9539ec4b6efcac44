"""Works out what a verdict changes. The step and the panel both write what it gives."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Literal

from agenticvision.core.errors import ConflictError, InvalidInputError, NotFoundError
from agenticvision.curation.ontology import class_lists
from agenticvision.curation.track_review import verdicts
from agenticvision.curation.track_review.naming import name_of
from agenticvision.curation.track_review.revisions import Revision
from agenticvision.curation.track_review.sightings import carried
from agenticvision.curation.track_review.track_field import TrackField, by_sequence
from agenticvision.curation.track_review.verdicts import Sightings
from agenticvision.storage.labels import TAKEN_PREFIX
from agenticvision.storage.moments import Moment
from agenticvision.storage.tracks import Track

Verdict = Literal["accept", "reject", "rename", "split", "join", "clear"]

_LONGEST_FILLED_GAP = 1.0  # Seconds. An object that is gone for longer is probably hidden.


@dataclass(frozen=True)
class Review:
    """One verdict, with what it needs.

    Attributes:
        label: The new class, for `rename`.
        frame: The first frame of the later part, for `split`.
    """

    verdict: Verdict
    label: str | None = None
    frame: int | None = None

    def __post_init__(self) -> None:
        if self.verdict == "rename" and not (self.label or "").strip():
            raise InvalidInputError("To rename a track, give its new class as label.")
        if self.verdict == "split" and self.frame is None:
            raise InvalidInputError("To split a track, give the frame on which the new one begins.")
        if self.label is not None and self.verdict != "rename":
            raise InvalidInputError(f"label is for the verdict rename, and not {self.verdict}.")
        if self.frame is not None and self.verdict != "split":
            raise InvalidInputError(f"frame is for the verdict split, and not {self.verdict}.")

    def revisions(self, field: TrackField, tracks: Sequence[Track]) -> Iterator[Revision]:
        """Yields the changes for a few tracks at a time. Their corrections are carried too."""
        for track in tracks:
            _require_not_taken(track)

        if self.verdict == "split":
            yield self._split(field, tracks)
        elif self.verdict == "join":
            yield _join(field, tracks)
        else:
            change = self._change_for(field)
            yield from revisions_by(field, tracks, lambda track: change(carried(track)))

    def _change_for(self, field: TrackField) -> Callable[[Sightings], Sightings]:
        if self.label is None:
            changes = {"accept": verdicts.accepted, "reject": verdicts.rejected}
            return changes.get(self.verdict, verdicts.cleared)

        label = " ".join(self.label.split())
        label = class_lists.respellings(field.dataset, field.name, [label]).get(label, label)
        if field.holds_predictions:  # Whoever names an object says that it is there.
            return lambda track: verdicts.accepted(verdicts.renamed(track, label))
        return partial(verdicts.renamed, label=label)

    def _split(self, field: TrackField, tracks: Sequence[Track]) -> Revision:
        if len(tracks) != 1 or self.frame is None:
            raise InvalidInputError(f"split takes one track, and not {len(tracks)}.")

        (track,) = _whole_tracks(field, tracks)
        parts = verdicts.split_at(carried(track), self.frame, next_number(field, tracks[0]))
        return Revision.between(track, chain(*parts))


def revisions_by(
    field: TrackField, tracks: Sequence[Track], change: Callable[[Sightings], Sightings]
) -> Iterator[Revision]:
    """Yields what `change` makes of each track, for a few tracks at a time."""
    for batch in field.read(tracks):
        yield Revision.between(chain(*batch.values()), chain(*map(change, batch.values())))


def next_number(field: TrackField, track: Track) -> int:
    """Returns a number that no track of the same video or sequence has."""
    return max((other.index or 0 for other in field.tracks_beside(track)), default=0) + 1


def _join(field: TrackField, tracks: Sequence[Track]) -> Revision:
    if len(tracks) < 2:
        raise InvalidInputError("join takes two tracks or more.")
    if len(list(by_sequence(tracks))) > 1:
        raise InvalidInputError("Only tracks of one video, or one folder of stills, can be joined.")

    def frames_to_fill(earlier: Moment, later: Moment) -> list[Moment]:
        """A gap in people's own labels is meant."""
        is_short = later.seconds - earlier.seconds <= _LONGEST_FILLED_GAP
        return field.frames_between(earlier, later) if is_short and field.holds_predictions else []

    parts = _whole_tracks(field, tracks)
    whole = verdicts.joined([carried(part) for part in parts], frames_to_fill)
    return Revision.between(chain(*parts), whole)


def _whole_tracks(field: TrackField, tracks: Sequence[Track]) -> list[Sightings]:
    found = {key: each for batch in field.read(tracks) for key, each in batch.items()}
    if missing := [track for track in tracks if track.id not in found]:
        raise NotFoundError(f"The track {name_of(missing[0])} is no longer there.")
    return [found[track.id] for track in tracks]


def _require_not_taken(track: Track) -> None:
    """A verdict on the prediction would not reach its copy."""
    for tag in track.tags:
        if tag.startswith(TAKEN_PREFIX):
            field = tag.removeprefix(TAKEN_PREFIX)
            raise ConflictError(
                f"The track {name_of(track)} has been {tag}, wholly or in part. Review it there, "
                f"with field={field!r}."
            )
