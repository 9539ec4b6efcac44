"""People's verdicts on restored images."""

from typing import Annotated, Literal

from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import AgenticVisionError
from agenticvision.curation.restoration.experience_store import Memory
from agenticvision.curation.restoration.traces import lessons_in
from agenticvision.engine.effects import Effect
from agenticvision.engine.reports import Report
from agenticvision.engine.step import step
from agenticvision.storage import database
from agenticvision.storage.database import Document
from agenticvision.storage.fields import (
    PREVIEW_FIELD,
    RESTORED_FIELD,
    RESTORED_OR_PREVIEW_FIELD,
    TRACE_FIELD,
)
from agenticvision.storage.projects import current_project
from agenticvision.storage.sample_state import STATE_FIELD, SampleState
from agenticvision.storage.samples import in_chunks, read_samples, write_samples
from agenticvision.storage.views import image_view

Review = Literal["accepted", "rejected", "undecided"]

_RESULTS = (RESTORED_FIELD, "restored_severity_", "restored_quality_")


@step("Accept or reject restored images", effects=Effect.CHANGES_DATA)
def review_restoration(
    samples: SampleCollection,
    verdict: Annotated[Review, Field(description="A rejected image goes back to its original")],
) -> Report:
    """Records a verdict on these restored images, from which the agent learns.

    A rejected result is set aside in the trace, and the image is not restored again until its
    verdict is changed.
    """
    dataset, images = database.dataset_of(samples), image_view(samples)
    if not (ids := images.match({f"{TRACE_FIELD}.steps.0": {"$exists": True}}).values("_id")):
        raise AgenticVisionError("None of these images has been restored.")
    results = [name for name in dataset.get_field_schema() if name.startswith(_RESULTS)]
    fields = ["filepath", STATE_FIELD, TRACE_FIELD, PREVIEW_FIELD, *results]
    report, memory = Report(dataset), Memory(current_project())
    for some in in_chunks(read_samples(dataset, ids, fields)):
        updates = {each["_id"]: _reviewed(each, verdict, results) for each in some}
        if dataset.has_field(RESTORED_OR_PREVIEW_FIELD):
            for each in some:
                shown = updates[each["_id"]][RESTORED_FIELD] or each.get(PREVIEW_FIELD)
                updates[each["_id"]][RESTORED_OR_PREVIEW_FIELD] = shown
        write_samples(dataset, updates)
        traces = (update[TRACE_FIELD] for update in updates.values())
        memory.learn((trace["reviewed_file"], lessons_in(trace)) for trace in traces)
        report.processed += len(updates)
    return report


def _reviewed(sample: Document, verdict: Review, results: list[str]) -> Document:
    trace, file = dict(sample[TRACE_FIELD]), SampleState.of(sample).file
    aside = trace.pop("set_aside", None) or sample
    values = {name: aside.get(name) for name in results}
    trace["review"] = None if verdict == "undecided" else verdict
    trace["reviewed_file"] = file.hash if file else sample["filepath"]
    if verdict == "rejected":
        return dict.fromkeys(results) | {TRACE_FIELD: trace | {"set_aside": values}}
    return values | {TRACE_FIELD: trace}
