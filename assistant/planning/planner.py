"""From a request to a plan that has been checked."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.assistant import actions
from agenticvision.assistant.mcp.client import known_tools
from agenticvision.assistant.planning import llm_planner
from agenticvision.assistant.planning.builtin import planner as built_in
from agenticvision.assistant.planning.builtin.amending import amend
from agenticvision.assistant.planning.memory import Preferences, precedents_for
from agenticvision.assistant.plans import Plan, PlanStep, Situation, UnfitError
from agenticvision.assistant.workflows.files import workflows
from agenticvision.core.access import allowed_path
from agenticvision.core.errors import AgenticVisionError
from agenticvision.core.settings import settings
from agenticvision.curation.ontology.names import same_among
from agenticvision.curation.reporting.describe import describe
from agenticvision.storage import database
from agenticvision.storage.projects import current_project, use_project_of
from agenticvision.storage.views import label_path

LONGEST_REQUEST = 2000
_ABILITIES = (
    "check, clean, restore, label, augment, search, split, version, import and export images"
)
_NEEDED = {
    "ingest": ("source", "Which folder or file should I add?"),
    "transform": ("operations", "Which operation should I apply, with which values?"),
}


def planner_name() -> str:
    return (settings().llm_url and settings().llm_model) or "built-in"


def plan(request: str, samples: SampleCollection | str | None = None, deep: bool = False) -> Plan:
    """Turns a request into steps, without running any.

    A request that is unclear, or that does not fit `samples`, gets no steps and a `question`.
    `deep` spends more on planning.
    """
    samples = database.load_dataset(samples) if isinstance(samples, str) else samples
    with use_project_of(samples):
        return plan_in(Situation(deep=deep), request, samples)


def plan_in(situation: Situation, request: str, samples: SampleCollection | None) -> Plan:
    if len(request := request.strip()) > LONGEST_REQUEST:
        raise AgenticVisionError(f"A request may have {LONGEST_REQUEST} characters at most.")
    situation = informed(situation, request, samples)

    def completed(made: Plan) -> Plan:
        for step in (each for each in made.steps if each.action == "checkout" and situation.undo):
            if step.params.get("number", -1) == -1:
                step.params["number"] = situation.undo
        _complete(made, samples)
        try:
            actions.check(made.steps, samples)
        except AgenticVisionError as error:
            raise UnfitError(str(error)) from error
        return made

    try:
        if planner_name() != "built-in" and request:
            made = llm_planner.draft(request, situation, completed)
        else:
            drafted = built_in.draft(request, situation)
            recalled = _recalled(drafted.model_copy(deep=True), situation.precedents)
            made = completed(drafted)
            with suppress(UnfitError):  # What was approved for another dataset may not fit this.
                made = completed(recalled) if recalled.recalled else made
    except UnfitError as error:
        made = Plan(question=str(error))
    made.request, made.planner = request, planner_name()
    if made.unclear and made.steps:
        made.question = f"I left out what I did not understand: {'; '.join(made.unclear)}."
    elif not (made.steps or made.question):
        made.question = f"What would you like done with the data? I can {_ABILITIES}."
    return made


def amended(
    step: PlanStep, change: str, situation: Situation, samples: SampleCollection
) -> list[PlanStep]:
    """What takes the place of a step for which the user has typed a change."""
    if planner_name() != "built-in":
        change = f"Give the last plan again, with this change: {change}"
    elif changed := amend(step, change):
        actions.check([changed], samples)
        return [changed]
    if not (made := plan_in(situation, change, samples)).steps or made.unclear:
        raise UnfitError(made.question)
    return made.steps


def informed(situation: Situation, request: str, samples: SampleCollection | None) -> Situation:
    facts = facts_about(samples) if samples is not None else {}
    known: Any = {"workflows": [each.name for each in workflows()], "tools": known_tools()}
    return replace(situation, facts=facts, precedents=precedents_for(request), **known)


def facts_about(samples: SampleCollection) -> dict[str, Any]:
    described = describe(samples)
    boxes = samples.get_field_schema(embedded_doc_type=fo.Detections)
    return {
        "samples": described.samples,
        "has_boxes": "ground_truth" in boxes and described.labels > 0,
        "classes": {name: sum(n.values()) for name, n in list(described.classes.items())[:40]},
        "splits": described.splits,
        "batches": list(described.batches)[:20],
        "needs_attention": [each.text for each in described.attention],
    }


def _recalled(made: Plan, precedents: Sequence[Plan]) -> Plan:
    """Where the user leaves the means open, the changes that they approved before hold again."""
    actions_now = [step.action for step in made.steps]
    for earlier in precedents if made.mode != "specified" else ():
        pairs = list(zip(made.steps, earlier.steps, strict=False))
        if actions_now == [step.action for step in earlier.steps] and earlier.notes:
            for step, approved in pairs:
                # Only what was typed: the earlier request's own values were for that request.
                bare = PlanStep(action=step.action)
                for typed in filter(None, (amend(bare, note) for note in earlier.notes)):
                    kept = {k: v for k, v in approved.params.items() if k in typed.params}
                    step.params = kept | step.params
                    step.where = step.where or (typed.where and approved.where)
            made.notes.append(
                f"As you approved for “{earlier.request}”: {'; '.join(earlier.notes)}."
            )
            made.recalled = earlier.notes
            break
    return made


def _complete(made: Plan, samples: SampleCollection | None) -> None:
    """Fills in the project's preferences, and what a step needs and the request leaves out."""
    preferred = Preferences.read(current_project().preferences).steps
    for step in made.steps:
        name, question = _NEEDED.get(step.action, ("", ""))
        if name and name not in step.params:
            raise UnfitError(question)
        if step.action == "standardize_labels" and samples is not None:
            _respell(step, samples)
        assumed = _defaults(step, samples) | preferred.get(step.action, {})
        for name, value in assumed.items():
            if name not in step.params:
                step.params[name] = value
                why = (
                    "the project prefers" if name in preferred.get(step.action, {}) else "I assumed"
                )
                made.notes += [f"For {step.action}, {why} {name}={value}."] * (
                    value not in ("", -1)
                )


def _defaults(step: PlanStep, samples: SampleCollection | None) -> dict[str, Any]:
    slug = "dataset" if samples is None else database.dataset_of(samples).slug
    if step.action == "export":
        places = (Path("exports", f"{slug}{f'-{n}' * (n > 1)}") for n in count(1))
        return {"dest": str(next(each for each in places if not allowed_path(each).exists()))}
    defaults: dict[str, dict[str, Any]] = {
        "report": {"dest": f"{slug}.html"},
        "select": {"count": 100},
        "commit": {"message": "Saved by the assistant"},
        "checkout": {"number": -1},
        "diff": {"a": -1},
        "collect": {"query": ""},
    }
    return defaults.get(step.action, {})


def _respell(step: PlanStep, samples: SampleCollection) -> None:
    """People type "speed boats" for the class "Speed Boat"."""
    field, mapping = step.params.get("field", "ground_truth"), step.params.get("mapping")
    if isinstance(mapping, dict) and samples.has_field(field):
        names = database.dataset_of(samples).distinct(label_path(samples, field))
        step.params["mapping"] = {
            same_among(old, names) or old: new for old, new in mapping.items()
        }
