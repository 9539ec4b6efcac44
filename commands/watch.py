"""`agv watch`: takes in each finished recording in a folder, and runs a workflow on it."""

import math
from argparse import Namespace
from contextlib import nullcontext
from datetime import datetime
from typing import Any

from agenticvision.assistant.workflows.watching import Watcher
from agenticvision.commands.exit_codes import ExitCode
from agenticvision.commands.parser import INGEST_OPTIONS
from agenticvision.commands.steps import dataset_name_in
from agenticvision.core.errors import InvalidInputError
from agenticvision.core.text import code_page_named
from agenticvision.curation.ingest.capture.captures import CaptureOptions
from agenticvision.curation.ingest.ingest import ingest
from agenticvision.curation.ingest.intake import Options
from agenticvision.curation.ingest.sources import existing_sources, name_of
from agenticvision.curation.ingest.spans import Span
from agenticvision.curation.ingest.taking_in import IngestRequest
from agenticvision.curation.ingest.videos import Sampling
from agenticvision.storage.mongodb import ensure_mongodb
from agenticvision.storage.projects import use_project


def run_watch(options: Namespace) -> ExitCode:
    if not (0 < options.interval < math.inf and 0 <= options.settle < math.inf):
        raise InvalidInputError("--interval must be above 0 seconds, and --settle 0 or more.")

    request = _request_in(options)

    ensure_mongodb()
    watcher = Watcher(request, options.workflow, options.settle, _print_with_time)
    with use_project(options.project) if options.project else nullcontext():
        watcher.run(options.interval, options.once)
    return ExitCode.NOT_PASSED if watcher.has_failed else ExitCode.OK


def _request_in(options: Namespace) -> IngestRequest:
    """The options that it shares with `ingest` are checked, and get their defaults, as there."""
    shared = {name: value for name, value in vars(options).items() if name in INGEST_OPTIONS}
    given: Any = ingest.check({**shared, "source": options.folder})
    (folder,) = existing_sources(given.source)
    if not folder.is_dir():
        raise InvalidInputError(f"{folder} is a file; name a folder to watch.")

    encoding = code_page_named(given.encoding) if given.encoding else None
    batch = given.batch or name_of(folder)
    return IngestRequest(
        sources=[folder],
        dataset=dataset_name_in(options),
        options=Options(batch, bool(given.batch), given.tags or [], given.camera, given.licence),
        sampling=Sampling(
            given.fps, given.rates or {}, given.changes_only, Span.of(given.start, given.end)
        ),
        capture=CaptureOptions.read(
            given.pattern, given.manifest, given.timezone, given.camera, encoding
        ),
        videos=given.videos,
        encoding=encoding,
    )


def _print_with_time(text: str) -> None:
    print(f"{datetime.now():%Y-%m-%d %H:%M:%S} {text}", flush=True)
