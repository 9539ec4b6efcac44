"""The records of long work, which any process can read."""

from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime, timedelta
from operator import itemgetter
from typing import Literal

from bson import ObjectId

from agenticvision.core.formats import FORMAT
from agenticvision.storage.database import Document, collection

JobState = Literal[
    "scheduled", "running", "cancelling", "done", "failed", "cancelled", "interrupted"
]

JOBS = "agv.jobs"
KEPT_FOR = timedelta(days=7)

_LONGEST_SILENCE = timedelta(seconds=60)
_LONGEST_TEXT = 4000
_INTERRUPTED_TEXT = "Its process ended. Start it again, and it goes on where it was."


@dataclass(frozen=True)
class Job:
    """Long work, as it was last heard of.

    Attributes:
        dataset: The name of the dataset that it works on, if any.
        share: How much of it is finished, from 0 to 1.
        text: Its progress while it runs, and then its result or error.
        download: The address of what it wrote, from its card.
    """

    id: str
    label: str
    dataset: str | None
    author: str
    state: JobState
    share: float
    text: str
    download: str | None = None

    @property
    def is_running(self) -> bool:
        return self.state in ("running", "cancelling")


def add_job(
    label: str,
    dataset: str | None,
    author: str,
    text: str,
    job_id: str | None = None,
    state: JobState = "running",
) -> str:
    """Records a job, and returns its id. The records of old jobs are dropped."""
    now = datetime.now(UTC)
    collection(JOBS).delete_many({"seen": {"$lt": now - KEPT_FOR}})

    job = Job(job_id or str(ObjectId()), label, dataset, author, state, 0.0, text)
    values = asdict(job)
    del values["download"]
    record = {"_id": ObjectId(values.pop("id")), "format": FORMAT, "job": values, "seen": now}
    collection(JOBS).replace_one({"_id": record["_id"]}, record, upsert=True)
    return job.id


def update_job(job_id: str, share: float, text: str, state: JobState | None = None) -> Job | None:
    """Also notes that the job is alive. Returns it as it was, or None if its record is gone."""
    values = {"job.share": share, "job.text": text[:_LONGEST_TEXT], "seen": datetime.now(UTC)}
    if state:
        values["job.state"] = state
    record = collection(JOBS).find_one_and_update({"_id": ObjectId(job_id)}, {"$set": values})
    return _job_in(record) if record else None


def save_card(job_id: str, card: Document) -> None:
    """Keeps a job's result, as the App shows it."""
    collection(JOBS).update_one({"_id": ObjectId(job_id)}, {"$set": {"card": card}})


def card_of_job(job_id: str) -> Document | None:
    record = collection(JOBS).find_one(ObjectId(job_id), ["card"]) or {}
    return record.get("card")


def running_job_ids() -> list[ObjectId]:
    heard_of = {"$gt": datetime.now(UTC) - _LONGEST_SILENCE}
    running = {"job.state": {"$in": ["running", "cancelling"]}, "seen": heard_of}
    return collection(JOBS).distinct("_id", running)


def cancel_job(job_id: str) -> None:
    """Asks a job to stop after the image or batch that it is on."""
    running = {"_id": ObjectId(job_id), "job.state": "running"}
    collection(JOBS).update_one(running, {"$set": {"job.state": "cancelling"}})


def recent_jobs(count: int = 20) -> list[Job]:
    """Returns those last heard of, newest first. A silent one counts as interrupted."""
    readable = collection(JOBS).find({"format": {"$lte": FORMAT}}, ["job", "seen", "card.download"])
    records = readable.sort("seen", -1).limit(count)
    jobs = []
    for record in sorted(records, key=itemgetter("_id"), reverse=True):
        job = _job_in(record)
        if job.state == "interrupted" or (job.is_running and _is_silent(record)):
            job = replace(job, state="interrupted", text=_INTERRUPTED_TEXT)
        jobs.append(job)
    return jobs


def _job_in(record: Document) -> Job:
    return Job(str(record["_id"]), **record["job"], download=record.get("card", {}).get("download"))


def _is_silent(record: Document) -> bool:
    seen_at: datetime = record["seen"].replace(tzinfo=UTC)
    return datetime.now(UTC) - seen_at > _LONGEST_SILENCE
