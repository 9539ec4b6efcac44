"""Shows in the ingest form how many images a source will give, before any work starts."""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from time import monotonic
from typing import Any
from urllib.parse import quote

from fiftyone.operators import types

from agenticvision.core.errors import AgenticVisionError
from agenticvision.curation.ingestion.report import IngestPreview
from agenticvision.curation.steps.ingest import preview_ingest

_PATIENCE = 2  # Seconds. Forms are resolved on the server's event loop, which must not stall.
_FRESH_FOR = 120
_LINES = 6
_counter = ThreadPoolExecutor(1)


def add_preview(form: types.Object, arguments: dict[str, Any]) -> None:
    if not (source := arguments.get("source")):
        return
    period = int(monotonic() // _FRESH_FOR)
    counting = _counting(source, arguments.get("fps", 1), tuple(arguments.get("rates", ())), period)
    try:
        preview = counting.result(_PATIENCE)
    except TimeoutError:
        form.view(
            "preview", types.Notice(label="Still counting; change any field to see the result.")
        )
        return
    except AgenticVisionError as error:
        form.view("preview", types.Warning(label=str(error)))
        return
    headline, *details = str(preview).splitlines()
    form.view("preview", types.Notice(label=headline, description="; ".join(details[:_LINES])))
    for number, video in enumerate(each for each in preview.videos if each.pictures):
        row = form.h_stack(f"pictures{number}")
        for place, path in enumerate(video.pictures):
            address = f"/media?filepath={quote(path)}"
            row.str(f"picture{place}", view=types.ImageView(width="120px"), default=address)


@lru_cache(maxsize=16)
def _counting(source: str, fps: float, rates: Any, period: int) -> Future[IngestPreview]:
    given: Any = list(rates) or None
    return _counter.submit(preview_ingest, Path(source), fps, given)
