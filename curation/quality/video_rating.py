"""Scores and tags videos and clips, from their timelines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.quality.rating import Rating
from agenticvision.curation.quality.timeline_task import TIMELINE_FIELD, TimelineTask
from agenticvision.curation.quality.timelines import TIMELINE_READS, RatedTimeline
from agenticvision.engine.edit import Edit, edit_of
from agenticvision.engine.reports import Report
from agenticvision.engine.video_runner import run_video_task
from agenticvision.storage.clips import Clip, clips_in, shows_clips, write_to_clips
from agenticvision.storage.database import Document
from agenticvision.storage.fields import (
    DEGRADATIONS_FIELD,
    SCORE_FIELD,
    STRETCHES_FIELD,
    Role,
    severity_field,
)
from agenticvision.storage.sample_state import STATE_FIELD, fingerprint
from agenticvision.storage.samples import in_chunks, read_samples
from agenticvision.storage.schema import embedded
from agenticvision.storage.selections import select_ids
from agenticvision.storage.views import sample_ids, whole_samples
from agenticvision.vision.kinds import PRESENT, Kind

_VIDEOS_A_WRITE = 50  # A long video's timeline takes about 100 kB.
_STRETCHES = embedded(
    fo.TemporalDetections, "The parts of the video that are hazy, dark, blurred and so on"
)


@dataclass(frozen=True)
class Judge:
    """Turns timelines into the fields that an image has, and into stretches.

    Attributes:
        fields: Those of an image: the score, or the tags with the severities of `kinds`, or both.
    """

    rating: Rating
    fields: Mapping[str, fo.Field]
    kinds: Sequence[Kind] = ()

    @property
    def video_fields(self) -> dict[str, fo.Field]:
        return {**self.fields, **({STRETCHES_FIELD: _STRETCHES} if self.kinds else {})}

    def verdict_on(self, rated: RatedTimeline, looks: slice = slice(None)) -> dict[str, Any]:
        """Returns the values of `fields` for a whole video, or for a part."""
        severities = {kind: rated.severity(kind, looks) for kind in self.kinds}
        tags = [fo.Classification(label=kind) for kind in self.kinds if severities[kind] >= PRESENT]
        values = {
            SCORE_FIELD: rated.score(looks),
            DEGRADATIONS_FIELD: fo.Classifications(classifications=tags),
            **{severity_field(kind): severity for kind, severity in severities.items()},
        }
        return {name: values[name] for name in self.fields}

    def update(self, video: Document) -> None:
        """Brings a stored video up to date. One that is keeps what people have corrected."""
        if not video.get(TIMELINE_FIELD):
            return
        done = video[STATE_FIELD]["done"]
        due = [key for key, mark in self._fingerprints(video).items() if done.get(key) != mark]
        rated = RatedTimeline.of(video, self.rating) if due else None
        if rated is None:
            return

        verdict = self.verdict_on(rated)
        if "score" in due:
            video[SCORE_FIELD] = verdict[SCORE_FIELD]
        if "tags" in due:
            verdict.pop(SCORE_FIELD, None)
            video.update(verdict | {DEGRADATIONS_FIELD: verdict[DEGRADATIONS_FIELD].to_dict()})
            video[STRETCHES_FIELD] = self._stretches(rated, video.get(STRETCHES_FIELD))
        done.update(self._fingerprints(video))

    def _fingerprints(self, video: Document) -> dict[str, str]:
        """Which fields hold a value is part of them, so that a cleared one is filled again."""
        source = fingerprint(video[TIMELINE_FIELD], self.rating.network_recipe)
        filled = [name for name in self.video_fields if video.get(name) is not None]

        marks = {}
        if SCORE_FIELD in self.fields:
            marks["score"] = fingerprint(source, SCORE_FIELD in filled)
        if self.kinds:
            others = [name for name in filled if name != SCORE_FIELD]
            marks["tags"] = fingerprint(source, list(self.kinds), others)
        return marks

    def _stretches(self, rated: RatedTimeline, earlier: Document | None) -> Document:
        """A stretch that stays the same keeps its id and its tags."""
        known = {
            (stretch.get("label"), tuple(stretch.get("support") or ())): stretch
            for stretch in (earlier or {}).get("detections") or ()
        }
        detections = []
        for label, support, severity in rated.stretches(self.kinds):
            new = fo.TemporalDetection(label=label, support=list(support)).to_dict()
            detections.append(known.get((label, support), new) | {"severity": severity})
        return {"_cls": "TemporalDetections", "detections": detections}


def rate_videos(samples: SampleCollection, judge: Judge, label: str) -> Report:
    """Gives videos their timelines and verdicts. Clips get their own too, and their videos'.

    The report counts videos in either case.
    """
    edit = edit_of(samples)
    edit.declare(judge.video_fields, Role.FINDING)
    clips = clips_in(samples) if shows_clips(samples) else []
    ids = sample_ids(whole_samples(samples))

    scanned = run_video_task(select_ids(edit.dataset, ids), TimelineTask(), label)

    unread = {skipped.sample_id for skipped in scanned.skipped}
    report = Report(edit.dataset, skipped=scanned.skipped)
    for chunk in in_chunks(ids, _VIDEOS_A_WRITE):
        written = [*judge.video_fields, STATE_FIELD]
        result = edit.update(chunk, written, judge.update, reads=TIMELINE_READS)
        report.count(result)
        report.unchanged -= sum(str(key) in unread for key in {*chunk} - {*result.changed})

    if judge.kinds and edit.dataset.has_field(STRETCHES_FIELD):
        edit.declare_attributes(STRETCHES_FIELD, {"severity": fo.IntField})
    _rate_clips(edit, samples, clips, judge)
    return report


def _rate_clips(edit: Edit, view: SampleCollection, clips: list[Clip], judge: Judge) -> None:
    values: dict[str, dict[ObjectId, Any]] = {name: {} for name in judge.fields}
    by_video = sorted(clips, key=lambda clip: clip.video_id)
    for video_id, own_clips in groupby(by_video, lambda clip: clip.video_id):
        video = next(read_samples(edit.dataset, [video_id], TIMELINE_READS), {})
        rated = RatedTimeline.of(video, judge.rating)
        if rated is None:
            continue
        for clip in own_clips:
            verdict = judge.verdict_on(rated, rated.looks_at((clip.first, clip.last)))
            for name, value in verdict.items():
                values[name][clip.id] = value

    for name, by_clip in values.items():
        if by_clip:
            write_to_clips(view, name, by_clip)
