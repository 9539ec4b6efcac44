"""Has the agent forget what it learnt from restorations and verdicts that were undone."""

from collections.abc import Iterator

import fiftyone as fo
from bson import ObjectId

from agenticvision.curation.restoration.experience_store import Lessons, Memory
from agenticvision.curation.restoration.traces import lessons_in
from agenticvision.storage.fields import TRACE_FIELD
from agenticvision.storage.history import History
from agenticvision.storage.projects import current_project
from agenticvision.storage.samples import in_chunks, read_samples


def unlearn_since_leaving(dataset: fo.Dataset, version: int) -> None:
    """Where a trace of that version is no longer in the dataset, only the present one counts."""
    Memory(current_project()).learn(_present_lessons(dataset, version))


def _present_lessons(dataset: fo.Dataset, version: int) -> Iterator[tuple[str, Lessons]]:
    history = History(dataset)
    difference = history.diff(version, None)
    if TRACE_FIELD not in difference.fields_changed:
        return

    for ids in in_chunks(map(ObjectId, difference.changed)):
        samples = read_samples(dataset, ids, [TRACE_FIELD])
        traces = {sample["_id"]: sample.get(TRACE_FIELD) for sample in samples}
        for earlier in history.read(version, ids):
            undone = earlier.get(TRACE_FIELD) or {}
            trace = traces.get(earlier["_id"])
            if "source_hash" in undone and undone != trace:
                yield undone["source_hash"], lessons_in(trace) if trace else []
