"""Shows in the ingest form how many images a source will give, before any work starts."""

import os
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any
from urllib.parse import quote

from fiftyone.operators import types

from agenticvision.core.access import allowed_path
from agenticvision.core.errors import AgenticVisionError
from agenticvision.curation.ingest.ingest import preview_ingest
from agenticvision.curation.ingest.report import IngestPreview
from agenticvision.operators.text import as_is

_PATIENCE = 2  # Seconds. Forms are resolved on the server's event loop, which must not stall.
_FRESH_FOR = 120
_LINES = 6


@dataclass(frozen=True)
class _Request:
    source: str
    fps: float
    rates: Any
    period: int


class _Previewer:
    """Works only on the latest request: each keystroke makes one, and the first is often for /."""

    def __init__(self) -> None:
        self._workers = ThreadPoolExecutor(4)
        self._request: _Request | None = None
        self._jobs: list[Future[IngestPreview]] = []

    def best_so_far(self, request: _Request) -> IngestPreview | None:
        """Pictures take far longer than numbers, so the numbers may come without them."""
        if request != self._request:
            self._request = request
            self._jobs = [self._workers.submit(self._run, request, each) for each in (True, False)]
        wait(self._jobs, _PATIENCE)
        return next((job.result() for job in self._jobs if job.done()), None)

    def _run(self, request: _Request, pictures: bool) -> IngestPreview:
        source = allowed_path(Path(request.source))
        if any(request is not self._request for _ in os.walk(source)):
            raise CancelledError
        return preview_ingest(source, request.fps, request.rates, pictures)


_previewer = _Previewer()


def add_preview(form: types.Object, arguments: dict[str, Any]) -> None:
    if not (source := arguments.get("source")):
        return
    period = int(monotonic() // _FRESH_FOR)
    try:
        request = _Request(source, arguments.get("fps", 1), arguments.get("rates"), period)
        preview = _previewer.best_so_far(request)
    except AgenticVisionError as error:
        form.view("preview", types.Warning(label=as_is(str(error))))
        return
    if preview is None:
        waiting = "Still counting; change the batch name or the tags to see the result."
        form.view("preview", types.Notice(label=waiting))
        return
    headline, *details = str(preview).splitlines()
    form.view(
        "preview", types.Notice(label=headline, description=as_is("; ".join(details[:_LINES])))
    )
    for number, video in enumerate(each for each in preview.videos if each.pictures):
        row = form.h_stack(f"pictures{number}")
        for path in dict.fromkeys(video.pictures):
            # Named by content, since the App keeps the first default that a name had.
            address = f"/media?filepath={quote(path)}"
            row.str(Path(path).stem, view=types.ImageView(width="120px"), default=address)
