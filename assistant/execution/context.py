"""What a plan's steps can be, whether they fit, and how one is carried out."""

from pathlib import Path
from typing import Any

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.assistant.mcp.client import call_tool, check_call
from agenticvision.assistant.plans import PlanStep, Scope
from agenticvision.core.access import allowed_path
from agenticvision.core.errors import AgenticVisionError, unknown_name
from agenticvision.curation.catalogue import STEPS
from agenticvision.curation.export.export import FORMATS
from agenticvision.curation.quality.tag_degradations import tag_degradations
from agenticvision.engine.reports import Report
from agenticvision.engine.step import Step
from agenticvision.storage import database, schema
from agenticvision.storage.history import History
from agenticvision.storage.views import label_path
from agenticvision.vision.augmentation.recipes import Recipe

_REASONS_TO_ASK = {
    "It changes your samples, labels or splits": (
        "accept_labels", "checkout", "define_class", "ingest", "remove_broken", "remove_class",
        "remove_duplicates", "review_restoration", "split", "standardize_labels",
    ),
    "It takes time, or writes files": (
        "augment", "auto_label", "evaluate", "explore", "export", "fid", "find_label_issues",
        "prepare", "report", "restore", "run_workflow", "train", "transform",
    ),
    "It reaches outside this machine": ("call_tool", "collect", "find_datasets"),
}  # fmt: skip
_MAKE_LABELS = ("accept_labels", "collect", "ingest", "checkout", "run_workflow")


def offered_steps(*others: Step[..., Any]) -> dict[str, Step[..., Any]]:
    """The steps that the App offers, and so never one that takes code."""
    in_app = [step for step in STEPS if step.in_app]
    return {step.name: step for step in (*in_app, call_tool, *others)}


def reason_to_ask(step: PlanStep) -> str | None:
    if step.action == "standardize_labels" and not step.params:
        return None  # It only proposes.
    return next((why for why, names in _REASONS_TO_ASK.items() if step.action in names), None)


def check_steps(
    steps: list[PlanStep], samples: SampleCollection | None, known: dict[str, Step[..., Any]]
) -> None:
    """Against the steps' parameter models, and against the dataset as the plan finds it."""
    for step in steps:
        if step.action not in known:
            raise unknown_name("step", step.action, known)
        if step.where and known[step.action].subject != "samples":
            raise AgenticVisionError(f"{step.action} cannot be limited to the {step.where}.")
        values = dict(known[step.action].check(step.params))
        if values.get("operations"):
            Recipe(values["operations"])
        if step.action == "export" and values["format"].lower() not in FORMATS:
            raise unknown_name("format", values["format"], FORMATS)
        if step.action == "call_tool":
            check_call(**values)
    for step in steps if samples is not None else ():
        _check_fit(step, database.dataset_of(samples))
        if step.action in (*_MAKE_LABELS, "commit", "select", "split", "transform"):
            return  # What follows works on data that is not there yet.


def _check_fit(step: PlanStep, dataset: fo.Dataset) -> None:
    params = step.params
    if step.where:
        step.where.check(dataset)
    if step.action == "ingest":
        for source in (
            params["source"] if isinstance(params["source"], list) else [params["source"]]
        ):
            if not allowed_path(Path(source)).exists():
                raise AgenticVisionError(f"{source} does not exist.")
    if step.action in ("checkout", "diff") or params.get("version"):
        history = History(dataset)
        for name in params.keys() & {"number", "a", "b", "version"}:
            history.version(history.numbered(params[name]))
    if step.action in ("standardize_labels", "find_label_issues", "train", "evaluate"):
        schema.require_field(
            dataset, field := params.get("field", "ground_truth"), *schema.NAMED_LABELS
        )
        names = {
            *dataset.distinct(label_path(dataset, field)),
            *dataset.classes.get(field, ()),
        }
        mapping = params.get("mapping")
        for name in mapping.keys() - names if isinstance(mapping, dict) else ():
            raise unknown_name("class", name, names)


class PlanContext:
    """The samples that a plan works on, and those that its last search or detection found."""

    def __init__(self, samples: SampleCollection, found: SampleCollection | None = None) -> None:
        self.samples, self.found = samples, found

    def subject_of(self, step: PlanStep) -> SampleCollection:
        if step.where is None:
            return self.samples
        samples = self.found if step.where.found and self.found is not None else self.samples
        if step.where.needs_rating:
            tag_degradations(samples)
        return step.where.of(samples)

    def require_found(self, step: PlanStep) -> None:
        """A step for the samples that were found must not fall on all of them."""
        if step.where and step.where.found and self.found is None:
            raise AgenticVisionError(f"No search came before {step}.")

    def carry_out(
        self, action: Step[..., Any], step: PlanStep, samples: SampleCollection | None = None
    ) -> object:
        """`samples` are its subject, if that is known: finding it may take a pass over them all."""
        self.require_found(step)
        samples = self.subject_of(step) if samples is None else samples
        if step.where and action.subject == "samples" and not len(samples):
            return f"There are no {step.where}."
        subjects = {"samples": samples, "dataset": database.dataset_of(samples)}
        outcome = action(
            **step.params, **{k: v for k, v in subjects.items() if k == action.subject}
        )
        if isinstance(outcome, fo.DatasetView):
            self.found = outcome
        elif step.action == "tag_degradations" and (kinds := step.params.get("kinds")):
            self.found = Scope(kinds=kinds).of(samples)
        elif isinstance(outcome, Report) and outcome.to_show() is not None:
            self.found = outcome.to_show()
        elif step.action == "transform" and isinstance(outcome, Report):
            self.samples, self.found = outcome.dataset, None
        return outcome
