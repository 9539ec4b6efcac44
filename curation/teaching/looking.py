"""Runs the costly models over frames, for as long as a round has time."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from agenticvision.core.errors import SampleError
from agenticvision.curation.detectors.adapted_run import FeatureReader
from agenticvision.curation.detectors.clock import Clock
from agenticvision.curation.detectors.timed_work import in_turn
from agenticvision.curation.labels.detector_features import stored_features
from agenticvision.curation.labels.tasks import DetectTask
from agenticvision.curation.teaching.frames import Frame
from agenticvision.curation.teaching.prelabels import as_found
from agenticvision.engine.progress import check_cancelled, report_status
from agenticvision.engine.reports import Skipped
from agenticvision.engine.task import Item
from agenticvision.storage.labels import boxes_in
from agenticvision.storage.sample_state import SampleState
from agenticvision.storage.vectors import vector_store
from agenticvision.vision.adapted.features import FEATURES_IDENTITY, Features
from agenticvision.vision.detection.found import FoundObject
from agenticvision.vision.images import load_image


class Looker:
    """Looks at frames in the order given, and adds those that it cannot read to `skipped`."""

    def __init__(self, skipped: list[Skipped]) -> None:
        self._skipped = skipped

    def features(
        self, frames: Sequence[Frame], label: str, clock: Clock
    ) -> Iterator[tuple[Frame, Features]]:
        """Yields all that are stored, which cost next to nothing, and then computes others."""
        known = vector_store(FEATURES_IDENTITY).known([frame.hash for frame in frames])
        stored = [frame for frame in frames if frame.hash in known]
        for pair in zip(stored, stored_features([frame.hash for frame in stored]), strict=True):
            check_cancelled()
            yield pair

        if new := [frame for frame in frames if frame.hash not in known]:
            read = self._reader
            yield from in_turn(
                lambda frame: read(frame.example), new, label, clock, read.is_light, self._skip
            )

    def by_words(
        self, task: DetectTask, frames: Sequence[Frame], clock: Clock
    ) -> Iterator[tuple[Frame, list[FoundObject]]]:
        """Yields what `auto_label` would find."""

        def detect(frame: Frame) -> list[FoundObject]:
            item = Item({"filepath": frame.path}, SampleState(), load_image(frame.path))
            return list(map(as_found, boxes_in(task.labels_for(item)[task.field])))

        if frames:
            report_status("Loading the models…")
            task.load()
            yield from in_turn(detect, frames, "Pre-labelling", clock, task.light, self._skip)

    @cached_property
    def _reader(self) -> FeatureReader:
        report_status("Loading the models…")
        return FeatureReader()

    def _skip(self, frame: Frame, error: SampleError) -> None:
        self._skipped.append(Skipped.of(frame.path, error, frame.id))
