"""Charts of what restoring changed."""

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
from agenticvision.storage.fields import RESTORED_FIELD

_RESTORED = {RESTORED_FIELD: {"$ne": None}}


def change_charts(report: RestorationReport) -> list[Chart]:
    charts = []
    if kinds := {words(kind): change for kind, change in report.degradations.items()}:
        picks = [
            Pick.where(f"{words(kind)} before restoring", statistics.has_kind(kind))
            for kind in report.degradations
        ]
        colours = [TEAL if change.after <= change.before else RED for change in kinds.values()]
        note = "Images at medium severity or more, as the agent's own perceiver rates them."
        charts.append(_changes("drops", "Change in each degradation", kinds, colours, picks, note))
    if report.metrics:
        known = statistics.metrics_of(report.dataset)
        metrics = {known[field]: change for field, change in report.metrics.items()}
        colours = [_colour(metric, change) for metric, change in metrics.items()]
        picks = [_risen_or_fallen(metric, change) for metric, change in metrics.items()]
        named = {metric.name: change for metric, change in metrics.items()}
        note = "Means over the restored images. Grey measures are neither good nor bad."
        charts.append(_changes("metrics", "Change in each metric", named, colours, picks, note))
    return charts


def _colour(metric: Metric, change: Change) -> str:
    if not metric.is_judgement:
        return GREY
    return TEAL if (change.after < change.before) == metric.lower_is_better else RED


def _risen_or_fallen(metric: Metric, change: Change) -> Pick:
    test, verb = ("$lt", "fell") if change.after < change.before else ("$gt", "rose")
    moved = {test: [f"$restored_{metric.field}", f"${metric.field}"]}
    return Pick(f"{metric.name} {verb}", _RESTORED | {"$expr": moved})


def _changes(
    name: str,
    title: str,
    changes: dict[str, Change],
    colours: list[str],
    picks: list[Pick],
    note: str,
) -> Chart:
    shares = [0 - (change.drop or 0) for change in changes.values()]
    bars = row_bars(shares, colours, [f"{key}: {change}" for key, change in changes.items()])
    bars["text"] = [
        f"0 → {change.after:.3g}" if change.drop is None else f"{share:+.0f}%".replace("+0%", "0%")
        for share, change in zip(shares, changes.values(), strict=True)
    ]
    bars |= {"textposition": "outside", "cliponaxis": False}
    low, high = min(*shares, 0), max(*shares, 0)
    room = 0.25 * (high - low or 100)
    across = {"range": [low - room * (low < 0), high + room], "ticksuffix": "%", "zeroline": True}
    layout = {"yaxis": rows_of(list(changes)), "xaxis": across}
    return Chart(name, title, [bars], [picks], layout, note, height_for(len(changes)) - 20)


def severity_pair(report: RestorationReport) -> list[Chart]:
    if not report.severities_before:
        return []
    before = severity_chart(report.severities_before, name="before", title="Severities before")
    after = severity_chart(
        report.severities_after, severity_after, "after", "Severities after", ", after restoring"
    )
    _share_range([before, after], "xaxis")
    return [before, after]


def distribution_pair(samples: SampleCollection, metric: Metric) -> list[Chart]:
    fields = {"before": metric.field, "after": f"restored_{metric.field}"}
    if not (scale := Scale.of(samples, *fields.values())):
        return []
    charts, both = [], dict.fromkeys(fields.values(), FINITE)
    for (when, field), colour in zip(fields.items(), (GREY, ORANGE), strict=True):
        (spread,) = statistics.distributions(samples, field, scale, among=both).values()
        trace, picks = histogram_bars(spread, scale, field, f"{metric.name} {when}:", colour)
        picks = [Pick(each.label, _RESTORED | each.match) for each in picks]
        up = titled("Images", range=[0, 1.05 * max(spread.histogram)])
        layout = {"bargap": 0.06, "xaxis": titled(metric.name), "yaxis": up}
        title, note = (
            f"{metric.name.capitalize()} {when}",
            f"Median {spread.quantiles(0.5)[0]:.3g}.",
        )
        charts.append(Chart(f"metric_{when}", title, [trace], [picks], layout, note, 190))
    _share_range(charts, "yaxis")
    return charts


def _share_range(charts: list[Chart], axis: str) -> None:
    widest = max(chart.layout[axis]["range"] for chart in charts)
    for chart in charts:
        chart.layout[axis]["range"] = widest
