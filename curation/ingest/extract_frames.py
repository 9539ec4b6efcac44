"""Turns videos, clips and search hits into training frames."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path
from typing import Annotated

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import ConflictError, SampleError
from agenticvision.curation.ingest.capture.record import RECORD_KEY
from agenticvision.curation.ingest.carried_labels import CarriedLabels
from agenticvision.curation.ingest.destination import new_dataset
from agenticvision.curation.ingest.frame_choice import FrameChoice
from agenticvision.curation.ingest.holdings import FRAMES, Holdings
from agenticvision.curation.ingest.ingest import IncludeRemoved, Rate
from agenticvision.curation.ingest.intake import Intake, Options
from agenticvision.curation.ingest.parts import Parts
from agenticvision.curation.ingest.report import IngestReport
from agenticvision.curation.ingest.videos import FRAME_SCHEMA, JPEG_BYTES_PER_PIXEL
from agenticvision.engine.edit import Edit, editing
from agenticvision.engine.effects import Effect
from agenticvision.engine.footage import Footage
from agenticvision.engine.locks import name_lock
from agenticvision.engine.progress import check_cancelled, progress_bar
from agenticvision.engine.reports import counted
from agenticvision.engine.run_log import require_whole_state
from agenticvision.engine.step import step
from agenticvision.storage.clips import inherited_fields, named_frames, parts_shown
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.fields import BATCH_FIELD, Role, role_of
from agenticvision.storage.labels import tags_of
from agenticvision.storage.projects import current_project
from agenticvision.storage.regions import REGIONS_KEY, IgnoredRegions
from agenticvision.storage.sample_state import STATE_FIELD
from agenticvision.storage.samples import read_samples, value_at
from agenticvision.storage.views import require_samples
from agenticvision.storage.workspace import workspace_of
from agenticvision.vision.tracking.numbering import frame_number
from agenticvision.vision.video import Video
from agenticvision.vision.video_clips import frames_at

_USUAL_FPS = 1.0
_CAPTURE_PATH = f"{STATE_FIELD}.{RECORD_KEY}"


@dataclass
class ExtractionReport(IngestReport):
    """What `extract_frames` did, in the terms of `ingest`. Its `dataset` holds the frames.

    Attributes:
        videos: How many videos they were taken from.
    """

    videos: int = 0

    def summary(self) -> list[str]:
        headline = f"added {counted(self.added, 'frame')} of {counted(self.videos, 'video')}."
        details = []
        if self.changed:
            details.append(f"Brought {counted(self.changed, 'earlier frame')} up to date.")
        if self.boxes:
            details.append(f"Carried {counted(self.boxes, 'box')} over from the videos.")
        if self.stayed_out:
            details.append(
                f"Left out {counted(self.stayed_out, 'frame')} that had been deleted; "
                "include_removed=True brings them back."
            )
        return self.led_by(headline, *details, *self.notes)


@step(
    "Extract frames",
    effects=Effect.READS_WHOLE_STATE | Effect.CHANGES_DATA | Effect.WRITES_FILES,
    opens_edit=True,
    footage=Footage.ANY,
    takes_images=False,
)
def extract_frames(
    samples: SampleCollection,
    dataset: Annotated[
        str | fo.Dataset,
        Field(title="Into", description="The dataset that gets the frames; a new name creates one"),
    ],
    fps: Annotated[
        Rate | None,
        Field(
            title="Frames a second",
            description="From 60 down to 0.0166; 1 by default, and all of a view of frames",
        ),
    ] = None,
    include_removed: IncludeRemoved = False,
) -> ExtractionReport:
    """Saves frames of videos, clips or search hits as images in a dataset, to label and train on.

    They are the frames that `ingest` takes at this rate, and a clip that lies between two of them
    gives its middle one. A frame that the dataset holds is not added again. Each has its video's
    camera, tags, split and own fields, the time at which it was taken, and its frame's labels.

    Args:
        samples: The videos, or a view of clips or frames of them. They are not changed.

    Returns:
        The dataset of frames, how many were added, and the videos that could not be read.

    Raises:
        InvalidInputError: If the samples are images, or no frame can be read for a new dataset.
        ConflictError: If `dataset` holds videos, or another type of value in one of the fields.

    Example:
        videos = agv.ingest("footage", "pier videos", videos="whole").dataset
        report = agv.extract_frames(videos, "pier frames", fps=2)
        print(report.added, report.dataset.first().timestamp)
    """
    source = dataset_of(samples)
    require_samples(samples)
    require_whole_state(source)
    name = dataset.name if isinstance(dataset, fo.Dataset) else dataset
    if name == source.name:
        raise ConflictError(f"{name} holds the videos; name another dataset for their frames.")

    with name_lock(name, extract_frames.label) as existing, ExitStack() as cleanup:
        if existing is not None and existing.media_type not in (None, "image"):
            raise ConflictError(f"{name} holds no images; name another dataset for the frames.")
        report = ExtractionReport(source)
        if existing is None:
            report.dataset = cleanup.enter_context(new_dataset(name, report.skipped))
        else:
            report.dataset = existing

        holdings = Holdings.of(report.dataset, include_removed)
        with editing(report.dataset) as edit:
            edit.record(source=source.name, fps=fps)
            intake = Intake(edit, report, holdings, Options(batch=""))
            report.videos = _Extractor(samples, intake, fps).run()

            intake.moves.apply_to_versions()
            _copy_regions(source, edit)
            if existing is None:
                workspace_of(report.dataset)
            edit.complete(report)
    return report


class _Extractor:
    def __init__(self, samples: SampleCollection, intake: Intake, fps: float | None) -> None:
        self._source = dataset_of(samples)
        self._intake = intake
        self._parts = Parts(intake, FRAMES)
        self._labels = CarriedLabels(self._source, intake)
        self._inherited = inherited_fields(self._source)

        numbers = named_frames(samples)
        self._numbers = numbers or {}
        self._clips = parts_shown(samples) if numbers is None else {}
        self._fps = (fps or _USUAL_FPS) if numbers is None else fps

    def run(self) -> int:
        """Returns how many videos could be opened."""
        edit = self._intake.edit
        edit.declare(FRAME_SCHEMA, Role.SOURCE)
        for name, field in self._inherited.items():
            edit.declare({name: field.copy()}, role_of(field))

        choices = list(self._choices())
        counts = [choice.expected_count for _, choice in choices]
        if not self._parts.holds_any:  # Otherwise most frames may be there already.
            sizes = (choice.video.width * choice.video.height for _, choice in choices)
            pixels = sum(count * size for count, size in zip(counts, sizes, strict=True))
            current_project().require_space(round(JPEG_BYTES_PER_PIXEL * pixels))
        self._parts.follow_moves([choice.video.path for _, choice in choices])

        with progress_bar("Extracting frames", sum(counts)) as advance:
            for stored, choice in choices:
                self._intake.add(self._new_frames(stored, choice, advance))
        self._labels.give_labels()
        return len(choices)

    def _choices(self) -> Iterator[tuple[Document, FrameChoice]]:
        names = ["filepath", "tags", _CAPTURE_PATH, *self._inherited]
        for stored in read_samples(self._source, self._numbers or self._clips, names):
            check_cancelled()
            try:
                video = Video.open(stored["filepath"])
            except SampleError as error:
                self._intake.skip(Path(stored["filepath"]), error)
                continue

            video_id: ObjectId = stored["_id"]
            clips = self._clips.get(video_id, ())
            numbers = self._numbers.get(video_id, ())
            yield stored, FrameChoice(video, self._fps, clips, numbers)

    def _new_frames(
        self, stored: Document, choice: FrameChoice, advance: Callable[[], object]
    ) -> Iterator[fo.Sample]:
        video = choice.video
        values = {name: stored.get(name) for name in self._inherited}
        values[BATCH_FIELD] = stored.get(BATCH_FIELD) or self._source.name
        values["camera"] = stored.get("camera") or video.camera
        started_at = stored.get("captured_at") or video.recorded_at
        # With this record, `ingest` can correct the frames later. A part has that of its recording.
        capture = None if stored.get(FRAMES.file_field) else value_at(stored, _CAPTURE_PATH)
        times = replace(choice, labelled=self._labels.labelled_numbers(stored["_id"])).times()

        try:
            for timestamp, pixels in frames_at(video, times):
                advance()
                origin = self._parts.origin(video.path, timestamp)
                is_wanted = self._parts.is_wanted(video.path, timestamp)
                number = frame_number(timestamp, video.frame_rate)
                self._labels.note(origin, stored["_id"], number, is_new=is_wanted)
                if not is_wanted:
                    continue

                values["captured_at"] = started_at and started_at + timedelta(seconds=timestamp)
                for sample in self._parts.cut_out(pixels, video.path, timestamp, None, **values):
                    sample.tags = tags_of(stored)
                    if capture:
                        sample[STATE_FIELD][RECORD_KEY] = capture
                    yield sample
        except SampleError as error:
            self._intake.skip(video.path, error)


def _copy_regions(source: fo.Dataset, edit: Edit) -> None:
    """A region that the frames' dataset has for a camera stays."""
    if regions := IgnoredRegions.of(source):
        own = IgnoredRegions.of(edit.dataset)
        edit.set_info(
            REGIONS_KEY, IgnoredRegions({**regions.by_camera, **own.by_camera}).to_document()
        )
