"""People's verdicts on restored images."""

from collections.abc import Sequence
from typing import Annotated, Literal

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import ConflictError, InvalidInputError
from agenticvision.curation.restoration.experience_store import Memory
from agenticvision.curation.restoration.traces import lessons_in
from agenticvision.engine.edit import Edit, edit_of, editing
from agenticvision.engine.effects import Effect
from agenticvision.engine.reports import Report
from agenticvision.engine.step import step
from agenticvision.storage.database import Document
from agenticvision.storage.fields import (
    PREVIEW_FIELD,
    RESTORED_FIELD,
    RESTORED_OR_PREVIEW_FIELD,
    TRACE_FIELD,
    Role,
)
from agenticvision.storage.projects import current_project
from agenticvision.storage.roles import fields_with_role
from agenticvision.storage.sample_state import SampleState
from agenticvision.storage.samples import read_samples
from agenticvision.storage.views import image_view, sample_ids

Review = Literal["accepted", "rejected", "undecided"]

_RESULT_PREFIXES = (RESTORED_FIELD, "restored_severity_", "restored_quality_")


@step("Accept or reject restored images", effects=Effect.CHANGES_DATA)
def review_restoration(
    samples: SampleCollection,
    verdict: Annotated[Review, Field(description="A rejected image goes back to its original")],
) -> Report:
    """Records a verdict on these restored images, from which the agent learns.

    A rejected result is set aside in the trace, and the image is not restored again until its
    verdict is changed. An accepted one stays until `restore` is asked to treat a further kind.

    Args:
        samples: The images that were judged. Those without a result are passed over.

    Returns:
        How many verdicts changed.

    Raises:
        InvalidInputError: If none of the images has been restored.

    Example:
        agv.restore(dataset)
        agv.review_restoration(dataset.exists("restored_filepath").limit(1), "accepted")
    """
    return _review(edit_of(samples), image_view(samples), verdict)


def record_verdict(dataset: fo.Dataset, sample_id: str, verdict: Review) -> None:
    """Records a person's verdict on one image at once, also while a step is at work."""
    with editing(dataset, review_restoration.label, shared=True) as edit:
        report = _review(edit, dataset.select(sample_id), verdict)
        edit.complete(report)
    if report.skipped:
        raise ConflictError(f"The verdict was not recorded: {report.skipped[0].reason}.")


def _review(edit: Edit, images: SampleCollection, verdict: Review) -> Report:
    dataset = edit.dataset
    ids = sample_ids(images.match({f"{TRACE_FIELD}.steps.0": {"$exists": True}}))
    if not ids:
        raise InvalidInputError("None of these images has been restored.")

    findings = fields_with_role(dataset, Role.FINDING)
    result_fields = [name for name in findings if name.startswith(_RESULT_PREFIXES)]
    written_fields = [TRACE_FIELD, *result_fields]
    if RESTORED_OR_PREVIEW_FIELD in findings:
        written_fields.append(RESTORED_OR_PREVIEW_FIELD)

    def judge(sample: Document) -> None:
        if _has_result(sample):
            _apply_verdict(sample, verdict, result_fields)

    report = Report(dataset)
    report.count(edit.update(ids, written_fields, judge, reads=[PREVIEW_FIELD]))
    _learn_from(dataset, ids)
    return report


def _has_result(sample: Document) -> bool:
    return bool((sample.get(TRACE_FIELD) or {}).get("steps"))


def _apply_verdict(sample: Document, verdict: Review, result_fields: Sequence[str]) -> None:
    """Moves the result between the sample's fields and its trace, as the verdict says."""
    trace = sample[TRACE_FIELD]
    if (trace.get("review") or "undecided") == verdict:
        return

    file = SampleState.of(sample).file
    trace["review"] = None if verdict == "undecided" else verdict
    trace["reviewed_file"] = file.hash if file else sample["filepath"]

    holder = trace.pop("set_aside", None) or sample
    result = {name: holder.get(name) for name in result_fields}
    if verdict == "rejected":
        trace["set_aside"] = result
        result = dict.fromkeys(result_fields)

    sample.update(result)
    sample[RESTORED_OR_PREVIEW_FIELD] = sample[RESTORED_FIELD] or sample.get(PREVIEW_FIELD)


def _learn_from(dataset: fo.Dataset, ids: Sequence[ObjectId]) -> None:
    """Reads the traces as they are now, so that a second try makes up for a killed first."""
    samples = read_samples(dataset, ids, [TRACE_FIELD])
    traces = (sample.get(TRACE_FIELD) or {} for sample in samples)
    Memory(current_project()).learn(
        (trace["reviewed_file"], lessons_in(trace)) for trace in traces if "reviewed_file" in trace
    )
