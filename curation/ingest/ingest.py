"""Brings files, folders and archives, and any labels in them, into a dataset."""

from pathlib import Path
from typing import Annotated, Literal

import fiftyone as fo
from pydantic import Field

from agenticvision.core.errors import unknown_name
from agenticvision.core.text import code_page_named
from agenticvision.curation.ingest.capture.captures import CaptureOptions
from agenticvision.curation.ingest.fiftyone_importers import is_fiftyone_export
from agenticvision.curation.ingest.intake import Options
from agenticvision.curation.ingest.preview import preview
from agenticvision.curation.ingest.readers.registry import READERS
from agenticvision.curation.ingest.report import IngestPreview, IngestReport
from agenticvision.curation.ingest.sources import (
    existing_sources,
    name_of,
)
from agenticvision.curation.ingest.spans import Span
from agenticvision.curation.ingest.taking_in import LABEL, IngestRequest, take_in
from agenticvision.curation.ingest.videos import Sampling
from agenticvision.engine.effects import Effect
from agenticvision.engine.step import step
from agenticvision.storage.fiftyone_formats import FIFTYONE_TYPES
from agenticvision.storage.schema import check_name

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
Pattern = Annotated[
    str | None,
    Field(
        max_length=300,
        description="What the files' paths end in, such as {camera}/%Y-%m-%d/%H%M%S.mp4",
    ),
]
ManifestPath = Annotated[
    Path | None, Field(description="A CSV file with columns such as file, camera and captured_at")
]
Timezone = Annotated[
    str | None,
    Field(
        title="Time zone",
        description="That of the cameras' clocks, such as Europe/London; UTC by default",
    ),
]
Start = Annotated[
    str | float | None, Field(description="Where to begin in each video: seconds, or as in 1:30")
]
End = Annotated[str | float | None, Field(description="Where to stop in each video, likewise")]
Camera = Annotated[
    str | None, Field(description="The camera's name; by default what a path or a file states")
]
Encoding = Annotated[
    str | None,
    Field(description="The code page of text and zip names that are not in Unicode, such as gbk"),
]
IncludeRemoved = Annotated[
    bool, Field(description="Bring back the files whose samples were deleted from the dataset")
]


@step(LABEL, effects=Effect.CHANGES_DATA | Effect.WRITES_FILES, creates=True)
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
    pattern: Pattern = None,
    timezone: Timezone = None,
    manifest: ManifestPath = None,
    start: Start = None,
    end: End = None,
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
    camera: Camera = None,
    licence: Annotated[
        str | None, Field(description="The new samples' licence; by default what the labels state")
    ] = None,
    include_removed: IncludeRemoved = False,
    replace_labels: Annotated[
        bool, Field(description="Replace other vendors' and edited labels, and keep no conflict")
    ] = False,
    encoding: Encoding = None,
) -> IngestReport:
    """Adds images, videos and PDFs, with their labels and splits if they have any.

    The files stay where they are. A dataset that does not exist is created, and is named after the
    source unless you name it. A file that the dataset holds, by its path or by its bytes, is not
    added again; if it has moved, its samples and versions are pointed to the new place.

    A file whose sample was deleted stays out. Corrected labels replace those that the same
    delivery gave, unless somebody has edited them. Then they wait in `<field>_conflicts`, as
    another vendor's labels do, until `settle_conflicts` is called. Labels for a package of
    `send_for_labelling` go to the samples that were sent.

    `camera` and `captured_at` come from the manifest, or else the pattern, the path, or the file
    itself. A pattern has `{field}` names and strftime's codes, and matches the end of a path. Its
    other names, and a manifest's other columns, become fields too. Samples that the dataset holds
    follow a corrected pattern, manifest or zone.

    Returns:
        The dataset, how many samples were added and changed, the conflicts, and every file that
        was left out.

    Raises:
        NotFoundError: If a source, the manifest, the time zone, the format, the encoding or a video
            that `rates` names does not exist.
        InvalidInputError: If the sources hold nothing to add, an archive cannot be unpacked, or the
            pattern or the manifest is not valid or fits no file. If no file can be read, no dataset
            is created.
        ConflictError: If the dataset holds another kind of media or label, or if it was not named
            and holds another folder's images.

    Example:
        report = agv.ingest("photos", "harbour", tags=["night"])
        print(report.added, report.changed, report.conflicts, report.skipped)
    """
    sources = existing_sources(source)
    check_name(field)
    encoding = code_page_named(encoding) if encoding else None
    batch_name = batch or name_of(sources[0])

    request = IngestRequest(
        sources=sources,
        dataset=dataset.name if isinstance(dataset, fo.Dataset) else dataset,
        options=Options(batch_name, bool(batch), tags or [], camera, licence, replace_labels),
        sampling=Sampling(fps, rates or {}, changes_only, Span.of(start, end)),
        capture=CaptureOptions.read(pattern, manifest, timezone, camera, encoding),
        videos=videos,
        field=field,
        format=_format_of(sources[0], format),
        encoding=encoding,
        include_removed=include_removed,
    )
    return take_in(request)


@step("Preview adding data", effects=Effect.NONE, in_app=False)  # Its form shows this by itself.
def preview_ingest(
    source: Source,
    fps: Fps = 1,
    rates: Rates = None,
    pictures: Annotated[bool, Field(description="Save the first frames of a few videos")] = True,
    *,
    pattern: Pattern = None,
    timezone: Timezone = None,
    manifest: ManifestPath = None,
    start: Start = None,
    end: End = None,
    camera: Camera = None,
    encoding: Encoding = None,
) -> IngestPreview:
    """Counts the images, frames and pages that `ingest` would add, and saves a few frames.

    It also tells which cameras and times they would get. It unpacks no media and changes no
    dataset. The frames go among the project's previews.

    Returns:
        The counts, the cameras and times, each video's length and rate, and the files that would be
        skipped.

    Raises:
        NotFoundError: If a source, the manifest, the time zone or a video that `rates` names does
            not exist.
        InvalidInputError: If the pattern or the manifest is not valid, or fits no file.

    Example:
        print(agv.preview_ingest("photos", fps=0.5))
    """
    sources = existing_sources(source)
    encoding = code_page_named(encoding) if encoding else None
    sampling = Sampling(fps, rates or {}, span=Span.of(start, end))
    options = CaptureOptions.read(pattern, manifest, timezone, camera, encoding)
    return preview(sources, sampling, options, pictures)


def _format_of(source: Path, named: str | None) -> str | None:
    """None leaves it to the readers to find the labels."""
    if not named:
        return "fiftyone" if is_fiftyone_export(source) else None
    if named.lower() not in FORMATS:
        raise unknown_name("format", named.lower(), FORMATS)
    return named.lower()
