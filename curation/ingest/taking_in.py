"""The course of one ingest: all is read and checked, and then written under one edit."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import fiftyone as fo

from agenticvision.core.access import can_be_shared, require_administrator
from agenticvision.core.errors import SampleError
from agenticvision.core.full_disk import explaining_full_disk
from agenticvision.core.grants import grant_files
from agenticvision.core.settings import fixed_settings
from agenticvision.curation.ingest.capture.captures import CaptureOptions, Captures, Listing
from agenticvision.curation.ingest.destination import (
    new_dataset,
    require_media_type,
    require_same_source,
)
from agenticvision.curation.ingest.fiftyone_importers import imported
from agenticvision.curation.ingest.held_captures import correct_captures
from agenticvision.curation.ingest.holdings import Holdings
from agenticvision.curation.ingest.images import ImageIntake
from agenticvision.curation.ingest.intake import Intake, Options
from agenticvision.curation.ingest.pdfs import add_pages
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.report import IngestReport
from agenticvision.curation.ingest.returned_labels import take_returned
from agenticvision.curation.ingest.scratch_datasets import ScratchIntake
from agenticvision.curation.ingest.sources import (
    folder_of,
    listing_of,
    name_of,
    read_deliveries,
    unpacked,
)
from agenticvision.curation.ingest.videos import Sampling, add_frames, label_held_frames
from agenticvision.curation.ingest.whole_videos import add_videos
from agenticvision.engine.calls import StepCall, calling
from agenticvision.engine.edit import editing
from agenticvision.engine.effects import Effect
from agenticvision.engine.locks import name_lock
from agenticvision.engine.media_fields import offer_media
from agenticvision.engine.reports import Skipped
from agenticvision.storage.fiftyone_formats import FIFTYONE_TYPES
from agenticvision.storage.mongodb import explaining_database_errors
from agenticvision.storage.named_files import named_files
from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.views import read_view
from agenticvision.storage.workspace import workspace_of

LABEL = "Add data"


@dataclass(frozen=True)
class IngestRequest:
    """The checked arguments of `ingest`, which explains them.

    Attributes:
        dataset: None names it after the first source.
    """

    sources: Sequence[Path]
    dataset: str | None
    options: Options
    sampling: Sampling
    capture: CaptureOptions
    videos: Literal["frames", "whole"] | None = None
    field: str = "ground_truth"
    format: str | None = None
    encoding: str | None = None
    include_removed: bool = False

    @property
    def dataset_name(self) -> str:
        return self.dataset or name_of(self.sources[0])


def take_in_some(request: IngestRequest, paths: Sequence[Path]) -> IngestReport:
    """Adds some of the media in the one source, as a run of `ingest` that looks at nothing else.

    A watcher makes such runs all day and only ever adds, so their versions may be pruned.
    """
    effects = Effect.ADDS_RESULTS | Effect.WRITES_FILES
    call = StepCall("ingest", LABEL, effects, fingerprint(list(map(str, paths))))
    with fixed_settings(), explaining_full_disk(), explaining_database_errors(), calling(call):
        return take_in(request, paths)


def take_in(request: IngestRequest, only: Sequence[Path] | None = None) -> IngestReport:
    sources, field = request.sources, request.field
    name = request.dataset_name
    skipped: list[Skipped] = []

    with name_lock(name, LABEL) as existing, ExitStack() as cleanup:
        # Everything is read before the dataset is touched, so that a bad request leaves no trace.
        whole_videos = keeps_videos_whole(request.videos, existing)
        imports: list[fo.Dataset] = []
        deliveries: list[Delivery] = []
        if request.format in FIFTYONE_TYPES:
            imports = _import(request, skipped, cleanup)
        else:
            deliveries = (
                [Delivery(sources[0], only=only)] if only else _read(request, existing, skipped)
            )
            require_media_type(existing, deliveries, whole_videos)
        if not only:
            request.sampling.check([path for delivery in deliveries for path in delivery.videos])

        imported_files = list(map(_listing_of_import, sources, imports))
        listings = imported_files + [
            listing_of(delivery, request.capture, skipped, request.encoding)
            for delivery in deliveries
        ]
        captures = Captures(request.capture, listings, is_everything=not only)
        captures.fit_to(existing, field)

        target = cleanup.enter_context(new_dataset(name, skipped)) if existing is None else existing
        holdings = Holdings.of(target, request.include_removed)
        if not request.dataset:
            require_same_source(holdings, sources[0], deliveries, imports)

        report = IngestReport(target, skipped=skipped)
        with editing(target) as edit:
            is_alone = len([*imports, *deliveries]) == 1
            intake = Intake(edit, report, holdings, request.options, is_alone, captures)
            _record(intake, request)
            _grant_found_files(imports, deliveries)
            for place, scratch, listing in zip(sources, imports, imported_files, strict=False):
                ScratchIntake(intake, scratch, place).run()
                _give_captures(intake, listing, request.capture)
            take_returned(intake, deliveries, field)
            for delivery in deliveries:
                _add(intake, delivery, request, whole_videos)

            report.take_captures(captures)
            intake.moves.apply_to_versions()
            offer_media(target)
            if existing is None:
                workspace_of(target)
            edit.complete(report)
    return report


def keeps_videos_whole(videos: str | None, dataset: fo.Dataset | None) -> bool:
    holds_videos = dataset is not None and dataset.media_type == "video"
    return videos == "whole" or (videos is None and holds_videos)


def _read(
    request: IngestRequest, dataset: fo.Dataset | None, skipped: list[Skipped]
) -> list[Delivery]:
    manifest = request.capture.manifest.path if request.capture.manifest else None
    return read_deliveries(
        request.sources, dataset, request.format, skipped, request.encoding, manifest
    )


def _import(request: IngestRequest, skipped: list[Skipped], cleanup: ExitStack) -> list[fo.Dataset]:
    assert request.format
    require_administrator("use FiftyOne's importers, which follow any path in a file")
    folders = [unpacked(source, skipped) for source in request.sources]
    return [
        cleanup.enter_context(imported(folder, request.format, request.field)) for folder in folders
    ]


def _listing_of_import(source: Path, scratch: fo.Dataset) -> Listing:
    paths = [Path(sample["filepath"]) for sample in read_view(scratch, ["filepath"])]
    return Listing(folder_of(source), paths)


def _give_captures(intake: Intake, listing: Listing, options: CaptureOptions) -> None:
    """An import brings its own fields, so nothing is guessed for it unasked."""
    if options.pattern or options.manifest or options.zone:
        held = intake.holdings.find(listing.paths).held
        correct_captures(intake, {file.sample_id: path for path, file in held.items()})


def _record(intake: Intake, request: IngestRequest) -> None:
    sampling, capture = request.sampling, request.capture
    intake.edit.record(
        sources=list(map(str, request.sources)),
        batch=intake.options.batch,
        tags=intake.options.tags,
        field=request.field,
        format=request.format,
        fps=sampling.fps,
        changes_only=sampling.changes_only,
        rates=list(sampling.rates.items()),  # A pattern may hold what a database key may not.
    )

    given = {
        "pattern": capture.pattern and capture.pattern.text,
        "manifest": capture.manifest and str(capture.manifest.path),
        "timezone": capture.zone,
        "start": sampling.span.start,
        "end": sampling.span.end if math.isfinite(sampling.span.end) else None,
    }
    intake.edit.record(**{name: value for name, value in given.items() if value})


def _grant_found_files(imports: Sequence[fo.Dataset], deliveries: Sequence[Delivery]) -> None:
    """Lets a team's members see what the sources hold, and nothing that only a sample names."""
    for scratch in imports:
        grant_files(path for path in named_files(scratch) if can_be_shared(path))
    for delivery in deliveries:
        grant_files(delivery.media)


def _add(intake: Intake, delivery: Delivery, request: IngestRequest, whole_videos: bool) -> None:
    field = request.field
    intake.report.take_from(delivery)

    if whole_videos:
        images = [] if delivery.is_labels_only else delivery.images
        for path in (*images, *delivery.documents):
            intake.skip(path, SampleError("a dataset of whole videos cannot hold stills"))
        add_videos(intake, delivery, field, request.sampling.span)
    else:
        ImageIntake(intake, delivery, field).run()
        if delivery.is_labels_only:
            label_held_frames(intake, delivery, field)
        else:
            add_frames(intake, delivery, request.sampling, field)
        add_pages(intake, delivery)
