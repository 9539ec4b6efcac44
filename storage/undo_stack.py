"""The changes to a dataset that can still be undone, as its record of runs tells them."""

from dataclasses import dataclass
from datetime import datetime

import fiftyone as fo

from agenticvision.storage.history import History
from agenticvision.storage.runs import Run, RunRecord, run_records

ONTOLOGY_KEY = "ontology"
"""Under it, a run's recipe holds the project's classes before and after the run."""
SAVED_VIEWS_KEY = "replaced_views"
"""Under it, a run's recipe lists the views that the run saved, each as it had been before."""


@dataclass(frozen=True)
class Change:
    """What one "undo" takes back: a request to the assistant, a workflow, or a single step.

    Attributes:
        way_back: The version that holds the dataset as it was before.
        records: Its runs, oldest first.
    """

    way_back: int
    records: list[RunRecord]

    def __str__(self) -> str:
        purpose = self.records[0].purpose
        if purpose and purpose.request:
            return f"“{purpose.request}”"
        names = dict.fromkeys(record.run.step.replace("_", " ") for record in self.records)
        return f"“{', '.join(names)}”"

    @property
    def touches_ontology(self) -> bool:
        return any(ONTOLOGY_KEY in record.run.recipe for record in self.records)


def changes_in_force(dataset: fo.Dataset) -> list[Change]:
    """Returns the changes that have not been undone and whose version is kept, oldest first."""
    stack: list[Change] = []
    for record in run_records(dataset):
        saved_version = record.run.saved_version or record.way_back
        if saved_version is None:
            continue
        undone = undone_by(stack, record.run.recipe["version"]) if _may_undo(record, stack) else []
        if not undone:
            _push(stack, record, saved_version)
        elif record.run.status == "done":
            del stack[-len(undone) :]

    kept = {version.number for version in History(dataset).versions()}
    return [change for change in stack if change.way_back in kept]


def last_change(dataset: fo.Dataset) -> Change | None:
    """Returns what "undo" takes back. It passes over runs that turned out to change nothing."""
    history = History(dataset)
    for change in reversed(changes_in_force(dataset)):
        is_outside_versions = change.touches_ontology or _has_index(change, dataset)
        if is_outside_versions or history.differs_from(change.way_back):
            return change
    return None


def was_running(run: Run, moment: datetime) -> bool:
    """Whether a moment that FiftyOne noted lies within a run that has finished."""
    if run.finished_at is None:
        return False
    start, end = (each.replace(tzinfo=None) for each in (run.started_at, run.finished_at))
    return start <= moment.replace(tzinfo=None) <= end


def undone_by(stack: list[Change], version: int) -> list[Change]:
    """Returns the change whose way back is this version, and those after it."""
    places = [place for place, change in enumerate(stack) if change.way_back == version]
    return stack[places[-1] :] if places else []


def _has_index(change: Change, dataset: fo.Dataset) -> bool:
    """Whether one of its runs registered a search index, which no version holds."""
    moments = [dataset.get_brain_info(key).timestamp for key in dataset.list_brain_runs()]
    return any(was_running(record.run, moment) for record in change.records for moment in moments)


def _may_undo(record: RunRecord, stack: list[Change]) -> bool:
    """A jump to an older version that the user has named is a change of its own."""
    if record.run.step != "checkout" or "version" not in record.run.recipe or not stack:
        return False
    is_undo = record.purpose is not None and record.purpose.is_undo
    return is_undo or record.run.recipe["version"] == stack[-1].way_back


def _push(stack: list[Change], record: RunRecord, saved_version: int) -> None:
    """A request that waited may have other changes between its runs. It then moves to the top."""
    earlier = next((change for change in stack if _are_one(change.records[-1], record)), None)
    if earlier is None:
        stack.append(Change(record.way_back or saved_version, [record]))
    else:
        stack.remove(earlier)
        stack.append(Change(record.way_back or earlier.way_back, [*earlier.records, record]))


def _are_one(first: RunRecord, second: RunRecord) -> bool:
    """The steps of a workflow share one hold of the dataset's lock."""
    if first.purpose and second.purpose:
        return first.purpose.request_id == second.purpose.request_id
    if first.way_back or second.way_back:
        return first.way_back == second.way_back
    return first.turn is not None and first.turn == second.turn
