"""The version to which several steps in a row can all be undone."""

from fiftyone.core.collections import SampleCollection

from agenticvision.engine.locks import dataset_lock
from agenticvision.engine.run_log import half_done_run
from agenticvision.storage.database import dataset_of
from agenticvision.storage.history import History
from agenticvision.storage.projects import use_project_of


def save_way_back(samples: SampleCollection, purpose: str) -> int:
    """Returns a version, kept for good, to which several steps in a row can all be undone.

    It holds the dataset as it is now, or as it last was whole if a run has left it half done.
    """
    dataset = dataset_of(samples)
    with use_project_of(dataset), dataset_lock(dataset, "Save a version"):
        history = History(dataset)
        stopped_run = half_done_run(dataset)
        if stopped_run and stopped_run.saved_version:
            history.keep(stopped_run.saved_version)
            return stopped_run.saved_version
        return history.ensure_saved(purpose, permanent=True).number


def spare_edits(samples: SampleCollection, way_back: int, paused_at: int, purpose: str) -> int:
    """Returns a way back that undoes the work up to a pause, and not what others did during it."""
    dataset = dataset_of(samples)
    with use_project_of(dataset), dataset_lock(dataset, "Save a version"):
        present = save_way_back(dataset, purpose)
        if present == paused_at or half_done_run(dataset):
            return way_back
        if way_back == paused_at:
            return present
        return History(dataset).save_without(way_back, paused_at, purpose).number
