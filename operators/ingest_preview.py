"""Shows in the ingest form what a source will give, and its cameras and times, before any work."""

import os
from collections.abc import Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any
from urllib.parse import quote

from fiftyone.operators import types

from agenticvision.core.access import allowed_path
from agenticvision.core.errors import AgenticVisionError
from agenticvision.curation.ingest.capture.summary import CaptureSummary
from agenticvision.curation.ingest.ingest import preview_ingest
from agenticvision.curation.ingest.report import IngestPreview
from agenticvision.operators.text import escape_markdown

_SECONDS_TO_WAIT = 2  # Forms are resolved on the server's event loop, which must not stall.
_SECONDS_FRESH = 120
_DETAILS_SHOWN = 6


@dataclass(frozen=True)
class _PreviewRequest:
    """The form's values. `period` changes as time passes, so that an old preview is made anew."""

    source: str
    options: dict[str, Any]
    period: int


class _Previewer:
    """Works only on the latest request: each keystroke makes one, and the first is often for /."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(4)
        self._latest: _PreviewRequest | None = None
        self._futures: list[Future[IngestPreview]] = []

    def best_so_far(self, request: _PreviewRequest) -> IngestPreview | None:
        """Pictures take far longer than numbers, so the numbers may come without them."""
        if request != self._latest:
            self._latest = request
            self._futures = [
                self._threads.submit(self._preview, request, pictures=True),
                self._threads.submit(self._preview, request, pictures=False),
            ]
        wait(self._futures, _SECONDS_TO_WAIT)
        return next((future.result() for future in self._futures if future.done()), None)

    def _preview(self, request: _PreviewRequest, pictures: bool) -> IngestPreview:
        source = allowed_path(Path(request.source))
        # Unlike the preview's own walk, this one can be given up when the user types on.
        for _ in os.walk(source):
            if request is not self._latest:
                raise CancelledError
        return preview_ingest(source, pictures=pictures, **request.options)


_previewer = _Previewer()


def add_preview(form: types.Object, arguments: dict[str, Any]) -> None:
    if "source" not in arguments:
        return
    shared = preview_ingest.model.model_fields.keys() - {"source"}
    request = _PreviewRequest(
        source=arguments["source"],
        options={name: value for name, value in arguments.items() if name in shared},
        period=int(monotonic() // _SECONDS_FRESH),
    )

    try:
        preview = _previewer.best_so_far(request)
    except AgenticVisionError as error:
        form.view("preview", types.Warning(label=escape_markdown(str(error))))
        return
    if preview is None:
        advice = "Still counting; change the batch name or the tags to see the result."
        form.view("preview", types.Notice(label=advice))
        return

    headline, *details = preview.counts()
    description = escape_markdown("; ".join(details[:_DETAILS_SHOWN]))
    form.view("preview", types.Notice(label=headline, description=description))
    _add_captures(form, preview.captures)

    pictured_videos = [video for video in preview.videos if video.pictures]
    for number, video in enumerate(pictured_videos):
        _add_pictures(form.h_stack(f"pictures{number}"), video.pictures)


def _add_captures(form: types.Object, captures: CaptureSummary) -> None:
    if not (captures.examples or captures.notes):
        return
    label = " ".join(captures.findings()) or "No camera or time was found."
    details = [*(f"{example}." for example in captures.examples), *captures.notes]

    kind = types.Warning if captures.unmatched else types.Notice
    description = escape_markdown(" ".join(details))
    form.view("captures", kind(label=escape_markdown(label), description=description))


def _add_pictures(row: types.Object, paths: Iterable[str]) -> None:
    for path in dict.fromkeys(paths):
        # Named by content, since the App keeps the first default that a name had.
        name = Path(path).stem
        row.str(name, view=types.ImageView(width="120px"), default=f"/media?filepath={quote(path)}")
