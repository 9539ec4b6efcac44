"""Brings files, folders and archives, and any labels in them, into a dataset."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Literal

import fiftyone as fo
from pydantic import Field

from agenticvision.core.access import require_administrator
from agenticvision.core.errors import AgenticVisionError, SampleError, unknown_name
from agenticvision.curation.ingest import fiftyone_importers
from agenticvision.curation.ingest.images import ImageIntake
from agenticvision.curation.ingest.pdfs import add_pages
from agenticvision.curation.ingest.preview import preview
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.registry import READERS, read_labels
from agenticvision.curation.ingest.report import IngestPreview, IngestReport
from agenticvision.curation.ingest.sources import deliveries_in, existing, is_archive, opened
from agenticvision.curation.ingest.videos import Sampling, add_frames, add_videos
from agenticvision.curation.ingest.writer import Intake
from agenticvision.engine.effects import Effect
from agenticvision.engine.media_fields import offer_media
from agenticvision.engine.old_run_log import record_run
from agenticvision.engine.reports import Skipped
from agenticvision.engine.step import step
from agenticvision.storage import database, schema
from agenticvision.storage.fiftyone_formats import FIFTYONE_TYPES
from agenticvision.storage.projects import create_dataset
from agenticvision.storage.runs import runs
from agenticvision.storage.sample_state import STATE_SCHEMA
from agenticvision.storage.workspace import workspace_of

FORMATS = [*READERS, *FIFTYONE_TYPES]
_BATCH_SCHEMA = {"batch": fo.StringField(description="The delivery that the sample came in")}

Source = Annotated[Path | list[Path], Field(description="A folder, a file or a zip archive")]
Rate = Annotated[float, Field(ge=0.0166, le=60)]
Fps = Annotated[
    Rate,
    Field(title="Frames a second", description="From 60 down to 0.0166, which is one a minute"),
]
Rates = Annotated[
    dict[str, Rate] | None, Field(description="Other rates for some videos, such as pier.mp4=5")
]


@step("Add data", effects=Effect.CHANGES_DATA, creates=True)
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
) -> IngestReport:
    """Adds images, videos and PDFs, with their labels and splits if they have any.

    The files stay where they are. A dataset that does not exist is created; by default it is
    named after the source. What it already holds is not added again, and labels are updated only
    if the annotation files have changed.
    """
    sources, sampling = _all_of(source), Sampling(fps, rates or {}, changes_only)
    schema.check_name(field)
    if format and (format := format.lower()) not in FORMATS:
        raise unknown_name("format", format, FORMATS)
    name = sources[0].stem if is_archive(sources[0]) else _folder_of(sources[0]).name
    known = _find(name if dataset is None else dataset)
    if known is not None and dataset is None:
        _require_same_source(known, sources[0])
    skipped: list[Skipped] = []
    if not format and fiftyone_importers.is_fiftyone_export(sources[0]):
        format = "fiftyone"
    with ExitStack() as stack:
        # Everything is read before the dataset is touched, so that a bad request leaves no trace.
        if format in FIFTYONE_TYPES:
            require_administrator("use FiftyOne's importers, which follow any path in a file")
            folders = (opened(each, skipped) for each in sources)
            imports = [
                stack.enter_context(fiftyone_importers.imported(f, format, field)) for f in folders
            ]
            deliveries = []
        else:
            imports, deliveries = [], _read(sources, known, format, skipped)
            sampling.check([path for delivery in deliveries for path in delivery.videos])
        whole = videos == "whole" or (
            videos is None and getattr(known, "media_type", "") == "video"
        )
        if deliveries:
            _require_room_for(deliveries, known, whole)
        target = create_dataset(str(dataset or name)) if known is None else known
        schema.check_fields(target, _BATCH_SCHEMA | STATE_SCHEMA)
        report = IngestReport(target, skipped=skipped)
        intake = Intake(target, batch or name, tags or [], camera, report)
        recipe: database.Document = {"sources": list(map(str, sources))}
        recipe |= {"batch": intake.batch, "tags": intake.tags}
        recipe |= {"field": field, "format": format, "fps": fps, "changes_only": changes_only}
        with record_run("ingest", recipe | {"rates": list(sampling.rates.items())}, report):
            schema.declare_fields(target, _BATCH_SCHEMA | STATE_SCHEMA)
            for scratch in imports:
                fiftyone_importers.add_imported(intake, scratch)
            for delivery in deliveries:
                _add(intake, delivery, field, None if whole else sampling)
    offer_media(target)
    if known is None:
        workspace_of(target)
    return report


@step("Preview adding data", effects=Effect.NONE, in_app=False)  # Its form shows this by itself.
def preview_ingest(
    source: Source,
    fps: Fps = 1,
    rates: Rates = None,
    pictures: Annotated[bool, Field(description="Save the first frames of a few videos")] = True,
) -> IngestPreview:
    """Counts the images, frames and pages that `ingest` would add, and saves a few frames."""
    return preview(_all_of(source), Sampling(fps, rates or {}), pictures)


def _add(intake: Intake, delivery: Delivery, field: str, sampling: Sampling | None) -> None:
    """Without `sampling`, videos are kept whole."""
    intake.report.skipped += delivery.skipped
    intake.report.ignored += map(str, delivery.ignored())
    if sampling is None:
        stills = [] if delivery.is_labels_only else delivery.images
        for path in (*stills, *delivery.documents):
            intake.skip(path, SampleError("a dataset of whole videos cannot hold stills"))
        add_videos(intake, delivery)
    else:
        ImageIntake(intake, delivery, field).run()
        add_frames(intake, delivery, sampling)
        add_pages(intake, delivery)


def _all_of(source: Path | list[Path]) -> list[Path]:
    if not source:
        raise AgenticVisionError("No source is given.")
    return [existing(each) for each in (source if isinstance(source, list) else [source])]


def _folder_of(source: Path) -> Path:
    return source if source.is_dir() else source.parent


def _read(
    sources: Sequence[Path], known: fo.Dataset | None, format: str | None, skipped: list[Skipped]
) -> list[Delivery]:
    def holds() -> list[str]:
        return known.values("filepath") if known and known.media_type == "image" else []

    deliveries = list(deliveries_in(sources, holds, skipped))
    for delivery in deliveries:
        read_labels(delivery, format)
    if not any(each.brings_anything for each in deliveries):
        problems = [*skipped, *(problem for each in deliveries for problem in each.skipped)]
        why = f" {problems[0].path}: {problems[0].reason}." if problems else ""
        if sources[0].is_file() and not is_archive(sources[0]):
            why += " To add labels with their images, name the folder that holds both."
        raise AgenticVisionError(
            f"There are no images, videos or PDFs in {sources[0]}, and no labels for images "
            f"that the dataset holds.{why}"
        )
    return deliveries


def _require_room_for(deliveries: list[Delivery], known: fo.Dataset | None, whole: bool) -> None:
    wanted = "video" if whole else "image"
    if whole and not any(delivery.videos for delivery in deliveries):
        raise AgenticVisionError("A dataset of whole videos takes only videos, and there are none.")
    if known is not None and known.media_type not in (None, wanted):
        raise AgenticVisionError(
            f"{known.name} holds {known.media_type} samples, not {wanted}s; name another dataset."
        )


def _require_same_source(dataset: fo.Dataset, source: Path) -> None:
    """Many folders are called "images", and must not end up in one dataset unasked."""
    folder = source if is_archive(source) else _folder_of(source)
    earlier = (Path(path) for run in runs(dataset) for path in run.recipe.get("sources", ()))
    from_here = fo.ViewField("filepath").starts_with(f"{folder}{os.sep}")
    is_related = any(path.is_relative_to(folder) for path in earlier) or len(
        dataset.match(from_here)
    )
    if len(dataset) and not is_related:
        raise AgenticVisionError(
            f"The dataset {dataset.name} holds images from another folder; name the dataset "
            "yourself, to add to it or to make a new one."
        )


def _find(dataset: fo.Dataset | str) -> fo.Dataset | None:
    if isinstance(dataset, str):
        if not fo.dataset_exists(dataset):
            return None
        database.reload_if_stale(dataset := fo.load_dataset(dataset))
    return dataset
