"""Takes samples or classes out of a step, as "leave the test set alone" asks."""

from agenticvision.assistant.phrasebook import Trait, has_trait
from agenticvision.assistant.planning.builtin.scopes import sparing
from agenticvision.assistant.plans import PlanStep, Scope, UnfitError
from agenticvision.assistant.selection.boxes import Boxes


def spare(step: PlanStep, spared: Scope) -> PlanStep:
    """Returns a copy of the step that leaves these samples or boxes alone.

    Raises:
        UnfitError: If the step cannot do that, or nothing would be left for it to do.
    """
    step = step.model_copy(deep=True)
    boxes = spared.boxes
    classes = boxes.classes if boxes and spared == Scope(boxes=Boxes(classes=boxes.classes)) else []

    if classes and has_trait(step.action, Trait.RENAMES):
        return _without_renaming(step, classes)
    if classes and has_trait(step.action, Trait.READS_CLASSES):
        left = [name for name in step.params.get("classes", ()) if name not in classes]
        if not left:
            raise UnfitError(
                f"I cannot leave {boxes} out of {step.action}; name the classes to use."
            )
        step.params["classes"] = left
        return step

    scope = step.where or Scope()
    if boxes and not scope.boxes and has_trait(step.action, Trait.TAKES_BOXES):
        scope.boxes = Boxes(field=step.params.get("field", boxes.field))
    step.where = sparing(scope, spared)
    if "classes" in step.params and classes:
        step.params["classes"] = [name for name in step.params["classes"] if name not in classes]
    return step


def _without_renaming(step: PlanStep, classes: list[str]) -> PlanStep:
    mapping = dict(step.params.get("mapping") or {})
    if step.params.get("apply") or step.params.get("remove_non_classes"):
        # A name that is mapped to itself overrules what the step would propose for it.
        step.params["mapping"] = mapping | {name: name for name in classes}
        return step

    left = {old: new for old, new in mapping.items() if old not in classes}
    if not left:
        raise UnfitError("That leaves nothing to rename. Deny the step, if you want none of it.")
    step.params["mapping"] = left
    return step
