"""The quality panel."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import ConflictError, unknown_name
from agenticvision.curation.quality import statistics
from agenticvision.curation.reporting.charts import quality as charts
from agenticvision.curation.reporting.charts.chart import Chart, Pick
from agenticvision.panels.request import Request
from agenticvision.panels.tagging import start_tagging
from agenticvision.storage.aggregations import FINITE, groupings, run_concurrently
from agenticvision.storage.database import Document
from agenticvision.storage.views import count_samples, noun_of

PlotKind = Literal["histogram", "box", "violin", "scatter"]

_WORST_SHOWN = 10


@dataclass(frozen=True)
class Degradations:
    """How many images are `rated`, their severities, and the ways to break them down."""

    rated: int
    chart: Chart | None
    groupings: list[str]


@dataclass(frozen=True)
class Scores:
    """One metric's chart and worst images.

    Attributes:
        against: The field on the other axis of a scatter plot.
        by: The grouping of a box or violin plot.
        scale: None if no image in the view has this metric.
    """

    metrics: list[statistics.Metric]
    metric: statistics.Metric
    against: str
    by: str
    scale: statistics.Scale | None
    chart: Chart | None
    worst: list[Document]


def degradations(request: Request) -> Degradations:
    samples = request.samples
    counts = statistics.current_severities(samples)
    return Degradations(
        rated=max(map(sum, counts.values()), default=0),
        chart=charts.severity_chart(counts, noun=noun_of(samples)) if counts else None,
        groupings=list(groupings(samples)),
    )


def breakdown(request: Request, by: str | None = None) -> Chart | None:
    samples = request.samples
    if not statistics.rated_kinds(samples):
        return None
    return charts.breakdown_chart(samples, _grouping(request, by))


def metric(
    request: Request,
    field: str | None = None,
    plot: PlotKind = "histogram",
    against: str | None = None,
    by: str | None = None,
) -> Scores | None:
    """A choice that these samples do not have falls back to the first that they do."""
    samples = request.samples
    metrics = list(statistics.metrics_of(samples).values())
    if not metrics:
        return None

    chosen = _named_or_first(metrics, field)
    others = [other for other in metrics if other != chosen]
    compared = _named_or_first(others or metrics, against)
    grouping = _grouping(request, by)
    scale, worst = run_concurrently(
        partial(statistics.Scale.of, samples, chosen.field),
        partial(statistics.worst_images, samples, chosen, _WORST_SHOWN),
    )

    if scale is None:
        chart = None
    elif plot == "scatter":
        chart = charts.scatter_chart(samples, chosen, compared)
    elif plot == "histogram":
        chart = charts.histogram_chart(samples, chosen, scale)
    else:
        chart = charts.box_chart(samples, chosen, scale, grouping, violins=plot == "violin")
    return Scores(metrics, chosen, compared.field, grouping, scale, chart, worst)


def past_threshold(request: Request, field: str | None = None, threshold: float = 0) -> int | None:
    """Counts the images that are worse than `threshold`, once one has been chosen."""
    return count_samples(_worse_than(request, field, threshold)) if field else None


def tag_past_threshold(request: Request, field: str, threshold: float, tag: str, count: int) -> str:
    """`count` is the number on the button that was pressed."""
    worse = _worse_than(request, field, threshold)
    current = count_samples(worse)
    if current != count:
        raise ConflictError(
            f"The images have changed: {current:,} are past the threshold now, not {count:,}. "
            "Nothing was tagged."
        )
    return start_tagging(request, worse, tag)


def threshold_pick(request: Request, field: str, threshold: float) -> Pick:
    metrics = statistics.metrics_of(request.dataset)
    if field not in metrics:
        raise unknown_name("metric", field, metrics)

    chosen = metrics[field]
    comparison, side = ("$gt", "over") if chosen.lower_is_better else ("$lt", "under")
    return Pick(f"{chosen.name} {side} {threshold:.3g}", {field: {comparison: threshold}})


def _worse_than(request: Request, field: str, threshold: float) -> SampleCollection:
    pick = threshold_pick(request, field, threshold)
    return request.samples.match({field: FINITE}).match(pick.match)


def _named_or_first(metrics: list[statistics.Metric], field: str | None) -> statistics.Metric:
    return next((named for named in metrics if named.field == field), metrics[0])


def _grouping(request: Request, by: str | None) -> str:
    offered = list(groupings(request.dataset))
    return by if by in offered else offered[0]
