"""The quality panel's figures as Plotly traces. The database does the counting."""

import itertools
from typing import Any

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.vision.kinds import KINDS, Severity

Trace = dict[str, Any]

_SEVERITY_COLOURS = ("#7d8b99", "#5fb0a5", "#f2c14e", "#f78154", "#d64550")
_BINS = 20


def severity_traces(samples: SampleCollection) -> list[Trace]:
    """A stacked bar for each rated kind, with the worst cases at the bottom."""
    kinds = [kind for kind in KINDS if samples.has_field(f"severity_{kind}")]
    counts = samples.aggregate([fo.CountValues(f"severity_{kind}") for kind in kinds])
    if not any(severity is not None for count in counts for severity in count):
        return []
    return [
        {
            "type": "bar",
            "name": severity.label,
            "x": [kind.replace("_", " ") for kind in kinds],
            "y": [count.get(severity, 0) for count in counts],
            "ids": [f"{kind}:{severity}" for kind in kinds],
            "marker": {"color": _SEVERITY_COLOURS[severity]},
            "hovertemplate": f"%{{x}}, {severity.label}: %{{y}}<extra></extra>",
        }
        for severity in reversed(Severity)
    ]


def metric_fields(samples: SampleCollection) -> dict[str, fo.Field]:
    """The overall score first, then the other metrics."""
    schema = samples.get_field_schema(ftype=fo.FloatField)
    names = [name for name in schema if name.startswith("quality_")]
    return {name: schema[name] for name in sorted(names, key=lambda name: name != "quality_score")}


def histogram_traces(samples: SampleCollection, field: str) -> list[Trace]:
    low, high = samples.bounds(field, safe=True)
    if low is None:
        return []
    # A bin leaves out its right edge, so the last edge must lie past the largest value.
    end = high + (high - low) * 1e-6 if high - low > 1e-6 else high + 1
    counts, edges, _ = samples.histogram_values(field, bins=_BINS, range=(low, end))
    bins = list(itertools.pairwise(map(float, edges)))
    return [
        {
            "type": "bar",
            "x": [(left + right) / 2 for left, right in bins],
            "y": counts,
            "ids": [f"{left!r}:{right!r}" for left, right in bins],
            "customdata": bins,
            "marker": {"color": "#ff6d04"},
            "hovertemplate": "%{customdata[0]:.3g} to %{customdata[1]:.3g}: %{y}<extra></extra>",
        }
    ]
