"""A delivery's images and their labels."""

from collections.abc import Iterator
from pathlib import Path

import fiftyone as fo

from agenticvision.core.errors import SampleError
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.to_labels import schema_for, to_labels
from agenticvision.curation.ingest.writer import Intake, require_storable
from agenticvision.curation.ontology import class_lists
from agenticvision.engine.batching import write_batches
from agenticvision.engine.progress import progress_bar
from agenticvision.engine.threads import in_threads
from agenticvision.storage import schema
from agenticvision.storage.database import Document
from agenticvision.storage.fields import PREVIEW_FIELD
from agenticvision.storage.labels import LabelFields
from agenticvision.storage.media import save_preview
from agenticvision.storage.projects import current_project
from agenticvision.storage.sample_state import FileRecord, SampleState, file_status, fingerprint
from agenticvision.storage.samples import write_samples
from agenticvision.vision.images import LoadedImage, load_image, pixel_count

_PREVIEW_SUFFIXES = (".heic", ".heif", ".tif", ".tiff")


class ImageIntake:
    def __init__(self, intake: Intake, delivery: Delivery, field: str) -> None:
        self.intake, self.delivery = intake, delivery
        self.dataset, self.report = intake.dataset, intake.report
        # Folders' names give way to boxes, whichever came first.
        holds = getattr(self.dataset.get_field(field), "document_type", fo.Classification)
        crowded_out = delivery.folder_classes and holds is not fo.Classification
        self.field = f"{field}_class" if crowded_out else field
        self.names, self.key = LabelFields(self.field), f"delivery:{self.field}"
        self.fields = schema_for(self.names, list(delivery.annotations.values()))
        if delivery.folder_classes:
            self.fields[self.field] = schema.embedded(fo.Classification, "The image's folder")
        self.spellings: dict[str, str] = {}
        self.relabelled: dict[Path, Document] = {}

    def run(self) -> None:
        schema.check_fields(self.dataset, self.fields)
        if not (paths := self.find_work()):
            return
        previewed = [p for p in paths if p.suffix.lower() in _PREVIEW_SUFFIXES and p.exists()]
        current_project().require_space(sum(path.stat().st_size for path in previewed))
        if any(stored.get(self.field) is not None for stored in self.relabelled.values()):
            self.intake.ensure_saved()
        schema.declare_fields(self.dataset, self.fields)
        if self.fields:
            self.spellings = class_lists.merge(self.dataset, self.field, self.delivery.classes)
            self.report.respelled |= self.spellings
        for some in write_batches(self.load(paths)):
            self.write(some)

    def find_work(self) -> list[Path]:
        """The images that are new, or whose labels are not the ones that were delivered before."""
        held = self.intake.already_held(self.delivery.images, [self.field])
        for path, stored in held.items():
            mark = self.labels_fingerprint(path)
            is_current = SampleState.of(stored).done.get(self.key) == mark and stored.get(
                self.field
            )
            if mark and not is_current:
                self.relabelled[path] = stored
            elif mark or not self.delivery.is_labels_only:
                self.report.unchanged += 1
        return sorted({*self.delivery.images} - held.keys() | self.relabelled.keys())

    def labels_fingerprint(self, path: Path) -> str | None:
        if annotation := self.delivery.annotations.get(path):
            return annotation.fingerprint()
        name = self.delivery.folder_classes.get(path)
        return name and fingerprint(name)

    def load(self, paths: list[Path]) -> Iterator[fo.Sample]:
        with progress_bar("Reading images", len(paths)) as advance:
            for path, outcome in zip(
                paths, in_threads(self.sample_for, paths, pixel_count), strict=True
            ):
                advance()
                if isinstance(outcome, SampleError):
                    self.intake.skip(path, outcome)
                else:
                    yield outcome

    def sample_for(self, path: Path) -> fo.Sample | SampleError:
        status = file_status(str(path))
        try:
            require_storable(path)
            image = load_image(path)
            values = self.labels_for(path, image)
        except SampleError as error:
            return error
        state = SampleState(FileRecord.of(image, status))
        if mark := self.labels_fingerprint(path):
            state.done[self.key] = mark
        if image.needs_preview and path not in self.relabelled:
            values[PREVIEW_FIELD] = save_preview(image)
        values |= {"media_type": "image", "metadata": schema.metadata_of(image)}
        split = self.delivery.splits.get(path)
        return self.intake.sample(path, split, state, image.camera, image.captured_at, **values)

    def labels_for(self, path: Path, image: LoadedImage) -> Document:
        if name := self.delivery.folder_classes.get(path):
            return {self.field: fo.Classification(label=self.spellings.get(name, name))}
        if annotation := self.delivery.annotations.get(path):
            try:
                return to_labels(annotation, image, self.names, self.spellings)
            except ValueError as error:
                raise SampleError(
                    f"its labels in {annotation.source} are damaged ({error})"
                ) from error
        return {}

    def write(self, samples: list[fo.Sample]) -> None:
        added, updates = [], {}
        for sample in samples:
            labels = sample[self.field] if sample.has_field(self.field) else None
            self.report.boxes += len(getattr(labels, "detections", ()))
            self.report.unlabelled += bool(self.fields) and labels is None
            if stored := self.relabelled.get(Path(sample.filepath)):
                updates[stored["_id"]] = self.correction(stored, sample)
            else:
                added.append(sample)
        self.intake.add(added)
        write_samples(self.dataset, updates)
        self.report.processed += len(updates)

    def correction(self, stored: Document, sample: fo.Sample) -> Document:
        """Also clears the polygons and keypoints of the boxes that it replaces."""
        path, state = Path(sample.filepath), SampleState.of(stored)
        state.done[self.key] = self.labels_fingerprint(path) or ""
        delivered = sample.to_mongo_dict()
        names = [name for name in self.names.all if self.dataset.has_sample_field(name)]
        update = {name: delivered.get(name) for name in names} | state.as_update(stored)
        split = self.delivery.splits.get(path)
        if split and not {*schema.SPLITS} & {*stored["tags"]}:
            update["tags"] = [split, *stored["tags"]]
        return update
