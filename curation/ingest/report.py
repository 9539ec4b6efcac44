"""What an ingest did, or would do."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import fiftyone as fo

from agenticvision.curation.ingest.capture.captures import Captures
from agenticvision.curation.ingest.capture.summary import CaptureSummary
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.vendor_report import VendorReport
from agenticvision.engine.reports import Report, Skipped, counted, some_of
from agenticvision.storage.conflicts import in_conflict
from agenticvision.storage.labels import LabelFields

_IGNORED_SHOWN = 4


@dataclass
class IngestReport(Report):
    """What `ingest` did. `processed` counts the samples that were written to in any way.

    Attributes:
        added: How many samples are new.
        changed: How many that the dataset held have other labels, another picture, or another
            camera or time now.
        stayed_out: How many files, frames and pages were left out, since their samples had been
            deleted.
        replaced_files: How many files hold another picture than before, and were read again.
        conflicts_by_field: How many images have other labels waiting, also from earlier calls.
        boxes: How many boxes were read in.
        unlabelled: How many new images came without labels, where others came with them.
        respelled: The delivery's classes that were taken for one that the dataset has.
        kept_apart: The aliases that were not taken for their class, since both are in use.
        ignored: The files that are neither media nor labels in a format that we read.
        moved: How many samples were pointed to the new place of their file.
        side_files: The masks, depth maps, thumbnails and overlays, each with its kind. They belong
            to photos, and are no samples.
        notes: What was assumed about the files.
        vendor: What a vendor did with a package of `send_for_labelling`, if this is their answer.
        captures: The files' cameras and times, and those that the pattern does not fit.

    Example:
        report = agv.ingest("photos", "harbour")
        for path, reason in report.skipped:
            print(path, reason)
    """

    boxes: int = 0
    unlabelled: int = 0
    respelled: dict[str, str] = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)
    moved: int = 0
    kept_apart: dict[str, str] = field(default_factory=dict)
    added: int = 0
    changed: int = 0
    stayed_out: int = 0
    replaced_files: int = 0
    conflicts_by_field: dict[str, int] = field(default_factory=dict)
    side_files: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    vendor: VendorReport | None = None
    captures: CaptureSummary = field(default_factory=CaptureSummary)

    @property
    def conflicts(self) -> int:
        """How many conflicts wait for `settle_conflicts`."""
        return sum(self.conflicts_by_field.values())

    @property
    def in_conflict(self) -> fo.DatasetView:
        """A view of the images that have other labels waiting beside their own."""
        return in_conflict(self.dataset, *self.conflicts_by_field)

    def take_from(self, delivery: Delivery) -> None:
        """Adds what the readers left out of a delivery, and what they assumed."""
        self.skipped += delivery.skipped
        self.ignored += map(str, delivery.ignored())
        self.side_files |= {str(path): kind for path, kind in delivery.side_files.items()}
        self.notes += delivery.notes

        read_files = [path for path in delivery.assumed_encodings if path in delivery.understood]
        if read_files:
            names = some_of((path.name for path in read_files), _IGNORED_SHOWN)
            code_page = delivery.assumed_encodings[read_files[0]]
            self.notes.append(
                f"Read {names} as Western European text ({code_page}); encoding= names another."
            )

    def take_captures(self, captures: Captures) -> None:
        self.skipped += captures.skipped
        self.captures = captures.tally.summary()
        self.notes += self.captures.notes

    def to_show(self) -> fo.DatasetView | None:
        return self.in_conflict if self.conflicts else None

    def summary(self) -> list[str]:
        lines = super().summary()
        if self.changed or (self.added and self.saved_version):
            lines.insert(1, f"Added {counted(self.added, 'sample')}, and changed {self.changed:,}.")
        if self.vendor:
            lines += self.vendor.summary()
        if self.stayed_out:
            lines.append(
                f"Left out {counted(self.stayed_out, 'sample')} that had been deleted; "
                "include_removed=True brings them back."
            )
        for name, count in self.conflicts_by_field.items():
            lines.append(
                f"Found a conflict on {counted(count, 'image')}: {name} keeps its labels, and the "
                f"delivered ones wait in {LabelFields(name).conflicts}. Such images are no "
                "training data until settle_conflicts chooses between the two."
            )
        if self.replaced_files:
            lines.append(f"Read {counted(self.replaced_files, 'replaced file')} again.")
        if self.moved:
            lines.append(f"Found the files of {counted(self.moved, 'sample')} in a new place.")
        if self.boxes:
            lines.append(f"Read {counted(self.boxes, 'box')}.")
        if self.unlabelled:
            lines.append(f"{counted(self.unlabelled, 'image')} came without labels.")
        if self.respelled:
            pairs = (f"{delivered} for {known}" for delivered, known in self.respelled.items())
            lines.append(f"Took {', '.join(pairs)}.")
        if self.kept_apart:
            apart = some_of(f"{alias} from {known}" for alias, known in self.kept_apart.items())
            lines.append(f"Kept {apart}, since a delivery uses them side by side.")
        if self.side_files:
            kinds = Counter(self.side_files.values())
            counts = ", ".join(counted(count, kind) for kind, count in kinds.items())
            lines.append(f"Made no samples of the files that belong to other images: {counts}.")
        lines += [*self.captures.findings(), *self.notes]
        if self.ignored:
            names = some_of(_short_names(self.ignored), _IGNORED_SHOWN)
            lines.append(f"Neither media nor labels that we read: {names}.")
        return lines


def _short_names(paths: Sequence[str]) -> list[str]:
    """Returns the files' names, with the folders that tell namesakes apart."""
    namesakes = defaultdict(list)
    for path in paths:
        namesakes[Path(path).name].append(Path(path).parent)

    shared = {name: os.path.commonpath(folders) for name, folders in namesakes.items()}
    return [os.path.relpath(path, shared[Path(path).name]) for path in paths]


@dataclass(frozen=True)
class VideoPreview:
    """What one video would give.

    Attributes:
        path: The video's file.
        seconds: Its length, or that of the part between `start` and `end`.
        fps: The rate at which its frames would be taken.
        frames: How many frames that makes.
        pictures: JPEG files of the first few of them.
        camera: The camera that they would get.
        captured_at: When the video starts, in UTC.
    """

    path: str
    seconds: float
    fps: float
    frames: int
    pictures: list[str]
    camera: str | None = None
    captured_at: datetime | None = None

    def __str__(self) -> str:
        rate = f"{self.seconds:.0f} s at {self.fps:.3g} a second"
        return f"{Path(self.path).name}: {counted(self.frames, 'frame')} from {rate}"


@dataclass(frozen=True)
class IngestPreview:
    """What `ingest` would add to an empty dataset.

    Attributes:
        total: The most samples that it can add, apart from the videos and PDFs in `archives`.
        images: How many image files there are, also in archives.
        pages: How many pages the PDFs have.
        videos: What each video would give.
        archives: The archives that hold videos or PDFs, which cannot be counted while packed.
        skipped: The files that cannot be read.
        captures: The cameras and times. EXIF is read of the first 100 images only, and no header of
            a file in an archive.

    Example:
        preview = agv.preview_ingest("photos")
        print(preview.total, [video.frames for video in preview.videos])
    """

    total: int
    images: int
    pages: int
    videos: list[VideoPreview]
    archives: list[str]
    skipped: list[Skipped]
    captures: CaptureSummary = field(default_factory=CaptureSummary)

    def counts(self) -> list[str]:
        """Returns a line with the total, and one for each video and each file that is skipped."""
        frames = sum(video.frames for video in self.videos)
        kinds = {"image": self.images, "frame": frames, "page": self.pages}
        counts = ", ".join(counted(count, kind) for kind, count in kinds.items())
        if self.archives:
            counts += "; and the videos and PDFs in zip archives, which are not counted"

        lines = [f"Up to {counted(self.total, 'sample')}: {counts}."]
        lines += map(str, self.videos)
        lines += (f"Would skip {path}: {reason}." for path, reason in self.skipped)
        return lines

    def __str__(self) -> str:
        headline, *details = self.counts()
        return "\n".join([headline, *self.captures.lines(), *details])
