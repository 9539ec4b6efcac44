"""What an export wrote."""

from dataclasses import dataclass, field

from agenticvision.curation.checking.problems import Problem
from agenticvision.engine.reports import Report, counted


@dataclass
class ExportReport(Report):
    """What `export` wrote. `processed` counts the samples.

    Attributes:
        path: The folder that holds the export.
        boxes: How many boxes were written.
        splits: How many images each split has.
        left_out: How many images are no training data, by the reason, such as "unlabelled".
        not_held: How many labels had something that the format cannot hold, by its name, such as
            "keypoints" or "track_ids".
        notes: What was left out or assumed, in sentences.
        problems: Those of the problems of `check` that are quick to find in what was written.
        version: The version that holds the exported state.
        card: The file of the data card. It is None for a format that is only a folder of media.

    Example:
        report = agv.export(dataset, "exported", format="yolo")
        print(report.boxes, report.splits, report.notes)
    """

    path: str = ""
    boxes: int = 0
    splits: dict[str, int] = field(default_factory=dict)
    left_out: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    version: int = 0
    card: str | None = None
    not_held: dict[str, int] = field(default_factory=dict)

    def summary(self) -> list[str]:
        written = counted(self.processed, "sample")
        if self.splits:
            splits = ", ".join(f"{count} in {split}" for split, count in self.splits.items())
            written += f" ({splits}) and {counted(self.boxes, 'box')}"
        return [
            f"Wrote {written} to {self.path}; {len(self.skipped)} skipped.",
            *self.notes,
            *(f"Problem: {problem}" for problem in self.problems),
        ]
