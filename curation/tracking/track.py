"""Follows objects through videos, clips and sequences of stills."""

from dataclasses import dataclass
from typing import Annotated

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import InvalidInputError
from agenticvision.curation.labels.auto_label import DetectorName
from agenticvision.curation.labels.concepts import Classes, concepts_for
from agenticvision.curation.tracking.spotting import Spotter
from agenticvision.curation.tracking.stills import StillTracker
from agenticvision.curation.tracking.videos import TrackVideos
from agenticvision.curation.tracking.writing import tracks_field
from agenticvision.engine.edit import edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.footage import Footage
from agenticvision.engine.reports import Report, counted
from agenticvision.engine.step import step
from agenticvision.engine.video_runner import run_video_task
from agenticvision.storage import schema
from agenticvision.storage.fields import AUTO_LABELS_FIELD, Role, role_of
from agenticvision.storage.labels import REVIEW
from agenticvision.storage.models import detector_name
from agenticvision.storage.regions import IgnoredRegions
from agenticvision.storage.tracks import box_fields, holds_videos
from agenticvision.storage.views import image_view, require_samples, sample_ids

_FRAMES = "frames."
_LEAST_FPS = 0.04  # Key frames that are half a minute apart are never linked.


@dataclass
class TrackingReport(Report):
    """What `track` did. It counts the videos that were not up to date, and all stills.

    Attributes:
        field: Where the tracks are, such as "frames.auto_labels".
        tracks: How many were written.
        uncertain: How many of those are tagged `review`.
        boxes: How many boxes they have in all.
        kept: How many tracks stayed as they were, because people have worked on them.
        faint: How many were left out, since they were never seen as clearly as the others.
        unlinked_frames: How many key frames were too far from their neighbours to be linked.

    Example:
        report = agv.track(dataset, ["boat"])
        print(report.tracks, "tracks in", report.field)
    """

    field: str = ""
    tracks: int = 0
    uncertain: int = 0
    boxes: int = 0
    kept: int = 0
    faint: int = 0
    unlinked_frames: int = 0

    def summary(self) -> list[str]:
        if not self.processed and not self.tracks:
            return super().summary()

        headline = f"{counted(self.tracks, 'track')} with {counted(self.boxes, 'box')}"
        details = []
        if self.uncertain:
            details.append(f"Tagged {counted(self.uncertain, 'uncertain track')} {REVIEW!r}.")
        if self.kept:
            details.append(f"Kept {counted(self.kept, 'track')} that you drew, judged or changed.")
        if self.faint:
            details.append(
                f"Left out {counted(self.faint, 'track')} that the model never saw clearly; "
                "give a confidence to keep all that reach it."
            )
        if self.unlinked_frames:
            details.append(
                f"{counted(self.unlinked_frames, 'frame')} could not be linked to another, being "
                "too far apart or of no sequence. Each box there is a track of its own."
            )
        return self.led_by(f"{headline} in {self.field}.", *details)


@step(
    "Track objects",
    effects=Effect.ADDS_RESULTS | Effect.TAKES_TIME,
    footage=Footage.VIDEOS | Footage.CLIPS,
)
def track(
    samples: SampleCollection,
    classes: Annotated[
        Classes | None,
        Field(description='In plain words, such as "van" or "swimmer: a person in the water"'),
    ] = None,
    model: Annotated[
        DetectorName | None,
        Field(description="A Hugging Face or YOLO name or file, or a trained model's number"),
    ] = None,
    fps: Annotated[
        float,
        Field(
            ge=_LEAST_FPS,
            allow_inf_nan=False,
            description="Key frames a second, on which the detector runs",
        ),
    ] = 5,
    field: Annotated[
        str, Field(description="The field to write the tracks to")
    ] = AUTO_LABELS_FIELD,
    *,
    confidence: Annotated[
        float | None,
        Field(
            gt=0, le=1, description="The lowest that makes a track; by default it suits the model"
        ),
    ] = None,
    tile: Annotated[
        int | None, Field(ge=128, description="Also look in tiles of this side, for small objects")
    ] = None,
) -> TrackingReport:
    """Follows each object through videos, and gives it a box on every frame.

    It detects on key frames, links the detections, and fills in the frames between. All boxes of a
    track have its `index` and `instance`, and the class and confidence that its detections vote
    for. Uncertain tracks are tagged `review`. If you track again, those that you have drawn,
    judged, changed or deleted stay as they are, and the others are replaced.

    Args:
        samples: Videos, clips, or stills. Stills are linked if they were cut from one video, or
            are a numbered or timed sequence of one camera.

    Returns:
        How many tracks and boxes were written, and how many of the tracks are uncertain.

    Raises:
        InvalidInputError: If `field` holds people's labels.
        NotFoundError: If the model does not know a class, and cannot be told of new ones.
        WeightsUnavailableError: If the model cannot be had.

    Example:
        print(agv.track(dataset, ["boat"]))
    """
    require_samples(samples)
    edit = edit_of(samples)
    is_video = holds_videos(samples)
    field = field.removeprefix(_FRAMES) if is_video else field
    path = _FRAMES + field if is_video else field
    if _holds_own_labels(edit.dataset, field, path):
        raise InvalidInputError(f"track never writes to {path}; choose another field.")

    detector = None if model is None else detector_name(model)
    spotter = Spotter(detector, concepts_for(classes or []), confidence, tile)
    regions = IgnoredRegions.of(samples)

    if is_video:
        schema.check_frame_fields(edit.dataset, {field: tracks_field()})
        task = TrackVideos(spotter, fps, field, regions)
        report = run_video_task(samples, task, "Tracking")
        tally = task.tally
    else:
        tracker = StillTracker(edit, spotter, field, regions)
        report = tracker.run(sample_ids(image_view(samples)), fps)
        tally = tracker.tally
    return TrackingReport(**vars(report), **vars(tally), field=path)


def _holds_own_labels(dataset: fo.Dataset, field: str, path: str) -> bool:
    """In a field that is not ours, boxes without a confidence are people's."""
    if field == "ground_truth":
        return True
    if field not in box_fields(dataset):
        return False

    if role := role_of(dataset.get_field(path)):
        return role is not Role.PREDICTIONS
    boxes = f"{path}.detections"
    return bool(dataset.count(f"{boxes}.label") > dataset.count(f"{boxes}.confidence"))
