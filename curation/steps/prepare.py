"""The main job in one pass."""

from fiftyone.core.collections import SampleCollection

from agenticvision.curation.database import dataset_of, image_view
from agenticvision.curation.labels.labelling import DEFAULT_FIELD, Detect
from agenticvision.curation.labels.review import save_review_view
from agenticvision.curation.reports import Report
from agenticvision.curation.runner import run_tasks
from agenticvision.curation.search.embedding import Embed
from agenticvision.curation.step import step
from agenticvision.curation.steps.restore import finish_restoring, rating_tasks, restoring_tasks
from agenticvision.curation.versions import History


@step("Prepare: run every step")
def prepare(samples: SampleCollection) -> Report:
    """Scores, tags, restores, labels and indexes with the default settings, and saves a version."""
    dataset = dataset_of(samples)
    embed = Embed.for_dataset(dataset)
    tasks = [*rating_tasks(dataset), *restoring_tasks(dataset), Detect(), embed]
    ids = image_view(samples).values("_id")
    report = run_tasks(samples, tasks, "prepare", "Scoring, restoring, labelling, indexing", ids)
    finish_restoring(report, ids)
    embed.register_index(dataset)
    if dataset.has_field(DEFAULT_FIELD):
        save_review_view(dataset, DEFAULT_FIELD)
    history = History(dataset)
    if report.processed or not history.versions():
        history.commit("Scored, tagged, restored, labelled and indexed")
    return report
