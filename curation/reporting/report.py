"""Writes the panels' charts as one HTML file."""

from dataclasses import dataclass, replace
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
from agenticvision.core.errors import ConflictError, StorageError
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
from agenticvision.curation.reporting.charts.video import stretches_chart
from agenticvision.curation.reporting.describe import describe
from agenticvision.curation.restoration.report import RestorationReport, report_on
from agenticvision.engine.effects import Effect
from agenticvision.engine.footage import Footage
from agenticvision.engine.reports import Report, counted
from agenticvision.engine.step import step
from agenticvision.storage.aggregations import groupings
from agenticvision.storage.database import dataset_of
from agenticvision.storage.names import file_stem
from agenticvision.storage.views import (
    count_samples,
    is_whole,
    noun_of,
    require_samples,
    whole_samples,
)

_GENERATOR_TAG = b'<meta name="generator" content="AgenticVision'
_HEAD_BYTES = 500


@dataclass
class WrittenReport(Report):
    """Where `report` wrote. `processed` is the number of samples that the file describes.

    Attributes:
        path: The HTML file.
    """

    path: str = ""

    def summary(self) -> list[str]:
        return [f"Wrote the report on {counted(self.processed, 'sample')} to {self.path}."]


@step("Write a report", effects=Effect.WRITES_FILES, footage=Footage.ANY)
def report(
    samples: SampleCollection,
    dest: Annotated[
        Path, Field(title="File", description="An HTML file, or a folder to put it in")
    ],
) -> WrittenReport:
    """Writes the overview, quality and before-and-after charts as one HTML file that works offline.

    It holds no images, and no paths. It replaces an earlier report, but no other file.

    Args:
        samples: The dataset or view to report on.

    Returns:
        The path of the file.

    Raises:
        ConflictError: If `dest` is a file that is not one of our reports.
        StorageError: If the file cannot be written.

    Example:
        written = agv.report(dataset, "report.html")
        print(written.path)
    """
    dataset = dataset_of(samples)
    require_samples(samples)

    path = allowed_path(dest, writing=True)
    if path.is_dir() or path.suffix.lower() not in (".html", ".htm"):
        path /= f"{file_stem(dataset)}.html"

    try:
        if path.exists() and not _is_report(path):
            raise ConflictError(f"{path} exists, and is not a report; name another file.")
        write_atomically(path, _as_html(samples).encode())
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror}.") from error
    return WrittenReport(dataset, processed=count_samples(whole_samples(samples)), path=str(path))


def _is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return _GENERATOR_TAG in file.read(_HEAD_BYTES)


def _as_html(shown: SampleCollection) -> str:
    description = describe(shown)
    samples = whole_samples(shown)
    stretches = description.video.stretches if description.video else {}
    restoration = report_on(Report(description.dataset), samples)
    sections = {
        "Overview": overview_charts(description),
        "Quality": _quality_charts(samples) + ([stretches_chart(stretches)] if stretches else []),
        "Before and after restoring": _restoration_charts(samples, restoration),
    }

    # Nothing can be picked without the App, and a pick may name a file.
    drawn_sections = {
        title: [vars(replace(chart, picks=())) for chart in charts]
        for title, charts in sections.items()
    }
    template = files("agenticvision.curation.reporting.charts") / "report.html"
    return jinja2.Template(template.read_text("utf-8"), autoescape=True).render(
        described=description,
        restored=restoration,
        is_whole=is_whole(samples),
        sections=drawn_sections,
        today=date.today(),
        version=__version__,
        plotly=get_plotlyjs(),
    )


def _quality_charts(samples: SampleCollection) -> list[Chart]:
    charts = []
    counts = statistics.current_severities(samples)
    if counts:
        first_grouping = next(iter(groupings(samples)))
        charts.append(severity_chart(counts, noun=noun_of(samples)))
        charts.append(breakdown_chart(samples, first_grouping))
    return charts + judgement_histograms(samples)


def _restoration_charts(samples: SampleCollection, restoration: RestorationReport) -> list[Chart]:
    charts = [*change_charts(restoration), *severity_pair(restoration)]
    for metric in statistics.judgements_of(samples):
        charts += distribution_pair(samples, metric)
    return charts
