"""The overview's answer to whether the view is fit to train on."""

from dataclasses import dataclass
from typing import Any

from agenticvision.assistant.catalogue import STEPS
from agenticvision.curation.checking.check import check
from agenticvision.curation.checking.problems import Problem
from agenticvision.panels.request import Request
from agenticvision.storage.database import Document, change_mark
from agenticvision.storage.label_state_fields import DEFAULT_FIELD, own_label_fields
from agenticvision.storage.views import serialised


@dataclass(frozen=True)
class Remedy:
    """The step that mends a problem. `stages` are of the view to give it, and `target` names it."""

    label: str
    step: str
    params: dict[str, Any]
    stages: list[Document]
    target: str


@dataclass(frozen=True)
class ShownProblem:
    """A problem, with the stages of the view that shows its samples in the grid."""

    kind: str
    text: str
    advice: str
    stages: list[Document]
    remedy: Remedy


@dataclass(frozen=True)
class Verdict:
    """What `check` found in the view whose stages are `checked`, while the data had this `mark`."""

    headline: str
    problems: list[ShownProblem]
    checked: list[Document]
    mark: str


def verdict(request: Request, field: str | None = None) -> Verdict:
    """The overview may be counting predictions, but only the user's own labels are trained on."""
    is_own = field in own_label_fields(request.dataset)
    report = check(request.view, field if field and is_own else DEFAULT_FIELD)

    checked = serialised(request.view)
    problems = [_shown(problem, checked) for problem in report.problems]
    return Verdict(report.summary()[0], problems, checked, _mark_of(request))


def has_changed(request: Request, mark: str | None = None) -> bool:
    """Whether the verdict with this mark is out of date."""
    return mark is not None and mark != _mark_of(request)


def _mark_of(request: Request) -> str:
    return repr(change_mark(request.dataset))


def _shown(problem: Problem, checked: list[Document]) -> ShownProblem:
    stages = serialised(problem.view)
    label = next(step.label for step in STEPS if step.name == problem.remedy)
    if problem.mends_view:
        remedy = Remedy(label, problem.remedy, problem.params, stages, "Those with the problem")
    else:
        remedy = Remedy(label, problem.remedy, problem.params, checked, "All that were checked")
    return ShownProblem(problem.kind, problem.text, problem.advice, stages, remedy)
