"""A PDF's pages as images."""

import math
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pypdfium2

from agenticvision.core.errors import Cause, UnreadableImageError, first_line
from agenticvision.vision.pixels import Pixels
from agenticvision.vision.read_failures import ReadFailure, suspected_damage, system_failure

_DOTS_PER_POINT = 200 / 72
_MAX_PIXELS = 25_000_000  # A larger page is drawn more coarsely.
_pdfium_lock = threading.Lock()  # PDFium is not thread-safe.


def page_count(path: Path) -> int:
    """Returns how many pages a PDF has."""
    with _opened(path) as document:
        return len(document)


def draw_page(path: Path, number: int) -> Pixels:
    """Draws a page at 200 dots per inch. Pages count from 1."""
    with _opened(path) as document:
        page = document[number - 1]
        largest_scale = math.sqrt(_MAX_PIXELS / math.prod(page.get_size()))
        bitmap = page.render(min(_DOTS_PER_POINT, largest_scale))
        return np.array(bitmap.to_pil().convert("RGB"))


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    """Opens a PDF, and turns failures while it is open into `UnreadableImageError`."""
    try:
        path.open("rb").close()  # pypdfium2 calls a path missing, whatever is wrong with it.
        with _pdfium_lock, closing(pypdfium2.PdfDocument(path)) as document:
            yield document
    except (OSError, MemoryError) as error:
        raise UnreadableImageError(*system_failure(error, path)) from error
    except pypdfium2.PdfiumError as error:
        raise UnreadableImageError(*_pdfium_failure(error, path)) from error


def _pdfium_failure(error: Any, path: Path) -> ReadFailure:
    reason = f"the PDF cannot be read ({first_line(error)})"
    match error.err_code:
        case pypdfium2.raw.FPDF_ERR_FORMAT:
            return suspected_damage(path, reason)
        case pypdfium2.raw.FPDF_ERR_FILE:
            return ReadFailure(reason, Cause.INACCESSIBLE)
        case pypdfium2.raw.FPDF_ERR_PASSWORD | pypdfium2.raw.FPDF_ERR_SECURITY:
            return ReadFailure(reason, Cause.UNUSABLE)
        case _:
            return ReadFailure(reason, Cause.FAILED)
