"""Reads requests to remove samples or labels, or to keep only some."""

import re

from agenticvision.assistant.planning.builtin.lexicon import DELETE
from agenticvision.assistant.planning.builtin.new_names import with_classes_in
from agenticvision.assistant.planning.builtin.scopes import as_images, is_selection, selection_in
from agenticvision.assistant.planning.builtin.selecting.tokens import Role
from agenticvision.assistant.planning.builtin.surroundings import Surroundings
from agenticvision.assistant.planning.builtin.verbs.wordings import (
    REST,
    WHICH,
    Wording,
    require_definite,
)
from agenticvision.assistant.planning.builtin.words import Words
from agenticvision.assistant.plans import PlanStep, Scope, UnfitError
from agenticvision.assistant.selection.boxes import Boxes
from agenticvision.assistant.selection.ranges import Range

_PLACES = {"camera", "batch", "splits", "names"}
_GROUPS = {"camera", "batch", "tags", "names", "taken"}
# Unlike "delete", these verbs are also said of what goes on to be somewhere else.
_TAKING_AWAY = r"(?:remove|drop|strip|clear|(?:take|kick|filter|cut)(?: out| away)?)"
_AWAY_FROM = r"(?:(?:out |away )?from|out of|off(?: of)?)"
_DELETE_OR_MOVE = (
    "Should they be deleted, or only leave that split? Say “delete …”, “untag …” or "
    "“move … to val”."
)
_REMOVED = r"(?:go|(?:be )?(?:gone|removed|deleted|dropped|thrown (?:out|away)|discarded))"
_THE_REST = r"(?:(?:all )?(?:the )?(?:rest|others?)(?: \w+)?|everything else)"


def _remove(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep]:
    words = Words(parts["which"])
    if halves := _own_halves(words.text, surroundings):
        return [step for half in halves for step in _remove({"which": half}, surroundings)]

    names_class = words.has(r"\b(?:class(?:es)?|categor(?:y|ies))\b")
    if names_class and not words.has(r"\b(?:that|which|names)\b"):
        surroundings = with_classes_in(words.text, surroundings)
    selection = surroundings.selection_in(words.text)

    require_definite(selection)
    if selection.tokens and selection.tokens[0].role is Role.WITHOUT:
        raise UnfitError(f"Do you mean images? If so, say “remove the images {words.text}”.")

    scope = selection.scope
    classes = scope.boxes.classes if scope.boxes else []
    if names_class and classes and scope == Scope(boxes=Boxes(classes=classes)):
        # A class that goes everywhere also leaves the list of classes.
        return [PlanStep(action="standardize_labels", params={"mapping": dict.fromkeys(classes)})]

    is_one_of_them = words.has(r"\b(?:class(?:es)?|category|an? (?:box|label))\b")
    if scope.boxes == Boxes() and is_one_of_them and not (scope.having or words.has("every|all")):
        raise UnfitError(f"Which labels do you mean by “{words.text}”? Name their class.")
    has_object = selection.has(Role.IMAGES, Role.EVERYTHING, Role.BOXES, Role.PRONOUN)
    if not (selection.picks or has_object):
        raise UnfitError("What should I remove? Name the samples or the labels.")
    return [_removal(scope)]


def _own_halves(text: str, surroundings: Surroundings) -> list[str]:
    """Parts "cars from cam01 and vans from cam02", in which each class has its own place."""
    halves = re.split(r",? and |, ", text)
    if len(halves) < 2 or not all(is_selection(half, surroundings.inventory) for half in halves):
        return []
    for half in halves:
        selection = selection_in(half, surroundings.inventory)
        is_placed = selection.scope.images.keys and selection.scope.images.keys <= _PLACES
        if not (is_placed and selection.scope.boxes and selection.scope.boxes.classes):
            return []
    return halves


def _take_out_of(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep] | None:
    if not is_selection(parts["part"], surroundings.inventory):
        return None
    steps = _remove({"which": f"{parts['part']} in {parts['place']}"}, surroundings)
    is_of_images = not selection_in(parts["part"], surroundings.inventory).scope.boxes
    if is_of_images and selection_in(f"in {parts['place']}", surroundings.inventory).scope.splits:
        raise UnfitError(_DELETE_OR_MOVE)
    return steps


def _remove_from_split(parts: dict[str, str], surroundings: Surroundings) -> None:
    """A camera may be in the wrong split. Images that are picked by what they show are bad ones."""
    inventory = surroundings.inventory
    place = f"in {parts['place']}"
    if not (is_selection(place, inventory) and selection_in(place, inventory).scope.splits):
        return
    if not (
        is_selection(parts["part"], inventory) or surroundings.refers_back(parts["part"], None)
    ):
        return

    part = surroundings.selection_in(parts["part"]).scope
    if part.keys and part.keys <= _GROUPS:
        raise UnfitError(_DELETE_OR_MOVE)


def _take_off(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep] | None:
    """Labels come off images, as in "strip the boats off cam02"."""
    if not selection_in(parts["part"], surroundings.inventory).scope.boxes:
        return None
    return _remove({"which": f"{parts['part']} from {parts['place']}"}, surroundings)


def _removal(scope: Scope) -> PlanStep:
    if scope.boxes is None:
        return PlanStep(action="remove_samples", where=None if scope.is_everything else scope)

    params = {} if scope.boxes.field == Boxes().field else {"field": scope.boxes.field}
    if scope.boxes == Boxes():
        scope = scope.images
    return PlanStep(
        action="remove_labels", params=params, where=None if scope.is_everything else scope
    )


def _keep_only(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep] | None:
    """What is not kept is removed, within the samples that were named before the clause."""
    if not is_selection(parts["which"], surroundings.inventory):
        return None
    kept = Surroundings(surroundings.inventory).selection_in(parts["which"]).scope
    within = (surroundings.mentioned if surroundings.is_topic else None) or Scope()

    if kept.boxes is None:
        kept = Scope.both(within, kept) or kept if kept.amount else kept
        return [_removal(Scope.each_of(as_images(within), Scope(but_not=[kept])))]
    if kept.images.keys or kept.boxes.is_everything or within.boxes:
        raise UnfitError(
            f"What should go, if only the {kept} stay? Say that, as in “in cam01, delete all "
            "boxes except cars”."
        )

    others = Boxes(field=kept.boxes.field, but_not=[kept.boxes])
    if kept.boxes.confidence and not kept.boxes.classes:  # People's boxes have no confidence.
        others.confidence = Range(at_least=0)
    return [_removal(within.model_copy(update={"boxes": others}))]


def _keep(parts: dict[str, str], surroundings: Surroundings) -> None:
    if is_selection(parts["which"], surroundings.inventory):
        raise UnfitError(
            f"What should go, if I keep “{parts['which']}”? Say “keep only …” to remove all else, "
            "or “settle the conflicts and keep the delivered labels” to choose between deliveries."
        )


def _unneeded(parts: dict[str, str], surroundings: Surroundings) -> None:
    if is_selection(parts["which"], surroundings.inventory):
        raise UnfitError(f"Should that go? If so, say “remove {parts['which']}”.")


WORDINGS: tuple[Wording, ...] = (
    (rf"(?:i|we) (?:don't|do not|no longer) (?:need|want) {WHICH}(?: any ?more)?", _unneeded),
    (rf"(?:keep|retain) {WHICH},?(?: and| then|;)? {DELETE} {_THE_REST}", _keep_only),
    (rf"(?:(?:keep|retain) (?:only|just)|only keep|keep nothing but) {WHICH}", _keep_only),
    (rf"keep {WHICH} only", _keep_only),
    (rf"keep {WHICH}", _keep),
    (r"(?:get|take|pull|clean) (?P<part>.+) out of (?P<place>.+)", _take_out_of),
    (
        rf"{_TAKING_AWAY} (?P<part>.+)(?<! out)(?<! away) {_AWAY_FROM} (?P<place>.+)",
        _remove_from_split,
    ),
    (rf"(?:{DELETE}|take|get) (?P<part>.+) off(?: of)? (?P<place>.+)", _take_off),
    (rf"(?:{DELETE}|unlabel(?= the \w+s\b))(?:[ :]+{WHICH})?", _remove),
    (rf"(?:throw|take|toss|cut|filter|weed|chuck|kick) {WHICH} (?:out|away|off){REST}", _remove),
    (rf"{WHICH} (?:should|can|must|needs? to|ha(?:s|ve) to) (?:all )?{_REMOVED}{REST}", _remove),
    (
        rf"(?:(?:i|we)(?:'d| would)? (?:want|need|like)|get) {WHICH} (?!go\b){_REMOVED}{REST}",
        _remove,
    ),
)
