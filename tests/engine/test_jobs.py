import threading
from datetime import UTC, datetime

import pytest
from bson import ObjectId
from pymongo.errors import AutoReconnect

import agenticvision as agv
from agenticvision.engine.jobs import BackgroundJob
from agenticvision.engine.progress import progress_bar
from agenticvision.storage import jobs
from agenticvision.storage.database import collection
from support.processes import wait_until

pytestmark = pytest.mark.usefixtures("database")


def listed(job_id):
    return next(each for each in jobs.recent_jobs(count=10_000) if each.id == job_id)


def ended(work):
    work.future.exception(30)
    return listed(work.id)


def endless():
    with progress_bar("Waiting", 10**9) as advance:
        while not threading.Event().wait(0.01):
            advance()


@pytest.mark.slow
def test_a_job_shows_its_progress_and_is_cancelled():
    work = BackgroundJob("Wait", "harbour", endless)
    wait_until(lambda: "left" in jobs.recent_jobs()[0].text)
    jobs.cancel_job(work.id)
    assert ended(work).state == "cancelled"


@pytest.mark.parametrize(
    ("error", "text"),
    [
        (agv.AgenticVisionError("No such class."), "No such class."),
        (KeyError("x"), "Something went wrong unexpectedly; the log has the details."),
    ],
)
def test_an_error_becomes_a_sentence(error, text):
    def fail():
        raise error

    job = ended(BackgroundJob("Fail", None, fail))
    assert (job.state, job.text) == ("failed", text)


def test_a_job_whose_process_died_is_not_shown_as_running():
    job = ended(work := BackgroundJob("Add", None, lambda: 1 + 1))
    assert (job.state, job.text) == ("done", "2")
    died = {"job.state": "running", "seen": datetime(2020, 1, 1, tzinfo=UTC)}
    collection(jobs.JOBS).update_one({"_id": ObjectId(work.id)}, {"$set": died})
    assert listed(job.id).state == "interrupted"


@pytest.mark.slow
def test_a_job_can_still_be_cancelled_after_a_network_error(monkeypatch):
    errors = [AutoReconnect("The connection was reset.")]

    def update_job(*arguments):
        if errors:
            raise errors.pop()
        return jobs.update_job(*arguments)

    monkeypatch.setattr("agenticvision.engine.jobs.update_job", update_job)
    work = BackgroundJob("Wait", None, endless)
    jobs.cancel_job(work.id)
    assert ended(work).state == "cancelled" and not errors
