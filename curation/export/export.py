"""Writes a dataset out in the format that a trainer takes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.access import allowed_path
from agenticvision.core.errors import (
    ConflictError,
    NotFoundError,
    StorageError,
    first_line,
    unknown_name,
)
from agenticvision.core.files import atomic_path, require_space
from agenticvision.curation.export import unprepared
from agenticvision.curation.export.prepared import WRITERS, write_prepared
from agenticvision.curation.export.report import ExportReport
from agenticvision.engine.effects import Effect
from agenticvision.engine.locks import dataset_lock
from agenticvision.engine.parameters import VERSION_NUMBER
from agenticvision.engine.run_log import require_whole_state
from agenticvision.engine.step import step
from agenticvision.storage.database import dataset_of
from agenticvision.storage.fields import RESTORED_FIELD
from agenticvision.storage.history import History
from agenticvision.storage.schema import Media
from agenticvision.storage.views import read_view, require_samples

FORMATS = [*WRITERS, *unprepared.FORMATS]


@step("Export", effects=Effect.READS_WHOLE_STATE | Effect.WRITES_FILES)
def export(
    samples: SampleCollection,
    dest: Annotated[Path, Field(title="Folder", description="A folder that is new or empty")],
    format: Annotated[str, Field(description="The format to write", examples=FORMATS)] = "coco",
    media: Annotated[
        Media, Field(description="Which pixels; an image with no restored copy keeps its own")
    ] = "original",
    field: Annotated[str, Field(description="The field with the labels")] = "ground_truth",
    version: Annotated[
        int | None, VERSION_NUMBER, Field(description="An earlier version, instead of the present")
    ] = None,
) -> ExportReport:
    """Writes images, labels and splits as COCO, YOLO, VOC, CVAT or another format.

    Splits come from the tags `train`, `val` and `test`. The classes are numbered as in the whole
    dataset, so views that are exported apart agree on them. The export waits for any step that is
    changing the dataset, and its folder appears only once it is complete.

    Returns:
        The folder, the counts of images and boxes, and what was left out.

    Raises:
        ConflictError: If the folder is not empty, or a stopped step has left its work half done.
        NotFoundError: If the format, the field or the version does not exist.
        InvalidInputError: If there are no samples, or the format cannot hold them.
        StorageError: If the folder cannot be written.
        StepFailedError: If no image can be read, or FiftyOne's exporter fails.

    Example:
        report = agv.export(dataset, "exported", format="yolo")
        print(report.path, report.splits)
    """
    format = format.lower()
    if format not in FORMATS:
        raise unknown_name("format", format, FORMATS)
    return export_to(allowed_path(dest, writing=True), samples, format, media, field, version)


def export_to(
    dest: Path,
    samples: SampleCollection,
    format: str,
    media: Media,
    field: str,
    version: int | None,
) -> ExportReport:
    """Exports to a folder that the user may write to, or to one of our own."""
    dest = Path(os.path.realpath(dest))
    if dest.exists() and (not dest.is_dir() or any(dest.iterdir())):
        raise ConflictError(f"{dest} is not empty, and nothing is overwritten; choose another.")

    report = ExportReport(dataset_of(samples), path=str(dest))
    write = write_prepared if format in WRITERS else unprepared.write_unprepared
    with _whole_state(samples, version) as view:
        require_samples(view)
        if media == "restored" and not dataset_of(view).has_field(RESTORED_FIELD):
            raise NotFoundError("Nothing here has been restored; run restore first.")

        try:
            with atomic_path(dest) as folder:
                _require_space(view, dest.parent)
                write(view, folder, format, media, field, report)
        except OSError as error:
            cause = error.strerror or first_line(error)
            raise StorageError(f"Cannot write {dest} ({cause}).") from error
    return report


@contextmanager
def _whole_state(samples: SampleCollection, version: int | None) -> Iterator[SampleCollection]:
    """Yields the samples as they are now or were in a version, and keeps other steps out."""
    dataset = dataset_of(samples)
    with dataset_lock(dataset, export.label):
        if version is None:
            require_whole_state(dataset)
            yield samples
        else:
            history = History(dataset)
            with history.opened(history.numbered(version), samples) as earlier:
                yield earlier


def _require_space(samples: SampleCollection, folder: Path) -> None:
    paths = (sample.get("filepath") or "" for sample in read_view(samples, ["filepath"]))
    needed_bytes = sum(os.path.getsize(path) for path in paths if os.path.isfile(path))
    require_space(folder, needed_bytes, "choose fewer samples or another place")
