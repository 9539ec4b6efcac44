"""Whatever a step returns, as text for people and as JSON for programs."""

from dataclasses import fields, is_dataclass
from datetime import datetime
from typing import Any

import fiftyone as fo
from pydantic import BaseModel

_MOMENT_FIELDS = ("start", "end")


def as_text(outcome: object) -> str:
    """Writes a view or a list as one line for each member, and anything else as it prints."""
    if isinstance(outcome, fo.DatasetView):
        lines = [_sample_line(row) for row in _sample_rows(outcome)]
        return "\n".join(lines) or "Nothing was found."
    if isinstance(outcome, list):
        return "\n".join(map(str, outcome)) or "There are none yet."
    return str(outcome)


def as_json(outcome: object) -> dict[str, Any]:
    """Returns a report's attributes. What is no record comes under the key "results"."""
    plain = _as_plain(outcome)
    return plain if isinstance(plain, dict) else {"results": plain}


def _sample_rows(view: fo.DatasetView) -> list[dict[str, Any]]:
    """Returns each sample's id and path. A moment that was found in a video has its times too."""
    names = ["id", "filepath"]
    if all(view.has_field(name) for name in ("support", *_MOMENT_FIELDS)):
        names += _MOMENT_FIELDS

    rows = zip(*view.values(names), strict=True)
    return [dict(zip(names, row, strict=True)) for row in rows]


def _sample_line(row: dict[str, Any]) -> str:
    if "start" in row:
        return f"{row['filepath']} from {row['start']:.1f} to {row['end']:.1f} s"
    return str(row["filepath"])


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
