"""The overview's answer to whether the view is fit to train on."""

from dataclasses import dataclass

from agenticvision.curation.checking.check import check
from agenticvision.panels.request import Request
from agenticvision.storage.database import Document
from agenticvision.storage.label_state_fields import DEFAULT_FIELD, own_label_fields
from agenticvision.storage.views import serialised


@dataclass(frozen=True)
class ShownProblem:
    """A problem, with the stages of the view that shows its samples in the grid."""

    kind: str
    text: str
    advice: str
    stages: list[Document]


@dataclass(frozen=True)
class Verdict:
    """What `check` found in the view whose stages are `checked`."""

    headline: str
    problems: list[ShownProblem]
    checked: list[Document]


def verdict(request: Request, field: str | None = None) -> Verdict:
    """The overview may be counting predictions, but only the user's own labels are trained on."""
    is_own = field in own_label_fields(request.dataset)
    report = check(request.view, field if field and is_own else DEFAULT_FIELD)
    problems = [
        ShownProblem(problem.kind, problem.text, problem.advice, serialised(problem.view))
        for problem in report.problems
    ]
    return Verdict(report.summary()[0], problems, serialised(request.view))
