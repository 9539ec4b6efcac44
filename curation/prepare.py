"""Scores, tags, restores, labels and indexes a dataset in one pass over its images."""

from dataclasses import dataclass

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.cameras.check_cameras import mark_faults
from agenticvision.curation.labels.review import save_review_view
from agenticvision.curation.labels.tasks import DetectTask
from agenticvision.curation.quality.tag_degradations import rating_tasks
from agenticvision.curation.restoration.restore import finish_restoring, restoring_tasks
from agenticvision.curation.search.embedding import EmbedTask
from agenticvision.engine.edit import edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.reports import Report, counted
from agenticvision.engine.runner import run_tasks
from agenticvision.engine.step import step
from agenticvision.storage.fields import AUTO_LABELS_FIELD
from agenticvision.storage.history import History
from agenticvision.storage.regions import IgnoredRegions
from agenticvision.storage.views import image_view, require_samples, sample_ids


@dataclass
class PreparationReport(Report):
    """What `prepare` did.

    Attributes:
        set_aside: How many images have a `camera_fault`, and so were not worked on.

    Example:
        print(agv.prepare(dataset).set_aside)
    """

    set_aside: int = 0

    def summary(self) -> list[str]:
        lines = super().summary()
        if self.set_aside:
            lines.append(f"Set aside {counted(self.set_aside, 'image')} with a camera fault.")
        return lines


@step(
    "Prepare: run every step", effects=Effect.ADDS_RESULTS | Effect.WRITES_FILES | Effect.TAKES_TIME
)
def prepare(samples: SampleCollection) -> PreparationReport:
    """Scores, tags, restores, labels and indexes with the default settings, and saves a version.

    It first checks the cameras, and sets the images with a `camera_fault` aside: they stay in the
    dataset, but are not worked on. The other steps decode each image once between them. A second
    run works only on what is new, and saves no version if nothing is.

    Args:
        samples: The images to prepare.

    Returns:
        How many images were worked on, and those that could not be.

    Raises:
        WeightsUnavailableError: If the detector or the search model cannot be had.

    Example:
        report = agv.prepare(dataset)
        print(report.processed, agv.versions(dataset)[-1])
    """
    edit = edit_of(samples)
    dataset = edit.dataset
    images = image_view(samples)
    require_samples(images)
    ids = sample_ids(images)

    embed_task = EmbedTask.for_dataset(dataset)
    detect_task = DetectTask(regions=IgnoredRegions.of(dataset))
    tasks = [*rating_tasks(dataset), *restoring_tasks(dataset), detect_task, embed_task]

    faulty_ids = set(map(ObjectId, mark_faults(edit, ids).ids))
    sound_ids = [sample_id for sample_id in ids if sample_id not in faulty_ids]
    report = PreparationReport(dataset, set_aside=len(faulty_ids))
    if sound_ids:
        run = run_tasks(samples, tasks, "Scoring, restoring, labelling, indexing", sound_ids)
        report = PreparationReport(**vars(run), set_aside=len(faulty_ids))
        finish_restoring(report, sound_ids)

    embed_task.register_index(dataset)
    if dataset.has_field(AUTO_LABELS_FIELD):
        save_review_view(dataset, AUTO_LABELS_FIELD)

    # A run that was stopped may have done all but this.
    if edit.saved_version or edit.is_resumed or not History(dataset).versions():
        edit.commit("Scored, tagged, restored, labelled and indexed")
    return report
