"""Whatever a step returns, as text for people and as JSON for programs."""

from dataclasses import fields, is_dataclass
from datetime import datetime
from typing import Any

import fiftyone as fo
from pydantic import BaseModel


def as_text(outcome: object) -> str:
    if isinstance(outcome, fo.DatasetView):
        return "\n".join(map(_line, _plain(outcome))) or "Nothing was found."
    if isinstance(outcome, list):
        return "\n".join(map(str, outcome)) or "There are none yet."
    return str(outcome)


def as_json(outcome: object) -> dict[str, Any]:
    plain = _plain(outcome)
    return plain if isinstance(plain, dict) else {"results": plain}


def _is_moments(view: fo.DatasetView) -> bool:
    return all(map(view.has_field, ("support", "start", "end")))


def _line(found: dict[str, Any]) -> str:
    moment = f" from {found['start']:.1f} to {found['end']:.1f} s" if "start" in found else ""
    return f"{found['filepath']}{moment}"


def _plain(value: Any) -> Any:
    if isinstance(value, fo.Dataset):
        return value.name
    if isinstance(value, fo.DatasetView):
        names = ["id", "filepath", *(("start", "end") if _is_moments(value) else ())]
        return [
            dict(zip(names, row, strict=True)) for row in zip(*value.values(names), strict=True)
        ]
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return value._asdict()
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value.isoformat() if isinstance(value, datetime) else value
