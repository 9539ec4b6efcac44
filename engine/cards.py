"""Whatever a step returns, as the card that the App shows for it."""

from dataclasses import dataclass, field
from pathlib import Path

import fiftyone as fo
from bson import json_util

from agenticvision.engine.downloads import download_url
from agenticvision.engine.reports import Report, counted
from agenticvision.storage.database import dataset_of
from agenticvision.storage.search_record import SearchRecord, notice_of
from agenticvision.storage.views import count_samples, serialised

_MOST_LINES = 200


@dataclass(frozen=True)
class Card:
    """A result, and where it leads.

    Attributes:
        headline: What was done, in a sentence. A plain list has none.
        details: The other lines.
        skipped: The first of the files that could not be used, each with the reason.
        skipped_count: How many of those there are.
        dataset: The name of the dataset that was worked on, or made.
        view: As JSON, the stages of a view of it that is worth a look.
        download: The address of what the step wrote for the user to take away.
    """

    headline: str
    details: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    skipped_count: int = 0
    dataset: str | None = None
    view: str | None = None
    download: str | None = None


def card_of(outcome: object, text: str) -> Card:
    """`text` is the outcome as `as_text` words it."""
    if isinstance(outcome, Report):
        return _card_of_report(outcome)
    if isinstance(outcome, fo.DatasetView):
        return _card_of_view(outcome)

    lines = _lines_of(text)
    if isinstance(outcome, list) and outcome:
        return Card("", lines)
    return Card(lines[0], lines[1:], download=download_url(outcome))


def _card_of_report(report: Report) -> Card:
    headline, *details = _lines_of("\n".join(report.summary()))
    skipped = [f"{Path(path).name}: {reason}" for path, reason in report.skipped[:_MOST_LINES]]
    view = report.to_show()
    return Card(
        headline=headline,
        details=details,
        skipped=skipped,
        skipped_count=len(report.skipped),
        dataset=report.dataset.name,
        view=None if view is None else _as_json(view),
        download=download_url(getattr(report, "model", None)) or download_url(report),
    )


def _card_of_view(view: fo.DatasetView) -> Card:
    count = count_samples(view)
    notice = notice_of(view)
    if not count:
        return Card(notice or "Nothing was found.")

    record = SearchRecord.of(view)
    if record and record.found_nothing:
        lines = [notice, "The results are merely the nearest."]
    else:
        lines = [f"Found {counted(count, 'result')}.", *filter(None, [notice])]
    return Card(lines[0], lines[1:], dataset=dataset_of(view).name, view=_as_json(view))


def _lines_of(text: str) -> list[str]:
    lines = [line for line in text.splitlines() if line.strip()] or ["Done."]
    if len(lines) <= _MOST_LINES:
        return lines
    return [*lines[:_MOST_LINES], f"And {len(lines) - _MOST_LINES:,} more."]


def _as_json(view: fo.DatasetView) -> str:
    return json_util.dumps(serialised(view))
