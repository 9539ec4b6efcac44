"""Gathers what a call's options, manifests and paths say of each of its files."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import fiftyone as fo

from agenticvision.core.access import allowed_source
from agenticvision.core.errors import InvalidInputError
from agenticvision.curation.ingest.capture.guesses import Guesses, Named
from agenticvision.curation.ingest.capture.manifest import Entry, Manifest, read_manifest
from agenticvision.curation.ingest.capture.manifest_matching import match_rows
from agenticvision.curation.ingest.capture.named_fields import FieldTypes, converted, types_in
from agenticvision.curation.ingest.capture.pattern import PathPattern
from agenticvision.curation.ingest.capture.record import Capture, FieldValue, Reading, Source
from agenticvision.curation.ingest.capture.summary import Remark, Tally, short_name
from agenticvision.curation.ingest.capture.zones import zone_name
from agenticvision.curation.ingest.readers.problems import Problems
from agenticvision.engine.reports import Skipped, counted, some_of

_NEAR = timedelta(minutes=15)


@dataclass(frozen=True)
class CaptureOptions:
    """What the user has said of the files' cameras and times."""

    pattern: PathPattern | None = None
    manifest: Manifest | None = None
    zone: str | None = None
    camera: str | None = None

    @classmethod
    def read(
        cls,
        pattern: str | None,
        manifest: Path | None,
        timezone: str | None,
        camera: str | None = None,
        encoding: str | None = None,
    ) -> "CaptureOptions":
        return cls(
            PathPattern(pattern) if pattern else None,
            read_manifest(allowed_source(manifest), encoding) if manifest else None,
            zone_name(timezone) if timezone else None,
            camera or None,
        )


@dataclass(frozen=True)
class Listing:
    """The media of one source.

    Attributes:
        root: The folder that they lie in.
        archive: The zip file that they are from, if any.
        manifests: Those that came with them.
    """

    root: Path
    paths: Sequence[Path]
    archive: Path | None = None
    manifests: Sequence[Manifest] = ()

    def named(self, path: Path) -> Named:
        """An archive stands for a folder of its name, wherever it has been unpacked."""
        depth = len(self.root.parts)
        if path.parts[:depth] != self.root.parts:
            return Named(path.as_posix())

        root = self.archive.with_suffix("") if self.archive else self.root
        inner = path.parts[depth:]
        text = "/".join([root.as_posix(), *inner])
        return Named(text.encode(errors="replace").decode(), len(inner) - 1)


class Captures:
    """Tells the camera, the time and the named fields of each file of a call.

    Attributes:
        field_types: The named fields.
        skipped: The rows of manifests that could not be used.
        tally: Has every file that `complete` was called for.
    """

    def __init__(
        self,
        options: CaptureOptions | None = None,
        listings: Sequence[Listing] = (),
        is_everything: bool = True,
    ) -> None:
        """Without `is_everything`, a pattern or a row may be meant for files that come later.

        Raises:
            InvalidInputError: If the pattern or the manifest fits none of the files.
        """
        self._options = options or CaptureOptions()
        self._is_everything = is_everything
        self._listings = {path: listing for listing in listings for path in listing.paths}
        self._guesses = Guesses(file for _, file in self._files())
        self._entries: dict[Path, Entry] = {}
        self.field_types: FieldTypes = {}
        self.skipped: list[Skipped] = []
        self.tally = Tally()

        if pattern := self._options.pattern:
            self._take_pattern(pattern)
        for listing in listings:
            for manifest in listing.manifests:
                self._take_manifest(manifest, listing.paths)
        if self._options.manifest:
            self._take_manifest(self._options.manifest, self._listings)

    def fit_to(self, dataset: fo.Dataset | None, label_field: str) -> None:
        """Raises a `ConflictError` if the dataset's fields cannot take the named values."""
        wanted = self.field_types
        self.field_types = types_in(dataset, wanted, label_field)
        if self.field_types != wanted:
            for path in self._listings:
                self.said_of(path)

    def said_of(self, path: Path) -> Capture:
        """Returns all that this call says of a file, apart from what its header does."""
        if path not in self._listings:
            return Capture()

        readings = self._in_path(self._listings[path].named(path))
        readings[Source.OPTION] = Reading(self._options.camera)
        entry = self._entries.get(path)
        if entry:
            readings[Source.MANIFEST] = entry.reading

        said = {source: self._typed(reading) for source, reading in readings.items() if reading}
        return Capture(said, (entry and entry.zone) or self._options.zone)

    def of(self, path: Path, header: Reading, duration: float = 0) -> Capture:
        """Returns the capture of a file that is new, and counts it."""
        return self.complete(path, self.said_of(path).with_header(header), duration)

    def complete(self, path: Path, capture: Capture, duration: float = 0) -> Capture:
        """Settles a time that the clocks went through twice, if the file can, and counts it."""
        if capture.fold is None:
            capture = replace(capture, fold=_fold_of(capture, path, duration))

        if listing := self._listings.get(path):
            file = listing.named(path)
            self.tally.count(file, capture)
            clock = capture.clock
            if (not clock or clock[0] is Source.HEADER) and self._guesses.is_ambiguous(file):
                self.tally.remark(Remark.AMBIGUOUS, file)
        return capture

    def by_name(self, path: Path) -> Capture:
        """Returns what a path alone says, whether or not its file is one of this call's."""
        return Capture(self._in_path(Named(path.as_posix())))

    def is_other_moment(self, path: Path, held_path: str) -> bool:
        """Whether two files with the same bytes are two recordings, as "no signal" cards are."""
        new, held = self.by_name(path), self.by_name(Path(held_path))
        if not (new.start and held.start):
            return False
        is_other_camera = new.camera and held.camera and new.camera != held.camera
        return new.start != held.start or bool(is_other_camera)

    def _files(self, paths: Iterable[Path] | None = None) -> Iterator[tuple[Path, Named]]:
        for path in self._listings if paths is None else paths:
            yield path, self._listings[path].named(path)

    def _in_path(self, file: Named) -> dict[Source, Reading]:
        readings = {}
        if not file.path.lower().endswith(".pdf"):  # A document's date is not that of its pictures.
            readings[Source.PATH] = self._guesses.of(file)
        if self._options.pattern:
            readings[Source.PATTERN] = self._options.pattern.read(file.path) or Reading()
        return readings

    def _typed(self, reading: Reading) -> Reading:
        fields = {
            name: converted(name, value, self.field_types[name])
            for name, value in reading.fields.items()
        }
        return replace(reading, fields=fields)

    def _take_pattern(self, pattern: PathPattern) -> None:
        unmatched = [file for _, file in self._files() if pattern.read(file.path) is None]
        if unmatched and len(unmatched) == len(self._listings) and self._is_everything:
            raise pattern.misfit(unmatched[0].path)

        for file in unmatched:
            self.tally.remark(Remark.UNMATCHED, file)
        self._add_fields(pattern.field_types)

    def _take_manifest(self, manifest: Manifest, paths: Iterable[Path]) -> None:
        files = list(self._files(paths))
        matches = match_rows(manifest, files)
        problems = [*manifest.problems, *matches.problems]
        name = manifest.path.name

        is_named = manifest is self._options.manifest
        if is_named and files and not matches.entries and self._is_everything:
            cause = problems[0] if problems else f"one file is {short_name(files[0][1])}"
            raise InvalidInputError(f"No row of the manifest {name} fits any file: {cause}.")

        self._entries |= matches.entries
        self._add_fields(manifest.field_types)
        self._report_rows(manifest, problems, matches.unused)
        for path, file in files:
            if is_named and path not in matches.entries:
                self.tally.remark(Remark.UNLISTED, file)
        if matches.entries and not is_named:
            self.tally.notes.append(f"Took {name} for a manifest.")

    def _report_rows(self, manifest: Manifest, problems: list[str], unused: list[Entry]) -> None:
        reported = Problems(self, manifest.path)
        for problem in problems:
            reported.report(problem)

        name = manifest.path.name
        if unused and self._is_everything:
            rows = f"{counted(len(unused), 'row')} of {name}"
            files = some_of((entry.name for entry in unused), 3)
            self.tally.notes.append(f"There is no file for {rows} ({files}).")
        for title, field in manifest.renamed.items():
            if field in manifest.field_types:
                self.tally.notes.append(f"The column {title} goes to {field}; its name is taken.")

    def _add_fields(self, types: FieldTypes) -> None:
        """Where two sources disagree on a field's type, text holds both."""
        joined: dict[str, type[FieldValue]] = dict(self.field_types)
        for name, kind in types.items():
            joined[name] = kind if joined.get(name, kind) is kind else str
        self.field_types = joined


def _fold_of(capture: Capture, path: Path, duration: float) -> int | None:
    """A container's time is in UTC, and a file was last written when its recording ended."""
    passes = capture.passes
    if not passes or passes[0] >= passes[1]:
        return None

    header = capture.readings.get(Source.HEADER, Reading()).time
    starts = [header] if isinstance(header, datetime) and header.tzinfo else []
    if path.exists():
        starts.append(datetime.fromtimestamp(path.stat().st_mtime - duration, UTC))

    for start in starts:
        for fold, candidate in enumerate(passes):
            if abs(start - candidate) < _NEAR:
                return fold
    return None
