"""Reads the formats that FiftyOne's own importers know, into a scratch dataset."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import fiftyone as fo

from agenticvision.core.errors import InvalidInputError, first_line
from agenticvision.curation.ingest.archives import is_archive, names_in
from agenticvision.curation.ingest.readers.layout_names import split_named
from agenticvision.storage.fiftyone_formats import FIFTYONE_TYPES
from agenticvision.storage.projects import current_project
from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.splits import UNSPLIT
from agenticvision.storage.views import has_samples

_EXPORT_FILES = {"metadata.json", "samples.json"}
_HINT = "Without `format`, the usual layouts are recognised by themselves."
_WITH_OWN_FIELDS = ("fiftyone", "fiftyone_legacy")
_WITH_IMAGES_INSIDE = ("tf_classification", "tf_detection", "dicom")


def is_fiftyone_export(source: Path) -> bool:
    """Whether a folder or an archive is in FiftyOne's own format."""
    if is_archive(source):
        return _EXPORT_FILES.issubset(path.name for path in names_in(source, []))
    if not source.is_dir():
        return False
    return all((part / name).exists() for part in _splits_in(source) for name in _EXPORT_FILES)


@contextmanager
def imported(folder: Path, format: str, field: str) -> Iterator[fo.Dataset]:
    """Yields a scratch dataset, so that an importer which fails halfway leaves nothing behind."""
    options: dict[str, str] = {}
    if format not in _WITH_OWN_FIELDS:
        options["label_field"] = field
    if format in _WITH_IMAGES_INSIDE:
        options["images_dir"] = str(current_project().unpacked / fingerprint(str(folder)))

    scratch = fo.Dataset()
    try:
        for part, split in _splits_in(folder).items():
            _import(scratch, part, format, split, options)
        if not has_samples(scratch):
            raise InvalidInputError(f"FiftyOne finds no {format} samples in {folder}. {_HINT}")

        # Formats with several kinds of label take the field's name for a prefix.
        boxes_field = f"{field}_detections"
        if scratch.has_field(boxes_field) and not scratch.has_field(field):
            scratch.rename_sample_field(boxes_field, field)
        yield scratch
    finally:
        scratch.delete()


def _import(
    scratch: fo.Dataset, folder: Path, format: str, split: str | None, options: dict[str, str]
) -> None:
    dataset_type = getattr(fo.types, FIFTYONE_TYPES[format])
    try:
        scratch.add_dir(
            str(folder), dataset_type, tags=split, dynamic=True, progress=False, **options
        )
    except Exception as error:  # Each importer fails in its own way.
        cause = f"{type(error).__name__}: {first_line(error)}"
        raise InvalidInputError(
            f"{folder} cannot be read as {format} ({cause}). {_HINT}"
        ) from error


def _splits_in(folder: Path) -> dict[Path, str | None]:
    """Returns a folder for each split, if that is all there is, and otherwise the folder itself."""
    if not folder.is_dir():
        raise InvalidInputError(f"{folder} is a file; name the folder that holds the dataset.")
    entries = [path for path in sorted(folder.iterdir()) if not path.name.startswith(".")]
    splits = {path: split_named(path.name) for path in entries if path.is_dir()}

    was_zipped_with_its_folder = len(entries) == 1 and (entries[0] / "metadata.json").exists()
    has_only_splits = any(splits.values()) and all(
        split or path.name == UNSPLIT for path, split in splits.items()
    )
    return splits if was_zipped_with_its_folder or has_only_splits else {folder: None}
