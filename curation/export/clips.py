"""Cuts clips out of their videos, so that each format's writer meets only whole videos."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from datetime import datetime, timedelta
from pathlib import Path

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import SampleError, StepFailedError
from agenticvision.core.files import require_space, scratch_path
from agenticvision.curation.export.names import UniqueNames
from agenticvision.curation.export.report import ExportReport
from agenticvision.engine.progress import progress_bar
from agenticvision.engine.reports import Skipped, counted
from agenticvision.storage.clips import (
    Clip,
    as_clips,
    clips_in,
    copy_frames,
    inherited_fields,
    shows_clips,
)
from agenticvision.storage.database import Document, add_fields, dataset_of
from agenticvision.storage.fields import PREVIEW_FIELD, Role, role_of
from agenticvision.storage.frames import add_frame_fields
from agenticvision.storage.media import metadata_of
from agenticvision.storage.samples import read_samples
from agenticvision.storage.views import read_view, require_samples
from agenticvision.vision.video import Video
from agenticvision.vision.video_clips import write_clip

_BYTES_PER_PIXEL = 0.05  # Of each frame, for the cut and for the writer's copy of it.
_SHARED_SETTINGS = (
    "info", "classes", "default_classes", "skeletons", "default_skeleton", "mask_targets",
)  # fmt: skip
_OF_ANY_CLIP = {"id", "sample_id", "support", "filepath", "tags", "metadata", PREVIEW_FIELD}


@contextmanager
def cut_out(
    samples: SampleCollection, dest: Path, report: ExportReport
) -> Iterator[SampleCollection]:
    """Yields a scratch dataset with a video for each clip. Other samples are yielded as they are.

    Args:
        samples: What is to be exported.
        dest: Where it will go. The clips lie beside that meanwhile.
        report: Gets the clips that could not be cut, and a note.

    Raises:
        StepFailedError: If no clip can be cut.
    """
    samples = as_clips(samples)
    if not shows_clips(samples):
        yield samples
        return

    require_samples(samples)
    with scratch_path(dest.parent) as folder:
        folder.mkdir()
        scratch = fo.Dataset()
        try:
            count = _Cutter(samples, scratch, folder, report).run()
            report.notes.append(f"Cut {counted(count, 'clip')} out of the videos, without sound.")
            yield scratch
        finally:
            scratch.delete()


class _Cutter:
    def __init__(
        self, clips: SampleCollection, scratch: fo.Dataset, folder: Path, report: ExportReport
    ) -> None:
        self._view = clips
        self._dataset = dataset_of(clips)
        self._scratch = scratch
        self._folder = folder
        self._report = report
        self._names = UniqueNames()

        self._own_fields = {
            name: field
            for name, field in clips.get_field_schema().items()
            if not (name in _OF_ANY_CLIP or field.read_only or role_of(field) is Role.RECORD)
        }
        self._inherited = inherited_fields(self._dataset)
        self._events = self._dataset.get_field_schema(embedded_doc_type=fo.TemporalDetections)

    def run(self) -> int:
        """Returns how many clips were cut."""
        self._declare_fields()
        clips = clips_in(self._view)
        self._require_space(clips)

        count = 0
        own_values = {row["_id"]: row for row in read_view(self._view, ["tags", *self._own_fields])}
        names = ["filepath", *self._inherited, *self._events]
        with progress_bar("Cutting clips", len(clips), "clip") as advance:
            for clip in clips:
                for video in read_samples(self._dataset, [clip.video_id], names):
                    count += self._try_to_cut(clip, own_values[clip.id], video)
                advance()

        if not count:
            reasons = {reason for _, reason in self._report.skipped} or {"their videos are gone"}
            raise StepFailedError(f"No clip could be cut: {'; '.join(sorted(reasons)[:3])}.")
        return count

    def _declare_fields(self) -> None:
        self._scratch.media_type = "video"
        for setting in _SHARED_SETTINGS:
            setattr(self._scratch, setting, deepcopy(getattr(self._dataset, setting)))
        self._scratch.save()

        # A clip's own label becomes a stretch again, which the formats for activities need.
        fields = self._own_fields | self._inherited | self._events
        add_fields(self._scratch, {name: field.copy() for name, field in fields.items()})
        shown = self._view.get_frame_field_schema()
        missing = shown.keys() - self._scratch.get_frame_field_schema().keys()
        add_frame_fields(self._scratch, {name: shown[name].copy() for name in sorted(missing)})

    def _require_space(self, clips: list[Clip]) -> None:
        frame_count = sum(clip.last - clip.first + 1 for clip in clips)
        sides = self._view.mean(["metadata.frame_width", "metadata.frame_height"])
        pixels = frame_count * (sides[0] or 0) * (sides[1] or 0)
        needed_bytes = round(_BYTES_PER_PIXEL * pixels)
        require_space(self._folder, needed_bytes, "choose fewer clips or another place")

    def _try_to_cut(self, clip: Clip, own: Document, stored: Document) -> bool:
        try:
            video = Video.open(stored["filepath"])
            path = self._path_for(clip, video, stored.get("camera"))
            frame_count = write_clip(video, clip.first, clip.last, path)
        except SampleError as error:
            self._report.skipped.append(Skipped.of(stored["filepath"], error, clip.video_id))
            return False

        clip = clip._replace(last=clip.first + frame_count - 1)
        values = {name: own.get(name) for name in self._own_fields}
        values |= {name: stored.get(name) for name in self._inherited}
        values |= {name: _shifted(stored.get(name), clip) for name in self._events}
        offset = (clip.first - 1) / video.frame_rate
        if isinstance(stored.get("captured_at"), datetime):
            values["captured_at"] = stored["captured_at"] + timedelta(seconds=offset)
        if stored.get("video_filepath") and "timestamp" in stored:  # It is a part of a recording.
            values["timestamp"] = stored["timestamp"] + offset

        sample = fo.Sample(str(path), own.get("tags"), metadata_of(Video.open(path)))
        for name, value in values.items():
            sample[name] = None if value is None else self._scratch.get_field(name).to_python(value)
        self._scratch.add_sample(sample)
        copy_frames(self._view, clip, self._scratch, ObjectId(sample.id))
        return True

    def _path_for(self, clip: Clip, video: Video, camera: object) -> Path:
        """Cameras often give their files the same names."""
        stem = video.path.stem
        if isinstance(camera, str) and camera not in stem:
            stem = f"{camera}_{stem}"
        name = self._names.new(f"{stem}_{clip.first}-{clip.last}")
        return self._folder / f"{name}.mp4"


def _shifted(events: Document | None, clip: Clip) -> Document | None:
    """Returns what a video's temporal detections have in a clip, counted from its first frame."""
    if events is None:
        return None

    detections = []
    for event in events.get("detections") or ():
        first, last = event["support"]
        first, last = max(first, clip.first), min(last, clip.last)
        if first <= last:
            support = [first - clip.first + 1, last - clip.first + 1]
            detections.append(event | {"_id": ObjectId(), "support": support})
    return events | {"detections": detections}
