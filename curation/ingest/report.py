"""What an ingest did, or would do."""

from dataclasses import dataclass, field
from pathlib import Path

from agenticvision.engine.reports import Report, Skipped, counted, some_of


@dataclass
class IngestReport(Report):
    """
    Attributes:
        boxes: How many boxes were read in.
        unlabelled: How many new images came without labels, where others came with them.
        respelled: The delivery's classes that were taken for one that the dataset has.
        ignored: The files that are neither media nor labels in a format that we read.
    """

    boxes: int = 0
    unlabelled: int = 0
    respelled: dict[str, str] = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)

    def summary(self) -> list[str]:
        lines = super().summary()
        if self.boxes:
            lines.append(f"Read {counted(self.boxes, 'box')}.")
        if self.unlabelled:
            lines.append(f"{counted(self.unlabelled, 'image')} came without labels.")
        if self.respelled:
            lines.append(f"Took {', '.join(f'{a} for {b}' for a, b in self.respelled.items())}.")
        if self.ignored:
            names = some_of((Path(path).name for path in self.ignored), 4)
            lines.append(f"Neither media nor labels that we read: {names}.")
        return lines


@dataclass(frozen=True)
class VideoPreview:
    """`pictures` are JPEGs of its first few frames at the chosen rate."""

    path: str
    seconds: float
    fps: float
    frames: int
    pictures: list[str]

    def __str__(self) -> str:
        rate = f"{self.seconds:.0f} s at {self.fps:.3g} a second"
        return f"{Path(self.path).name}: {self.frames:,} frames from {rate}"


@dataclass(frozen=True)
class IngestPreview:
    """`total` is the most samples that an ingest can add, but for videos and PDFs in `archives`."""

    total: int
    images: int
    pages: int
    videos: list[VideoPreview]
    archives: list[str]
    skipped: list[Skipped]

    def __str__(self) -> str:
        frames = self.total - self.images - self.pages
        kinds = {"image": self.images, "frame": frames, "page": self.pages}
        counts = ", ".join(counted(count, kind) for kind, count in kinds.items())
        if self.archives:
            counts += "; and the videos and PDFs in zip archives, which are not counted"
        problems = (f"Would skip {path}: {reason}." for path, reason in self.skipped)
        lines = [
            f"Up to {counted(self.total, 'sample')}: {counts}.",
            *map(str, self.videos),
            *problems,
        ]
        return "\n".join(lines)
