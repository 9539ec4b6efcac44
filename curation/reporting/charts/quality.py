"""Charts of severities and metrics."""

from collections.abc import Callable, Mapping
from itertools import pairwise
from pathlib import PurePath
from typing import Any

import numpy as np
from fiftyone.core.collections import SampleCollection
from scipy.ndimage import gaussian_filter1d

from agenticvision.curation.quality import statistics
from agenticvision.curation.quality.statistics import (
    BINS,
    Distribution,
    GroupDegradations,
    Metric,
    Scale,
)
from agenticvision.curation.reporting.charts.chart import (
    HEAT,
    ORANGE,
    SEVERITY_COLOURS,
    Chart,
    Pick,
    as_text,
    count_hints,
    group_name,
    height_for,
    hovering,
    named_axis,
    row_bars,
    rows_of,
    titled,
    words,
)
from agenticvision.storage.aggregations import equals, groupings
from agenticvision.storage.database import Document
from agenticvision.storage.views import noun_of
from agenticvision.vision.kinds import Kind, Severity

_MOST_POINTS = 1000
_CROWDED_POINTS = 300
_BOX_ROW_HEIGHT = 40
_VIOLIN_BINS = 5 * BINS
_BOX_QUANTILES = {"lowerfence": 0, "q1": 0.25, "median": 0.5, "q3": 0.75, "upperfence": 1}


def severity_chart(
    counts: Mapping[Kind, list[int]],
    severity_of: Callable[[Kind], Any] = statistics.original_severity,
    name: str = "severities",
    title: str = "Degradations",
    when: str = "",
    noun: str = "image",
) -> Chart:
    """Draws a bar for each kind. The lowest severity is left out, since it would dwarf the others.

    Args:
        counts: For each kind, how many images have each severity.
        severity_of: Gives the expression for the severity that was counted.
        name: The chart's name for programs.
        title: Its name for people.
        when: Ends the text of each mark.
        noun: What was counted.
    """
    traces = []
    picks = []
    for severity in reversed(list(Severity)[1:]):
        texts = [f"{words(kind)}: {severity.label}{when}" for kind in counts]
        values = [counts[kind][severity] for kind in counts]
        hints = count_hints(texts, values, noun)
        traces.append(row_bars(values, SEVERITY_COLOURS[severity], hints, severity.label))
        picks.append(
            [
                Pick.where(text, equals(severity_of(kind), severity.value))
                for text, kind in zip(texts, counts, strict=True)
            ]
        )

    longest_bar = max(sum(by_severity[1:]) for by_severity in counts.values())
    layout = {
        "showlegend": True,
        "xaxis": titled(f"{noun.capitalize()}s", range=[0, max(longest_bar, 4) * 1.03]),
        "yaxis": rows_of([words(kind) for kind in counts]),
    }
    return Chart(name, title, traces, picks, layout, height=height_for(len(counts)))


def histogram_bars(
    distribution: Distribution,
    scale: Scale,
    field: str,
    name: str,
    colour: str = ORANGE,
    noun: str = "image",
) -> tuple[Document, list[Pick]]:
    """Returns a histogram's trace, and the pick of each of its bars."""
    bins = list(pairwise(scale.edges))
    texts = [f"{name} {left:.3g} to {right:.3g}" for left, right in bins]
    trace = {
        "type": "bar",
        "x": [(left + right) / 2 for left, right in bins],
        "y": distribution.histogram,
        "marker": {"color": colour},
        **hovering(count_hints(texts, distribution.histogram, noun)),
    }
    return trace, [Pick(text, scale.in_bin(field, number)) for number, text in enumerate(texts)]


def histogram_chart(samples: SampleCollection, metric: Metric, scale: Scale) -> Chart:
    distribution = statistics.distribution(samples, metric.field, scale)
    noun = noun_of(samples)
    trace, picks = histogram_bars(distribution, scale, metric.field, metric.name, noun=noun)
    layout = {
        "bargap": 0.06,
        "xaxis": titled(metric.name),
        "yaxis": titled(f"{noun.capitalize()}s"),
    }
    return Chart("metric", f"Spread of {metric.name}", [trace], [picks], layout, metric.description)


def judgement_histograms(samples: SampleCollection) -> list[Chart]:
    """Returns a histogram of each metric that rates quality, and that the samples have."""
    charts = []
    for metric in statistics.judgements_of(samples):
        scale = Scale.of(samples, metric.field)
        if scale:
            charts.append(histogram_chart(samples, metric, scale))
    return charts


def box_chart(
    samples: SampleCollection, metric: Metric, scale: Scale, by: str, violins: bool = False
) -> Chart:
    """Draws a metric's spread in each of the largest groups of the grouping `by`."""
    group_of_sample = groupings(samples)[by]
    distributions = statistics.distributions_by(samples, metric.field, scale, group_of_sample)
    names = [group_name(by, group) for group in distributions]

    traces = []
    picks = []
    for row, (group, distribution) in enumerate(distributions.items()):
        if violins:
            marks = [_violin(distribution, scale, row), _box(distribution, row, width=0.14)]
        else:
            marks = [_box(distribution, row, width=0.55)]
        pick = Pick.where(f"{by} {names[row]}", equals(group_of_sample, group))
        traces += marks
        picks += [pick for _ in marks]

    return Chart(
        name="metric",
        title=f"{metric.name.capitalize()} by {by}",
        traces=traces,
        picks=picks,
        layout={"yaxis": rows_of(names), "xaxis": titled(metric.name)},
        note=f"{metric.description}. Boxes span the middle half, and whiskers everything.",
        height=height_for(len(names), _BOX_ROW_HEIGHT),
    )


def scatter_chart(samples: SampleCollection, metric: Metric, other: Metric) -> Chart:
    """Draws one metric against another, for a random choice of the samples."""
    points = statistics.random_points(samples, metric.field, other.field, _MOST_POINTS)
    names = [PurePath(point["filepath"]).name for point in points]
    marker_size = 7 if len(points) < _CROWDED_POINTS else 5

    trace = {
        "type": "scatter",
        "mode": "markers",
        "x": [point["x"] for point in points],
        "y": [point["y"] for point in points],
        "marker": {"color": ORANGE, "opacity": 0.7, "size": marker_size},
        **hovering(names),
    }
    picks = [
        Pick.where(name, {"$eq": ["$_id", {"$toObjectId": str(point["_id"])}]})
        for name, point in zip(names, points, strict=True)
    ]
    return Chart(
        name="metric",
        title=f"{metric.name.capitalize()} against {other.name}",
        traces=[trace],
        picks=[picks],
        layout={"xaxis": titled(metric.name), "yaxis": titled(other.name)},
        note=f"A random {_MOST_POINTS:,} {noun_of(samples)}s."
        if len(points) == _MOST_POINTS
        else "",
        height=260,
    )


def breakdown_chart(samples: SampleCollection, by: str) -> Chart:
    """Draws the share of each degradation in each of the largest groups of the grouping `by`."""
    group_of_sample = groupings(samples)[by]
    kinds = statistics.rated_kinds(samples)
    rows = statistics.breakdown(samples, group_of_sample)
    names = [group_name(by, row.group) for row in rows]

    picks = []
    for name, row in zip(names, rows, strict=True):
        in_group = equals(group_of_sample, row.group)
        picks.append(
            [
                Pick.where(f"{words(kind)} in {name}", in_group, statistics.has_kind(kind))
                for kind in kinds
            ]
        )

    kinds_axis = named_axis([words(kind) for kind in kinds], tickangle=-35)
    return Chart(
        name="breakdown",
        title=f"Degradations by {by}",
        traces=[_breakdown_cells(names, rows)],
        picks=[picks],
        layout={"yaxis": rows_of(names), "xaxis": kinds_axis},
        note=f"The share of {noun_of(samples)}s with each degradation at medium severity or more.",
        height=110 + 28 * len(names),
    )


def _breakdown_cells(names: list[str], rows: list[GroupDegradations]) -> Document:
    percentages = [[100 * count / row.images for count in row.counts.values()] for row in rows]
    hints = [
        [
            as_text(f"{words(kind)} in {name}: {count:,} of {row.images:,}")
            for kind, count in row.counts.items()
        ]
        for name, row in zip(names, rows, strict=True)
    ]
    return {
        "type": "heatmap",
        "z": percentages,
        "zmin": 0,
        "zmax": 100,
        "colorscale": HEAT,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "text": [[_cell_text(percentage) for percentage in row] for row in percentages],
        "texttemplate": "%{text}",
        "hovertext": hints,
        "hoverinfo": "text",
    }


def _cell_text(percentage: float) -> str:
    """A few images among many must not round to none."""
    return f"{max(percentage, 1):.0f}%" if percentage else ""


def _box(distribution: Distribution, row: int, width: float) -> Document:
    values = distribution.quantiles(*_BOX_QUANTILES.values())
    return {
        "type": "box",
        "orientation": "h",
        "y": [row],
        "width": width,
        **{part: [value] for part, value in zip(_BOX_QUANTILES, values, strict=True)},
        "line": {"color": ORANGE, "width": 1.5},
        "xhoverformat": ".3g",
        "hoverinfo": "x",
    }


def _violin(distribution: Distribution, scale: Scale, row: int) -> Document:
    """It is drawn from the counts, since Plotly's own would need every value."""
    ends = (scale.edges[0], scale.edges[-1])
    counts, edges = np.histogram(
        distribution.means, _VIOLIN_BINS, ends, weights=distribution.counts
    )
    # Scott's rule: the more values there are, the less they are smoothed.
    bandwidth = max(8 * sum(distribution.counts) ** -0.2, 1.5)
    density = gaussian_filter1d(counts.astype(float), bandwidth)

    half_widths = 0.45 * density / (density.max() or 1)
    is_visible = half_widths > 0.005
    centres = ((edges[:-1] + edges[1:]) / 2)[is_visible]
    half_widths = half_widths[is_visible]

    # The outline runs along one side, and back along the other.
    return {
        "type": "scatter",
        "mode": "none",
        "x": np.concatenate([centres, centres[::-1]]).tolist(),
        "y": np.concatenate([row + half_widths, row - half_widths[::-1]]).tolist(),
        "fill": "toself",
        "fillcolor": "rgba(255,109,4,0.3)",
        "hoveron": "points",
        "hoverinfo": "none",
    }
