"""Brings files, folders and archives, and any labels in them, into a dataset."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Literal

import fiftyone as fo
from pydantic import Field

from agenticvision.core.access import can_be_shared, require_administrator
from agenticvision.core.errors import SampleError, unknown_name
from agenticvision.core.grants import grant_files
from agenticvision.core.text import code_page_named
from agenticvision.curation.ingest.destination import (
    new_dataset,
    require_media_type,
    require_same_source,
)
from agenticvision.curation.ingest.fiftyone_importers import imported, is_fiftyone_export
from agenticvision.curation.ingest.holdings import Holdings
from agenticvision.curation.ingest.images import ImageIntake
from agenticvision.curation.ingest.intake import Intake, Options
from agenticvision.curation.ingest.pdfs import add_pages
from agenticvision.curation.ingest.preview import preview
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.registry import READERS
from agenticvision.curation.ingest.report import IngestPreview, IngestReport
from agenticvision.curation.ingest.returned_labels import take_returned
from agenticvision.curation.ingest.scratch_datasets import ScratchIntake
from agenticvision.curation.ingest.sources import (
    existing_sources,
    name_of,
    read_deliveries,
    unpacked,
)
from agenticvision.curation.ingest.videos import Sampling, add_frames, add_videos, label_held_frames
from agenticvision.engine.edit import editing
from agenticvision.engine.effects import Effect
from agenticvision.engine.locks import name_lock
from agenticvision.engine.media_fields import offer_media
from agenticvision.engine.reports import Skipped
from agenticvision.engine.step import step
from agenticvision.storage.fiftyone_formats import FIFTYONE_TYPES
from agenticvision.storage.named_files import named_files
from agenticvision.storage.schema import check_name
from agenticvision.storage.workspace import workspace_of

FORMATS = [*READERS, *FIFTYONE_TYPES]

Source = Annotated[Path | list[Path], Field(description="A folder, a file or a zip archive")]
Rate = Annotated[float, Field(ge=0.0166, le=60)]
Fps = Annotated[
    Rate,
    Field(title="Frames a second", description="From 60 down to 0.0166, which is one a minute"),
]
Rates = Annotated[
    dict[str, Rate] | None, Field(description="Other rates for some videos, such as pier.mp4=5")
]
IncludeRemoved = Annotated[
    bool, Field(description="Bring back the files whose samples were deleted from the dataset")
]


@step("Add data", effects=Effect.CHANGES_DATA | Effect.WRITES_FILES, creates=True)
def ingest(
    source: Source,
    dataset: fo.Dataset | str | None = None,
    batch: Annotated[
        str | None, Field(description="A name for this delivery; the source's by default")
    ] = None,
    tags: Annotated[list[str] | None, Field(description="Tags for the new samples")] = None,
    fps: Fps = 1,
    field: Annotated[str, Field(description="The field for the labels")] = "ground_truth",
    *,
    format: Annotated[
        str | None, Field(description="The labels' format, if it is not found", examples=FORMATS)
    ] = None,
    rates: Rates = None,
    changes_only: Annotated[
        bool, Field(description="Keep only the frames in which the scene has changed")
    ] = False,
    videos: Annotated[
        Literal["frames", "whole"] | None,
        Field(description="Whole videos make a video dataset; frames unless it is one already"),
    ] = None,
    camera: Annotated[
        str | None, Field(description="The camera's name; by default the model that a file states")
    ] = None,
    licence: Annotated[
        str | None, Field(description="The new samples' licence; by default what the labels state")
    ] = None,
    include_removed: IncludeRemoved = False,
    replace_labels: Annotated[
        bool, Field(description="Replace other vendors' and edited labels, and keep no conflict")
    ] = False,
    encoding: Annotated[
        str | None,
        Field(
            description="The code page of text and zip names that are not in Unicode, such as gbk"
        ),
    ] = None,
) -> IngestReport:
    """Adds images, videos and PDFs, with their labels and splits if they have any.

    The files stay where they are. A dataset that does not exist is created, and is named after the
    source unless you name it. A file that the dataset holds, by its path or by its bytes, is not
    added again; if it has moved, its samples and versions are pointed to the new place.

    A file whose sample was deleted stays out. Corrected labels replace those that the same
    delivery gave, unless somebody has edited them. Then they wait in `<field>_conflicts`, as
    another vendor's labels do, until `settle_conflicts` is called. Labels for a package of
    `send_for_labelling` go to the samples that were sent.

    Returns:
        The dataset, how many samples were added and changed, the conflicts, and every file that
        was left out.

    Raises:
        NotFoundError: If a source, the format, the encoding or a video that `rates` names does not
            exist.
        InvalidInputError: If the sources hold nothing to add, or an archive cannot be unpacked. If
            no file can be read, no dataset is created.
        ConflictError: If the dataset holds another kind of media or label, or if it was not named
            and holds another folder's images.

    Example:
        report = agv.ingest("photos", "harbour", tags=["night"])
        print(report.added, report.changed, report.conflicts, report.skipped)
    """
    sources = existing_sources(source)
    check_name(field)
    format = _format_of(sources[0], format)
    encoding = code_page_named(encoding) if encoding else None
    sampling = Sampling(fps, rates or {}, changes_only)
    batch_name = batch or name_of(sources[0])
    options = Options(batch_name, bool(batch), tags or [], camera, licence, replace_labels)
    given_name = dataset.name if isinstance(dataset, fo.Dataset) else dataset
    name = given_name or name_of(sources[0])
    skipped: list[Skipped] = []

    with name_lock(name, ingest.label) as existing, ExitStack() as cleanup:
        # Everything is read before the dataset is touched, so that a bad request leaves no trace.
        holds_videos = existing is not None and existing.media_type == "video"
        whole_videos = videos == "whole" or (videos is None and holds_videos)
        imports: list[fo.Dataset] = []
        deliveries: list[Delivery] = []
        if format in FIFTYONE_TYPES:
            imports = _import(sources, format, field, skipped, cleanup)
        else:
            deliveries = read_deliveries(sources, existing, format, skipped, encoding)
            sampling.check([path for delivery in deliveries for path in delivery.videos])
            require_media_type(existing, deliveries, whole_videos)

        target = cleanup.enter_context(new_dataset(name, skipped)) if existing is None else existing
        holdings = Holdings.of(target, include_removed)
        if not given_name:
            require_same_source(holdings, sources[0], deliveries, imports)

        report = IngestReport(target, skipped=skipped)
        with editing(target) as edit:
            intake = Intake(edit, report, holdings, options, len([*imports, *deliveries]) == 1)
            _record(intake, sources, field, format, sampling)
            _grant_found_files(imports, deliveries)
            for place, scratch in zip(sources, imports, strict=False):
                ScratchIntake(intake, scratch, place).run()
            take_returned(intake, deliveries, field)
            for delivery in deliveries:
                _add(intake, delivery, field, None if whole_videos else sampling)

            intake.moves.apply_to_versions()
            offer_media(target)
            if existing is None:
                workspace_of(target)
            edit.complete(report)
    return report


@step("Preview adding data", effects=Effect.NONE, in_app=False)  # Its form shows this by itself.
def preview_ingest(
    source: Source,
    fps: Fps = 1,
    rates: Rates = None,
    pictures: Annotated[bool, Field(description="Save the first frames of a few videos")] = True,
) -> IngestPreview:
    """Counts the images, frames and pages that `ingest` would add, and saves a few frames.

    It unpacks nothing and changes no dataset. The frames go among the project's previews.

    Returns:
        The counts, each video's length and rate, and the files that would be skipped.

    Raises:
        NotFoundError: If a source, or a video that `rates` names, does not exist.

    Example:
        print(agv.preview_ingest("photos", fps=0.5))
    """
    return preview(existing_sources(source), Sampling(fps, rates or {}), pictures)


def _format_of(source: Path, named: str | None) -> str | None:
    """None leaves it to the readers to find the labels."""
    if not named:
        return "fiftyone" if is_fiftyone_export(source) else None
    if named.lower() not in FORMATS:
        raise unknown_name("format", named.lower(), FORMATS)
    return named.lower()


def _import(
    sources: Sequence[Path], format: str, field: str, skipped: list[Skipped], cleanup: ExitStack
) -> list[fo.Dataset]:
    require_administrator("use FiftyOne's importers, which follow any path in a file")
    folders = [unpacked(source, skipped) for source in sources]
    return [cleanup.enter_context(imported(folder, format, field)) for folder in folders]


def _record(
    intake: Intake, sources: Sequence[Path], field: str, format: str | None, sampling: Sampling
) -> None:
    intake.edit.record(
        sources=list(map(str, sources)),
        batch=intake.options.batch,
        tags=intake.options.tags,
        field=field,
        format=format,
        fps=sampling.fps,
        changes_only=sampling.changes_only,
        rates=list(sampling.rates.items()),  # A pattern may hold what a database key may not.
    )


def _grant_found_files(imports: Sequence[fo.Dataset], deliveries: Sequence[Delivery]) -> None:
    """Lets a team's members see what the sources hold, and nothing that only a sample names."""
    for scratch in imports:
        grant_files(path for path in named_files(scratch) if can_be_shared(path))
    for delivery in deliveries:
        images = [] if delivery.is_labels_only else delivery.images
        grant_files([*images, *delivery.videos, *delivery.documents])


def _add(intake: Intake, delivery: Delivery, field: str, sampling: Sampling | None) -> None:
    """Without `sampling`, videos are kept whole."""
    intake.report.take_from(delivery)

    if sampling is None:
        images = [] if delivery.is_labels_only else delivery.images
        for path in (*images, *delivery.documents):
            intake.skip(path, SampleError("a dataset of whole videos cannot hold stills"))
        add_videos(intake, delivery, field)
    else:
        ImageIntake(intake, delivery, field).run()
        if delivery.is_labels_only:
            label_held_frames(intake, delivery, field)
        else:
            add_frames(intake, delivery, sampling, field)
        add_pages(intake, delivery)
