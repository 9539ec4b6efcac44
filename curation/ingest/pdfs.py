"""PDFs, as a sample for each page."""

from collections.abc import Iterator
from pathlib import Path

import fiftyone as fo

from agenticvision.core.errors import SampleError
from agenticvision.core.files import file_hash
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.writer import Intake, require_storable
from agenticvision.engine.progress import progress_bar
from agenticvision.storage.media import origins_in
from agenticvision.storage.sample_state import fingerprint
from agenticvision.vision.pdf import draw_page, page_count


def add_pages(intake: Intake, delivery: Delivery) -> None:
    held = origins_in(intake.dataset) if delivery.documents else set()
    with progress_bar("Reading PDFs", len(delivery.documents), "file") as advance:
        for path in delivery.documents:
            intake.add(_pages(intake, path, delivery.splits.get(path), held))
            advance()


def _pages(intake: Intake, path: Path, split: str | None, held: set[str]) -> Iterator[fo.Sample]:
    try:
        require_storable(path)
        count, key = page_count(path), file_hash(path)
        for page in range(1, count + 1):
            if (origin := fingerprint(key, page)) in held:
                intake.report.unchanged += 1
            else:
                held.add(origin)
                pixels = draw_page(path, page)
                yield intake.cut_out(pixels, origin, split, pdf_filepath=str(path), page=page)
    except SampleError as error:
        intake.skip(path, error)
