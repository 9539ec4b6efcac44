"""Answers "why did you…?" from the record of runs and the restoration agent's traces."""

from datetime import UTC
from pathlib import Path
from typing import Annotated

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.curation.answers.answer import Answer
from agenticvision.engine.effects import Effect
from agenticvision.engine.footage import Footage
from agenticvision.engine.reports import counted
from agenticvision.engine.step import step
from agenticvision.storage.aggregations import group_counts
from agenticvision.storage.database import dataset_of
from agenticvision.storage.fields import TRACE_FIELD
from agenticvision.storage.history import History
from agenticvision.storage.runs import RunRecord, run_records
from agenticvision.storage.selections import select_ids
from agenticvision.storage.views import count_samples, read_view, whole_samples

_STORIES_TOLD = 3
# People ask "why did you remove…" without knowing which step did it.
_KINDRED_STEPS = (
    {"remove_samples", "remove_duplicates", "remove_broken", "thin"},
    {"remove_labels", "standardize_labels"},
    {"tag", "split", "select"},
)


@step("Explain what was done", effects=Effect.NONE, footage=Footage.ANY)
def explain(
    samples: SampleCollection,
    action: Annotated[
        str | None, Field(description="The step to explain, such as restore; the last by default")
    ] = None,
) -> Answer:
    """Says who ran a step, for which request, and for what reason.

    For a restoration, it adds what the agent found in the images and why it chose its tools.

    Args:
        samples: The dataset, or a view of the images whose restoration is to be explained.

    Returns:
        The reasons, and a view of the samples that the step changed.

    Example:
        agv.tag(dataset.limit(1), ["night"])
        print(agv.explain(dataset, "tag"))
    """
    dataset = dataset_of(samples)
    records = _runs_meant(run_records(dataset), action)
    if not records:
        what = f"“{action.replace('_', ' ')}” has not" if action else "No step has"
        return Answer(dataset, text=f"{what} changed anything in this dataset.")

    lines = [_who_and_when(records[0]), *dict.fromkeys(map(_reason_for, records))]
    restored = _with_traces(samples)
    if restored is not None and any(record.run.step == "restore" for record in records):
        return Answer(dataset, text="\n".join([*lines, *_stories(restored)]), view=restored)
    return Answer(dataset, text="\n".join(lines), view=_changed_by(dataset, records[0]))


def _runs_meant(records: list[RunRecord], action: str | None) -> list[RunRecord]:
    """Returns the runs of the last request that fits, or else the last single run that does."""
    if action:
        kindred = next((steps for steps in _KINDRED_STEPS if action in steps), set())
        named = [record for record in records if record.run.step == action]
        records = named or [record for record in records if record.run.step in kindred]

    purpose = records[-1].purpose if records else None
    if purpose is None:
        return records[-1:]
    return [
        record
        for record in records
        if record.purpose and record.purpose.request_id == purpose.request_id
    ]


def _who_and_when(record: RunRecord) -> str:
    run = record.run
    started_at = run.started_at.replace(tzinfo=run.started_at.tzinfo or UTC).astimezone()
    who = f"On {started_at:%Y-%m-%d at %H:%M}, {run.author or 'somebody'}"
    if record.purpose and record.purpose.request:
        return f"{who} asked: “{record.purpose.request}”."
    return f"{who} ran “{run.step.replace('_', ' ')}” through {run.via or 'Python'}."


def _reason_for(record: RunRecord) -> str:
    if record.purpose:
        return record.purpose.reason
    worked_on = counted(record.run.processed, "sample")
    return f"It was not planned by the assistant, and worked on {worked_on}."


def _with_traces(samples: SampleCollection) -> fo.DatasetView | None:
    if not dataset_of(samples).has_field(TRACE_FIELD):
        return None
    restored = whole_samples(samples).exists(TRACE_FIELD)
    return restored if count_samples(restored) else None


def _stories(restored: SampleCollection) -> list[str]:
    """Tells the agent's story of a few images, first of those that it had work on."""
    rows = group_counts(restored, {"outcome": f"${TRACE_FIELD}.outcome"})
    outcomes = ", ".join(f"{row['count']:,} {row['outcome']}" for row in rows)
    lines = [f"Of {counted(count_samples(restored), 'image')}: {outcomes}."]

    told = restored.sort_by(f"{TRACE_FIELD}.tool_calls", reverse=True).limit(_STORIES_TOLD)
    for sample in read_view(told, ["filepath", TRACE_FIELD]):
        story = " ".join(sample[TRACE_FIELD]["story"].replace("_", " ").splitlines())
        lines.append(f"{Path(sample['filepath']).name}: {story}")
    return lines


def _changed_by(dataset: fo.Dataset, record: RunRecord) -> fo.DatasetView | None:
    history = History(dataset)
    number = record.run.saved_version
    if number is None or number not in {version.number for version in history.versions()}:
        return None

    difference = history.diff(number, None)
    ids = [ObjectId(sample_id) for sample_id in (*difference.added, *difference.changed)]
    return select_ids(dataset, ids).view() if ids else None
