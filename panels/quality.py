"""The quality panel."""

from functools import partial
from typing import Literal

from agenticvision.core.errors import AgenticVisionError
from agenticvision.curation.quality import statistics
from agenticvision.curation.reporting.charts import quality as charts
from agenticvision.curation.reporting.charts.chart import Chart, Pick
from agenticvision.panels.request import Request
from agenticvision.storage.aggregations import FINITE, groupings, run_concurrently
from agenticvision.storage.database import Document

_WORST = 10


def degradations(request: Request) -> Document:
    counts = statistics.current_severities(samples := request.samples)
    return {
        "rated": max(map(sum, counts.values()), default=0),
        "chart": charts.severity_chart(counts) if counts else None,
        "groupings": list(groupings(samples)),
    }


def breakdown(request: Request, by: str | None = None) -> Chart | None:
    if not statistics.rated_kinds(samples := request.samples):
        return None
    return charts.breakdown_chart(samples, _grouping(request, by))


def metric(
    request: Request,
    field: str | None = None,
    plot: Literal["histogram", "box", "violin", "scatter"] = "histogram",
    against: str | None = None,
    by: str | None = None,
) -> Document | None:
    """Choices that these samples do not have fall back to the first that they do."""
    if not (metrics := statistics.metrics_of(samples := request.samples)):
        return None
    chosen, by = metrics.get(field or "") or next(iter(metrics.values())), _grouping(request, by)
    others = [each for each in metrics.values() if each != chosen] or [chosen]
    other = next((each for each in others if each.field == against), others[0])
    scale, worst = run_concurrently(
        partial(statistics.Scale.of, samples, chosen.field),
        partial(statistics.worst_images, samples, chosen, _WORST),
    )
    if scale is None:
        chart = None
    elif plot == "scatter":
        chart = charts.scatter_chart(samples, chosen, other)
    elif plot == "histogram":
        chart = charts.histogram_chart(samples, chosen, scale)
    else:
        chart = charts.box_chart(samples, chosen, scale, by, violins=plot == "violin")
    answer = {"metrics": list(metrics.values()), "metric": chosen, "against": other.field, "by": by}
    return answer | {"scale": scale, "chart": chart, "worst": worst}


def past_threshold(
    request: Request, field: str, threshold: float, tag: str | None = None
) -> Document:
    """Counts the images that are worse than `threshold`, and tags them if asked to."""
    chosen = statistics.metrics_of(samples := request.samples)[field]
    test, side = ("$gt", "over") if chosen.lower_is_better else ("$lt", "under")
    pick = Pick(f"{chosen.name} {side} {threshold:.3g}", {field: {test: threshold}})
    count = len(worse := samples.match({field: FINITE}).match(pick.match))
    if tag is not None:
        if not tag.strip():
            raise AgenticVisionError("The tag needs a name.")
        worse.tag_samples(tag.strip())
    return {"count": count, "pick": pick}


def _grouping(request: Request, by: str | None) -> str:
    offered = groupings(request.dataset)
    return by if by and by in offered else next(iter(offered))
