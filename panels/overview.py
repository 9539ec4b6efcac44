"""The overview panel."""

from agenticvision.curation.charts.overview import overview_charts
from agenticvision.curation.database import Document
from agenticvision.curation.figures.labels import label_fields
from agenticvision.curation.steps.describe import describe
from agenticvision.panels.request import Request


def figures(request: Request, field: str | None = None) -> Document:
    fields = label_fields(samples := request.samples)
    described = describe(samples, field if field in fields else None)
    return {
        "fields": fields,
        "field": described.label_field,
        "samples": described.samples,
        "labels": described.labels,
        "classes": len(described.classes),
        "attention": described.attention,
        "charts": overview_charts(described),
    }
