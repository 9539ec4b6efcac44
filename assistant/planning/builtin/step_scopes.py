"""Reads the selection of one step, and gives it the form that the step takes."""

import re
from dataclasses import replace

from agenticvision.assistant.actions import actions, has_parameter
from agenticvision.assistant.phrasebook import Trait, entry_of, has_trait
from agenticvision.assistant.planning.builtin.lexicon import ANY_KIND, BOXES, IMAGES
from agenticvision.assistant.planning.builtin.scopes import as_images, scope_in
from agenticvision.assistant.planning.builtin.selecting.scanning import Heeding
from agenticvision.assistant.planning.builtin.words import Words
from agenticvision.assistant.plans import PlanStep, Scope, UnfitError
from agenticvision.assistant.selection.boxes import Boxes
from agenticvision.assistant.selection.inventory import Inventory
from agenticvision.assistant.selection.search_limits import search_arguments
from agenticvision.storage.splits import splits_among

_ON_ONE_SPLIT = r"^(?!.*\btest).*\bon (?:the )?(?:val|train)"
# "Blur the people" and "remove duplicate cars" do not ask for that to be done to their images.
_SEEM_TO_ACT_ON_BOXES = {Trait.TAKES_ALL, Trait.REMOVES, Trait.MAKES_DATASET}
# In a request for one of these steps, "duplicates" are what to find, remove or keep together.
_SPEAK_OF_DUPLICATES = {
    Trait.ABOUT_FAULTS,
    Trait.REMOVES,
    Trait.READS_FREE_TEXT,
    Trait.READS_SPLITS,
    Trait.OPEN_ENDED,
}
_TRAINING_SET = Scope(splits=["train"])


def selection_for(intent: str, words: Words, inventory: Inventory | None) -> Scope | None:
    """Takes the words that pick samples, and leaves those that the step reads as its values."""
    traits = entry_of(intent).traits
    if Trait.READS_NAMES in traits:
        return None

    if Trait.READS_CLASSES in traits:  # An unlabelled image has no class by which to pick it.
        words.text = re.sub(rf"(un-?labell?ed {IMAGES}) with\b", r"\1 for", words.text, flags=re.I)

    heeding = Heeding(
        kinds=Trait.READS_KINDS not in traits,
        splits=Trait.READS_SPLITS not in traits,
        boxes=Trait.READS_FREE_TEXT not in traits,
        sizes=Trait.READS_SIZES not in traits or words.has(rf"with (?:\w+ ){{0,2}}{BOXES}"),
        amounts=not traits & {Trait.FINDS_SAMPLES, Trait.GOES_BACK},
        looks=not traits & {Trait.READS_FREE_TEXT, Trait.TREATS_DEGRADATIONS, Trait.READS_KINDS},
        parts_of_day=Trait.SEARCHES in traits,
        duplicates=not traits & _SPEAK_OF_DUPLICATES or Trait.TREATS_DEGRADATIONS in traits,
        faults=Trait.FINDS_CAMERA_FAULTS not in traits,
    )
    if Trait.TREATS_DEGRADATIONS in traits:
        # In "fix the dark ones" darkness is what to treat; in "denoise the dark ones", where.
        mentions = re.findall(ANY_KIND, words.text, re.I)
        kinds = {tuple(Words(mention).kinds()) for mention in mentions}
        heeding = replace(
            heeding,
            kinds=len(kinds) > 1 and not words.has(rf"{ANY_KIND},? (?:and|or) (?:the )?{ANY_KIND}"),
        )
    if Trait.READS_SPLIT_PAIRS in traits:
        is_alone = len(re.findall(r"\b(?:train|val|test|leak)", words.text, re.I)) == 1
        heeding = replace(heeding, splits=is_alone)
    if {Trait.SPARES_HELD_OUT, Trait.ANSWERS} <= traits and words.has(_ON_ONE_SPLIT):
        heeding = replace(heeding, splits=True)
    if Trait.MAKES_VARIANTS in traits:
        words.text = re.sub(r"^(add .*) to train$", r"\1 to the train set", words.text, flags=re.I)
        # "Foggy copies" are to be made, but "the foggy frames" are there.
        is_existing = words.has(rf"\b(?:the|only|just|all|my|our) {ANY_KIND} {IMAGES}")
        heeding = replace(heeding, kinds=is_existing, looks=is_existing)

    scope = scope_in(words, inventory, heeding, leaves_boxes=Trait.READS_CLASSES in traits)
    is_implied = Trait.SPARES_HELD_OUT in traits and Trait.ANSWERS not in traits
    # Once there is a train split, the images that are in no split are no part of it.
    is_implied &= not (inventory and splits_among(inventory.tags))
    return None if is_implied and scope == _TRAINING_SET else scope


def fitted(step: PlanStep) -> PlanStep:
    """Gives a step its scope in the form that it takes: a step that works on images gets those."""
    where = step.where
    if where is None or step.action not in actions():
        step.where = where and as_images(where)
        return step

    traits = entry_of(step.action).traits
    takes_no_view = Trait.SEARCHES in traits and actions()[step.action].subject is None
    if takes_no_view and (arguments := search_arguments(where)):
        return PlanStep(action=step.action, params=step.params | arguments)

    if where.boxes and traits & _SEEM_TO_ACT_ON_BOXES and Trait.TAKES_BOXES not in traits:
        raise UnfitError(f"{step.action} works on whole images. Say “the images with …”.")
    if where.boxes and not has_trait(step.action, Trait.TAKES_BOXES):
        where = as_images(where)
    elif where.boxes and has_parameter(step, "source"):
        source = (
            step.params.get("source") or actions()[step.action].model.model_fields["source"].default
        )
        where = where.model_copy(update={"boxes": where.boxes.model_copy(update={"field": source})})
    elif where.boxes and where.boxes.field != Boxes().field:
        step.params["field"] = where.boxes.field
    if where.boxes and where.boxes.classes and has_parameter(step, "classes"):
        step.params["classes"] = list(where.boxes.classes)

    if where.boxes and where.boxes.is_everything and not has_trait(step.action, Trait.EMPTIES):
        where = where.images
    if where.unlabelled and has_parameter(step, "include"):
        step.params["include"] = ["unlabelled"]
    step.where = None if where.is_everything else where
    return step
