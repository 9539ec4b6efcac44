"""Reads the tracks of one field, be they in the frames of videos or on stills."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.track_review.sightings import Sighting
from agenticvision.engine.progress import check_cancelled
from agenticvision.storage.database import Document
from agenticvision.storage.frame_states import holds_predictions
from agenticvision.storage.frames import read_frames
from agenticvision.storage.labels import boxes_in
from agenticvision.storage.moments import Moment, moment_in, still_sequences
from agenticvision.storage.placed_boxes import placed_at
from agenticvision.storage.samples import read_samples
from agenticvision.storage.selections import select_ids
from agenticvision.storage.tracks import (
    PLACE_FIELDS,
    Track,
    holds_videos,
    list_tracks,
    sequence_of,
    track_id,
)

_BOXES_AT_ONCE = 20_000

Owner = ObjectId | str
"""What `track_id` needs: the id of a video, or the sequence of a still."""


class TrackField:
    """The tracks in one field of boxes. `name` is without `frames.`."""

    def __init__(self, dataset: fo.Dataset, name: str) -> None:
        self.dataset = dataset
        self.name = name
        self.is_in_frames = holds_videos(dataset)

    @property
    def holds_predictions(self) -> bool:
        path = f"frames.{self.name}" if self.is_in_frames else self.name
        return holds_predictions(self.name, self.dataset.get_field(path))

    def tracks_in(self, samples: SampleCollection) -> list[Track]:
        return list(list_tracks(samples, self.name))

    def tracks_beside(self, track: Track) -> list[Track]:
        """Returns all tracks of the same video or sequence. That one may be of another field."""
        if track.video_id:
            return self.tracks_in(select_ids(self.dataset, [track.video_id]))
        return self._still_tracks.get(track.sequence, [])

    def read(self, tracks: Iterable[Track]) -> Iterator[dict[str, list[Sighting]]]:
        """Yields the boxes of a few tracks at a time, by the track's id.

        Tracks that are there at the same time are read together, so a frame is seldom read twice.
        """
        for batch in _batches(tracks):
            check_cancelled()
            found: dict[str, list[Sighting]] = {track.id: [] for track in batch}
            for owner, moment, frame in self.frames_of(batch, [self.name]):
                value = frame.get(self.name)
                for box in boxes_in(value):
                    if value and (key := track_id(box, owner)) in found:
                        found[key].append(Sighting(moment, box, placed_at(value, box)))
            yield {key: sightings for key, sightings in found.items() if sightings}

    def frames_of(
        self, tracks: Sequence[Track], fields: Sequence[str]
    ) -> Iterator[tuple[Owner, Moment, Document]]:
        """Yields in order the stored frames that some tracks of one video or sequence are on."""
        if video_id := tracks[0].video_id:
            first = min(track.frames[0] for track in tracks)
            last = max(track.frames[-1] for track in tracks)
            for video in self._video(video_id):
                for frame in read_frames(self.dataset, video_id, fields, first, last):
                    yield video_id, moment_in(video, frame["frame_number"]), frame
            return

        ids = {key for track in tracks for key in track.still_ids if key in self._stills}
        in_order = sorted(ids, key=lambda key: (self._stills[key][1].seconds, key))
        for still in read_samples(self.dataset, in_order, [*PLACE_FIELDS, *fields]):
            yield sequence_of(still), self._stills[still["_id"]][1], still

    def frames_between(self, earlier: Moment, later: Moment) -> list[Moment]:
        if self.is_in_frames:
            numbers = range(earlier.number + 1, later.number)
            return [moment_in(v, n) for v in self._video(earlier.sample_id) for n in numbers]

        sequence, other = (self._stills[moment.sample_id][0] for moment in (earlier, later))
        is_one_sequence = sequence == other
        return (
            self._sequences[sequence][earlier.number : later.number - 1] if is_one_sequence else []
        )

    def span_of(self, track: Track) -> tuple[int, int]:
        """Returns the numbers of a track's first and last frames."""
        if track.video_id:
            return track.frames[0], track.frames[-1]
        numbers = [self._stills[key][1].number for key in track.still_ids if key in self._stills]
        return min(numbers, default=0), max(numbers, default=0)

    def _video(self, video_id: ObjectId) -> Iterator[Document]:
        """Yields nothing if the video has been deleted meanwhile."""
        return read_samples(self.dataset, [video_id], ["filepath", "metadata"])

    @cached_property
    def _sequences(self) -> dict[str, list[Moment]]:
        return still_sequences(self.dataset)

    @cached_property
    def _stills(self) -> dict[ObjectId, tuple[str, Moment]]:
        return {
            moment.sample_id: (sequence, moment)
            for sequence, moments in self._sequences.items()
            for moment in moments
        }

    @cached_property
    def _still_tracks(self) -> dict[str, list[Track]]:
        by_sequence = defaultdict(list)
        for track in self.tracks_in(self.dataset):
            by_sequence[track.sequence].append(track)
        return by_sequence


def by_sequence(tracks: Iterable[Track]) -> Iterator[list[Track]]:
    """Yields the tracks of each video or sequence, which must follow each other."""
    return (list(group) for _, group in groupby(tracks, lambda t: t.video_id or t.sequence))


def _batches(tracks: Iterable[Track]) -> Iterator[list[Track]]:
    for group in by_sequence(tracks):
        batch: list[Track] = []
        box_count = 0
        for track in group:
            if batch and box_count + track.box_count > _BOXES_AT_ONCE:
                yield batch
                batch, box_count = [], 0
            batch.append(track)
            box_count += track.box_count
        yield batch
