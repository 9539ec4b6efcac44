"""MongoDB expressions for a sample's labels, their measures, and the time when it was taken."""

from datetime import datetime
from typing import Any

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.core.zones import LOCAL
from agenticvision.storage.database import Document
from agenticvision.storage.views import label_path

TIME_FIELD = "captured_at"

_DECIMALS = 3  # Boxes are stored as shares, so one of 30 pixels may come out as 29.999999.


def labels_root(samples: SampleCollection, field: str) -> str:
    """Returns the path to a field's list of labels, or the field itself if it holds just one."""
    return label_path(samples, field).removesuffix(".label")


def labels_of(samples: SampleCollection, field: str) -> Any:
    """Returns the expression for the list of a sample's labels, of whichever kind they are."""
    if not samples.has_field(field):
        return {"$literal": []}
    root = labels_root(samples, field)
    if root == field:
        return {"$cond": [f"${root}", [f"${root}"], []]}
    return {"$ifNull": [f"${root}", []]}


def shown_zone() -> str:
    """Returns the name of the zone in which the App shows times."""
    return str(fo.config.timezone or "UTC")


def time_as(layout: str, zone: str | None = None) -> Document:
    """Returns the expression for a sample's time as text, by default as the App shows it."""
    zone = zone or shown_zone()
    if zone.lower() == LOCAL:
        zone = f"{datetime.now().astimezone():%z}"
    return {"$dateToString": {"date": f"${TIME_FIELD}", "format": layout, "timezone": zone}}


def measure_of(name: str, label: str = "$$this") -> Any:
    """Returns the expression for a box's confidence, percent, or side, width, height or area."""
    if name == "confidence":
        return f"{label}.confidence"

    shares = [{"$arrayElemAt": [f"{label}.bounding_box", place]} for place in (2, 3)]
    width = {"$multiply": [shares[0], "$metadata.width"]}
    height = {"$multiply": [shares[1], "$metadata.height"]}
    measures = {
        "side": {"$max": [width, height]},
        "width": width,
        "height": height,
        "area": {"$multiply": [width, height]},
        "percent": {"$multiply": [*shares, 100]},
    }
    return {"$round": [measures[name], _DECIMALS]}
