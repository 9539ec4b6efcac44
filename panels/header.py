"""The lists of steps and of jobs in the App's header."""

from dataclasses import dataclass

import fiftyone as fo

from agenticvision.assistant.catalogue import STEPS
from agenticvision.core.identity import author
from agenticvision.core.settings import settings
from agenticvision.panels.request import Request
from agenticvision.storage import jobs
from agenticvision.storage.database import reload_if_stale
from agenticvision.storage.freshness import grid_mark, missing_ids
from agenticvision.storage.schedule import scheduled_jobs, unschedule


@dataclass(frozen=True)
class MenuEntry:
    name: str
    label: str
    summary: str


@dataclass(frozen=True)
class GridState:
    """What a grid needs to stay true to its dataset.

    Attributes:
        mark: Differs whenever the grid should be drawn anew.
        fields: The names of the dataset's fields.
        deleted: Those of the selected samples that are gone.
    """

    mark: str
    fields: list[str]
    deleted: list[str]


@dataclass(frozen=True)
class Status:
    """`grid` is None if there is no such dataset, as after its deletion."""

    jobs: list[jobs.Job]
    grid: GridState | None


def account(_: Request) -> str | None:
    """Returns who is signed in, on a server with a login."""
    return author() if settings().confined else None


def steps(_: Request) -> list[MenuEntry]:
    return [MenuEntry(step.name, step.label, step.summary) for step in STEPS if step.in_app]


def recent_jobs(_: Request) -> list[jobs.Job]:
    # The queue is read first, so that a step which a worker takes meanwhile is in either list.
    waiting = scheduled_jobs()
    by_id = {job.id: job for job in (*waiting, *jobs.recent_jobs())}
    return sorted(by_id.values(), key=lambda job: job.id, reverse=True)


def status(request: Request, dataset: str | None, selected: list[str] | None = None) -> Status:
    """The dataset is an argument, since FiftyOne refuses a call in the context of a deleted one."""
    latest = recent_jobs(request)
    if dataset is None or not fo.dataset_exists(dataset):
        return Status(latest, grid=None)

    shown = fo.load_dataset(dataset)
    reload_if_stale(shown)
    fields = list(shown.get_field_schema())
    return Status(latest, GridState(grid_mark(shown), fields, missing_ids(shown, selected or [])))


def cancel(_: Request, job_id: str) -> None:
    unschedule(job_id)
    jobs.cancel_job(job_id)
