"""A PDF's pages as images."""

import math
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pypdfium2

from agenticvision.core.errors import UnreadableImageError, first_line
from agenticvision.vision.pixels import Pixels

_DOTS_PER_POINT = 200 / 72
_MAX_PIXELS = 25_000_000  # A larger page is drawn more coarsely.
_one_at_a_time = threading.Lock()  # PDFium is not thread-safe.


def page_count(path: Path) -> int:
    with _opened(path) as document:
        return len(document)


def draw_page(path: Path, number: int) -> Pixels:
    """Pages count from 1."""
    with _opened(path) as document:
        page = document[number - 1]
        scale = min(_DOTS_PER_POINT, math.sqrt(_MAX_PIXELS / math.prod(page.get_size())))
        return np.array(page.render(scale).to_pil().convert("RGB"))


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with _one_at_a_time, closing(pypdfium2.PdfDocument(path)) as document:
            yield document
    except (pypdfium2.PdfiumError, OSError) as error:
        raise UnreadableImageError(f"the PDF cannot be read ({first_line(error)})") from error
