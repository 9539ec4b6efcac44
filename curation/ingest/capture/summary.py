"""Sums up the cameras and times of a call's files, for its report or its preview."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum
from threading import Lock

from agenticvision.curation.ingest.capture.guesses import Named
from agenticvision.curation.ingest.capture.record import CAMERA_FIELD, Capture, Source
from agenticvision.engine.reports import counted, some_of
from agenticvision.storage.splits import splits_among

_EXAMPLES = 3
_SOURCES_IN_WORDS = {
    Source.MANIFEST: "the manifest",
    Source.PATTERN: "the pattern",
    Source.PATH: "the files' paths",
    Source.HEADER: "the files' headers",
}


class Remark(Enum):
    """What the user should know about some files. The value is a sentence for them."""

    UNMATCHED = "The pattern does not fit {files}; they get only what their paths and headers say."
    UNLISTED = "The manifest has no row for {files}."
    AMBIGUOUS = "The day and the month of {files} could be either way round; pattern= says which."
    ONLY_DAY = "Only the day is known of {files}, so its midnight stands for their time."
    SKIPPED_HOUR = (
        "The clocks skipped the time of {files}; it was read by the offset before the change."
    )
    REPEATED_HOUR = "The clocks went twice through the time of {files}; the first pass was taken."


@dataclass(frozen=True)
class FileCapture:
    """The camera and the time of one file, which is named from the source down."""

    name: str
    camera: str | None
    captured_at: datetime | None

    def __str__(self) -> str:
        time = f"{self.captured_at:%Y-%m-%d %H:%M:%S} UTC" if self.captured_at else "no time"
        return f"{self.name}: {self.camera or 'no camera'}, {time}"


@dataclass(frozen=True)
class CaptureSummary:
    """Which cameras the files are from, and when they were taken.

    Attributes:
        cameras: How many files each camera has.
        first: The earliest time, in UTC. A video's is its start.
        last: The latest.
        sources: Where the times come from.
        examples: The first few files that have a camera or a time.
        unmatched: The files that the pattern does not fit.
        notes: What was assumed, or could not be read.

    Example:
        found = agv.preview_ingest("photos").captures
        print(found.cameras, found.first, found.last, found.notes)
    """

    cameras: dict[str, int] = field(default_factory=dict)
    first: datetime | None = None
    last: datetime | None = None
    sources: list[str] = field(default_factory=list)
    examples: list[FileCapture] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        return [*self.findings(), *self.notes, *map(str, self.examples)]

    def findings(self) -> list[str]:
        """Returns a sentence on the cameras and one on the times, where there are any."""
        lines = []
        if self.cameras:
            lines.append(f"Found {counted(len(self.cameras), 'camera')}: {some_of(self.cameras)}.")
        if self.first and self.last:
            span = f"from {self.first:%Y-%m-%d %H:%M:%S} to" if self.first < self.last else "at"
            sources = " and ".join(self.sources)
            lines.append(f"Taken {span} {self.last:%Y-%m-%d %H:%M:%S} UTC, by {sources}.")
        return lines


class Tally:
    """Counts files as threads finish them. Its summary does not depend on their order."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self._lock = Lock()
        self._counted: set[Named] = set()
        self._cameras: Counter[str] = Counter()
        self._places: dict[str, set[str]] = defaultdict(set)
        self._span: list[datetime] = []
        self._sources: set[Source] = set()
        self._examples: list[FileCapture] = []
        self._remarks: dict[Remark, set[Named]] = defaultdict(set)
        self._has_assumed_utc = False

    def remark(self, remark: Remark, file: Named) -> None:
        with self._lock:
            self._remarks[remark].add(file)

    def count(self, file: Named, capture: Capture) -> None:
        if not capture.readings:
            return
        with self._lock:
            if file in self._counted:  # A video's held frames and its new ones both bring it here.
                return
            self._counted.add(file)

        example = FileCapture(short_name(file), capture.camera, capture.start)
        if remark := _remark_on(capture):
            self.remark(remark, file)

        with self._lock:
            if example.camera or example.captured_at:
                examples = sorted([*self._examples, example], key=lambda entry: entry.name)
                self._examples = examples[:_EXAMPLES]
            if example.camera:
                self._cameras[example.camera] += 1
                self._note_place(example, capture)
            if example.captured_at and (clock := capture.clock):
                source, stated = clock
                times = [*self._span, example.captured_at]
                self._span = [min(times), max(times)]
                self._sources.add(source)
                self._has_assumed_utc |= not (capture.zone or getattr(stated, "tzinfo", None))

    def summary(self) -> CaptureSummary:
        notes = list(self.notes)
        if self._has_assumed_utc:
            notes.append("Times with no zone were taken for UTC; timezone= names the cameras' own.")
        if shared := sorted(name for name, places in self._places.items() if len(places) > 1):
            notes.append(
                f"Folders called {some_of(shared, _EXAMPLES)} lie in several places, and were each "
                "taken for one camera. If they are not, add each place with its own camera=."
            )
        for remark in Remark:
            if names := sorted(map(short_name, self._remarks.get(remark, ()))):
                files = f"{counted(len(names), 'file')} ({some_of(names, _EXAMPLES)})"
                notes.append(remark.value.format(files=files))

        return CaptureSummary(
            cameras=dict(sorted(self._cameras.items())),
            first=min(self._span, default=None),
            last=max(self._span, default=None),
            sources=[
                words for source, words in _SOURCES_IN_WORDS.items() if source in self._sources
            ],
            examples=self._examples,
            unmatched=sorted(file.path for file in self._remarks.get(Remark.UNMATCHED, ())),
            notes=notes,
        )

    def _note_place(self, file: FileCapture, capture: Capture) -> None:
        """Two sites may each have a cam01. Folders for days and splits are no sites."""
        folders = file.name.split("/")[:-1]
        if file.camera and file.camera in folders and CAMERA_FIELD not in capture.named_by_user():
            above = folders[: folders.index(file.camera)]
            named = (name for name in above if any(map(str.isalpha, name)))
            self._places[file.camera].add("/".join(n for n in named if not splits_among([n])))


def short_name(file: Named) -> str:
    """Returns a file's path within its source."""
    return "/".join(file.path.split("/")[-1 - file.depth :])


def _remark_on(capture: Capture) -> Remark | None:
    clock, passes = capture.clock, capture.passes
    if not (clock and passes):
        return None
    if not isinstance(clock[1], datetime):
        return Remark.ONLY_DAY

    first, second = passes
    if first > second:
        return Remark.SKIPPED_HOUR
    return Remark.REPEATED_HOUR if first < second and capture.fold is None else None
