"""What an export wrote."""

from dataclasses import dataclass, field

from agenticvision.engine.reports import Report, counted


@dataclass
class ExportReport(Report):
    """What `export` wrote. `processed` counts the samples.

    Attributes:
        path: The folder that holds the export.
        boxes: How many boxes were written.
        splits: How many images each split has.
        notes: What was left out or assumed, in sentences.

    Example:
        report = agv.export(dataset, "exported", format="yolo")
        print(report.boxes, report.splits, report.notes)
    """

    path: str = ""
    boxes: int = 0
    splits: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def summary(self) -> list[str]:
        written = counted(self.processed, "sample")
        if self.splits:
            splits = ", ".join(f"{count} in {split}" for split, count in self.splits.items())
            written += f" ({splits}) and {counted(self.boxes, 'box')}"
        return [f"Wrote {written} to {self.path}; {len(self.skipped)} skipped.", *self.notes]
