"""The lists of steps and of jobs in the App's header."""

from dataclasses import dataclass

from agenticvision.assistant.catalogue import STEPS
from agenticvision.core.identity import author
from agenticvision.core.settings import settings
from agenticvision.panels.request import Request
from agenticvision.storage import jobs
from agenticvision.storage.freshness import GridState, grid_state
from agenticvision.storage.schedule import scheduled_jobs, unschedule


@dataclass(frozen=True)
class MenuEntry:
    name: str
    label: str
    summary: str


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
    # The jobs come first: a grid that is read after a job's end has that job's changes.
    latest = recent_jobs(request)
    return Status(latest, grid_state(dataset, selected or []) if dataset else None)


def cancel(_: Request, job_id: str) -> None:
    unschedule(job_id)
    jobs.cancel_job(job_id)
