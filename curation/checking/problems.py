"""What can keep a dataset from being fit to train on."""

from dataclasses import dataclass, field
from typing import Any, Literal

from fiftyone.core.collections import SampleCollection

ProblemKind = Literal[
    "leaks",
    "broken_files",
    "unlabelled",
    "partly_labelled",
    "conflicting_labels",
    "no_split",
    "class_spelt_twice",
    "class_missing_from_split",
    "class_missing_from_batch",
    "degenerate_boxes",
    "stale_copies",
    "unseen_conditions",
]


@dataclass(frozen=True)
class Problem:
    """Something that is wrong with a training set.

    Attributes:
        kind: What sort of problem it is, such as "leaks" or "unlabelled".
        count: How many images it concerns. The kinds that speak of classes or boxes count those.
        text: What is wrong, as a sentence.
        view: The samples concerned. Of degenerate boxes, it shows only those boxes.
        remedy: The name of the step that mends it.
        params: That step's arguments.
        mends_view: Whether to give that step `view`, and not the samples that were checked.
        advice: What to do, as a sentence.

    Example:
        for problem in agv.check(dataset).problems:
            print(problem.kind, problem.count, problem.remedy, len(problem.view))
    """

    kind: ProblemKind
    count: int
    text: str
    view: SampleCollection = field(repr=False, compare=False)
    remedy: str
    advice: str
    params: dict[str, Any] = field(default_factory=dict)
    mends_view: bool = False

    def __str__(self) -> str:
        return f"{self.text} {self.advice}"
