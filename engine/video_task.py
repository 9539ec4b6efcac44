"""The work on each video that a step hands to the video runner."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import fiftyone as fo

from agenticvision.engine.edit import Edit
from agenticvision.engine.task import BaseTask, Item
from agenticvision.storage.database import Document
from agenticvision.storage.findings import Finding
from agenticvision.storage.sample_state import fingerprint
from agenticvision.vision.video import Frame, Video


@dataclass(frozen=True)
class Stretch:
    """A part of a video to go through, which is all of it unless clips were given.

    Attributes:
        start: In seconds.
        end: The seconds before which it ends.
        inputs: What the task's `inputs` returned for the video.
        after: If a stopped run is resumed, the time of its last finding.
    """

    video: Video
    start: float = 0.0
    end: float = math.inf
    inputs: Any = None
    after: float | None = None

    def frames(self, fps: float | None = None, side: int | None = None) -> Iterator[Frame]:
        """Yields the frames that are still to do, as `Video.frames` does."""
        return self.video.frames(fps, start=self.start, end=self.end, after=self.after, side=side)


@dataclass(kw_only=True)
class VideoItem(Item):
    """One video on its way through the runner. It stays in the caller's process.

    Attributes:
        supports: The first and last frames of its clips, from 1, in order and apart from each
            other. Empty if the whole video is meant.
        video: What the file says of itself. It is set only for a video that is due.
    """

    dataset: fo.Dataset
    supports: list[tuple[int, int]] = field(default_factory=list)
    video: Video = field(init=False, repr=False, compare=False)


class VideoTask(BaseTask[VideoItem]):
    """Work on videos, in two parts: `scan` looks at the frames, and `finish` makes the result.

    `load` and `scan` may run on another machine, so they must not touch the database, and the task
    must hold no dataset. All other methods run in the caller's process.

    Attributes:
        takes_clips: False if a clip is to stand for its whole video.
        only_reads: True if it changes nothing in the dataset, and so needs no lock. Others may then
            scan the same video meanwhile, so it must store its findings itself, in `keep`.
    """

    takes_clips = True
    only_reads = False

    @abstractmethod
    def scan(self, stretch: Stretch) -> Iterator[Finding]:
        """Yields what it sees in `stretch.frames()`, with rising timestamps.

        A finding says that all frames up to its own are done. Yield one every second or so, with
        no values if there are none: a run shows progress, is cancelled and resumes only there.
        What must be worked out across frames, such as tracks, therefore belongs in `finish`.
        """

    @abstractmethod
    def finish(self, item: VideoItem, findings: Iterable[Finding], edit: Edit) -> Document:
        """Returns the values of `fields`, once the video has been scanned as far as it decodes.

        It may write more through `edit`, such as frames. After a kill it is called again.

        Args:
            item: The video. If it has `supports`, only those frames were scanned.
            findings: Those that have values, in time order. They are read as they are needed, and
                can be gone through several times.
            edit: The running step's.
        """

    def keep(self, item: VideoItem, findings: Sequence[Finding]) -> Sequence[Finding]:
        """Takes findings as they come, and returns those that `finish` will need."""
        return findings

    def is_current(self, item: VideoItem) -> bool:
        """What was done for a whole video holds for any of its clips."""
        whole = replace(item, supports=[])
        return item.state.done.get(self.key) in (self._fingerprint(whole), self._fingerprint(item))

    def _fingerprint(self, item: VideoItem) -> str:
        return fingerprint(super()._fingerprint(item), item.supports)
