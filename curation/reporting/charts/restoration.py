"""Charts of what restoring changed."""

from typing import NamedTuple

from fiftyone.core.collections import SampleCollection

from agenticvision.curation.quality import statistics
from agenticvision.curation.quality.statistics import Metric, Scale
from agenticvision.curation.reporting.charts.chart import (
    BLUE,
    GREY,
    ORANGE,
    RED,
    TEAL,
    Chart,
    Pick,
    row_bars,
    rows_of,
    titled,
    words,
)
from agenticvision.curation.reporting.charts.quality import histogram_bars, severity_chart
from agenticvision.curation.restoration.report import Change, RestorationReport, severity_after
from agenticvision.storage.aggregations import FINITE
from agenticvision.storage.fields import RESTORED_FIELD, SCORE_FIELD, restored_field

_IS_RESTORED = {RESTORED_FIELD: {"$ne": None}}
_ROOM_FOR_TEXT = 0.45  # As a share of the longest bar: what is left free for the figures.
_ROW_HEIGHT = 30

# What a full bar stands for. Another metric's is the larger of its two means.
_FULL_SCALES = {
    SCORE_FIELD: 100,
    "quality_brightness": 1,
    "quality_contrast": 0.5,
    "quality_sharpness": 1,
    "quality_colourfulness": 100,
    "quality_entropy": 8,
    "quality_highlights": 1,
}


class _ChangeRow(NamedTuple):
    """A pair of bars. Their lengths are the two figures, divided by `scale`."""

    name: str
    change: Change
    colour: str
    pick: Pick
    scale: float = 1


def change_charts(report: RestorationReport) -> list[Chart]:
    """Returns a chart of the degradations before and after, and one of the metrics.

    They draw the figures themselves. A percentage would be huge for one that began near zero.
    """
    charts = []
    if report.degradations:
        note = "Images at medium severity or more, as the agent's own perceiver rates them."
        rows = _degradation_rows(report)
        charts.append(_change_chart("drops", "Degradations, before and after", rows, note))
    if report.metrics:
        note = "Means of the restored images, each on its own scale. Blue is neither good nor bad."
        rows = _metric_rows(report)
        charts.append(_change_chart("metrics", "Metrics, before and after", rows, note))
    return charts


def severity_pair(report: RestorationReport) -> list[Chart]:
    """Returns the severities before and after, on one scale."""
    if not report.severities_before:
        return []

    before = severity_chart(report.severities_before, name="before", title="Severities before")
    after = severity_chart(
        report.severities_after,
        severity_after,
        name="after",
        title="Severities after",
        when=", after restoring",
    )
    _share_range([before, after], "xaxis")
    return [before, after]


def distribution_pair(samples: SampleCollection, metric: Metric) -> list[Chart]:
    """Returns a metric's histograms before and after, over the images that were restored."""
    field_after = restored_field(metric.field)
    scale = Scale.of(samples, metric.field, field_after)
    if scale is None:
        return []

    charts = [
        _histogram(samples, metric, scale, metric.field, "before", GREY),
        _histogram(samples, metric, scale, field_after, "after", ORANGE),
    ]
    _share_range(charts, "yaxis")
    return charts


def _degradation_rows(report: RestorationReport) -> list[_ChangeRow]:
    return [
        _ChangeRow(
            name=words(kind),
            change=change,
            colour=_colour_of_count(change),
            pick=Pick.where(f"{words(kind)} before restoring", statistics.has_kind(kind)),
        )
        for kind, change in report.degradations.items()
    ]


def _colour_of_count(change: Change) -> str:
    if change.after == change.before:
        return BLUE
    return TEAL if change.after < change.before else RED


def _metric_rows(report: RestorationReport) -> list[_ChangeRow]:
    metrics = statistics.metrics_of(report.dataset)
    return [_metric_row(metrics[field], change) for field, change in report.metrics.items()]


def _metric_row(metric: Metric, change: Change) -> _ChangeRow:
    """Its pick is of the images whose value moved the way that the mean did."""
    has_fallen = change.after < change.before
    colour = BLUE
    if metric.is_judgement:
        colour = TEAL if has_fallen == metric.lower_is_better else RED

    comparison, verb = ("$lt", "fell") if has_fallen else ("$gt", "rose")
    has_moved = {comparison: [f"${restored_field(metric.field)}", f"${metric.field}"]}
    pick = Pick(f"{metric.name} {verb}", _IS_RESTORED | {"$expr": has_moved})
    scale = max(_FULL_SCALES.get(metric.field, 0), abs(change.before), abs(change.after))
    return _ChangeRow(metric.name, change, colour, pick, scale or 1)


def _change_chart(name: str, title: str, rows: list[_ChangeRow], note: str) -> Chart:
    """Each row has a grey bar for before, a coloured one for after, and both figures beside."""
    before = [row.change.before / row.scale for row in rows]
    after = [row.change.after / row.scale for row in rows]
    hints = [f"{row.name}: {row.change}" for row in rows]
    traces = [
        row_bars(before, GREY, hints, "before"),
        row_bars(after, [row.colour for row in rows], hints, "after"),
    ]

    figures = [
        {
            "text": str(row.change),
            "x": max(before[place], after[place], 0),
            "y": place,
            "xanchor": "left",
            "xshift": 4,
            "showarrow": False,
        }
        for place, row in enumerate(rows)
    ]
    lowest = min(*before, *after, 0)
    highest = max(*before, *after, 0)
    room = _ROOM_FOR_TEXT * ((highest - lowest) or 1)
    layout = {
        "barmode": "group",
        "annotations": figures,
        "xaxis": {"range": [lowest, highest + room], "visible": False},
        "yaxis": rows_of([row.name for row in rows]),
    }

    picks = [row.pick for row in rows]
    height = _ROW_HEIGHT * len(rows) + 16
    return Chart(name, title, traces, [picks, picks], layout, note, height)


def _histogram(
    samples: SampleCollection, metric: Metric, scale: Scale, field: str, when: str, colour: str
) -> Chart:
    has_both_values = {metric.field: FINITE, restored_field(metric.field): FINITE}
    distribution = statistics.distribution(samples, field, scale, among=has_both_values)
    trace, picks = histogram_bars(distribution, scale, field, f"{metric.name} {when}:", colour)
    (median,) = distribution.quantiles(0.5)

    y_axis = titled("Images", range=[0, 1.05 * max(distribution.histogram)])
    return Chart(
        name=f"metric_{when}",
        title=f"{metric.name.capitalize()} {when}",
        traces=[trace],
        picks=[[Pick(pick.label, _IS_RESTORED | pick.match) for pick in picks]],
        layout={"bargap": 0.06, "xaxis": titled(metric.name), "yaxis": y_axis},
        note=f"Median {median:.3g}.",
        height=190,
    )


def _share_range(charts: list[Chart], axis: str) -> None:
    widest = max(chart.layout[axis]["range"] for chart in charts)
    for chart in charts:
        chart.layout[axis]["range"] = widest
