"""Charts of what restoring changed."""

from typing import NamedTuple

from fiftyone.core.collections import SampleCollection

from agenticvision.curation.quality import statistics
from agenticvision.curation.quality.statistics import Metric, Scale
from agenticvision.curation.reporting.charts.chart import (
    GREY,
    ORANGE,
    RED,
    TEAL,
    Chart,
    Pick,
    height_for,
    row_bars,
    rows_of,
    titled,
    words,
)
from agenticvision.curation.reporting.charts.quality import histogram_bars, severity_chart
from agenticvision.curation.restoration.report import Change, RestorationReport, severity_after
from agenticvision.storage.aggregations import FINITE
from agenticvision.storage.fields import RESTORED_FIELD, restored_field

_IS_RESTORED = {RESTORED_FIELD: {"$ne": None}}
_ROOM_FOR_TEXT = 0.25  # The share of the bars' span that is left free for the figures beside them.


class _ChangeBar(NamedTuple):
    name: str
    change: Change
    colour: str
    pick: Pick


def change_charts(report: RestorationReport) -> list[Chart]:
    """Returns a chart of the change in each degradation, and one of that in each metric."""
    charts = []
    if report.degradations:
        note = "Images at medium severity or more, as the agent's own perceiver rates them."
        bars = _degradation_bars(report)
        charts.append(_change_chart("drops", "Change in each degradation", bars, note))
    if report.metrics:
        note = "Means over the restored images. Grey measures are neither good nor bad."
        charts.append(_change_chart("metrics", "Change in each metric", _metric_bars(report), note))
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


def _degradation_bars(report: RestorationReport) -> list[_ChangeBar]:
    return [
        _ChangeBar(
            name=words(kind),
            change=change,
            colour=TEAL if change.after <= change.before else RED,
            pick=Pick.where(f"{words(kind)} before restoring", statistics.has_kind(kind)),
        )
        for kind, change in report.degradations.items()
    ]


def _metric_bars(report: RestorationReport) -> list[_ChangeBar]:
    metrics = statistics.metrics_of(report.dataset)
    return [_metric_bar(metrics[field], change) for field, change in report.metrics.items()]


def _metric_bar(metric: Metric, change: Change) -> _ChangeBar:
    """Its pick is of the images whose value moved the way that the mean did."""
    has_fallen = change.after < change.before
    colour = GREY
    if metric.is_judgement:
        colour = TEAL if has_fallen == metric.lower_is_better else RED

    comparison, verb = ("$lt", "fell") if has_fallen else ("$gt", "rose")
    has_moved = {comparison: [f"${restored_field(metric.field)}", f"${metric.field}"]}
    pick = Pick(f"{metric.name} {verb}", _IS_RESTORED | {"$expr": has_moved})
    return _ChangeBar(metric.name, change, colour, pick)


def _change_chart(name: str, title: str, bars: list[_ChangeBar], note: str) -> Chart:
    rises = [bar.change.rise for bar in bars]
    hints = [f"{bar.name}: {bar.change}" for bar in bars]
    trace = {
        **row_bars(rises, [bar.colour for bar in bars], hints),
        "text": [_bar_text(bar.change) for bar in bars],
        "textposition": "outside",
        "cliponaxis": False,
    }

    lowest = min(*rises, 0)
    highest = max(*rises, 0)
    room = _ROOM_FOR_TEXT * ((highest - lowest) or 100)
    left_end = lowest - room if lowest < 0 else 0
    layout = {
        "xaxis": {"range": [left_end, highest + room], "ticksuffix": "%", "zeroline": True},
        "yaxis": rows_of([bar.name for bar in bars]),
    }

    picks = [bar.pick for bar in bars]
    height = height_for(len(bars)) - 20  # Its axis has no title.
    return Chart(name, title, [trace], [picks], layout, note, height)


def _bar_text(change: Change) -> str:
    if change.drop is None:
        return f"0 → {change.after:.3g}"
    return f"{change.rise:+.0f}%" if round(change.rise) else "0%"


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
