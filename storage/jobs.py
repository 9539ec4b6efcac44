"""The records of long work, which any process can read."""

from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Literal

from bson import ObjectId

from agenticvision.core.formats import FORMAT
from agenticvision.storage.database import Document, collection

JobState = Literal["running", "cancelling", "done", "failed", "cancelled", "interrupted"]

JOBS = "agv.jobs"

_LONGEST_SILENCE = timedelta(seconds=60)
_KEPT_FOR = timedelta(days=7)
_LONGEST_TEXT = 4000
_INTERRUPTED_TEXT = "Its process ended. Start it again, and it goes on where it was."


@dataclass(frozen=True)
class Job:
    """Long work, as it was last heard of.

    Attributes:
        dataset: The name of the dataset that it works on, if any.
        share: How much of it is finished, from 0 to 1.
        text: Its progress while it runs, and then its result or error.
    """

    id: str
    label: str
    dataset: str | None
    author: str
    state: JobState
    share: float
    text: str

    @property
    def is_running(self) -> bool:
        return self.state in ("running", "cancelling")


def add_job(label: str, dataset: str | None, author: str, text: str) -> str:
    """Records a job as running, and returns its id. The records of old jobs are dropped."""
    now = datetime.now(UTC)
    collection(JOBS).delete_many({"seen": {"$lt": now - _KEPT_FOR}})

    values = asdict(Job(str(ObjectId()), label, dataset, author, "running", 0.0, text))
    job_id: str = values.pop("id")
    record = {"_id": ObjectId(job_id), "format": FORMAT, "job": values, "seen": now}
    collection(JOBS).insert_one(record)
    return job_id


def update_job(job_id: str, share: float, text: str, state: JobState | None = None) -> Job | None:
    """Also notes that the job is alive. Returns it as it was, or None if its record is gone."""
    values = {"job.share": share, "job.text": text[:_LONGEST_TEXT], "seen": datetime.now(UTC)}
    if state:
        values["job.state"] = state
    record = collection(JOBS).find_one_and_update({"_id": ObjectId(job_id)}, {"$set": values})
    return _job_in(record) if record else None


def cancel_job(job_id: str) -> None:
    """Asks a job to stop after the image or batch that it is on."""
    running = {"_id": ObjectId(job_id), "job.state": "running"}
    collection(JOBS).update_one(running, {"$set": {"job.state": "cancelling"}})


def recent_jobs(count: int = 20) -> list[Job]:
    """Returns the newest first. One whose process has fallen silent counts as interrupted."""
    records = collection(JOBS).find({"format": {"$lte": FORMAT}}).sort("_id", -1).limit(count)
    jobs = []
    for record in records:
        job = _job_in(record)
        if job.state == "interrupted" or (job.is_running and _is_silent(record)):
            job = replace(job, state="interrupted", text=_INTERRUPTED_TEXT)
        jobs.append(job)
    return jobs


def _job_in(record: Document) -> Job:
    return Job(str(record["_id"]), **record["job"])


def _is_silent(record: Document) -> bool:
    seen_at: datetime = record["seen"].replace(tzinfo=UTC)
    return datetime.now(UTC) - seen_at > _LONGEST_SILENCE
