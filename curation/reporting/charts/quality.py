"""Charts of severities and metrics."""

from collections.abc import Callable, Mapping
from itertools import pairwise
from pathlib import PurePath
from typing import Any

import numpy as np
from fiftyone.core.collections import SampleCollection
from scipy.ndimage import gaussian_filter1d

from agenticvision.curation.quality import statistics
from agenticvision.curation.quality.statistics import BINS, Distribution, Metric, Scale
from agenticvision.curation.reporting.charts.chart import (
    HEAT,
    ORANGE,
    SEVERITY_COLOURS,
    Chart,
    Pick,
    as_text,
    group_name,
    height_for,
    hovering,
    named_axis,
    row_bars,
    rows_of,
    titled,
    words,
)
from agenticvision.engine.reports import counted
from agenticvision.storage.aggregations import equals, groupings
from agenticvision.storage.database import Document
from agenticvision.vision.kinds import Kind, Severity

MOST_POINTS = 1000


def severity_chart(
    counts: Mapping[Kind, list[int]],
    severity_of: Callable[[Kind], Any] = "$severity_{}".format,
    name: str = "severities",
    title: str = "Degradations",
    when: str = "",
) -> Chart:
    """The worst cases come first, and the lowest severity is left out: it would dwarf them."""
    traces, picks = [], []
    for severity in reversed(list(Severity)[1:]):
        texts = {kind: f"{words(kind)}: {severity.label}{when}" for kind in counts}
        values = [counts[kind][severity] for kind in counts]
        hints = [f"{t}, {counted(n, 'image')}" for t, n in zip(texts.values(), values, strict=True)]
        traces.append(row_bars(values, SEVERITY_COLOURS[severity], hints, severity.label))
        picks.append(
            [Pick.where(t, equals(severity_of(k), severity.value)) for k, t in texts.items()]
        )
    longest = max(sum(each[1:]) for each in counts.values())
    across = titled("Images", range=[0, max(longest, 4) * 1.03])
    layout = {"showlegend": True, "yaxis": rows_of([*map(words, counts)]), "xaxis": across}
    return Chart(name, title, traces, picks, layout, height=height_for(len(counts)))


def histogram_bars(
    spread: Distribution, scale: Scale, field: str, name: str, colour: str = ORANGE
) -> tuple[Document, list[Pick]]:
    bins, counts = list(pairwise(scale.edges)), spread.histogram
    texts = [f"{name} {left:.3g} to {right:.3g}" for left, right in bins]
    trace: Document = {"type": "bar", "x": [sum(ends) / 2 for ends in bins], "y": counts}
    trace |= {"marker": {"color": colour}}
    trace |= hovering([f"{t}: {counted(n, 'image')}" for t, n in zip(texts, counts, strict=True)])
    return trace, [Pick(text, scale.in_bin(field, number)) for number, text in enumerate(texts)]


def histogram_chart(samples: SampleCollection, metric: Metric, scale: Scale) -> Chart:
    (spread,) = statistics.distributions(samples, metric.field, scale).values()
    trace, picks = histogram_bars(spread, scale, metric.field, metric.name)
    layout = {"bargap": 0.06, "xaxis": titled(metric.name), "yaxis": titled("Images")}
    return Chart("metric", f"Spread of {metric.name}", [trace], [picks], layout, metric.description)


def judgement_histograms(samples: SampleCollection) -> list[Chart]:
    scales = ((each, Scale.of(samples, each.field)) for each in statistics.judgements_of(samples))
    return [histogram_chart(samples, each, scale) for each, scale in scales if scale]


def box_chart(
    samples: SampleCollection, metric: Metric, scale: Scale, by: str, violins: bool = False
) -> Chart:
    group = groupings(samples)[by]
    spreads = statistics.distributions(samples, metric.field, scale, group)
    names = [group_name(by, value) for value in spreads]
    traces, picks = [], []
    for row, (value, spread) in enumerate(spreads.items()):
        marks = [_violin(spread, scale, row)] if violins else []
        marks.append(_box(spread, row, 0.14 if violins else 0.55))
        traces += marks
        picks += [Pick.where(f"{by} {names[row]}", equals(group, value))] * len(marks)
    layout = {"yaxis": rows_of(names), "xaxis": titled(metric.name)}
    note = f"{metric.description}. Boxes span the middle half, and whiskers everything."
    height = 50 + 40 * max(len(names), 3)
    return Chart(
        "metric", f"{metric.name.capitalize()} by {by}", traces, picks, layout, note, height
    )


def _box(spread: Distribution, row: int, width: float) -> Document:
    parts = ("lowerfence", "q1", "median", "q3", "upperfence")
    values = spread.quantiles(0, 0.25, 0.5, 0.75, 1)
    box = {part: [value] for part, value in zip(parts, values, strict=True)}
    style = {"line": {"color": ORANGE, "width": 1.5}, "xhoverformat": ".3g", "hoverinfo": "x"}
    return {"type": "box", "orientation": "h", "y": [row], "width": width, **box, **style}


def _violin(spread: Distribution, scale: Scale, row: int) -> Document:
    """Drawn from the counts: Plotly's own would need every value."""
    ends = scale.edges[0], scale.edges[-1]
    counts, edges = np.histogram(spread.means, 5 * BINS, ends, weights=spread.counts)
    density = gaussian_filter1d(counts.astype(float), max(8 * sum(spread.counts) ** -0.2, 1.5))
    half, across = 0.45 * density / (density.max() or 1), (edges[:-1] + edges[1:]) / 2
    shown = half > 0.005
    return {
        "type": "scatter",
        "mode": "none",
        "x": [*across[shown].tolist(), *across[shown][::-1].tolist()],
        "y": [*(row + half[shown]).tolist(), *(row - half[shown])[::-1].tolist()],
        "fill": "toself",
        "fillcolor": "rgba(255,109,4,0.3)",
        "hoveron": "points",
        "hoverinfo": "none",
    }


def scatter_chart(samples: SampleCollection, metric: Metric, other: Metric) -> Chart:
    points = statistics.some_points(samples, metric.field, other.field, MOST_POINTS)
    names = [PurePath(point["filepath"]).name for point in points]
    trace = {"type": "scatter", "mode": "markers", **hovering(names)}
    trace |= {axis: [point[axis] for point in points] for axis in "xy"}
    trace["marker"] = {"color": ORANGE, "opacity": 0.7, "size": 7 if len(points) < 300 else 5}
    picks = [
        Pick.where(name, {"$eq": ["$_id", {"$toObjectId": str(point["_id"])}]})
        for name, point in zip(names, points, strict=True)
    ]
    layout = {"xaxis": titled(metric.name), "yaxis": titled(other.name)}
    note = f"A random {MOST_POINTS:,} images." if len(points) == MOST_POINTS else ""
    title = f"{metric.name.capitalize()} against {other.name}"
    return Chart("metric", title, [trace], [picks], layout, note, 260)


def breakdown_chart(samples: SampleCollection, by: str) -> Chart:
    group, kinds = groupings(samples)[by], statistics.rated_kinds(samples)
    rows = statistics.breakdown(samples, group)
    names = [group_name(by, row["group"]) for row in rows]
    shares = [[100 * row[kind] / row["count"] for kind in kinds] for row in rows]
    picks = [
        [
            Pick.where(f"{words(k)} in {name}", equals(group, row["group"]), statistics.has_kind(k))
            for k in kinds
        ]
        for name, row in zip(names, rows, strict=True)
    ]
    trace = {"type": "heatmap", "z": shares, "zmin": 0, "zmax": 100, "colorscale": HEAT}
    trace |= {"showscale": False, "xgap": 2, "ygap": 2, "texttemplate": "%{text}"}
    trace["text"] = [[f"{max(each, 1):.0f}%" if each else "" for each in row] for row in shares]
    trace |= {"hoverinfo": "text"}
    trace["hovertext"] = [
        [as_text(f"{words(kind)} in {name}: {row[kind]:,} of {row['count']:,}") for kind in kinds]
        for name, row in zip(names, rows, strict=True)
    ]
    layout = {"yaxis": rows_of(names), "xaxis": named_axis([*map(words, kinds)], tickangle=-35)}
    note = "The share of images with each degradation at medium severity or more."
    title, height = f"Degradations by {by}", 110 + 28 * len(names)
    return Chart("breakdown", title, [trace], [picks], layout, note, height)
