"""Carries out the steps of a plan, each on the samples that it names."""

from dataclasses import dataclass
from typing import Any

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.assistant.execution.answers import answer_about
from agenticvision.assistant.execution.backups import back_up_project
from agenticvision.assistant.mcp.client import call_tool
from agenticvision.assistant.phrasebook import Trait, has_trait
from agenticvision.assistant.plans import PlanStep, Scope
from agenticvision.assistant.selection.boxes import Boxes
from agenticvision.assistant.selection.wording import in_words_for
from agenticvision.core.errors import InvalidInputError
from agenticvision.curation import catalogue
from agenticvision.curation.cleaning.find_duplicates import find_duplicates
from agenticvision.curation.quality.score_quality import score_quality
from agenticvision.curation.quality.tag_degradations import tag_degradations
from agenticvision.curation.search.queries import example_name
from agenticvision.engine.footage import Footage
from agenticvision.engine.registry import AnyStep
from agenticvision.engine.reports import Report
from agenticvision.storage.database import dataset_of
from agenticvision.storage.video_windows import without_partial
from agenticvision.storage.views import count_samples, has_samples


def offered_steps(*others: AnyStep) -> dict[str, AnyStep]:
    """Returns the steps that the App offers, and so never one that takes code, by name."""
    in_app = [step for step in catalogue.STEPS if step.in_app]
    return {step.name: step for step in (*in_app, call_tool, back_up_project, *others)}


@dataclass
class PlanContext:
    """What one step of a plan hands to the next.

    Attributes:
        samples: The samples that the plan works on.
        found: The samples that its last search or detection found.
    """

    samples: SampleCollection
    found: SampleCollection | None = None

    def view_of(self, step: PlanStep) -> SampleCollection:
        """Returns the view that a step works on, without rating the images that it goes by."""
        samples = dataset_of(self.samples) if self._shows_only_example(step) else self.samples
        if step.where is None:
            return samples
        view = step.where.of(samples, self.found)
        # Deleting "what was taken before 9" must not cost the rest of a video that runs past it.
        return without_partial(view) if has_trait(step.action, Trait.EMPTIES) else view

    def subject_of(self, step: PlanStep) -> SampleCollection:
        """Returns the samples that a step works on, and rates them first if its scope needs it."""
        if step.where and step.where.needs_rating:
            tag_degradations(self._candidates_for(step.where))
        if step.where and step.where.needs_scores:
            score_quality(self._candidates_for(step.where))
        if step.where and step.where.needs_comparing:
            find_duplicates(self._candidates_for(step.where))
        return self.view_of(step)

    def require_found(self, step: PlanStep) -> None:
        """Keeps a step for the samples that were found from falling on all of them."""
        if step.where and step.where.needs_found and self.found is None:
            raise InvalidInputError(f"No search came before {step}.")

    def carry_out(self, action: AnyStep, step: PlanStep) -> object:
        """Runs a step, notes what it has found or made, and returns its outcome."""
        self.require_found(step)
        self._require_spared(step)
        samples = self.subject_of(step)
        if has_trait(step.action, Trait.COUNTS):
            return self._count(action, step, samples)
        if step.where and not has_samples(samples):
            if has_trait(step.action, Trait.FINDS_SAMPLES):
                self.found = samples  # A later "them" must not be what was found before.
            return f"There are no {in_words_for(step.where, samples)}."

        outcome = action(**_arguments_for(action, step, samples))
        self._note(step, samples, outcome)
        return outcome

    def _shows_only_example(self, step: PlanStep) -> bool:
        """For "more like this one", the selection is what to look for, and not where to look."""
        like = has_trait(step.action, Trait.SEARCHES) and step.params.get("like")
        if not like or count_samples(self.samples.limit(2)) != 1:
            return False
        return bool(like == example_name(self.samples.first()))

    def _require_spared(self, step: PlanStep) -> None:
        """A plan's check ends at a step that adds data, and "all but cam07" must not become all."""
        if step.where is None or not has_trait(step.action, Trait.EMPTIES):
            return
        spared = [part for scope in step.where.walk() for part in scope.but_not]
        if boxes := step.where.boxes:
            spared.append(Scope(boxes=Boxes(field=boxes.field, but_not=boxes.but_not)))
        for scope in spared:
            scope.check(dataset_of(self.samples))

    def _count(self, action: AnyStep, step: PlanStep, samples: SampleCollection) -> object:
        answer = action(**_arguments_for(action, step, samples))
        candidates = self._candidates_for(step.where or Scope())
        answer.text = answer_about(step, answer.text, samples, candidates)
        self.found = answer.view
        return answer

    def _candidates_for(self, scope: Scope) -> SampleCollection:
        if scope.found and self.found is not None:
            return self.found
        return self.samples

    def _note(self, step: PlanStep, samples: SampleCollection, outcome: object) -> None:
        kinds = step.params.get("kinds")
        if isinstance(outcome, fo.DatasetView):
            self.found = outcome
        elif kinds and has_trait(step.action, Trait.RATES_DEGRADATIONS):
            is_of_videos = Footage.of(samples) is Footage.VIDEOS
            self.found = (Scope(stretches=kinds) if is_of_videos else Scope(kinds=kinds)).of(
                samples
            )
        elif isinstance(outcome, Report) and has_trait(step.action, Trait.MAKES_DATASET):
            self.samples = outcome.dataset
            self.found = None
        elif isinstance(outcome, Report) and outcome.to_show() is not None:
            self.found = outcome.to_show()


def _arguments_for(action: AnyStep, step: PlanStep, samples: SampleCollection) -> dict[str, Any]:
    """Returns the step's parameters, with the samples or their dataset if it works on those."""
    # Later steps act on what a search has found, so the nearest must not pass for matches.
    defaults = {"only_matches": True} if has_trait(step.action, Trait.SEARCHES) else {}
    params = defaults | step.params
    if action.subject == "samples":
        return params | {"samples": samples}
    if action.subject == "dataset":
        return params | {"dataset": dataset_of(samples)}
    return params
