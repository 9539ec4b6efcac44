"""Answers "what changed?"."""

from collections import Counter
from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated

import fiftyone as fo
from bson import ObjectId
from pydantic import Field

from agenticvision.core.errors import InvalidInputError
from agenticvision.curation.answers.answer import Answer
from agenticvision.engine.effects import Effect
from agenticvision.engine.reports import counted, some_of
from agenticvision.engine.step import step
from agenticvision.storage.diffs import Diff
from agenticvision.storage.history import History
from agenticvision.storage.runs import RunRecord, run_records
from agenticvision.storage.selections import select_ids
from agenticvision.storage.undo_stack import changes_in_force
from agenticvision.storage.views import count_samples

LAST_STEP = "last step"

_DAYS_AGO = {"today": 0, "yesterday": 1}
_NAMES_SHOWN = 4


@step("Tell what changed", effects=Effect.NONE)
def what_changed(
    dataset: fo.Dataset,
    since: Annotated[
        str | int,
        Field(description='"last step", "today", "yesterday", a date or a version\'s number'),
    ] = LAST_STEP,
) -> Answer:
    """Says what has changed since before the last step, since a day began, or since a version.

    All the steps of one request or workflow count as one. Days go by this machine's clock.

    Args:
        dataset: A whole dataset, or its name.

    Returns:
        The counts of samples and boxes that differ, and a view of those that were added or changed.

    Raises:
        InvalidInputError: If `since` is none of these.
        NotFoundError: If there is no such version.

    Example:
        agv.tag(dataset.limit(1), ["night"])
        print(agv.what_changed(dataset, since="today"))
    """
    moment = str(since).strip().lower()
    if moment == LAST_STEP:
        return _since_last_step(dataset)
    if moment.removeprefix("-").isdecimal():
        number = History(dataset).numbered(int(moment))
        return _since_version(dataset, number, f"Since version {number}")
    return _since_day(dataset, _day_of(moment))


def difference_in_words(difference: Diff) -> str:
    """Lists what differs, such as "2 samples removed; 5 boxes renamed (red to pink)"."""
    parts = []
    if difference.added:
        parts.append(f"{counted(len(difference.added), 'sample')} added")
    if difference.removed:
        parts.append(f"{counted(len(difference.removed), 'sample')} removed")
    if difference.changed:
        fields = some_of(map(_plain, difference.fields_changed), _NAMES_SHOWN)
        changed = f"{counted(len(difference.changed), 'sample')} changed"
        parts.append(f"{changed} (in {fields})" if fields else changed)

    for kind, count in difference.boxes.counts.items():
        if count:
            classes = some_of(_classes_of(difference, kind), _NAMES_SHOWN)
            parts.append(f"{counted(count, 'box')} {kind} ({classes})")

    if difference.fields_added:
        parts.append(f"{counted(len(difference.fields_added), 'field')} added")
    if difference.fields_removed:
        parts.append(f"{counted(len(difference.fields_removed), 'field')} removed")
    return "; ".join(parts)


def _plain(name: str) -> str:
    return name.replace("_", " ")


def _classes_of(difference: Diff, kind: str) -> list[str]:
    names = Counter(
        f"{box.earlier_label} to {box.label}"
        if kind == "renamed"
        else box.label or box.earlier_label or "no class"
        for box in getattr(difference.boxes, kind)
    )
    return [name for name, _ in names.most_common()]


def _day_of(moment: str) -> date:
    if moment in _DAYS_AGO:
        return date.today() - timedelta(days=_DAYS_AGO[moment])
    try:
        return date.fromisoformat(moment)
    except ValueError:
        raise InvalidInputError(
            f"Cannot tell what changed since {moment!r}. Give “last step”, “today”, “yesterday”, "
            "a date such as 2026-03-01, or a version's number."
        ) from None


def _since_last_step(dataset: fo.Dataset) -> Answer:
    records = _changing_runs(dataset)
    if not records:
        head = History(dataset).head()
        if head:
            return _since_version(dataset, head, f"No step has run. Since version {head}")
        return Answer(dataset, text="No step has changed this dataset, and it has no version yet.")

    last = records[-1]
    for change in changes_in_force(dataset):
        if last in change.records:
            return _since_version(dataset, change.way_back, f"Since before {change}")
    assert last.run.saved_version
    return _since_version(dataset, last.run.saved_version, "Since before the last undo")


def _since_day(dataset: fo.Dataset, day: date) -> Answer:
    start = datetime.combine(day, time.min).astimezone(UTC)
    heading = "Today" if day == date.today() else f"Since the start of {day}"

    records = [record for record in _changing_runs(dataset) if _started(record) >= start]
    if records:
        steps = some_of(dict.fromkeys(_plain(record.run.step) for record in records))
        number = records[0].run.saved_version
        assert number
        ran = f"{heading}, {counted(len(records), 'step')} changed the dataset ({steps})"
        return _since_version(dataset, number, f"{ran}. Since before the first")

    edited = dataset.match({"last_modified_at": {"$gte": start}})
    count = count_samples(edited)
    text = f"{heading}, no step has changed the dataset, and {counted(count, 'sample')} "
    text += f"{'was' if count == 1 else 'were'} added or edited."
    return Answer(dataset, text=text, view=edited if count else None)


def _since_version(dataset: fo.Dataset, number: int, heading: str) -> Answer:
    difference = History(dataset).diff(number, None)
    ids = [ObjectId(sample_id) for sample_id in (*difference.added, *difference.changed)]
    return Answer(
        dataset,
        text=f"{heading}: {difference_in_words(difference) or 'no sample has changed'}.",
        view=select_ids(dataset, ids).view() if ids else None,
    )


def _changing_runs(dataset: fo.Dataset) -> list[RunRecord]:
    kept = {version.number for version in History(dataset).versions()}
    return [record for record in run_records(dataset) if record.run.saved_version in kept]


def _started(record: RunRecord) -> datetime:
    started_at = record.run.started_at
    return started_at.replace(tzinfo=started_at.tzinfo or UTC)
