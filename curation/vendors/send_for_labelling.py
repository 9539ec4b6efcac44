"""Writes a package from which a vendor labels images in CVAT or Label Studio."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.access import allowed_path
from agenticvision.core.errors import InvalidInputError, StepFailedError
from agenticvision.core.files import file_hash
from agenticvision.curation.export.export import filling, free_folder
from agenticvision.curation.export.images import ImageRules, write_images
from agenticvision.curation.ingest.earlier_work import work_mark
from agenticvision.curation.ingest.waiting_labels import LabelGroup
from agenticvision.curation.ontology import class_lists
from agenticvision.curation.vendors.contents import Contents, choose_contents
from agenticvision.curation.vendors.guide import GUIDE_NAME, meanings_of, write_guide
from agenticvision.curation.vendors.prelabels import Prelabeller
from agenticvision.curation.vendors.tool_files import IMAGES_FOLDER, TOOL_WRITERS, spellings_for
from agenticvision.engine.effects import Effect
from agenticvision.engine.locks import dataset_lock
from agenticvision.engine.progress import progress_bar
from agenticvision.engine.reports import Report, Skipped, counted, some_of
from agenticvision.engine.run_log import require_whole_state
from agenticvision.engine.step import step
from agenticvision.storage.database import dataset_id, dataset_of
from agenticvision.storage.fields import AUTO_LABELS_FIELD
from agenticvision.storage.label_state_fields import own_label_fields
from agenticvision.storage.sample_state import HASH_PATH
from agenticvision.storage.samples import read_samples, value_at
from agenticvision.storage.schema import check_name, require_field
from agenticvision.storage.vendor_packages import (
    Package,
    SentImage,
    Tool,
    new_keys,
    new_package_id,
)
from agenticvision.storage.views import count_samples, image_view, require_samples

MOST_IMAGES = 100_000
"""Label Studio advises no more for a project."""


@dataclass
class PackageReport(Report):
    """What `send_for_labelling` wrote. `processed` counts the images.

    Attributes:
        path: The package's folder.
        guide: The file of its guide.
        checks: How many of its images have known labels, and are a blind check.
        prelabels: How many boxes go with the images.
        classes: The classes to label.
        notes: What was left out or is lacking, in sentences.

    Example:
        report = agv.send_for_labelling(dataset, "for_vendor", classes=["boat"])
        print(report.guide, report.checks)
    """

    path: str = ""
    guide: str = ""
    checks: int = 0
    prelabels: int = 0
    classes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def summary(self) -> list[str]:
        images = counted(self.processed, "image")
        lines = [
            f"Wrote {images}, {counted(self.prelabels, 'pre-label')} and a guide to {self.path}."
        ]
        if self.checks:
            lines.append(f"Among them is a blind check of {counted(self.checks, 'known image')}.")
        else:
            lines.append("None has known labels to score the vendor on; checks= adds such images.")
        return [*lines, *self.notes, f"Ingest what comes back into {self.dataset.name}."]


@step("Send for labelling", effects=Effect.READS_WHOLE_STATE | Effect.WRITES_FILES)
def send_for_labelling(
    samples: SampleCollection,
    dest: Annotated[Path, Field(title="Folder", description="A folder that is new or empty")],
    format: Annotated[Tool, Field(description="The tool that the vendor labels in")] = "cvat",
    field: Annotated[str, Field(description="The field that the labels are for")] = "ground_truth",
    prelabels: Annotated[
        str | None, Field(description="The field of predictions to send; auto_labels if it exists")
    ] = None,
    classes: Annotated[
        list[str] | None,
        Field(min_length=1, description="The classes to label; the field's and the ontology's"),
    ] = None,
    checks: Annotated[
        int, Field(ge=0, description="How many labelled images to add from the rest of the dataset")
    ] = 0,
    seed: Annotated[int, Field(description="Decides the added checks and the examples")] = 0,
) -> PackageReport:
    """Writes images, pre-labels, the tool's set-up and a guide, for a vendor to label boxes.

    Labelled images go without their labels, as a blind check. `ingest` takes the vendor's labels
    back to the same samples, and reports what they changed and how they did on the check. Nothing
    is uploaded, and the dataset does not change.

    Returns:
        The folder, and the counts of images, checks and pre-labels.

    Raises:
        ConflictError: If the folder is not empty.
        NotFoundError: If `field` or `prelabels` is no field of boxes.
        InvalidInputError: If there is no class or no image, or if there are over 100,000 images.
        StepFailedError: If no image can be read.

    Example:
        print(agv.send_for_labelling(dataset, "for_vendor", "label_studio", classes=["boat"]))
    """
    images = image_view(samples)
    dataset = dataset_of(images)
    dest = free_folder(allowed_path(dest, writing=True))
    _require_images(images, checks)
    source = _checked_source(dataset, field, prelabels)
    if classes:
        spellings = class_lists.respellings(dataset, field, classes)
        classes = [spellings.get(name, name) for name in classes]

    report = PackageReport(dataset, path=str(dest), guide=str(dest / GUIDE_NAME))
    with (
        dataset_lock(dataset, send_for_labelling.label),
        filling(dest, images, "original") as folder,
    ):
        require_whole_state(dataset)
        prelabeller = Prelabeller(dataset, field, source, classes)
        contents = choose_contents(images, field, prelabeller, classes, checks, seed)

        in_tool = spellings_for(format, contents.classes)
        package = Package(
            id=new_package_id(),
            tool=format,
            dataset_id=str(dataset_id(dataset)),
            dataset_name=dataset.name,
            field=field,
            prelabels_field=source,
            classes={in_tool.of(name): name for name in contents.classes},
        )
        file_names = _add_images(package, folder, contents, prelabeller, report)
        TOOL_WRITERS[format](folder, package, file_names)
        unillustrated = write_guide(folder, package, contents.examples)

        written = filter(Path.is_file, folder.iterdir())
        package.file_hashes = {path.name: file_hash(path) for path in written}
        package.save()

    _describe(package, contents, unillustrated, report)
    report.notes += in_tool.notes()
    return report


def _require_images(images: SampleCollection, checks: int) -> None:
    require_samples(images)
    count = count_samples(images) + checks
    if count > MOST_IMAGES:
        raise InvalidInputError(
            f"A package holds at most {MOST_IMAGES:,} images, not {count:,}; send them in parts."
        )


def _checked_source(dataset: fo.Dataset, field: str, prelabels: str | None) -> str | None:
    """Checks both fields, and returns that of the predictions."""
    check_name(field)
    if dataset.has_field(field):
        require_field(dataset, field, fo.Detections)
        if field not in own_label_fields(dataset):
            raise InvalidInputError(f"{field} holds a step's results; name it as prelabels.")
    if prelabels == field:
        raise InvalidInputError(
            f"To have {field} corrected, name a new field for the vendor's labels, as in "
            f"field='corrected', prelabels={field!r}."
        )

    if prelabels:
        require_field(dataset, prelabels, fo.Detections)
        return prelabels
    kind = getattr(dataset.get_field(AUTO_LABELS_FIELD), "document_type", None)
    return AUTO_LABELS_FIELD if kind is fo.Detections else None


def _add_images(
    package: Package,
    folder: Path,
    contents: Contents,
    prelabeller: Prelabeller,
    report: PackageReport,
) -> dict[str, str]:
    """Returns the files' names. They are written in that order, so their times tell nothing."""
    dataset = report.dataset
    ids = [*contents.unfinished, *contents.checks]
    keys = dict(zip(ids, new_keys(package.id, len(ids)), strict=True))
    checks = set(contents.checks)

    group = LabelGroup(package.field, dataset.get_field_schema())
    reads = ["filepath", HASH_PATH, *group.kinds, *prelabeller.reads]
    samples = read_samples(dataset, sorted(ids, key=keys.__getitem__), reads)
    images = write_images(
        samples,
        "original",
        folder_of=lambda split: folder / IMAGES_FOLDER,
        rules=ImageRules(only_pixels=True),  # A file's metadata may tell its place and its owner.
        stem_of=lambda sample: keys[sample["_id"]],
    )

    file_names = {}
    with progress_bar("Writing images", len(ids)) as advance:
        for image in images:
            advance()
            if isinstance(image, Skipped):
                report.skipped.append(image)
                continue

            sample = image.sample
            is_check = sample["_id"] in checks
            boxes = prelabeller.blind(sample) if is_check else prelabeller.unfinished(sample)
            file_names[image.path.stem] = image.path.name
            package.images[image.path.stem] = SentImage(
                sample_id=str(sample["_id"]),
                size=image.size,
                file_hash=value_at(sample, HASH_PATH),
                is_check=is_check,
                prelabels=[(box.name, box.box) for box in boxes if box.name in contents.classes],
                work_mark=work_mark(sample, group, package.prelabels_field),
            )

    if not file_names:
        cause = f" {report.skipped[0].path}: {report.skipped[0].reason}." if report.skipped else ""
        raise StepFailedError(f"No image could be read.{cause}")
    return file_names


def _describe(
    package: Package, contents: Contents, unillustrated: list[str], report: PackageReport
) -> None:
    images = package.images.values()
    report.processed = len(images)
    report.checks = sum(image.is_check for image in images)
    report.prelabels = sum(len(image.prelabels) for image in images)
    report.classes = contents.classes

    if contents.spared:
        report.notes.append(
            f"Kept back {counted(len(contents.spared), 'labelled image')} for the guide's examples."
        )
    if not contents.unfinished:
        report.notes.append(
            "Every image is labelled already, so the vendor's labels will only be scored. To have "
            f"them corrected, name a new field, and prelabels={package.field!r}."
        )

    bare_checks = sum(image.is_check and not image.prelabels for image in images)
    if bare_checks and any(image.prelabels and not image.is_check for image in images):
        report.notes.append(
            f"{counted(bare_checks, 'check')} went without pre-labels, and may stand out. A check "
            "gets only predictions that nobody has reviewed or accepted; run auto_label on the "
            "labelled images, and make the package again."
        )

    defined = {name for name, known in meanings_of(package.classes).items() if known.definition}
    if undefined := [ours for theirs, ours in package.classes.items() if theirs not in defined]:
        report.notes.append(
            f"The guide has no definition of {some_of(undefined)}; see define_class."
        )
    if unillustrated:
        report.notes.append(f"The guide has no example of {some_of(unillustrated)}.")
