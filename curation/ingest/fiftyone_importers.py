"""The formats that FiftyOne's own importers read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import fiftyone as fo

from agenticvision.core.errors import AgenticVisionError, first_line
from agenticvision.curation.ingest.archives import names_in
from agenticvision.curation.ingest.readers.delivery import split_named
from agenticvision.curation.ingest.sources import is_archive
from agenticvision.curation.ingest.writer import Intake
from agenticvision.curation.ontology import class_lists
from agenticvision.curation.ontology.ontology import Ontology
from agenticvision.storage import schema
from agenticvision.storage.fiftyone_formats import FIFTYONE_TYPES
from agenticvision.storage.mongodb import ensure_mongodb
from agenticvision.storage.projects import current_project
from agenticvision.storage.sample_state import STATE_FIELD, SampleState, fingerprint
from agenticvision.storage.schema import UNSPLIT
from agenticvision.storage.views import label_path

_KEY = "imported"
_NOT_CONTENT = ("_id", "id", "filepath", "created_at", "last_modified_at", "_dataset_id", "_rand")


def is_fiftyone_export(source: Path) -> bool:
    files = {"metadata.json", "samples.json"}
    if is_archive(source):
        return files <= {path.name for path in names_in(source, [])}
    parts = _parts(source) if source.is_dir() else {}
    return bool(parts) and all((part / name).exists() for part in parts for name in files)


@contextmanager
def imported(folder: Path, format: str, field: str) -> Iterator[fo.Dataset]:
    """A scratch dataset, so that an importer which fails halfway leaves nothing behind."""
    ensure_mongodb()
    scratch = fo.Dataset()
    options: dict[str, str] = {}
    if format.startswith("tf_") or format == "dicom":  # These hold their images inside.
        options["images_dir"] = str(current_project().unpacked / fingerprint(str(folder)))
    try:
        for part, split in _parts(folder).items():
            try:
                scratch.add_dir(
                    str(part),
                    getattr(fo.types, FIFTYONE_TYPES[format]),
                    label_field=None if format in ("fiftyone", "fiftyone_legacy") else field,
                    tags=split,
                    dynamic=True,
                    progress=False,
                    **options,
                )
            except Exception as error:  # Each importer fails in its own way.
                cause = f"{type(error).__name__}: {first_line(error)}"
                raise AgenticVisionError(f"{part} cannot be read as {format} ({cause}).") from error
        if not len(scratch):
            raise AgenticVisionError(f"FiftyOne finds no {format} samples in {folder}.")
        # Formats with several kinds of label take the field's name for a prefix.
        if scratch.has_field(boxes := f"{field}_detections") and not scratch.has_field(field):
            scratch.rename_sample_field(boxes, field)
        yield scratch
    finally:
        scratch.delete()


def add_imported(intake: Intake, scratch: fo.Dataset) -> None:
    """Samples that the dataset holds are updated only if the importer gives something new."""
    dataset = intake.dataset
    if len(dataset) and dataset.media_type != scratch.media_type:
        raise AgenticVisionError(
            f"{dataset.name} holds {dataset.media_type} samples, not {scratch.media_type} ones."
        )
    marks = {
        Path(sample.filepath): _mark(sample.to_dict(include_frames=True)) for sample in scratch
    }
    held = intake.already_held(marks)
    stale = {p for p, stored in held.items() if SampleState.of(stored).done.get(_KEY) != marks[p]}
    intake.report.unchanged += len(held) - len(stale)
    if stale:
        intake.ensure_saved()
    for field, names in scratch.classes.items():
        class_lists.merge(dataset, field, dict.fromkeys(names))
    _apply_ontology(scratch, intake)

    def new_samples() -> Iterator[fo.Sample]:
        for arrived in scratch:
            if (path := Path(arrived.filepath)) in stale:
                _update(
                    dataset[str(held[path]["_id"])],
                    arrived,
                    SampleState.of(held[path]),
                    marks[path],
                )
                intake.report.processed += 1
            elif path not in held:
                sample = arrived.copy()
                sample.tags = list(dict.fromkeys([*sample.tags, *intake.tags]))
                sample["batch"] = intake.batch
                sample[STATE_FIELD] = SampleState(done={_KEY: marks[path]}).to_document()
                yield sample

    intake.add(new_samples())


def _apply_ontology(scratch: fo.Dataset, intake: Intake) -> None:
    ontology = Ontology.load()
    for field in scratch.get_field_schema(embedded_doc_type=schema.NAMED_LABELS):
        if renamed := ontology.renamings(scratch.distinct(label_path(scratch, field))):
            scratch.map_labels(field, renamed).save(field)
            intake.report.respelled |= renamed


def _update(sample: fo.Sample, arrived: fo.Sample, state: SampleState, mark: str) -> None:
    sample.merge(arrived, omit_fields=["filepath", "tags", STATE_FIELD], merge_lists=False)
    state.done[_KEY] = mark
    sample[STATE_FIELD] = state.to_document()
    sample.save()


def _mark(content: object) -> str:
    """Importers give labels new ids and times on every reading, so those are left out."""

    def lasting(value: object) -> object:
        if isinstance(value, dict):
            return {k: lasting(item) for k, item in value.items() if k not in _NOT_CONTENT}
        return [lasting(item) for item in value] if isinstance(value, list) else repr(value)

    return fingerprint(lasting(content))


def _parts(folder: Path) -> dict[Path, str | None]:
    """A folder for each split, if that is all there is; otherwise the folder itself."""
    inside = [path for path in sorted(folder.iterdir()) if not path.name.startswith(".")]
    splits = {path: split_named(path.name) for path in inside if path.is_dir()}
    if len(inside) == 1 and (inside[0] / "metadata.json").exists():  # Zipped with its folder.
        return splits
    is_split = any(splits.values()) and all(s or p.name == UNSPLIT for p, s in splits.items())
    return splits if is_split else {folder: None}
