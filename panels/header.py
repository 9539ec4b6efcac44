"""The lists of steps and of jobs in the App's header."""

from agenticvision.assistant.catalogue import STEPS
from agenticvision.core.settings import settings
from agenticvision.engine import jobs
from agenticvision.panels.request import Request


def account(_: Request) -> str | None:
    """Who is signed in, on a server with a login."""
    return settings().user if settings().confined else None


def steps(_: Request) -> list[tuple[str, str, str]]:
    return [(step.name, step.label, step.summary) for step in STEPS if step.in_app]


def recent_jobs(_: Request) -> list[jobs.Job]:
    return jobs.recent_jobs()


def cancel(_: Request, job_id: str) -> None:
    jobs.cancel(job_id)
