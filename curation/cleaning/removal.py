"""What the steps that take samples out of a dataset share. The files themselves stay."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bson import ObjectId

from agenticvision.engine.edit import Edit
from agenticvision.engine.reports import Report, Skipped, counted


@dataclass
class Removal(Report):
    """What a step removed. `skipped` lists the samples that stayed because of a doubt.

    Attributes:
        removed: The files of the removed samples. They are still on the disk.
    """

    removed: list[str] = field(default_factory=list)

    def summary(self) -> list[str]:
        if not self.removed:
            return [f"{self.dataset.name}: nothing was removed."]
        return [
            f"{self.dataset.name}: removed {counted(len(self.removed), 'sample')}.",
            f"Checking out version {self.saved_version} brings them back.",
        ]


def remove(edit: Edit, paths: Mapping[ObjectId, str], skipped: list[Skipped]) -> Removal:
    """Removes the samples whose files are listed by id, and reports it."""
    result = edit.remove(paths)
    report = Removal(edit.dataset, skipped=list(skipped))
    report.count(result)
    report.removed = [paths[sample_id] for sample_id in result.changed]
    return report
