"""Finds the hits for a query."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import fiftyone as fo
import numpy as np
from bson import ObjectId

from agenticvision.core.errors import SampleError
from agenticvision.curation.search.embedding import EmbedTask, index_keys
from agenticvision.curation.search.filters import CAMERA_FIELD, SearchFilter
from agenticvision.curation.search.hits import Hit
from agenticvision.curation.search.moments import entries_during, window_of
from agenticvision.curation.search.queries import Query
from agenticvision.curation.search.subjects import Subject
from agenticvision.curation.search.track_vectors import EmbeddedTrack, embed_tracks, tracks_in
from agenticvision.storage.database import dataset_of
from agenticvision.storage.expressions import TIME_FIELD
from agenticvision.storage.samples import read_samples
from agenticvision.storage.search_entries import entries_of
from agenticvision.storage.search_ranking import best_matches
from agenticvision.storage.search_record import Search
from agenticvision.storage.selections import select_ids
from agenticvision.storage.track_pictures import frame_rate_of
from agenticvision.storage.track_summaries import TrackSummary
from agenticvision.storage.video_windows import WHOLE, Window, intersection, partial_windows

_LEAST_CANDIDATES = 200  # The nearest by similarity, of which the best scores are then taken.


@dataclass(frozen=True)
class Finder:
    """One search, which may go through several datasets.

    Attributes:
        k: The most hits to return.
        only_matches: Whether to leave out those that are merely the nearest.
    """

    query: Query
    task: EmbedTask
    k: int
    limits: SearchFilter
    only_matches: bool = False

    def run(self, subjects: Sequence[Subject]) -> tuple[list[Hit], Search]:
        """Returns the hits, best first. What has no vector yet is embedded first."""
        hits = [hit for subject in subjects for hit in self._hits_in(subject.within(self.limits))]
        can_find = (subject.takes_pictures or subject.field_of_tracks() for subject in subjects)
        if subjects and not hits and not any(can_find):
            raise subjects[0].lacks_tracks()
        are_frames = not any(hit.track or hit.label_id for hit in hits)
        hits = _best(hits, self.k)

        search = Search(
            text=self.query.text,
            within=str(self.limits),
            limits=self.limits.arguments(),
            least_score=self.query.least_score,
            best_score=hits[0].score if hits else None,
            saw_only_frames=are_frames,
        )
        hits = [replace(hit, is_match=search.matches(hit.score)) for hit in hits]
        if self.only_matches:
            search.left_out = sum(hit.is_match is False for hit in hits)
            hits = [hit for hit in hits if hit.is_match is not False]
        return hits, search

    @property
    def _candidate_count(self) -> int:
        return max(self.k, _LEAST_CANDIDATES) if self.query.is_calibrated else self.k

    def _hits_in(self, subject: Subject) -> list[Hit]:
        hits = self._track_hits(subject) if subject.takes_tracks else []
        if subject.takes_pictures:
            hits += self._picture_hits(subject)

        dataset = dataset_of(subject.samples)
        if hits and not index_keys(dataset):
            self.task.register_index(dataset)
        return _with_sources(dataset, _best(hits, self.k))

    def _picture_hits(self, subject: Subject) -> list[Hit]:
        samples = subject.samples
        store = self.task.store
        entries = entries_of(samples, store, subject.field)
        if unembedded := entries.unembedded_samples:
            self.task.run(select_ids(dataset_of(samples), unembedded), subject.field)
            entries = entries_of(samples, store, subject.field)

        entries = entries_during(entries, partial_windows(samples))
        matches = best_matches(entries, store, self.query.vector, self._candidate_count)
        if not matches:
            return []

        scores = self.query.scores(store.vectors_at(np.array([match.row for match in matches])))
        return [
            Hit(
                dataset="",
                filepath="",
                sample_id=match.sample_id,
                score=float(score) if self.query.is_calibrated else match.score,
                similarity=match.score,
                label_id=match.label_id,
                start=match.start,
                end=match.end,
            )
            for match, score in zip(matches, scores, strict=True)
        ]

    def _track_hits(self, subject: Subject) -> list[Hit]:
        tracks = tracks_in(subject.samples, subject.field)
        if not tracks:
            return []

        timing = _TrackTiming(subject, tracks)
        shown = [track for track in tracks if not track.frames or timing.window_of(track)]
        embedded = embed_tracks(dataset_of(subject.samples), shown, self.task)
        return [self._track_hit(track, timing) for track in self._nearest_tracks(embedded)]

    def _nearest_tracks(self, tracks: list[EmbeddedTrack]) -> list[EmbeddedTrack]:
        if not tracks:
            return []
        rows = np.concatenate([track.rows for track in tracks])
        similarities = self.task.store.similarities(rows, self.query.direction)

        counts = np.array([len(track.rows) for track in tracks])
        means = np.add.reduceat(similarities, np.cumsum(counts) - counts) / counts
        order = np.argsort(-means, kind="stable")
        return [tracks[place] for place in order[: self._candidate_count]]

    def _track_hit(self, embedded: EmbeddedTrack, timing: "_TrackTiming") -> Hit:
        """A track scores the mean of its crops, so that one odd crop makes no match."""
        vectors = self.task.store.vectors_at(embedded.rows)
        scores = self.query.scores(vectors)
        best_crop = embedded.crops[int(scores.argmax())]

        track = embedded.track
        hit = Hit(
            dataset="",
            filepath="",
            sample_id=str(best_crop.sample_id),
            score=float(scores.mean()),
            similarity=float(np.mean(vectors @ self.query.direction)),
            track=track.id,
            track_index=track.index,
            label=track.label,
            box=list(best_crop.box),
        )
        window = timing.window_of(track) if track.frames else None
        if window is None:
            return replace(hit, label_id=str(best_crop.label_id))

        box_at = timing.middle_of(best_crop.sample_id, best_crop.number)
        return replace(hit, start=window[0], end=window[1], box_at=box_at)


class _TrackTiming:
    """Turns the frames of tracks into the seconds of their videos."""

    def __init__(self, subject: Subject, tracks: Sequence[TrackSummary]) -> None:
        video_ids = {track.crops[0].sample_id for track in tracks if track.frames}
        videos = read_samples(dataset_of(subject.samples), video_ids, ["filepath", "metadata"])
        self._rates = {}
        for video in videos:
            with suppress(SampleError):
                self._rates[video["_id"]] = frame_rate_of(video)
        self._windows = partial_windows(subject.samples)

    def window_of(self, track: TrackSummary) -> Window | None:
        """Returns the first part of a video's track that is searched, if any is."""
        video_id = track.crops[0].sample_id
        if video_id not in self._rates:
            return None
        whole = window_of(track.frames, self._rates[video_id])
        parts = intersection([whole], self._windows.get(str(video_id), WHOLE))
        return parts[0] if parts else None

    def middle_of(self, video_id: ObjectId, frame_number: int) -> float:
        return (frame_number - 0.5) / self._rates[video_id]


def _best(hits: list[Hit], k: int) -> list[Hit]:
    return sorted(hits, key=lambda hit: hit.score, reverse=True)[:k]


def _with_sources(dataset: fo.Dataset, hits: list[Hit]) -> list[Hit]:
    """Tells each hit its dataset, file, camera and time."""
    sample_ids = {ObjectId(hit.sample_id) for hit in hits}
    stored = read_samples(dataset, sample_ids, ["filepath", CAMERA_FIELD, TIME_FIELD])
    samples = {str(sample["_id"]): sample for sample in stored}

    told = []
    for hit in hits:
        if sample := samples.get(hit.sample_id):  # Somebody may have deleted it meanwhile.
            camera = sample.get(CAMERA_FIELD)
            sources = {
                "dataset": dataset.name,
                "filepath": sample["filepath"],
                "camera": camera if isinstance(camera, str) else None,
                "captured_at": _later(sample.get(TIME_FIELD), hit.start or 0),
            }
            told.append(replace(hit, **sources))
    return told


def _later(moment: object, seconds: float) -> datetime | None:
    if not isinstance(moment, datetime):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC) + timedelta(seconds=seconds)
