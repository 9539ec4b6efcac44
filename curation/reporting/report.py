"""Writes the panels' charts as one HTML file."""

from dataclasses import dataclass
from datetime import date
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import jinja2
from fiftyone.core.collections import SampleCollection
from plotly.offline import get_plotlyjs
from pydantic import Field

from agenticvision import __version__
from agenticvision.core.access import allowed_path
from agenticvision.core.errors import AgenticVisionError
from agenticvision.core.files import write_atomically
from agenticvision.curation.quality import statistics
from agenticvision.curation.reporting.charts.chart import Chart
from agenticvision.curation.reporting.charts.overview import overview_charts
from agenticvision.curation.reporting.charts.quality import (
    breakdown_chart,
    judgement_histograms,
    severity_chart,
)
from agenticvision.curation.reporting.charts.restoration import (
    change_charts,
    distribution_pair,
    severity_pair,
)
from agenticvision.curation.reporting.describe import describe
from agenticvision.curation.restoration.report import report_on
from agenticvision.engine.effects import Effect
from agenticvision.engine.reports import Report, counted
from agenticvision.engine.step import step
from agenticvision.storage import database
from agenticvision.storage.aggregations import groupings
from agenticvision.storage.views import is_whole, require_samples, whole_samples

_MARK = '<meta name="generator" content="AgenticVision'


@dataclass
class WrittenReport(Report):
    path: str = ""

    def summary(self) -> list[str]:
        return [f"Wrote the report on {counted(self.processed, 'sample')} to {self.path}."]


@step("Write a report", effects=Effect.WRITES_FILES)
def report(
    samples: SampleCollection,
    dest: Annotated[
        Path, Field(title="File", description="An HTML file, or a folder to put it in")
    ],
) -> WrittenReport:
    """Writes the overview, quality and before-and-after charts as one HTML file that works offline.

    It holds no images, and no paths. It replaces an earlier report, but no other file.
    """
    samples, dest = whole_samples(samples), allowed_path(dest, writing=True)
    require_samples(samples)
    if dest.is_dir() or dest.suffix.lower() not in (".html", ".htm"):
        dest /= f"{database.dataset_of(samples).slug}.html"
    try:
        if dest.exists() and _MARK.encode() not in dest.read_bytes()[:500]:
            raise AgenticVisionError(f"{dest} exists, and is not a report; name another file.")
        write_atomically(dest, as_html(samples).encode())
    except OSError as error:
        raise AgenticVisionError(f"Cannot write {dest}: {error.strerror}.") from error
    return WrittenReport(database.dataset_of(samples), processed=len(samples), path=str(dest))


def as_html(samples: SampleCollection) -> str:
    described = describe(samples)
    restored = report_on(Report(described.dataset), samples)
    judged = statistics.judgements_of(samples)
    compared = [*change_charts(restored), *severity_pair(restored)]
    compared += [chart for each in judged for chart in distribution_pair(samples, each)]
    sections = {
        "Overview": overview_charts(described),
        "Quality": _quality_charts(samples),
        "Before and after restoring": compared,
    }
    template = (
        files("agenticvision.curation.reporting.charts").joinpath("report.html").read_text("utf-8")
    )
    return jinja2.Template(template, autoescape=True).render(
        described=described,
        restored=restored,
        is_whole=is_whole(samples),
        sections={k: [vars(c) | {"picks": None} for c in charts] for k, charts in sections.items()},
        today=date.today(),
        version=__version__,
        plotly=get_plotlyjs(),
    )


def _quality_charts(samples: SampleCollection) -> list[Chart]:
    charts = []
    if counts := statistics.current_severities(samples):
        charts += [severity_chart(counts), breakdown_chart(samples, next(iter(groupings(samples))))]
    return charts + judgement_histograms(samples)
