"""Scores, tags, restores, labels and indexes a dataset in one pass over its images."""

from fiftyone.core.collections import SampleCollection

from agenticvision.curation.labels.review import save_review_view
from agenticvision.curation.labels.tasks import DetectTask
from agenticvision.curation.quality.tag_degradations import rating_tasks
from agenticvision.curation.restoration.restore import finish_restoring, restoring_tasks
from agenticvision.curation.search.embedding import EmbedTask
from agenticvision.engine.edit import edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.reports import Report
from agenticvision.engine.runner import run_tasks
from agenticvision.engine.step import step
from agenticvision.storage.fields import AUTO_LABELS_FIELD
from agenticvision.storage.history import History
from agenticvision.storage.views import image_view, sample_ids


@step(
    "Prepare: run every step", effects=Effect.ADDS_RESULTS | Effect.WRITES_FILES | Effect.TAKES_TIME
)
def prepare(samples: SampleCollection) -> Report:
    """Scores, tags, restores, labels and indexes with the default settings, and saves a version.

    Each image is decoded once. A second run works only on what is new, and saves no version if
    nothing is.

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
    ids = sample_ids(image_view(samples))

    embed_task = EmbedTask.for_dataset(dataset)
    tasks = [*rating_tasks(dataset), *restoring_tasks(dataset), DetectTask(), embed_task]
    report = run_tasks(samples, tasks, "Scoring, restoring, labelling, indexing", ids)

    finish_restoring(report, ids)
    embed_task.register_index(dataset)
    if dataset.has_field(AUTO_LABELS_FIELD):
        save_review_view(dataset, AUTO_LABELS_FIELD)

    # A run that was stopped may have done all but this.
    if edit.saved_version or edit.is_resumed or not History(dataset).versions():
        edit.commit("Scored, tagged, restored, labelled and indexed")
    return report
