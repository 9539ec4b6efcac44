"""The restoration panel."""

from dataclasses import dataclass

from agenticvision.curation.quality.statistics import Metric, metrics_of
from agenticvision.curation.reporting.charts.chart import Chart, Pick, words
from agenticvision.curation.reporting.charts.restoration import (
    change_charts,
    distribution_pair,
    severity_pair,
)
from agenticvision.curation.restoration.report import OUTCOME, Batch, paired_metrics, report_on
from agenticvision.engine.reports import Report
from agenticvision.panels.request import Request
from agenticvision.storage.aggregations import equals
from agenticvision.storage.fields import TRACE_FIELD

_MOST_BATCHES = 30


@dataclass(frozen=True)
class OutcomeCount:
    count: int
    pick: Pick


@dataclass(frozen=True)
class BatchRow:
    """Images with the same degradations, and what became of them."""

    images: int
    treatments: str
    pick: Pick


@dataclass(frozen=True)
class RestorationFigures:
    outcomes: list[OutcomeCount]
    changes: list[Chart]
    severities: list[Chart]
    metrics: list[Metric]
    batches: list[BatchRow]


def figures(request: Request) -> RestorationFigures:
    report = report_on(Report(request.dataset), request.samples)
    metrics = metrics_of(request.dataset)
    return RestorationFigures(
        outcomes=[
            OutcomeCount(count, Pick.where(outcome, equals(OUTCOME, outcome)))
            for outcome, count in report.outcomes.items()
        ],
        changes=change_charts(report),
        severities=severity_pair(report),
        metrics=[metrics[name] for name in report.metrics],
        batches=[_row_for(batch) for batch in report.batches[:_MOST_BATCHES]],
    )


def distributions(request: Request, field: str) -> list[Chart]:
    samples = request.samples
    if field not in paired_metrics(samples):
        return []
    return distribution_pair(samples, metrics_of(samples)[field])


def _row_for(batch: Batch) -> BatchRow:
    label = ", ".join(map(words, batch.degradations))
    pick = Pick(label, {f"{TRACE_FIELD}.batch": "+".join(batch.degradations)})
    return BatchRow(batch.images, batch.treatments_in_words, pick)
