"""Puts into the answer of a step that counts what only its plan knows: which samples they are."""

from fiftyone.core.collections import SampleCollection

from agenticvision.assistant.plans import PlanStep
from agenticvision.assistant.selection import wording
from agenticvision.assistant.selection.boxes import Boxes
from agenticvision.assistant.selection.queries import sizes_of
from agenticvision.engine.reports import counted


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
    if scope is None:
        return text
    if step.params.keys() & {"by", "average"}:
        return f"{text} That counts only {scope}."

    is_of_boxes = scope.boxes or step.params.get("what") == "boxes"
    boxes = scope.boxes or (Boxes() if is_of_boxes else None)
    images, labels = sizes_of(chosen, boxes)
    all_images, all_labels = sizes_of(candidates, boxes)
    part, whole = (images, all_images) if labels is None else (labels, all_labels or 0)

    words = wording.in_words(scope.model_copy(update={"boxes": boxes}), images, labels)
    sentence = f"There {'is' if part == 1 else 'are'} {words}."
    if not whole:
        return sentence
    share = f"{round(100 * part / whole, 1):g}%"
    return f"{sentence} That is {share} of {counted(whole, 'box' if boxes else 'image')}."
