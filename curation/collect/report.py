"""What a search for outside data found, and what was collected."""

from dataclasses import dataclass, field

from agenticvision.curation.collect.source import Candidate
from agenticvision.curation.ingest.report import IngestReport
from agenticvision.engine.reports import Skipped


@dataclass
class Candidates:
    """The datasets that `collect` would draw on.

    Attributes:
        candidates: The datasets, in the order in which they would be tried.
        problems: The sources that could not be searched, and why.

    Example:
        for candidate in agv.find_datasets("hazy traffic").candidates:
            print(candidate.address, candidate.licence)
    """

    candidates: list[Candidate] = field(default_factory=list)
    problems: list[Skipped] = field(default_factory=list)

    def __str__(self) -> str:
        lines = list(map(str, self.candidates)) or ["No dataset was found."]
        lines += (problem.reason for problem in self.problems)
        return "\n".join(lines)


@dataclass
class Collection(IngestReport):
    """What `collect` added. `skipped` also names the sources that failed.

    Attributes:
        wanted: How many samples were asked for.
        found: How many the dataset now has for this query, also from earlier calls.
        origins: The datasets that gave any samples.
        dropped: How many images were downloaded and left out, by reason.

    Example:
        report = agv.collect("hazy traffic", "roads", count=500)
        print(report.found, report.dropped)
    """

    wanted: int = 0
    found: int = 0
    origins: list[Candidate] = field(default_factory=list)
    dropped: dict[str, int] = field(default_factory=dict)

    def summary(self) -> list[str]:
        lines = [
            f"{self.dataset.name}: found {self.found:,} of the {self.wanted:,} wanted, "
            f"{self.processed:,} of them now."
        ]
        lines += (f"From {origin}." for origin in self.origins)
        if self.dropped:
            reasons = (f"{count:,} {reason}" for reason, count in self.dropped.items())
            lines.append(f"Left out: {', '.join(reasons)}.")

        _counts, *details = super().summary()
        return lines + details
