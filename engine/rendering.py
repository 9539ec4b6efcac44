"""Whatever a step returns, as text for people and as JSON for programs."""

from dataclasses import fields, is_dataclass
from datetime import datetime
from typing import Any

import fiftyone as fo
from pydantic import BaseModel

from agenticvision.storage.search_record import SearchRecord, notice_of


def as_text(outcome: object) -> str:
    """Writes a view or a list as one line for each member, and anything else as it prints."""
    if isinstance(outcome, fo.DatasetView):
        lines = [_sample_line(row) for row in _sample_rows(outcome)]
        return "\n".join(filter(None, [notice_of(outcome), *lines])) or "Nothing was found."
    if type(outcome) is list:  # A list of hits has more to say.
        return "\n".join(map(str, outcome)) or "There are none yet."
    return str(outcome)


def as_json(outcome: object) -> dict[str, Any]:
    """Returns a report's attributes. What is no record comes under the key "results"."""
    plain = _as_plain(outcome)
    return plain if isinstance(plain, dict) else {"results": plain}


def _sample_rows(view: fo.DatasetView) -> list[dict[str, Any]]:
    """Returns each sample's id and path. The hit of a search has its score and times too."""
    rows = [
        {"id": key, "filepath": path}
        for key, path in zip(*view.values(["id", "filepath"]), strict=True)
    ]

    if record := SearchRecord.of(view):
        for row, hit in zip(rows, record.hits_in(view), strict=True):
            if hit:
                row |= hit.model_dump(mode="json", exclude={"key"}, exclude_none=True)
                row["is_match"] = record.matches(hit.score)
    return rows


def _sample_line(row: dict[str, Any]) -> str:
    line = str(row["filepath"])
    if "start" in row:
        line += f" from {row['start']:.1f} to {row['end']:.1f} s"
    if "track" in row:
        line += f", track {row.get('track_index', row['track'])}"
    return line


def _as_plain(value: Any) -> Any:
    if isinstance(value, fo.Dataset):
        return value.name
    if isinstance(value, fo.DatasetView):
        return _sample_rows(value)
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return value._asdict()

    if is_dataclass(value):
        return {field.name: _as_plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, dict):
        return {key: _as_plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_plain(item) for item in value]
    return value
