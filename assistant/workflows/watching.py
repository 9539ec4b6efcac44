"""Takes each finished recording in a folder into a dataset, and runs a workflow on it.

The folder is looked through at intervals, since network mounts send no events.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import takewhile
from pathlib import Path

import fiftyone as fo

from agenticvision.assistant.workflows.run import require_workflow, run_workflow
from agenticvision.core.errors import Cause, ConflictError, as_sentence
from agenticvision.curation.ingest.capture.manifest import read_manifest
from agenticvision.curation.ingest.capture.pattern import PathPattern
from agenticvision.curation.ingest.holdings import FRAMES
from agenticvision.curation.ingest.intake import printable
from agenticvision.curation.ingest.recordings import (
    open_for_writing,
    recordings_in,
    unfinished_part,
)
from agenticvision.curation.ingest.report import IngestReport
from agenticvision.curation.ingest.taking_in import (
    IngestRequest,
    keeps_videos_whole,
    take_in_some,
)
from agenticvision.engine.reports import some_of
from agenticvision.storage.database import Document, id_of_dataset, load_dataset
from agenticvision.storage.projects import use_project_of
from agenticvision.storage.sample_state import file_status
from agenticvision.storage.views import has_samples
from agenticvision.storage.watched_files import Stage, WatchedFile, WatchedFiles
from agenticvision.vision.images import IMAGE_SUFFIXES
from agenticvision.vision.video import VIDEO_SUFFIXES

PATIENCE = 600
"""Seconds without a change, after which a recording that broke off is taken for what it has."""

_FILES_AT_ONCE = 200
_VIDEOS_AT_ONCE = 20
_TRIES_IN_COMPANY = 2
_LONGEST_DELAY = 3600
_DELAY_AFTER_FAILURE = 60
_REST_PER_SECOND_OF_LOOKING = 4
_PASSING_CAUSES = (Cause.INACCESSIBLE, Cause.FAILED, Cause.MISSING)


@dataclass
class Watcher:
    """Watches the one source of an ingest.

    Attributes:
        workflow: A saved workflow's name, or a YAML file.
        settle: The seconds for which a file must stay as it is, before it counts as finished.
        tell: Gets what happens, in sentences.
        has_failed: Whether an ingest or a workflow has failed, or a gate was not passed.
    """

    request: IngestRequest
    workflow: str | None
    settle: float
    tell: Callable[[str], object]
    has_failed: bool = False

    def __post_init__(self) -> None:
        self._folder = self.request.sources[0]
        self._name = self.request.dataset_name
        self._files = WatchedFiles(self._folder, self._name)
        self._looked_at = 0.0

    def run(self, interval: float, once: bool = False) -> None:
        """Looks at the folder every `interval` seconds, or with `once` takes what is there now.

        Raises:
            ConflictError: If another watcher has this folder and dataset, or if the dataset cannot
                take the files, or is deleted.
        """
        with self._files.claimed():
            self._prepare()
            self.tell(f"Watching {self._folder}, for the dataset {self._name}.")
            if once:
                self._take_what_is_there()
            while not once:
                seconds_of_looking = self.look()
                time.sleep(max(interval, _REST_PER_SECOND_OF_LOOKING * seconds_of_looking))

    def look(self) -> float:
        """Takes all that is finished, and returns how long the folder took to look through."""
        if self._has_lost_dataset():
            raise ConflictError(f"The dataset {self._name} has been deleted or renamed.")

        started_at = self._looked_at = time.time()
        paths = recordings_in(self._folder, self._suffixes())
        self._files.observe(((path, file_status(str(path))) for path in paths), started_at)
        seconds = time.time() - started_at

        while True:
            self._run_due_workflows()
            waiting = self._next(Stage.WAITING, unchanged_since=started_at - self.settle)
            if not waiting:
                return seconds
            self._add(self._finished_among(waiting))

    def _prepare(self) -> None:
        """Whatever would fail on every file is refused now."""
        dataset = self._dataset()
        if self.workflow:
            with use_project_of(dataset):
                require_workflow(self.workflow)
        if self.request.capture.pattern and self._files.dataset_id() is None:
            self._require_fitting(self.request.capture.pattern)

        if self._has_lost_dataset():
            self._files.start_over()
        self._files.retry_at_once()

    def _require_fitting(self, pattern: PathPattern) -> None:
        last = None
        for last in recordings_in(self._folder, self._suffixes()):
            if pattern.read(last.as_posix()) is not None:
                return
        if last:
            raise pattern.misfit(last.as_posix())

    def _take_what_is_there(self) -> None:
        self.look()
        if self._files.has_changed_since(self._looked_at - self.settle):
            time.sleep(max(self._looked_at + self.settle - time.time(), 0))
            self.look()

    def _has_lost_dataset(self) -> bool:
        return self._files.dataset_id() not in (None, str(id_of_dataset(self._name)))

    def _dataset(self) -> fo.Dataset | None:
        return load_dataset(self._name) if id_of_dataset(self._name) else None

    def _suffixes(self) -> set[str]:
        if keeps_videos_whole(self.request.videos, self._dataset()):
            return set(VIDEO_SUFFIXES)
        return {*VIDEO_SUFFIXES, *IMAGE_SUFFIXES}

    def _next(self, stage: Stage, unchanged_since: float) -> list[WatchedFile]:
        """A file that has been in two failed rounds goes alone, so that it holds up no other."""
        due = self._files.due(stage, unchanged_since, time.time(), _FILES_AT_ONCE)
        together = list(takewhile(lambda file: file.tries < _TRIES_IN_COMPANY, due))

        videos = [
            n for n, file in enumerate(together) if file.path.suffix.lower() in VIDEO_SUFFIXES
        ]
        if len(videos) > _VIDEOS_AT_ONCE:
            together = together[: videos[_VIDEOS_AT_ONCE]]
        return together or due[:1]

    def _finished_among(self, files: Sequence[WatchedFile]) -> list[WatchedFile]:
        """The try is noted first, since a decoder may take the whole process down."""
        self._files.note_try(files, time.time())
        being_written = open_for_writing(self._folder)
        return [file for file in files if self._is_finished(file, being_written)]

    def _is_finished(self, file: WatchedFile, being_written: set[Path]) -> bool:
        status = file_status(str(file.path))
        if status != file.status:
            self._files.observe([(file.path, status)], time.time())
            if not file.path.exists():
                self._files.forget(file)
            return False

        try:
            is_open = file.path.resolve() in being_written
            lack = "a program is still writing it" if is_open else unfinished_part(file.path)
        except Exception as error:
            self._wait_for(file, as_sentence(error).rstrip("."))
            return False

        is_awaited = lack is not None and time.time() - file.changed_at < PATIENCE
        if lack and is_awaited:
            self._wait_for(file, lack)
        return not is_awaited

    def _wait_for(self, file: WatchedFile, reason: str) -> None:
        """The longer a file has lain as it is, the more rarely it is tried."""
        now = time.time()
        delay = min(max((now - file.changed_at) / 4, self.settle, 1), _LONGEST_DELAY)
        self._files.postpone(file, reason, now + delay, is_failure=False)
        if reason != file.problem:
            self.tell(f"Waiting for {self._shown(file)}: {reason}.")

    def _add(self, files: Sequence[WatchedFile]) -> None:
        if not files:
            return
        try:
            report = self._ingest([file.path for file in files])
        except ConflictError:
            raise
        except Exception as error:
            self._note_failure(files, f"Could not add {self._listed(files)}", as_sentence(error))
            return

        self.tell(f"Took in {self._listed(files)}.\n{report}")
        reasons = {Path(s.path): s.reason for s in report.skipped if s.cause in _PASSING_CAUSES}
        for file in files:
            if file.path in reasons:
                self._wait_for(file, reasons[file.path])
        added = [file for file in files if file.path not in reasons]
        self._files.note_added(added, str(id_of_dataset(self._name)), time.time())

    def _ingest(self, paths: Sequence[Path]) -> IngestReport:
        """The manifest grows with the folder, so it is read anew."""
        capture = self.request.capture
        if capture.manifest:
            manifest = read_manifest(capture.manifest.path, self.request.encoding)
            capture = replace(capture, manifest=manifest)
        return take_in_some(replace(self.request, capture=capture), paths)

    def _run_due_workflows(self) -> None:
        while files := self._next(Stage.ADDED, unchanged_since=time.time()):
            self._files.note_try(files, time.time())
            try:
                self._run_workflow_on(files)
            except Exception as error:
                what = f"Could not run {self.workflow} on {self._listed(files)}"
                self._note_failure(files, what, as_sentence(error))
            else:
                self._files.note_done(files)

    def _run_workflow_on(self, files: Sequence[WatchedFile]) -> None:
        if not self.workflow:
            return
        samples = load_dataset(self._name).match({"$or": list(map(_new_samples_of, files))})
        if has_samples(samples):
            report = run_workflow(samples, self.workflow)
            self.has_failed |= not report.passed
            self.tell(f"Ran {self.workflow} on {self._listed(files)}.\n{report}")

    def _note_failure(self, files: Sequence[WatchedFile], what: str, cause: str) -> None:
        """Each of several files is tried again at once, and alone, since one may be the cause."""
        if len(files) > 1:
            self._files.raise_tries(files, _TRIES_IN_COMPANY)
            return

        (file,) = files
        delay = min(_DELAY_AFTER_FAILURE * (file.tries + 1), _LONGEST_DELAY)
        self._files.postpone(file, cause, time.time() + delay, is_failure=True)
        self.has_failed = True
        if cause != file.problem:
            self.tell(f"{what}, and will try again. {cause}")

    def _listed(self, files: Sequence[WatchedFile]) -> str:
        return some_of(map(self._shown, files), 3)

    def _shown(self, file: WatchedFile) -> str:
        return printable(file.path.relative_to(self._folder))


def _new_samples_of(file: WatchedFile) -> Document:
    """The query is the same after a restart, so a workflow that was stopped goes on."""
    assert file.since and file.until
    since, until = (datetime.fromtimestamp(seconds, UTC) for seconds in (file.since, file.until))
    is_new = {"created_at": {"$gte": since, "$lte": until}}

    sizes = {status.partition(":")[0] for status in (file.status, file.done_status) if status}
    has_grown = len(sizes) > 1
    own_sample = {"filepath": str(file.path), **({} if has_grown else is_new)}
    return {"$or": [own_sample, {FRAMES.file_field: str(file.path), **is_new}]}
