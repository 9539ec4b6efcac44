"""The overview panel."""

from dataclasses import dataclass

from agenticvision.curation.reporting.charts.chart import Chart
from agenticvision.curation.reporting.charts.overview import overview_charts
from agenticvision.curation.reporting.concerns import Concern
from agenticvision.curation.reporting.describe import describe
from agenticvision.curation.reporting.footage import VideoFigures, frame_label_fields
from agenticvision.curation.reporting.label_statistics import label_fields
from agenticvision.curation.reporting.standing import Stage, standing
from agenticvision.engine.reports import length_in_words
from agenticvision.panels.request import Request


@dataclass(frozen=True)
class Overview:
    """A view's counts, with the labels of `field`, which is one of `fields`.

    Attributes:
        video: What only videos have. `length` is their seconds in words.
    """

    fields: list[str]
    field: str | None
    samples: int
    labels: int
    classes: int
    attention: list[Concern]
    charts: list[Chart]
    video: VideoFigures | None
    length: str


def figures(request: Request, field: str | None = None) -> Overview:
    fields = [*frame_label_fields(request.view), *label_fields(request.samples)]
    description = describe(request.view, field if field in fields else None)
    return Overview(
        fields=fields,
        field=description.label_field,
        samples=description.samples,
        labels=description.labels,
        classes=len(description.classes),
        attention=description.attention,
        charts=overview_charts(description),
        video=description.video,
        length=length_in_words(description.video.seconds) if description.video else "",
    )


def stages(request: Request, field: str | None = None) -> list[Stage]:
    """They are of the whole dataset, whatever the grid shows. Videos are not trained on."""
    dataset = request.dataset
    return standing(dataset, field) if dataset.media_type == "image" else []
