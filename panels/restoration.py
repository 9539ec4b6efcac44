"""The restoration panel."""

from agenticvision.curation.quality.statistics import metrics_of
from agenticvision.curation.reporting.charts.chart import Chart, Pick, words
from agenticvision.curation.reporting.charts.restoration import (
    change_charts,
    distribution_pair,
    severity_pair,
)
from agenticvision.curation.restoration.report import OUTCOME, paired_metrics, report_on
from agenticvision.engine.reports import Report
from agenticvision.panels.request import Request
from agenticvision.storage.aggregations import equals
from agenticvision.storage.database import Document
from agenticvision.storage.fields import TRACE_FIELD

_MOST_BATCHES = 30


def figures(request: Request) -> Document:
    report, metrics = (
        report_on(Report(request.dataset), request.samples),
        metrics_of(request.dataset),
    )
    outcomes = [
        {"count": count, "pick": Pick.where(name, equals(OUTCOME, name))}
        for name, count in report.outcomes.items()
    ]
    batches = [
        vars(batch)
        | {
            "pick": Pick(
                ", ".join(map(words, batch.degradations)),
                {f"{TRACE_FIELD}.batch": "+".join(batch.degradations)},
            )
        }
        for batch in report.batches[:_MOST_BATCHES]
    ]
    return {
        "outcomes": outcomes,
        "changes": change_charts(report),
        "severities": severity_pair(report),
        "metrics": [metrics[name] for name in report.metrics],
        "batches": batches,
    }


def distributions(request: Request, field: str) -> list[Chart]:
    if field not in paired_metrics(samples := request.samples):
        return []
    return distribution_pair(samples, metrics_of(samples)[field])
