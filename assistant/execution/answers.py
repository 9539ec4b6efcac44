"""Puts into the answer of a step that counts what only its plan knows: which samples they are."""

import re

from fiftyone.core.collections import SampleCollection

from agenticvision.assistant.plans import PlanStep, Scope
from agenticvision.assistant.selection import wording
from agenticvision.assistant.selection.boxes import Boxes
from agenticvision.assistant.selection.queries import sizes_of
from agenticvision.engine.footage import Footage
from agenticvision.engine.reports import counted, some_of
from agenticvision.storage.views import is_whole, noun_of


def answer_about(
    step: PlanStep, text: str, chosen: SampleCollection, candidates: SampleCollection
) -> str:
    """Returns a count's text with the scope's words.

    Args:
        step: The step that counted.
        text: What it said.
        chosen: The samples in its scope.
        candidates: Those from which they were chosen.
    """
    scope = step.where
    within = "" if is_whole(candidates) or (scope and scope.found) else " in the current view"
    if scope is None:
        return f"{text} That counts only what is{within}." if within else text
    noun = noun_of(chosen)
    scope_words = wording.with_noun(str(scope), noun)
    if Footage.of(chosen) and step.params.get("what") == "boxes":  # They lie in the frames.
        return f"{text} That counts only {scope_words}{within}."
    if step.params.keys() & {"by", "average"}:
        if "average" not in step.params:
            text = _with_empty_groups(step, scope, text, chosen, candidates)
        return f"{text} That counts only {scope_words}{within}."

    is_of_boxes = scope.boxes or step.params.get("what") == "boxes"
    boxes = scope.boxes or (Boxes() if is_of_boxes else None)
    images, labels = sizes_of(chosen, boxes)
    all_images, all_labels = sizes_of(candidates, boxes)
    part, whole = (images, all_images) if labels is None else (labels, all_labels or 0)

    words = wording.in_words(scope.model_copy(update={"boxes": boxes}), images, labels)
    sentence = f"There {'is' if part == 1 else 'are'} {wording.with_noun(words, noun)}{within}."
    if not whole:
        return sentence
    share = f"{round(100 * part / whole, 1):g}%"
    of_what = "in the whole dataset" if is_whole(candidates) else "in the current view"
    of_what = "counted before" if scope.found else of_what
    return f"{sentence} That is {share} of {counted(whole, 'box' if boxes else noun)} {of_what}."


def _with_empty_groups(
    step: PlanStep, scope: Scope, text: str, chosen: SampleCollection, candidates: SampleCollection
) -> str:
    """A camera that has none of the boxes is not in the view that was counted."""
    by = step.params["by"]
    if not (scope.boxes or scope.having) or by == "class":
        return text
    text = re.sub(r"^Of ([^ ]+ \w+),", r"Of the \1 with any,", text)
    if by not in ("camera", "batch") or not candidates.has_field(by):
        return text

    asked_about = scope.model_copy(update={"boxes": None, "having": []}).of(candidates)
    empty = sorted(set(asked_about.distinct(by)) - set(chosen.distinct(by)))
    if not empty:
        return text
    none = f"There are none in {some_of(empty)}."
    return f"{none} {text}" if step.params.get("rank") == "fewest" else f"{text} {none}"
