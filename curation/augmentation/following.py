"""Tells which augmented copies no longer agree with their sources. Nothing here writes."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.augmentation.inheritance import Inheritance
from agenticvision.curation.augmentation.lineage import Lineage
from agenticvision.curation.augmentation.originals import is_held_out
from agenticvision.curation.augmentation.relabelling import Relabeller, Relabelling
from agenticvision.engine.progress import check_cancelled
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.fields import PARENT_FIELD
from agenticvision.storage.label_states import CopiedStates, LabelState, LabelStates, image_ids
from agenticvision.storage.labels import LabelFields
from agenticvision.storage.sample_state import HASH_PATH
from agenticvision.storage.samples import in_chunks, read_samples, value_at
from agenticvision.storage.views import sample_ids, shows_whole_samples

logger = logging.getLogger(__name__)

_COPIES_AT_A_TIME = 200


class Staleness(StrEnum):
    """Why a copy is not training data as it stands."""

    RELABELLED = "relabelled"
    OUTDATED = "outdated"
    ORPHANED = "orphaned"
    HELD_OUT = "held_out"
    UNLABELLED = "unlabelled"

    @property
    def is_usable(self) -> bool:
        """Whether it only needs its fresh labels."""
        return self is Staleness.RELABELLED

    @property
    def reason(self) -> str:
        return _REASONS[self]


_REASONS = {
    Staleness.RELABELLED: "a source's labels were edited",
    Staleness.OUTDATED: "a source's labels cannot be placed on it again",
    Staleness.ORPHANED: "a source was deleted",
    Staleness.HELD_OUT: "it or a source is held out from training",
    Staleness.UNLABELLED: "a source is not labelled",
}


class Verdict(NamedTuple):
    """How a copy stands to its sources.

    Attributes:
        staleness: None if its labels are up to date.
        relabelling: None if the copy cannot be used.
    """

    staleness: Staleness | None
    relabelling: Relabelling | None = None


class Follower:
    """Compares copies with their sources.

    Args:
        dataset: Holds both.
        field: The labels that are trained on.
        include: The states that a source may have besides `labelled`.
        followed: The fields to compare. By default, all that hold labels.
    """

    def __init__(
        self,
        dataset: fo.Dataset,
        field: str,
        include: Iterable[str] | None = None,
        followed: Collection[str] | None = None,
    ) -> None:
        self.inheritance = Inheritance(dataset, field)
        self.relabeller = Relabeller(
            self.inheritance, field, followed or self.inheritance.label_fields
        )
        self._states = LabelStates(dataset, field)
        self._passing = {LabelState.LABELLED.value, *(include or ())}
        if not self._states.has_labels():
            self._passing = set(LabelState)

        times = ["created_at", "last_modified_at"]
        self.reads = [*times, *self._states.reads, *CopiedStates(dataset).reads]

    def read(self, ids: Iterable[ObjectId]) -> Iterator[tuple[Document, dict[str, Document]]]:
        """Yields each of these copies, with samples by id among which are all its sources."""
        for chunk in in_chunks(ids, _COPIES_AT_A_TIME):
            check_cancelled()
            # As they are stored, with the marks of evaluations: a write states what it replaces.
            names = self.inheritance.reads(self.reads)
            copies = list(read_samples(self.inheritance.dataset, chunk, names))
            sources = self.sources_of(copies)
            yield from ((copy, sources) for copy in copies)

    def sources_of(self, copies: Iterable[Document]) -> dict[str, Document]:
        """Reads those sources of some copies that still exist, by id."""
        names = {name for copy in copies for name in Lineage.of(copy).source_ids}
        ids = map(ObjectId, filter(ObjectId.is_valid, names))
        return {str(source["_id"]): source for source in self.inheritance.read(ids, self.reads)}

    def judge(self, copy: Document, samples: Mapping[str, Document]) -> Verdict:
        lineage = Lineage.of(copy)
        if is_held_out(copy):
            return Verdict(Staleness.HELD_OUT)
        for source_id in lineage.source_ids:
            if staleness := self.fault_of(samples.get(source_id)):
                return Verdict(staleness)

        sources = [samples[source_id] for source_id in lineage.source_ids]
        relabelling = None if _has_new_file(lineage, sources) else self._relabel(copy, sources)
        if relabelling is None:
            return Verdict(Staleness.OUTDATED)
        return Verdict(Staleness.RELABELLED if relabelling.values else None, relabelling)

    def fault_of(self, source: Document | None) -> Staleness | None:
        """Returns why no copy may be made of a sample, if there is a reason."""
        if source is None:
            return Staleness.ORPHANED
        if is_held_out(source):
            return Staleness.HELD_OUT
        return None if self._states.of(source) in self._passing else Staleness.UNLABELLED

    def _relabel(self, copy: Document, sources: Sequence[Document]) -> Relabelling | None:
        try:
            return self.relabeller.relabel(copy, sources)
        except Exception:  # A damaged label, such as a mask whose file is gone.
            logger.debug("No labels could be placed on %s.", copy["filepath"], exc_info=True)
            return None


def stale_copies(
    samples: SampleCollection, field: str, include: Iterable[str] | None = None
) -> dict[ObjectId, Staleness]:
    """Returns the augmented copies among some samples that are out of date in a field.

    Args:
        samples: A dataset, a view or patches. Sources are looked up in the whole dataset. If it
            hides labels, no stale copy is usable, since it cannot filter fresh ones.
        field: The labels that are trained on, with their polygons and keypoints.
        include: The states that a source may have besides `labelled`.
    """
    dataset = dataset_of(samples)
    if not dataset.has_sample_field(PARENT_FIELD):
        return {}
    all_copies = set(sample_ids(dataset.exists(PARENT_FIELD)))
    ids = sorted({image_id for _, image_id in image_ids(samples) if image_id in all_copies})

    follower = Follower(dataset, field, include, LabelFields(field).all)
    hides_labels = not shows_whole_samples(samples)
    stale = {}
    for copy, sources in follower.read(ids):
        if staleness := follower.judge(copy, sources).staleness:
            is_filtered = hides_labels and staleness.is_usable
            stale[copy["_id"]] = Staleness.OUTDATED if is_filtered else staleness
    return stale


def with_fresh_labels(
    dataset: fo.Dataset,
    samples: Iterable[Document],
    field: str,
    stale: Mapping[ObjectId, Staleness],
) -> Iterator[Document]:
    """Yields stored samples, of which the usable ones in `stale` have got their fresh labels."""
    if Staleness.RELABELLED not in stale.values():
        yield from samples
        return

    follower = Follower(dataset, field, LabelState, LabelFields(field).all)
    for chunk in in_chunks(samples, _COPIES_AT_A_TIME):
        ids = [each["_id"] for each in chunk if stale.get(each["_id"]) is Staleness.RELABELLED]
        verdicts = {copy["_id"]: follower.judge(copy, found) for copy, found in follower.read(ids)}
        for sample in chunk:
            verdict = verdicts.get(sample["_id"])
            if verdict is None:
                yield sample
            elif verdict.relabelling:  # It has none if a source was deleted this very moment.
                yield sample | verdict.relabelling.values


def summary_of(stale: Mapping[ObjectId, Staleness]) -> list[str]:
    """Returns the sentences for the report of a step that wrote no stale labels."""
    counts = Counter(stale.values())
    lines = [
        f"{'Gave fresh labels to' if staleness.is_usable else 'Left out'} "
        f"{counted_copies(counts[staleness])}, since {staleness.reason}."
        for staleness in Staleness
        if counts[staleness]
    ]
    if lines:
        lines.append("augment with copies=0 brings the dataset's own copies up to date.")
    return lines


def counted_copies(count: int) -> str:
    return "1 augmented copy" if count == 1 else f"{count:,} augmented copies"


def _has_new_file(lineage: Lineage, sources: Sequence[Document]) -> bool:
    """The labels of a file that was replaced do not fit a copy of the old one."""
    return any(
        value_at(source, HASH_PATH) not in (None, record.hash)
        for record, source in zip(lineage.sources, sources, strict=False)
    )
