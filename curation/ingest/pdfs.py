"""Adds PDFs, as a sample for each page."""

from collections.abc import Iterator
from pathlib import Path

import fiftyone as fo

from agenticvision.core.errors import SampleError
from agenticvision.curation.ingest.capture.record import Reading
from agenticvision.curation.ingest.holdings import PAGES
from agenticvision.curation.ingest.intake import Intake, require_storable
from agenticvision.curation.ingest.parts import Parts
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.engine.progress import progress_bar
from agenticvision.storage.fields import Role
from agenticvision.vision.pdf import draw_page, page_count

_PAGE_SCHEMA = {
    PAGES.file_field: fo.StringField(description="The PDF that the page is from"),
    PAGES.position_field: fo.IntField(description="The number of the page, from 1"),
}


def add_pages(intake: Intake, delivery: Delivery) -> None:
    """Adds the pages that the dataset lacks, and follows the PDFs that have moved."""
    if not delivery.documents:
        return
    parts = Parts(intake, PAGES)
    parts.follow_moves(delivery.documents)
    parts.correct_held(delivery.documents)

    with progress_bar("Reading PDFs", len(delivery.documents), "file") as advance:
        for path in delivery.documents:
            intake.add(_new_pages(intake, parts, path, delivery.splits.get(path)))
            advance()


def _new_pages(intake: Intake, parts: Parts, path: Path, split: str | None) -> Iterator[fo.Sample]:
    try:
        require_storable(path)
        pages = range(1, page_count(path) + 1)
        intake.edit.declare(_PAGE_SCHEMA, Role.SOURCE)
        capture = intake.captures.of(path, Reading())
        for page in pages:
            if parts.is_wanted(path, page):
                yield from parts.cut_out(draw_page(path, page), path, page, split, capture)
    except SampleError as error:
        intake.skip(path, error)
