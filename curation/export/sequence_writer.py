"""What the writer of a format for tracks does."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from agenticvision.curation.export.images import ImageRules
from agenticvision.curation.export.label_reader import Size
from agenticvision.curation.export.labels import LabelledObject
from agenticvision.curation.export.losses import Feature, Losses, Remarks


@dataclass(frozen=True)
class SequenceInfo:
    """One video, or one run of stills.

    Attributes:
        name: No other sequence of the export has it.
        frames: The numbers of the frames that are labelled, from 1.
        length: How many frames it has in all.
        size: None if its stills differ in size.
        source: The name of the video's file, if that is written.
    """

    name: str
    split: str
    frames: range
    length: int
    frame_rate: float
    size: Size | None
    source: str | None = None


class TrackedFrame(NamedTuple):
    """A frame's number, and its objects by the number of their track."""

    number: int
    objects: Mapping[int, LabelledObject]


class SequenceWriter(ABC):
    """Writes the labels of one sequence after another, and says where their pictures go.

    Attributes:
        holds: What the format has a place for.
        own_attributes: The attributes that it has places for, if it cannot hold all.
        first_track: The lowest number that a track may have.
        keeps_videos: Whether a video is copied, and not cut into stills.
        classes: In the one order that all sequences share.
    """

    holds: Collection[Feature]
    own_attributes: Collection[str] = ()
    image_rules = ImageRules()
    first_track = 0
    keeps_videos = False

    def __init__(self, root: Path, classes: Sequence[str]) -> None:
        self.root = root
        self.classes = list(classes)
        self.losses = Losses(self.holds, self.own_attributes)
        self.remarks = Remarks()
        self.notes: list[str] = []

    def as_region(self, labelled: LabelledObject) -> LabelledObject | None:
        """Both formats can mark a place to ignore."""
        return labelled

    @abstractmethod
    def stills_folder(self, name: str, split: str) -> Path:
        """Returns where a sequence's stills go."""

    @abstractmethod
    def still_name(self, number: int) -> str:
        """Returns the name of a frame's file, without its ending."""

    @abstractmethod
    def write(
        self, info: SequenceInfo, frames: Iterable[TrackedFrame], ends: Mapping[int, int]
    ) -> None:
        """Writes the labels of frames that come in order. `ends` has each track's last frame."""

    def finish(self) -> None:  # noqa: B027
        """Writes what could not be written before the last sequence."""
