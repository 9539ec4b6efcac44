"""The steps that wait in FiftyOne's queue for a worker."""

from datetime import UTC, datetime, timedelta

from bson import ObjectId
from fiftyone.operators import ExecutionContext

from agenticvision.storage.database import Document, collection
from agenticvision.storage.jobs import JOBS, KEPT_FOR, Job, JobState, add_job, running_job_ids

PLUGIN = "@agenticvision/plugin"

_QUEUE = "delegated_ops"
_OURS = {"operator": {"$regex": f"^{PLUGIN}/"}}
_FIELDS = [
    "label",
    "run_state",
    "queued_at",
    "context.request_params.dataset_name",
    "context.request_params.author",
]
_LONGEST_PICKUP = timedelta(seconds=5)  # An idle worker looks into the queue twice a second.
_LONGEST_START = timedelta(minutes=2)

_WAITING_TEXT = "Waiting for a worker."
_NO_WORKER_TEXT = (
    'No worker is running. Start one with "fiftyone delegated launch", '
    "or cancel this and run the step in the App."
)
_FAILED_TEXT = "The worker could not start this step; its log has the details."


def scheduled_job_id(context: ExecutionContext) -> str:
    """In a worker, returns the id under which the step has been waiting."""
    return str(context._delegated_operation_id)


def scheduled_jobs() -> list[Job]:
    """Returns the steps that no worker has begun, newest first. The others have a job's record."""
    unfinished = {"run_state": {"$in": ["queued", "running"]}}
    failed = {"run_state": "failed", "failed_at": {"$gt": datetime.now(UTC) - KEPT_FOR}}
    found = collection(_QUEUE).find({**_OURS, "$or": [unfinished, failed]}, _FIELDS)
    operations = list(found.sort("_id", -1))
    if not operations:
        return []

    ids = [operation["_id"] for operation in operations]
    begun = set(collection(JOBS).distinct("_id", {"_id": {"$in": ids}}))
    has_worker = _has_worker()
    return [_as_job(each, has_worker) for each in operations if each["_id"] not in begun]


def unschedule(job_id: str) -> None:
    """Takes a step out of the queue, unless a worker has begun it."""
    waiting = {**_OURS, "_id": ObjectId(job_id), "run_state": "queued"}
    operation = collection(_QUEUE).find_one_and_delete(waiting, _FIELDS)
    if operation:
        job = _as_job(operation, has_worker=True)
        text = "Cancelled before it began."
        add_job(job.label, job.dataset, job.author, text, job.id, "cancelled")


def _has_worker() -> bool:
    """Workers do not announce themselves. One exists if it is at work, or the queue is moving."""
    queue = collection(_QUEUE)
    now = datetime.now(UTC)
    at_work = [
        {"_id": {"$in": running_job_ids()}},
        {"run_state": "running", "started_at": {"$gt": now - _LONGEST_START}},
        {"run_state": "running", "operator": {"$not": _OURS["operator"]}},
        {"completed_at": {"$gt": now - _LONGEST_PICKUP}},
        {"failed_at": {"$gt": now - _LONGEST_PICKUP}},
    ]
    overdue = {"run_state": "queued", "queued_at": {"$lt": now - _LONGEST_PICKUP}}
    return bool(queue.find_one({"$or": at_work}, ["_id"])) or not queue.find_one(overdue, ["_id"])


def _as_job(operation: Document, has_worker: bool) -> Job:
    state: JobState = "scheduled"
    text = _WAITING_TEXT if has_worker else _NO_WORKER_TEXT
    if operation["run_state"] == "failed":
        state, text = "failed", _FAILED_TEXT

    request = operation["context"]["request_params"]
    return Job(
        id=str(operation["_id"]),
        label=operation["label"],
        dataset=request.get("dataset_name"),
        author=request.get("author", ""),
        state=state,
        share=0.0,
        text=text,
    )
