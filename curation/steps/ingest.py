"""Brings a folder of images, and any labels in it, into a dataset."""

import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path
from typing import Annotated

import fiftyone as fo
from pydantic import Field

from agenticvision.core.errors import AgenticVisionError, SampleError
from agenticvision.curation import database, schema
from agenticvision.curation.annotations.coco import read_coco
from agenticvision.curation.annotations.delivery import Delivery
from agenticvision.curation.annotations.placing import to_detections
from agenticvision.curation.annotations.voc import read_voc
from agenticvision.curation.annotations.yolo import read_yolo
from agenticvision.curation.database import Document
from agenticvision.curation.fingerprints import (
    STATE_FIELD,
    STATE_SCHEMA,
    FileRecord,
    State,
    file_status,
    fingerprint,
)
from agenticvision.curation.mongodb import ensure_mongodb
from agenticvision.curation.parallel import in_threads
from agenticvision.curation.previews import save_preview
from agenticvision.curation.progress import counting
from agenticvision.curation.projects import default_project
from agenticvision.curation.reports import Report, Skipped
from agenticvision.curation.runs import recording
from agenticvision.curation.step import step
from agenticvision.curation.versions import History
from agenticvision.vision.images import load_image, pixel_count

READERS = (read_coco, read_voc, read_yolo)
_SAMPLES_PER_WRITE = 100
_PREVIEW_SUFFIXES = (".heic", ".heif", ".tif", ".tiff")


@dataclass
class IngestReport(Report):
    """
    Attributes:
        boxes: How many labels were read in.
        ignored: The files that are neither images nor labels in a format that we read.
    """

    boxes: int = 0
    ignored: list[str] = field(default_factory=list)

    def summary(self) -> list[str]:
        lines = super().summary() + ([f"Read {self.boxes} boxes."] if self.boxes else [])
        if self.ignored:
            names = ", ".join(Path(path).name for path in self.ignored[:4])
            more = f" and {len(self.ignored) - 4} more" if len(self.ignored) > 4 else ""
            lines.append(f"Neither images nor COCO, YOLO or VOC labels: {names}{more}.")
        return lines


@step("Add images", creates=True)
def ingest(
    source: Annotated[Path, Field(description="A folder of images, with or without labels")],
    dataset: fo.Dataset | str | None = None,
    batch: Annotated[
        str | None, Field(description="A name for this delivery; the folder's by default")
    ] = None,
    tags: Annotated[list[str] | None, Field(description="Tags for the new samples")] = None,
    *,
    field: Annotated[str, Field(description="The field for the labels")] = "ground_truth",
) -> IngestReport:
    """Adds a folder of images, with its COCO, YOLO or VOC labels if it has any.

    The files stay where they are. A dataset that does not exist is created; by default it is
    named after the folder. Images that it already holds are not added again, and their labels
    are updated only if the annotation files have changed.
    """
    source = Path(os.path.abspath(source.expanduser()))
    if not source.exists():
        raise AgenticVisionError(f"{source} does not exist.")
    delivery = Delivery(source)
    if not delivery.images:
        raise AgenticVisionError(f"There are no images in {source}.")
    for read in READERS:
        read(delivery)
    schema.check_name(field)
    if not isinstance(dataset, fo.Dataset):
        dataset = _open_or_create(dataset) if dataset else _named_after(delivery.root)
    return _Ingestion(delivery, dataset, batch or delivery.root.name, tags or [], field).run()


def _named_after(folder: Path) -> fo.Dataset:
    """Many folders are called "images", and must not end up in one dataset unasked."""
    dataset = _open_or_create(folder.name)
    if len(dataset) and not len(
        dataset.match(fo.ViewField("filepath").starts_with(f"{folder}{os.sep}"))
    ):
        raise AgenticVisionError(
            f"The dataset {folder.name} holds images from another folder; name the dataset "
            "yourself, to add to it or to make a new one."
        )
    return dataset


def _open_or_create(name: str) -> fo.Dataset:
    ensure_mongodb()
    if fo.dataset_exists(name):
        database.catch_up(dataset := fo.load_dataset(name))
        return dataset
    try:
        return fo.Dataset(name, persistent=True)
    except ValueError as error:
        raise AgenticVisionError(f"Cannot create the dataset {name!r}: {error}.") from error


class _Ingestion:
    def __init__(
        self, delivery: Delivery, dataset: fo.Dataset, batch: str, tags: list[str], field: str
    ) -> None:
        self.delivery, self.dataset = delivery, database.image_view(dataset)
        self.batch, self.tags, self.field = batch, tags, field
        self.key = f"delivery:{field}"
        self.project = default_project()
        self.report = IngestReport(
            dataset, skipped=delivery.skipped, ignored=list(map(str, delivery.ignored()))
        )
        self.relabelled: dict[Path, Document] = {}

    def run(self) -> IngestReport:
        fields = {"batch": fo.StringField(description="The delivery that the image came in")}
        if self.delivery.annotations:
            fields[self.field] = schema.embedded(fo.Detections, "Labels that came with the images")
        schema.check_fields(self.dataset, fields | STATE_SCHEMA)
        if not (paths := self.find_work()):
            return self.report
        previewed = [p for p in paths if p.suffix.lower() in _PREVIEW_SUFFIXES and p.exists()]
        self.project.require_space(sum(path.stat().st_size for path in previewed))
        if any(stored.get(self.field) is not None for stored in self.relabelled.values()):
            self.report.saved_version = (
                History(self.dataset).safeguard("ingest", for_good=True).number
            )
        schema.declare_fields(self.dataset, fields | STATE_SCHEMA)
        self.add_classes()
        recipe = {
            "source": str(self.delivery.root),
            "batch": self.batch,
            "tags": self.tags,
            "field": self.field,
        }
        with recording("ingest", recipe, self.report):
            samples = self.load(paths)
            while some := list(islice(samples, _SAMPLES_PER_WRITE)):
                self.write(some)
        schema.offer_media(self.dataset)
        return self.report

    def find_work(self) -> list[Path]:
        """The images that are new, or whose labels are not the ones that were delivered before."""
        new = set(self.delivery.images)
        ids = self.dataset.values("_id")
        for stored in database.read_samples(
            self.dataset, ids, ["filepath", STATE_FIELD, self.field]
        ):
            if (path := Path(stored["filepath"])) not in new:
                continue
            new.remove(path)
            mark = self.labels_fingerprint(path)
            if mark and (
                stored.get(self.field) is None or State.of(stored).done.get(self.key) != mark
            ):
                self.relabelled[path] = stored
            else:
                self.report.unchanged += 1
        return sorted([*new, *self.relabelled])

    def labels_fingerprint(self, path: Path) -> str | None:
        if (annotation := self.delivery.annotations.get(path)) is None:
            return None
        return fingerprint([asdict(box) for box in annotation.boxes], annotation.drawn_size)

    def add_classes(self) -> None:
        if self.delivery.annotations and self.delivery.classes:
            known = self.dataset.classes.get(self.field, [])
            self.dataset.classes[self.field] = list(dict.fromkeys([*known, *self.delivery.classes]))
            self.dataset.save()

    def load(self, paths: list[Path]) -> Iterator[fo.Sample]:
        with counting("Reading images", len(paths)) as advance:
            for outcome in in_threads(self.sample_for, paths, pixel_count):
                advance()
                if isinstance(outcome, Skipped):
                    self.report.skipped.append(outcome)
                else:
                    yield outcome

    def sample_for(self, path: Path) -> fo.Sample | Skipped:
        status = file_status(str(path))
        try:
            str(path).encode()
            image = load_image(path)
        except UnicodeEncodeError:
            return Skipped(ascii(str(path)), "the name is not valid UTF-8; rename the file")
        except SampleError as error:
            return Skipped(str(path), str(error))
        split = self.delivery.splits.get(path)
        sample = fo.Sample(
            filepath=str(path),
            media_type="image",
            tags=list(dict.fromkeys([split, *self.tags] if split else self.tags)),
            metadata=schema.metadata_of(image),
            batch=self.batch,
        )
        state = State(FileRecord.of(image, status))
        if mark := self.labels_fingerprint(path):
            sample[self.field] = to_detections(self.delivery.annotations[path], image)
            state.done[self.key] = mark
        if image.needs_preview and path not in self.relabelled:
            sample[schema.PREVIEW_FIELD] = save_preview(image)
        sample[STATE_FIELD] = state.to_document()
        return sample

    def write(self, samples: list[fo.Sample]) -> None:
        added, updates = [], {}
        for sample in samples:
            self.report.boxes += (
                len(sample[self.field].detections) if self.key in sample[STATE_FIELD]["done"] else 0
            )
            if stored := self.relabelled.get(Path(sample.filepath)):
                state = State.of(stored)
                state.done |= sample[STATE_FIELD]["done"]
                updates[stored["_id"]] = {
                    self.field: sample[self.field].to_dict(),
                    **state.as_update(stored),
                }
            else:
                added.append(sample)
        self.dataset.add_samples(added, dynamic=True, progress=False)
        database.write_samples(self.dataset, updates)
        self.report.processed += len(samples)
