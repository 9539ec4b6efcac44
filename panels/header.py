"""The lists of steps and of jobs in the App's header."""

from dataclasses import dataclass

from agenticvision.assistant.catalogue import STEPS
from agenticvision.core.settings import settings
from agenticvision.panels.request import Request
from agenticvision.storage import jobs


@dataclass(frozen=True)
class MenuEntry:
    name: str
    label: str
    summary: str


def account(_: Request) -> str | None:
    """Returns who is signed in, on a server with a login."""
    return settings().user if settings().confined else None


def steps(_: Request) -> list[MenuEntry]:
    return [MenuEntry(step.name, step.label, step.summary) for step in STEPS if step.in_app]


def recent_jobs(_: Request) -> list[jobs.Job]:
    return jobs.recent_jobs()


def cancel(_: Request, job_id: str) -> None:
    jobs.cancel_job(job_id)
