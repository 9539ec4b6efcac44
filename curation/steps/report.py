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
from agenticvision.curation import database
from agenticvision.curation.charts.chart import Chart
from agenticvision.curation.charts.overview import overview_charts
from agenticvision.curation.charts.quality import (
    breakdown_chart,
    judgement_histograms,
    severity_chart,
)
from agenticvision.curation.charts.restoration import (
    change_charts,
    distribution_pair,
    severity_pair,
)
from agenticvision.curation.figures import quality
from agenticvision.curation.figures.counting import groupings
from agenticvision.curation.reports import Report, counted
from agenticvision.curation.restoration.report import report_on
from agenticvision.curation.step import step
from agenticvision.curation.steps.describe import describe

_MARK = '<meta name="generator" content="AgenticVision'


@dataclass
class WrittenReport(Report):
    path: str = ""

    def summary(self) -> list[str]:
        return [f"Wrote the report on {counted(self.processed, 'sample')} to {self.path}."]


@step("Write a report", writes=False)
def report(
    samples: SampleCollection,
    dest: Annotated[
        Path, Field(title="File", description="An HTML file, or a folder to put it in")
    ],
) -> WrittenReport:
    """Writes the overview, quality and before-and-after charts as one HTML file that works offline.

    It holds no images, and no paths. It replaces an earlier report, but no other file.
    """
    samples, dest = database.whole_samples(samples), allowed_path(dest, writing=True)
    database.require_samples(samples)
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
    judged = quality.judgements_of(samples)
    compared = [*change_charts(restored), *severity_pair(restored)]
    compared += [chart for each in judged for chart in distribution_pair(samples, each)]
    sections = {
        "Overview": overview_charts(described),
        "Quality": _quality_charts(samples),
        "Before and after restoring": compared,
    }
    template = files("agenticvision.curation.charts").joinpath("report.html").read_text("utf-8")
    return jinja2.Template(template, autoescape=True).render(
        described=described,
        restored=restored,
        is_whole=database.is_whole(samples),
        sections={k: [vars(c) | {"picks": None} for c in charts] for k, charts in sections.items()},
        today=date.today(),
        version=__version__,
        plotly=get_plotlyjs(),
    )


def _quality_charts(samples: SampleCollection) -> list[Chart]:
    charts = []
    if counts := quality.current_severities(samples):
        charts += [severity_chart(counts), breakdown_chart(samples, next(iter(groupings(samples))))]
    return charts + judgement_histograms(samples)
