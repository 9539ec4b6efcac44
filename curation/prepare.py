"""The main job in one pass."""

from fiftyone.core.collections import SampleCollection

from agenticvision.curation.labels.review import save_review_view
from agenticvision.curation.labels.tasks import DetectTask
from agenticvision.curation.quality.tag_degradations import rating_tasks
from agenticvision.curation.restoration.restore import finish_restoring, restoring_tasks
from agenticvision.curation.search.embedding import EmbedTask
from agenticvision.engine.effects import Effect
from agenticvision.engine.reports import Report
from agenticvision.engine.runner import run_tasks
from agenticvision.engine.step import step
from agenticvision.storage.database import dataset_of
from agenticvision.storage.fields import AUTO_LABELS_FIELD
from agenticvision.storage.history import History
from agenticvision.storage.views import image_view


@step(
    "Prepare: run every step", effects=Effect.ADDS_RESULTS | Effect.WRITES_FILES | Effect.TAKES_TIME
)
def prepare(samples: SampleCollection) -> Report:
    """Scores, tags, restores, labels and indexes with the default settings, and saves a version."""
    dataset = dataset_of(samples)
    embed = EmbedTask.for_dataset(dataset)
    tasks = [*rating_tasks(dataset), *restoring_tasks(dataset), DetectTask(), embed]
    ids = image_view(samples).values("_id")
    report = run_tasks(samples, tasks, "Scoring, restoring, labelling, indexing", ids)
    finish_restoring(report, ids)
    embed.register_index(dataset)
    if dataset.has_field(AUTO_LABELS_FIELD):
        save_review_view(dataset, AUTO_LABELS_FIELD)
    history = History(dataset)
    if report.processed or not history.versions():
        history.commit("Scored, tagged, restored, labelled and indexed")
    return report
