"""Brings a dataset's augmented copies up to date with their sources."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from bson import ObjectId

from agenticvision.curation.augmentation.copying import CopyRequest
from agenticvision.curation.augmentation.following import Follower, Staleness, counted_copies
from agenticvision.curation.augmentation.lineage import Lineage
from agenticvision.curation.augmentation.originals import read_originals
from agenticvision.curation.augmentation.relabelling import Relabelling
from agenticvision.engine.edit import Edit
from agenticvision.engine.reports import Skipped
from agenticvision.storage.database import Document
from agenticvision.storage.fields import RECIPE_FIELD
from agenticvision.storage.label_states import CopiedStates
from agenticvision.storage.sample_state import SampleState
from agenticvision.storage.samples import SampleUpdate
from agenticvision.vision.augmentation.recipes import Recipe


@dataclass
class Mending:
    """What became of the copies that were out of date.

    Attributes:
        relabelled: How many got fresh labels.
        removed: How many were removed, by their staleness.
        remade: How many of those were made anew.
        overruled: The ids of the copies on which an edit of their own was replaced or removed.
    """

    relabelled: int = 0
    removed: dict[str, int] = field(default_factory=dict)
    remade: int = 0
    overruled: list[str] = field(default_factory=list)

    def summary(self, saved_version: int | None) -> list[str]:
        lines = []
        if self.relabelled:
            lines.append(f"{counted_copies(self.relabelled)} got the sources' new labels.")
        for name, count in self.removed.items():
            lines.append(f"Removed {counted_copies(count)}, since {Staleness(name).reason}.")
        if self.remade:
            lines.append(f"Made {self.remade:,} of them anew.")
        if self.overruled:
            lines.append(
                f"Any edits on {counted_copies(len(self.overruled))} gave way to the sources; "
                f"`mended.overruled` lists them, and version {saved_version} holds them."
            )
        return lines


class Mender:
    """Gives copies their fresh labels, and removes those that cannot have any.

    Attributes:
        result: What it has done.
        skipped: The copies that somebody edited meanwhile, and that were left as they are.
    """

    def __init__(self, edit: Edit, follower: Follower) -> None:
        self.result = Mending()
        self.skipped: list[Skipped] = []
        self._to_remake: list[Lineage] = []
        self._edit = edit
        self._follower = follower
        self._states = CopiedStates(edit.dataset)
        self._relabelled: set[ObjectId] = set()
        self._overruled: set[ObjectId] = set()
        self._unusable: dict[ObjectId, Staleness] = {}
        self._remakable: dict[ObjectId, Lineage] = {}

    def mend(self, ids: Sequence[ObjectId]) -> None:
        written = self._edit.write(self._updates(ids))
        removed = self._edit.remove(self._unusable)
        self.skipped = written.skipped + removed.skipped
        self._to_remake = [
            self._remakable[each] for each in removed.changed if each in self._remakable
        ]

        changed = (*written.changed, *removed.changed)
        self.result = Mending(
            relabelled=len(self._relabelled.intersection(written.changed)),
            removed=dict(Counter(self._unusable[each].value for each in removed.changed)),
            overruled=[str(each) for each in changed if each in self._overruled],
        )

    def remake_requests(self, field: str) -> list[CopyRequest]:
        """Returns the requests for the removed copies whose parent may still be copied."""
        ids = {ObjectId(lineage.parent) for lineage in self._to_remake}
        parents = {
            str(parent.id): parent
            for parent in read_originals(self._follower.inheritance, ids, field)
        }
        return [
            CopyRequest(
                parents[each.parent], Recipe(each.operations), each.seed, max(each.number, 0)
            )
            for each in self._to_remake
            if each.parent in parents
        ]

    def _updates(self, ids: Sequence[ObjectId]) -> Iterator[SampleUpdate]:
        """Yields what the usable copies need, and notes the others."""
        for stored, sources in self._follower.read(ids):
            lineage = Lineage.of(stored)
            staleness, relabelling = self._follower.judge(stored, sources)
            if relabelling is None:
                self._note_unusable(stored, staleness or Staleness.OUTDATED, sources)
            elif relabelling.lineage != lineage:
                yield self._update_for(stored, relabelling, sources[lineage.parent])

    def _update_for(
        self, copy: Document, relabelling: Relabelling, parent: Document
    ) -> SampleUpdate:
        if relabelling.values:
            self._relabelled.add(copy["_id"])
        if relabelling.overrules:
            self._overruled.add(copy["_id"])

        # A state that was set on the copy itself stays.
        state = SampleState.of(copy)
        marked = {name for name, record in state.labels.items() if record.mark}
        records = self._states.records_for(parent)
        state.note_labels({name: records[name] for name in records.keys() - marked})

        record = {RECIPE_FIELD: relabelling.lineage.to_document()}
        return SampleUpdate.of(copy, relabelling.values | record | state.as_update(copy))

    def _note_unusable(
        self, copy: Document, staleness: Staleness, sources: Mapping[str, Document]
    ) -> None:
        self._unusable[copy["_id"]] = staleness
        lineage = Lineage.of(copy)
        if lineage.operations and not self._follower.fault_of(sources.get(lineage.parent)):
            self._remakable[copy["_id"]] = replace(lineage, sources=(), placement=None)
        if self._follower.relabeller.was_edited(copy):
            self._overruled.add(copy["_id"])
