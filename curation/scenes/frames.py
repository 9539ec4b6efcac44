"""What fields and names say of where and when each image was taken."""

import math
import sys
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from enum import Enum, auto
from pathlib import PurePath
from typing import NamedTuple, TypeVar

import fiftyone as fo
from bson import ObjectId

from agenticvision.curation.scenes.looks import Looks, LookTask
from agenticvision.curation.scenes.names import dating_of, numbering_of
from agenticvision.engine.reports import Skipped
from agenticvision.engine.runner import run_tasks
from agenticvision.storage.database import Document
from agenticvision.storage.fields import SCENE_FIELD
from agenticvision.storage.sample_state import HASH_PATH, STATE_FIELD, fingerprint
from agenticvision.storage.samples import read_samples, value_at

Key = TypeVar("Key", bound=Hashable)

FOUND_SCENE_PATH = f"{STATE_FIELD}.done.{SCENE_FIELD}"
"""Holds the fingerprint of the scene that we wrote. Any other scene is the user's own."""

_FIELDS = (
    *("filepath", "video_filepath", "timestamp", "frame_number", "pdf_filepath", "page"),
    *("camera", "captured_at", SCENE_FIELD, FOUND_SCENE_PATH, HASH_PATH),
)


class SeriesKind(Enum):
    """What orders a series, and whether it is known to be one clip."""

    VIDEO = auto()
    """A clip, in seconds."""
    NUMBERED_CLIP = auto()
    """A clip or a PDF, by the numbers of its frames or pages."""
    NUMBERED_FILES = auto()
    """Files with numbers in their names, which may have nothing else in common."""


class Place(NamedTuple):
    """Where a frame stands in a series."""

    series: str
    kind: SeriesKind
    position: float | None


@dataclass(frozen=True, slots=True)
class Frame:
    """One image.

    Attributes:
        given_scene: The scene that the user gave it.
        found_scene: The scene that an earlier run gave it.
        camera: The value of that field, or else the part of its path around a date. Since a file
            states only its camera's model, two frames of one `camera` may be unrelated.
        time: In seconds since 1970.
    """

    id: ObjectId
    path: str
    given_scene: str | None = None
    found_scene: str | None = None
    place: Place | None = None
    camera: str | None = None
    day: date | None = None
    time: float | None = None

    @classmethod
    def of(cls, sample: Document) -> "Frame":
        scene = _text(sample.get(SCENE_FIELD))
        is_ours = scene and value_at(sample, FOUND_SCENE_PATH) == fingerprint(scene)

        camera = _text(sample.get("camera"))
        time = sample.get("captured_at")
        time = time if isinstance(time, datetime) else None
        day = time.date() if time else None
        if dating := dating_of(_text(sample.get("video_filepath")) or sample["filepath"]):
            camera = camera or sys.intern(dating.camera)
            day = day or dating.day
            time = time or dating.time

        return cls(
            id=sample["_id"],
            path=sample["filepath"],
            given_scene=None if is_ours else scene,
            found_scene=scene if is_ours else None,
            place=_place_of(sample),
            camera=camera,
            day=day,
            time=time.replace(tzinfo=time.tzinfo or UTC).timestamp() if time else None,
        )

    @property
    def clip(self) -> str | None:
        """The video or PDF that it is known to be from."""
        if self.place and self.place.kind is not SeriesKind.NUMBERED_FILES:
            return self.place.series
        return None


@dataclass(frozen=True)
class Footage:
    """Frames in the order of their paths, so that nothing depends on the order of a view.

    Attributes:
        skipped: The unreadable files. They are among the frames, but have no look.
    """

    frames: list[Frame]
    looks: Looks
    skipped: list[Skipped]

    @property
    def rows(self) -> range:
        return range(len(self.frames))

    def sorted_by(
        self, key: Callable[[Frame], Key | None], rows: Iterable[int] | None = None
    ) -> dict[Key, list[int]]:
        """Returns the rows that have each key, without those whose key is None."""
        groups = defaultdict(list)
        for row in self.rows if rows is None else rows:
            value = key(self.frames[row])
            if value is not None:
                groups[value].append(row)
        return dict(groups)


def read_footage(dataset: fo.Dataset, ids: Sequence[ObjectId]) -> Footage:
    """Reads these samples, and looks at those of their files that are new."""
    skipped = run_tasks(dataset, [LookTask()], "Reading images", ids).skipped if ids else []
    unreadable_ids = {problem.sample_id for problem in skipped}

    frames = []
    hashes = {}
    for sample in read_samples(dataset, ids, _FIELDS):
        frames.append(Frame.of(sample))
        if str(sample["_id"]) not in unreadable_ids:
            hashes[sample["_id"]] = value_at(sample, HASH_PATH)

    frames.sort(key=lambda frame: (frame.path, frame.id))
    return Footage(frames, Looks([hashes.get(frame.id) for frame in frames]), skipped)


def _place_of(sample: Document) -> Place | None:
    if video := _text(sample.get("video_filepath")):
        seconds = _number(sample.get("timestamp"))
        if seconds is None:
            return Place(video, SeriesKind.NUMBERED_CLIP, _number(sample.get("frame_number")))
        return Place(video, SeriesKind.VIDEO, seconds)

    if pdf := _text(sample.get("pdf_filepath")):
        return Place(pdf, SeriesKind.NUMBERED_CLIP, _number(sample.get("page")))

    numbering = numbering_of(sample["filepath"])
    if numbering is None:
        return None

    # FiftyOne puts a video's frames into a folder, each under its `frame_number`.
    is_from_fiftyone = PurePath(sample["filepath"]).stem.isdigit() and sample.get("frame_number")
    is_clip = numbering.is_clip or is_from_fiftyone
    kind = SeriesKind.NUMBERED_CLIP if is_clip else SeriesKind.NUMBERED_FILES
    return Place(sys.intern(numbering.series), kind, numbering.number)


def _text(value: object) -> str | None:
    """A label is not taken: BDD's `scene`, such as "highway", names no one place."""
    return sys.intern(str(value)) if isinstance(value, str | int) and value != "" else None


def _number(value: object) -> float | None:
    return value if isinstance(value, int | float) and math.isfinite(value) else None
