"""Finds the field and the tracks that a user means, and says where each stands."""

import os
import re
from collections.abc import Iterator, Sequence
from enum import StrEnum

from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import InvalidInputError, NotFoundError, unknown_name
from agenticvision.curation.track_review.track_field import TrackField
from agenticvision.engine.reports import some_of
from agenticvision.storage.database import dataset_of
from agenticvision.storage.labels import ACCEPTED, REJECTED, REVIEW, TAKEN_PREFIX
from agenticvision.storage.moments import title_of
from agenticvision.storage.track_fields import track_fields
from agenticvision.storage.tracks import Track, box_fields
from agenticvision.storage.views import boxes_field

_NAME = re.compile(r"((?P<sequence>.+)[#:]|#)?\s*(?P<number>\d{1,18})")


class Standing(StrEnum):
    """How far a track's review has come."""

    DOUBTFUL = "doubtful"
    """It has no verdict, and `accept_labels` leaves it."""
    UNREVIEWED = "unreviewed"
    """It has no verdict. If it is a model's, the model is confident of it."""
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    TAKEN = "taken"
    """It has been copied into the user's own labels."""

    @classmethod
    def of(cls, track: Track) -> "Standing":
        if taken_into(track):
            return cls.TAKEN
        if track.tags[REJECTED] == track.box_count:
            return cls.REJECTED
        if track.tags[ACCEPTED]:
            return cls.ACCEPTED
        return cls.DOUBTFUL if track.tags[REVIEW] else cls.UNREVIEWED

    @property
    def is_open(self) -> bool:
        return self in (Standing.DOUBTFUL, Standing.UNREVIEWED)


def taken_into(track: Track) -> str | None:
    """Returns the field that has a copy of all of a track that was not rejected."""
    for tag, count in track.tags.items():
        if tag.startswith(TAKEN_PREFIX) and count + track.tags[REJECTED] >= track.box_count:
            return tag.removeprefix(TAKEN_PREFIX)
    return None


def fields_meant(samples: SampleCollection, name: str | None) -> list[TrackField]:
    """Returns the field that is named, or else all that may hold tracks.

    Raises:
        NotFoundError: If there is no such field.
    """
    dataset = dataset_of(samples)
    name = name or boxes_field(samples)
    if name:
        name = name.removeprefix("frames.")
        if name not in box_fields(dataset):
            raise unknown_name("field of boxes", name, box_fields(dataset))

    names = [name] if name else track_fields(dataset)
    if not names:
        raise NotFoundError(f"{dataset.name} has no tracks; run track first.")
    return [TrackField(dataset, name) for name in names]


def fields_with_tracks(
    samples: SampleCollection, name: str | None
) -> Iterator[tuple[TrackField, list[Track]]]:
    """Yields each of `fields_meant` of which the view shows tracks, with those.

    Raises:
        NotFoundError: If there is none.
    """
    has_any = False
    for source in fields_meant(samples, name):
        if tracks := source.tracks_in(samples):
            has_any = True
            yield source, tracks
    if not has_any:
        advice = f" in {name}" if name else "; run track first"
        raise NotFoundError(f"These samples have no tracks{advice}.")


def first_tracks(
    samples: SampleCollection, name: str | None, passes_over_done: bool
) -> tuple[TrackField, list[Track]]:
    """Returns the first of `fields_with_tracks`.

    With `passes_over_done`, predictions that are all taken or rejected give way to the next field.
    """
    done = []
    for source, tracks in fields_with_tracks(samples, name):
        standings = {Standing.of(track) for track in tracks}
        if not passes_over_done or standings - {Standing.REJECTED} != {Standing.TAKEN}:
            return source, tracks
        done.append((source, tracks))
    return done[0]


def of_classes(tracks: Sequence[Track], classes: Sequence[str] | None) -> list[Track]:
    """Returns the tracks of these classes, or all. A class that none has is an error."""
    known = sorted({track.label for track in tracks if track.label})
    for name in classes or ():
        if name not in known:
            raise unknown_name("class of tracks", name, known)
    return [track for track in tracks if not classes or track.label in classes]


def name_of(track: Track) -> str:
    """Returns a name such as "street.mp4#3", which `named_track` understands."""
    return track.id if track.index is None else f"{title_of(track.sequence)}#{track.index}"


def named_track(name: str | int, tracks: Sequence[Track]) -> Track:
    """Finds a track by its id, by its number, or by its video's name and its number.

    Raises:
        NotFoundError: If none has that name.
        InvalidInputError: If several have it.
    """
    name = str(name).strip()
    found = [track for track in tracks if track.id == name]
    if not found and (parts := _NAME.fullmatch(name)):
        found = [
            track
            for track in tracks
            if track.index == int(parts["number"]) and _is_in(track, parts["sequence"])
        ]

    if not found:
        known = some_of(map(name_of, tracks)) or "none"
        raise NotFoundError(f"No track here is called {name!r}. There are: {known}.")
    if len(found) > 1:
        raise InvalidInputError(
            f"{len(found)} tracks are called {name!r}. Give a view of one video, or name one of "
            f"these: {some_of(_distinct_names(found))}."
        )
    return found[0]


def _is_in(track: Track, place: str | None) -> bool:
    """`place` may be the end of the sequence's path, with or without the file's ending."""
    if place is None:
        return True
    paths = (track.sequence, os.path.splitext(track.sequence)[0], title_of(track.sequence))
    ending = os.sep + place.strip().strip(os.sep).casefold()
    return any(f"{os.sep}{path}".casefold().endswith(ending) for path in paths)


def _distinct_names(tracks: Sequence[Track]) -> list[str]:
    """Cameras give their files the same names, and the App's own split repeats a number."""
    short = [name_of(track) for track in tracks]
    long = [f"{track.sequence}#{track.index}" for track in tracks]
    ids = [track.id for track in tracks]
    return next((names for names in (short, long) if len(set(names)) == len(tracks)), ids)
