"""The overview panel."""

from agenticvision.curation.reporting.charts.overview import overview_charts
from agenticvision.curation.reporting.describe import describe
from agenticvision.curation.reporting.label_statistics import label_fields
from agenticvision.panels.request import Request
from agenticvision.storage.database import Document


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
