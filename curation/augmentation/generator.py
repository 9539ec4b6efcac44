"""Adds changed copies to a dataset, each of them once."""

import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence

import fiftyone as fo

from agenticvision.core.errors import (
    Cause,
    SampleError,
    StepFailedError,
    UnavailableError,
    first_line,
)
from agenticvision.core.full_disk import raise_if_disk_is_full
from agenticvision.curation.augmentation.copying import Copy, CopyRequest, SampleCopier
from agenticvision.curation.augmentation.originals import classes_in
from agenticvision.engine.batching import write_batches
from agenticvision.engine.edit import Edit
from agenticvision.engine.progress import progress_bar
from agenticvision.engine.reports import Report, Skipped, counted
from agenticvision.engine.threads import in_threads
from agenticvision.storage.fields import Role
from agenticvision.storage.media import origins_in
from agenticvision.storage.projects import current_project
from agenticvision.vision.images import pixel_count

logger = logging.getLogger(__name__)

_DISK_PER_SOURCE_BYTE = 3
_MEMORY_PER_IMAGE = 5  # The image, and the map that its labels follow, which is four times as big.


class SampleGenerator:
    """Adds copies to the edit's dataset, and counts them in a report.

    Attributes:
        added_classes: How many labels of each class the added copies have in `counted_field`.
        pasted: How many objects were pasted into them.
    """

    def __init__(
        self, edit: Edit, copier: SampleCopier, report: Report, counted_field: str | None = None
    ) -> None:
        self.added_classes = Counter[str]()
        self.pasted = 0
        self._not_pasted = 0
        self._unswapped = 0
        self._edit = edit
        self._copier = copier
        self._report = report
        self._counted_field = counted_field
        self._tried_origins = origins_in(edit.dataset)
        self._failures: set[Skipped] = set()
        edit.declare(copier.record_fields, Role.RECORD)

    def is_new(self, request: CopyRequest) -> bool:
        """Whether the copy is not in the dataset, and has not failed in this run."""
        return request.origin not in self._tried_origins

    def generate(self, requests: Sequence[CopyRequest], label: str) -> int:
        """Adds the copies that are new, and returns how many it has added."""
        new_requests = [request for request in requests if self.is_new(request)]
        self._report.unchanged += len(requests) - len(new_requests)
        _require_space_for(new_requests)
        self._copier.prepare_for(new_requests)

        added = 0
        for samples in write_batches(self._make_all(new_requests, label)):
            result = self._edit.add(samples)
            self._report.count(result)
            self._count_classes(samples)
            added += len(result.changed)
        return added

    def notes(self) -> list[str]:
        """Returns the sentences for a report, about what was asked for and could not be done."""
        notes = []
        if self._not_pasted:
            notes.append(
                f"Nothing could be pasted into {counted(self._not_pasted, 'image')}: that takes an "
                "object with a clear outline and a free place, in another frame of the same view "
                "and light. CopyPaste(anywhere=True) does without."
            )
        if self._unswapped:
            notes.append(
                f"The keypoints of {counted(self._unswapped, 'mirrored image')} keep their order, "
                "since no skeleton names them; set the dataset's default_skeleton."
            )
        return notes

    def require_success(self) -> None:
        """Raises if every copy has failed, since the fault then lies with the operations."""
        report = self._report
        if report.skipped and not (report.processed or report.unchanged):
            path, reason = report.skipped[0]
            raise StepFailedError(f"No image could be made; {path}: {reason}.")

    def _make_all(self, requests: Sequence[CopyRequest], label: str) -> Iterator[fo.Sample]:
        outcomes = in_threads(self._try_to_make, requests, _memory_needed)
        with progress_bar(label, len(requests)) as advance:
            for request, outcome in zip(requests, outcomes, strict=True):
                advance()
                self._tried_origins.add(request.origin)
                if not isinstance(outcome, Skipped):
                    self.pasted += outcome.pasted
                    self._not_pasted += request.recipe.pastes_in_place and not outcome.pasted
                    self._unswapped += outcome.has_unswapped_keypoints
                    yield outcome.sample
                elif outcome not in self._failures:
                    self._failures.add(outcome)
                    self._report.skipped.append(outcome)

    def _try_to_make(self, request: CopyRequest) -> Copy | Skipped:
        original = request.original
        try:
            return self._copier.make(request)
        except SampleError as error:
            return Skipped.of(original.path, error, original.id)
        except UnavailableError:
            raise
        except Exception as error:  # A damaged label, such as a mask whose file is gone.
            raise_if_disk_is_full(error)
            logger.debug("No copy of %s could be made.", original.path, exc_info=True)
            return Skipped(original.path, first_line(error), Cause.FAILED, original.id)

    def _count_classes(self, samples: Sequence[fo.Sample]) -> None:
        field = self._counted_field
        for sample in samples:
            is_counted = field and sample.in_dataset and sample.has_field(field)
            if is_counted and isinstance(sample[field], fo.Label):
                self.added_classes.update(classes_in(sample[field].to_dict()))


def _memory_needed(request: CopyRequest) -> int:
    return _MEMORY_PER_IMAGE * pixel_count(request.original.path)


def _require_space_for(requests: Sequence[CopyRequest]) -> None:
    paths = (request.original.path for request in requests)
    source_bytes = sum(os.path.getsize(path) for path in paths if os.path.isfile(path))
    current_project().require_space(_DISK_PER_SOURCE_BYTE * source_bytes)
