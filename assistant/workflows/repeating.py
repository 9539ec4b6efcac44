"""Lets a workflow run again on a dataset that it has changed before.

The dataset's `info` remembers the steps that workflows have finished on it. Versions hold the
`info`, so a checkout to before a workflow also forgets that it ran.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.assistant.plans import LABELS_FIELD, PlanStep
from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.curation.ontology.ontology import Ontology
from agenticvision.engine.edit import Edit
from agenticvision.storage.database import dataset_of, reload_if_stale
from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.views import label_path, sample_ids, stages_of

_INFO_KEY = "agenticvision_workflows"


@dataclass
class EarlierRuns:
    """What workflows have done to a dataset.

    Attributes:
        finished: The fingerprints of the steps that have changed it.
        held_back: For each renaming of a run that did not pass, the newest sample that it saw.
    """

    finished: list[str]
    held_back: dict[str, str]

    @classmethod
    def on(cls, samples: SampleCollection) -> "EarlierRuns":
        dataset = dataset_of(samples)
        reload_if_stale(dataset)
        stored = dataset.info.get(_INFO_KEY, {})
        require_readable(stored.get("format", FORMAT), f"The workflows of {dataset.name}")
        return cls(list(stored.get("finished", ())), dict(stored.get("held_back", {})))

    def has_finished(self, step: PlanStep) -> bool:
        return _key_of(step) in self.finished

    def still_to_rename(self, step: PlanStep, samples: SampleCollection) -> SampleCollection:
        """Leaves out the samples that this step renamed in a run that then did not pass."""
        newest = self.held_back.get(_key_of(step, samples))
        return samples.match({"_id": {"$gt": ObjectId(newest)}}) if newest else samples

    def note_finished(self, step: PlanStep) -> None:
        if not self.has_finished(step):
            self.finished.append(_key_of(step))

    def note_verdict(
        self, steps: Sequence[PlanStep], samples: SampleCollection, passed: bool
    ) -> None:
        """A run that has not passed will be tried again, and must then swap no class back."""
        newest = sample_ids(dataset_of(samples).sort_by("_id", reverse=True).limit(1))
        for step in _unrepeatable_renamings(steps):
            if passed or not newest:
                self.held_back.pop(_key_of(step, samples), None)
            else:
                self.held_back[_key_of(step, samples)] = str(newest[0])

    def save(self, edit: Edit) -> None:
        if self != EarlierRuns.on(edit.dataset):
            stored = {"format": FORMAT, "finished": self.finished, "held_back": self.held_back}
            edit.set_info(_INFO_KEY, stored)


def without_renamed_classes(
    step: PlanStep, samples: SampleCollection, has_finished: bool
) -> PlanStep | None:
    """Leaves out of a mapping the names that are gone because they were renamed before.

    Returns None if nothing is then left to do. A name that nobody knows stays, and is refused.
    """
    mapping = step.params.get("mapping")
    field = step.params.get("field", LABELS_FIELD)
    dataset = dataset_of(samples)
    if not (isinstance(mapping, dict) and mapping and dataset.has_field(field)):
        return step

    used = {*dataset.distinct(label_path(dataset, field)), *dataset.classes.get(field, ())}
    absent = mapping.keys() - used
    gone = absent if has_finished else Ontology.load().renamings(sorted(absent)).keys()
    rest = {old: new for old, new in mapping.items() if old not in gone}

    if not (rest or step.params.get("apply") or step.params.get("remove_non_classes")):
        return None
    return step.model_copy(update={"params": step.params | {"mapping": rest}})


def _unrepeatable_renamings(steps: Sequence[PlanStep]) -> list[PlanStep]:
    """Returns all the renamings if any gives a name that one of them takes away, as a swap does."""
    renamings = [step for step in steps if isinstance(step.params.get("mapping"), dict)]
    pairs = [pair for step in renamings for pair in step.params["mapping"].items()]
    old_names = {old for old, new in pairs if new != old}
    is_repeatable = not any(isinstance(new, str) and new in old_names for _, new in pairs)
    return [] if is_repeatable else renamings


def _key_of(step: PlanStep, samples: SampleCollection | None = None) -> str:
    content = step.model_dump(mode="json", exclude_defaults=True, exclude={"why", "assumed"})
    return fingerprint(content, [] if samples is None else stages_of(samples))
